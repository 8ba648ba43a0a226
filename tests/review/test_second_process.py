"""A large change is searched in a second process, which must change nothing but the time."""

import os
import sys
import time
from contextlib import ExitStack

import pytest

from reviewer.core import redaction
from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import Stopped
from reviewer.review.related import FEW_FILES, RelatedCode
from reviewer.sources.fixtures import trees_capture

SECRET = "our-own-secret-1234"
PATHS = [f"shop/rate_{n}.py" for n in range(FEW_FILES + 1)]
USERS = {
    f"shop/till_{n}.py": f"from shop.rate_{n} import rate_{n}\n\n"
    f'def pay():\n    return rate_{n}("{SECRET}", "café {n}")\n'
    for n in range(len(PATHS))
}
BASE, HEAD = (
    USERS | {path: f"def rate_{n}(a, b):\n    return {value}\n" for n, path in enumerate(PATHS)}
    for value in ("a", "b")
)


@pytest.fixture
def captured():
    base, head = ({path: text.encode() for path, text in tree.items()} for tree in (BASE, HEAD))
    with ExitStack() as stack:
        yield trees_capture("test", base, head, title="Rates")(stack)


@pytest.fixture
def no_search_here(monkeypatch):
    def forbid():
        monkeypatch.setattr("reviewer.review.related.open_search", pytest.fail)

    return forbid


@pytest.fixture
def python_is(tmp_path, monkeypatch):
    def replace(script):
        (program := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(program))

    return replace


def on_demand(captured):
    related = RelatedCode(captured.change, captured.repository, lambda: None)
    return [related.code(path) for path in PATHS]


def ahead(captured, check=lambda: None):
    related = RelatedCode(captured.change, captured.repository, check)
    with related.indexing_ahead():
        related.search_ahead(reversed(PATHS))
        return [related.code(path) for path in PATHS]


def test_it_finds_the_same_code_with_the_same_secrets_masked(captured, no_search_here, monkeypatch):
    monkeypatch.setattr(redaction, "_secrets", {SECRET})
    expected = on_demand(captured)
    no_search_here()
    assert ahead(captured) == expected
    assert 'rate_7("[masked]", "café 7")' in str(expected[7])


def test_a_review_reads_what_it_finds(review, model, no_search_here):
    no_search_here()
    assert review(BASE, HEAD).status == "complete"
    assert "café 7" in "".join(call.text for call in model.calls(brief="correctness"))


def test_it_imports_nothing_from_the_folder_it_runs_in(
    captured, no_search_here, tmp_path, monkeypatch
):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [os.path.abspath(each) for each in sys.path if each])
    no_search_here()
    assert all(ahead(captured))


@pytest.mark.parametrize(
    "script", ["exit 1", "echo not a pickle", f'"{sys.executable}" "$@" | head -c 3000']
)
def test_what_it_fails_to_bring_is_searched_on_demand(captured, python_is, script):
    python_is(script)
    assert ahead(captured) == on_demand(captured)


def test_it_need_not_start_at_all(captured, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert ahead(captured) == on_demand(captured)


def test_a_stop_ends_the_wait_and_the_process(captured, python_is, tmp_path):
    pid_file, stop = tmp_path / "pid", Cancellation()
    python_is(f'echo $$ > "{pid_file}.new"; mv "{pid_file}.new" "{pid_file}"; exec sleep 600')

    def stop_once_it_runs():
        if pid_file.exists():
            stop.cancel()
        stop.check()

    with pytest.raises(Stopped):
        ahead(captured, stop_once_it_runs)
    with pytest.raises(ProcessLookupError):
        for _ in range(600):
            os.kill(int(pid_file.read_text()), 0)
            time.sleep(0.05)
