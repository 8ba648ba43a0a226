"""What each step is shown beside its diffs, and what the look-up tools answer."""

import re
from contextlib import ExitStack

import pytest

from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import ReviewError, Stopped
from reviewer.core.repository import MemoryRepository
from reviewer.git.trees import commit_trees
from reviewer.review.related import RelatedCode
from reviewer.review.tasks import Focus
from reviewer.review.tools import FindSymbol, Lookups, Search
from reviewer.sources.fixtures import trees_capture
from tests.fakes.model import Error, Tools
from tests.fakes.reviewing import BASE, HEAD, bug


def test_only_the_tests_specialist_is_shown_the_existing_tests(review, model):
    test = "from shop.pages import page_of\ndef test_first():\n    assert page_of([7], 1) == [7]\n"
    review({**BASE, "tests/test_pages.py": test})
    assert "== [7]" in model.calls(brief="tests")[0].text
    assert "== [7]" not in model.calls(brief="correctness")[0].text


CALLERS = {
    f"shop/list_{n}.py": "from shop.pages import page_of\n\ndef show(rows):\n"
    + "".join(f"    part_{n}_{row} = rows[{row}] + {'1 + ' * 9}1\n" for row in range(15))
    + "    return page_of(rows, 1, 5)\n"
    for n in range(16)
}


def test_the_correctness_reader_gets_more_related_code_after_the_shared_part(review, model):
    review({**BASE, **CALLERS})
    correctness, security = (
        re.findall(r"part_\d+_\d+", model.calls(brief=name)[0].text)
        for name in ("correctness", "security")
    )
    assert correctness[: len(security)] == security != []
    assert len(set(correctness)) == len(correctness) > 1.5 * len(security)


def test_its_further_code_never_displaces_or_repeats_the_shared_part(review, model):
    """Correctness reads half of a unit, in a prompt that is nearly full."""
    base = {**BASE, **CALLERS, "AGENTS.md": "- Keep the paging stable and simple.\n" * 220}
    for path in ("shop/pages.py", *CALLERS):
        copy = base[path].replace("shop.", "till.").replace("part_", "part_9")
        base[path.replace("shop/", "till/")] = copy
    filler = f"# {'z' * 68}\n" * 155
    head = dict.fromkeys(("shop/pages.py", "till/pages.py"), HEAD["shop/pages.py"] + filler)
    given = {"correctness": ["till/pages.py"], "security": ["."]}
    plan = [{"specialist": name, "paths": paths} for name, paths in given.items()]
    model.on("Plan", {"assignments": plan})
    review(base, head, about={"body": "word " * 480}, context_window=32_000)
    correctness, security = (model.calls(brief=name)[0].text for name in given)
    assert correctness.partition("</related>")[0] == security.partition("</related>")[0]
    parts = re.findall(r"part_\d+_\d+", correctness)
    assert len(set(parts)) == len(parts)


def test_a_unit_names_thirty_other_files_with_the_skipped_first_and_counts_the_rest(review, model):
    files = {f"part_{n}/sums.py": "TOTAL = 1 + 2 + 3\n" * 400 for n in range(39)}
    review({}, {**files, "uv.lock": "version = 1\n"}, specialists="correctness")
    text = model.calls(brief="correctness")[0].text
    rows = text.partition("<other_files>\n")[2].partition("\n</other_files>")[0].split("\n")
    rest = 40 - text.count('<diff path="part_') - 30
    assert rows[0] == "| uv.lock (added; skipped: lock file)"
    assert rows[30:] == [f"| and {rest} more, which `list_files` can name"]


def test_no_search_starts_after_a_stop():
    stop = Cancellation()
    with ExitStack() as stack:
        files = {"a.py": b"x = 1\n", "b.py": b"y = 1\n"}
        captured = trees_capture("test", {}, files, title="Add")(stack)
        related = RelatedCode(captured.change, captured.repository, stop.check)
        related.code("a.py")
        stop.cancel()
        with pytest.raises(Stopped):
            related.code("b.py")


@pytest.fixture
def no_search_ahead(monkeypatch):
    monkeypatch.setattr("reviewer.app.reviewing.start_second", lambda *_: None)


@pytest.mark.usefixtures("no_search_ahead")
def test_naming_a_cap_that_would_be_enough_starts_no_search(review, monkeypatch):
    searched = []
    monkeypatch.setattr("reviewer.review.related.open_search", lambda *_: searched.append)
    files = {f"part_{n}/sums.py": "TOTAL = 1 + 2 + 3\n" * 100 for n in range(50)}
    assert "would have been enough" in review({}, files, max_cost=0.001).reason
    assert not searched


def test_a_file_with_fewer_lines_than_its_patch_is_still_reviewed(review):
    run = review({"b.py": b"\xff\xfe x=1"}, {"b.py": b"\xff\xfe x=1\ny=f()"})
    assert run.usage.calls > 1


@pytest.mark.usefixtures("no_search_ahead")
def test_a_review_that_ends_early_starts_no_search_for_the_digests(review, model):
    files = {f"part_{n}/sums.py": "TOTAL = 1 + 2 + 3\n" * 100 for n in range(50)}
    assert all(file.digest for file in review({}, files, specialists="correctness").change.files)
    model.on("Plan", Error(401))
    assert not any(file.digest for file in review({}, files).change.files)


def test_a_tree_that_cannot_be_indexed_is_not_passed_over_in_silence(review, model, monkeypatch):
    def unreadable(*_):
        raise ReviewError("the pack file is damaged")

    monkeypatch.setattr("reviewer.review.related.open_search", unreadable)
    planned = review()
    assert planned.status == "failed" and "the pack file is damaged" in planned.reason
    readings = [reading for _, reading in review(quick=True).branches() if not reading.superseded]
    assert readings and all(reading.diffs_only for reading in readings)


@pytest.mark.parametrize(("count", "is_listed"), [(39, True), (40, False)])
def test_the_planner_is_told_the_tests_of_up_to_forty_files(review, model, count, is_listed):
    test = "from shop.pages import page_of\ndef test_first():\n    assert page_of([7], 1) == [7]\n"
    others = {f"more/part_{n}.py": "SIZE = 1\n" for n in range(count)}
    review({**BASE, "tests/test_pages.py": test}, {**HEAD, **others}, specialists="correctness")
    assert ("| tests/test_pages.py" in model.calls("Plan")[0].text) == is_listed


def test_a_reader_is_told_the_names_of_skipped_files(review, model):
    review(BASE, {**HEAD, "shop/api_pb2.py": "CLIENT = 1\n"})
    prompt = model.calls(brief="correctness")[0].text
    assert "| shop/api_pb2.py (added; skipped: generated" in prompt
    assert "CLIENT = 1" not in prompt


def test_a_verifier_gets_whole_functions_and_the_proposers_look_ups(review, model):
    far = "def far():\n    first = 1\n" + "    pass\n" * 60 + "    last = 2\n\nOUTSIDE = 3\n"
    evidence = [*bug()["evidence"], {"path": "far.py", "line": 2, "quote": "first = 1"}]
    model.on(
        "Candidates",
        Tools(("read_file", {"path": "limits.cfg"})),
        {"findings": [{**bug(), "evidence": evidence}]},
        brief="correctness",
    )
    review({**BASE, "far.py": far, "limits.cfg": "most = 41\n"})
    prompt = model.calls("Verdicts")[0].text
    assert "last = 2" in prompt and "most = 41" in prompt
    assert "OUTSIDE" not in prompt


def test_a_plans_hint_goes_only_to_the_files_that_it_is_about():
    both = frozenset(["a/cart.py", "b/tax.py"])
    assert Focus("Check rounding.", both).bears_on(["b/tax.py"])
    assert not Focus("Check rounding.", both).bears_on(["c/view.py"])
    assert not Focus("Check rounding in cart.py.", both).bears_on(["b/tax.py"])


@pytest.fixture(params=["git", "memory"])
def lookups(request, tmp_path):
    files = {
        "a/x.py": "far\n1\n2\ndef Total():\n    pass\n",
        "b/y.py": "def Total():\n    return tax(1.0)\n",
    }
    if request.param == "memory":
        yield Lookups({}, MemoryRepository({"head": files}, whole=True))
    else:
        tree = {path: text.encode() for path, text in files.items()}
        with commit_trees(tree, tree, tmp_path) as repository:
            yield Lookups({}, repository)


def test_search_takes_several_queries_and_shows_their_neighbours(lookups):
    assert lookups.search(Search(queries=["pass", "tax("])).splitlines() == [
        "| a/x.py:3- 2",
        "| a/x.py:4- def Total():",
        "| a/x.py:5: pass",
        "| b/y.py:1- def Total():",
        "| b/y.py:2: return tax(1.0)",
    ]
    with pytest.raises(ReviewError, match="queries"):
        lookups.search(Search(queries=[" "]))


def test_search_ignores_case_only_on_request(lookups):
    assert lookups.search(Search(query="total")) == "No matches."
    assert "a/x.py:4: def Total" in lookups.search(Search(query="total", ignore_case=True))


def test_a_path_narrows_the_symbol_tool(lookups):
    answer = lookups.find_symbol(FindSymbol(name="Total", path="b"))
    assert "return tax" in answer and "a/x.py" not in answer
