"""Imports the provider, and with it litellm. A shortcut is taken only in a process of our own."""

import gc
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import cast

from reviewer.models.lazy_types import LazyTypesFinder

PROVIDER = "reviewer.models.provider"
_NOISY_MODULES = r"(pydantic|litellm)\b"  # they warn about litellm's own types, at its first calls
_USUAL_GC_THRESHOLD = 700
_own_process = threading.Event()


def claim_process() -> None:
    """Allows changes to state that the whole process shares. Only an entry point may call this."""
    _own_process.set()
    warnings.filterwarnings("ignore", module=_NOISY_MODULES)
    # A call that is cancelled as it begins leaves such a coroutine.
    warnings.filterwarnings("ignore", message="coroutine .* was never awaited")


@contextmanager
def quiet_provider() -> Iterator[None]:
    """For a host's process. Only our filter is taken out again, so its threads may add theirs."""
    warnings.filterwarnings("ignore", module=_NOISY_MODULES)
    ours = warnings.filters[0]
    try:
        yield
    finally:
        if ours in warnings.filters:
            cast(list[object], warnings.filters).remove(ours)


def import_provider() -> None:
    if not _own_process.is_set():
        import_module(PROVIDER)
        return

    # litellm makes about a million objects that live for ever, and hundreds of pydantic classes
    # that we never use. Not scanning the objects and not building the classes saves a third.
    gc.disable()
    sys.meta_path.insert(0, LazyTypesFinder())
    try:
        with _validators_built_on_first_use():
            import_module(PROVIDER)
        _skip_file_ids()
    finally:
        gc.freeze()
        # Start-up raised it. A call leaves its prompt in reference cycles, which must not pile up.
        gc.set_threshold(_USUAL_GC_THRESHOLD)
        gc.enable()


@contextmanager
def _validators_built_on_first_use() -> Iterator[None]:
    from pydantic import BaseModel, TypeAdapter

    usual = getattr(TypeAdapter, "_defer_build", False)  # no public setting reaches these
    TypeAdapter._defer_build = True  # type: ignore[assignment, method-assign]
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        TypeAdapter._defer_build = usual  # type: ignore[assignment, method-assign]


def _skip_file_ids() -> None:
    """We send no files. To look for their ids, litellm's first call imports its proxy server."""
    vars(import_module("litellm.main"))["update_messages_with_model_file_ids"] = (
        lambda messages, **_: messages
    )
