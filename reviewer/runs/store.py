"""Saved runs on disk: `HOME/runs/OWNER/REPO/NUMBER/*.json`."""

import errno
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from reviewer.errors import ReviewError, UsageError, first_problem
from reviewer.runs.run import FORMAT, Run
from reviewer.text import decode_saved


def save_run(run: Run, home: str | os.PathLike[str]) -> Path:
    home = Path(home)
    name = f"{run.trace.started_at:%Y%m%dT%H%M%S.%f}-{_safe(run.change.head[:8])}.json"
    file = _folder(home, run.change.repository, run.change.number or run.change.kind) / name
    prepare_home(home)
    write_atomically(file, json_chunks(run))
    return file


def json_chunks(value: object, depth: int = 3) -> Iterator[str]:
    """A run's JSON, a file or a step at a time. Made whole, that of a large change would double our memory."""
    fields = vars(value) if isinstance(value, BaseModel) else value
    if depth and isinstance(fields, dict | list) and fields:
        is_object = isinstance(fields, dict)
        for position, (key, item) in enumerate(fields.items() if isinstance(fields, dict) else enumerate(fields)):
            yield ("," if position else "{" if is_object else "[") + (f"{json.dumps(key)}:" if is_object else "")
            yield from json_chunks(item, depth - 1)
        yield "}" if is_object else "]"
    else:
        yield to_json(value, inf_nan_mode="null").decode()


def prepare_home(home: Path) -> None:
    """A home that we create ignores itself in git. A folder with other things in it is left alone."""
    if not home.exists() or (home.is_dir() and not any(home.iterdir())):
        write_atomically(home / ".gitignore", "*\n")


def write_atomically(file: Path, text: str | Iterable[str]) -> None:
    """A kill or a full disk leaves the old file, or none, but never half of one."""
    partial = file.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("x", encoding="utf-8", newline="") as stream:
                with suppress(OSError):  # a new file has no mode to keep, and some file systems have none at all
                    shutil.copymode(file, partial)
                stream.writelines([text] if isinstance(text, str) else text)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Free some space or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise ReviewError(f"could not write {file}: {error.strerror}. {remedy} another place.") from error


def parse_run(data: bytes, name: str) -> Run:
    try:
        fields = json.loads(decode_saved(data, name))
        written = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(written, int) and written > FORMAT:
            raise UsageError(f"{name} has format {written}, from a newer release. Upgrade code-review-agent.")
        return Run.model_validate(fields)
    except ValidationError as error:
        raise UsageError(
            f"{name} is not a saved run ({first_problem(error)}). Name a file that `review` wrote."
        ) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid JSON ({error}). Name a file that `review` wrote.") from error


def load_run(file: str | os.PathLike[str]) -> Run:
    try:
        return parse_run(Path(file).read_bytes(), str(file))
    except OSError as error:
        raise UsageError(f"could not read {file}: {error.strerror}. Name a file that `review` wrote.") from error


def saved_runs(home: Path, repository: str | None = None, number: int | None = None) -> list[Path]:
    """The saved runs of one pull request, or all of them, newest first."""
    folder = _folder(home, repository, number) if repository and number else home / "runs"
    return sorted(folder.rglob("*.json"), key=lambda file: file.name, reverse=True)


def _folder(home: Path, repository: str, number: int | str) -> Path:
    owner, _, name = repository.partition("/")
    return home / "runs" / _safe(owner) / _safe(name) / str(number)


def _safe(part: str) -> str:
    return re.sub(r"[^\w.-]|^\.+$", "_", part) or "_"
