"""A large change is checked and searched in a second process, which may only save time."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from reviewer.analysis.units import pack_units
from reviewer.core import redaction
from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import Stopped
from reviewer.review.related import RelatedCode
from reviewer.review.second_process import FEW_FILES, start_second
from reviewer.sources.fixtures import trees_capture
from tests.fakes.server import wait_until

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


def units_of(captured):
    return pack_units(captured.change.files, 1_000, captured.repository)


def ahead(captured, check=lambda: None):
    with ExitStack() as stack:
        second = start_second(captured, check, stack)
        related = RelatedCode(captured.change, captured.repository, check)
        if second:
            related.search_ahead(second, reversed(units_of(captured)))
        return [related.code(path) for path in PATHS]


def test_it_finds_the_same_code_with_the_same_secrets_masked(captured, no_search_here, monkeypatch):
    monkeypatch.setattr(redaction, "_secrets", {SECRET})
    expected = on_demand(captured)
    no_search_here()
    assert ahead(captured) == expected
    assert 'rate_7("[masked]", "café 7")' in str(expected[7])


BROKEN = {**HEAD, "shop/rate_3.py": "def rate_3(a, b):\n    return missing\n"}


def assert_checked_and_searched(run, model):
    assert run.status == "complete"
    assert [(each.path, each.specialist) for each in run.findings] == [("shop/rate_3.py", "checks")]
    assert "café 7" in "".join(call.text for call in model.calls(brief="correctness"))


def test_a_review_takes_skips_checks_units_and_related_code_from_it(
    review, model, no_search_here, monkeypatch
):
    no_search_here()
    for part_of_a_job in (
        "team.skips.with_skips",
        "checks._supported_checks",
        "analysis.units._pack",
    ):
        monkeypatch.setattr(f"reviewer.{part_of_a_job}", pytest.fail)
    assert_checked_and_searched(review(BASE, BROKEN), model)


def test_a_small_window_gets_units_of_its_own_size(review, model):
    head = {**HEAD, **{path: HEAD[path] + f"# {'z' * 70}\n" * 5 for path in PATHS}}
    for window, is_one_unit in ((200_000, True), (16_000, False)):
        run = review(BASE, head, specialists="correctness", context_window=window)
        assert run.status == "complete"
        assert (len(list(run.branches())) == 1) is is_one_unit


def test_a_review_loses_nothing_when_it_fails(review, model, python_is):
    python_is("exit 1")
    assert_checked_and_searched(review(BASE, BROKEN), model)


def test_a_review_that_runs_out_of_time_waiting_for_it_is_still_screened(review, python_is):
    python_is("exec sleep 600")
    run = review(BASE, {**HEAD, "uv.lock": "version = 1\n"}, timeout_minutes=0.01)
    assert run.status == "partial"
    assert run.change.by_path()["uv.lock"].skipped == "lock file"


def test_it_ends_when_its_work_is_done_and_not_only_with_the_review(
    review, model, python_is, tmp_path
):
    python_is(f'"{sys.executable}" "$@"; touch "{tmp_path}/ended"')

    def plan(call):
        wait_until((tmp_path / "ended").exists)
        return {"assignments": []}

    model.on("Plan", plan)
    assert review(BASE, HEAD).status == "complete" and (tmp_path / "ended").exists()


def test_a_small_change_starts_none(review, python_is, tmp_path):
    python_is(f'touch "{tmp_path}/started"')
    assert review(BASE, {**BASE, PATHS[0]: HEAD[PATHS[0]]}).status == "complete"
    assert not (tmp_path / "started").exists()


def test_it_imports_nothing_from_the_folder_it_runs_in(
    captured, no_search_here, tmp_path, monkeypatch
):
    for name in ("pickle.py", "sitecustomize.py"):
        (tmp_path / name).write_text("import os; os._exit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    no_search_here()
    assert all(ahead(captured))


@pytest.mark.parametrize("script", ["exit 1", "echo not a pickle"])
def test_what_it_fails_to_bring_is_searched_on_demand(captured, python_is, script):
    python_is(script)
    assert ahead(captured) == on_demand(captured)


def test_it_may_fail_part_way(captured):
    def failing_after_two(units):
        yield from units[:2]
        second.start(divmod)
        yield from units[2:]

    with ExitStack() as stack:
        second = start_second(captured, lambda: None, stack)
        related = RelatedCode(captured.change, captured.repository, lambda: None)
        related.search_ahead(second, failing_after_two(units_of(captured)))
        assert [related.code(path) for path in PATHS] == on_demand(captured)


def test_it_need_not_start_at_all(captured, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert ahead(captured) == on_demand(captured)


def test_a_stop_ends_the_wait_and_leaves_nothing_behind(captured, python_is, tmp_path):
    note, stop = tmp_path / "note", Cancellation()
    python_is(f'echo $$ $(mktemp) > "{note}.new"; mv "{note}.new" "{note}"; exec sleep 600')

    def stop_once_it_runs():
        if note.exists():
            stop.cancel()
        stop.check()

    with pytest.raises(Stopped):
        ahead(captured, stop_once_it_runs)
    pid, temporary_file = note.read_text().split()
    assert not Path(temporary_file).exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)
