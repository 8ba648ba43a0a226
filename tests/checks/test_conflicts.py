import pytest

CONFLICT = f"{'<' * 7} HEAD\nx = 1\n{'=' * 7}\nx = 2\n{'>' * 7} topic\n"


@pytest.mark.parametrize("path", ["a.py", "README.md", "tests/test_a.py", "a.yml"])
def test_a_conflict_is_one_finding_on_its_first_marker(check, path):
    [finding] = check({path: "\n"}, {path: "\n" + CONFLICT})
    assert (finding.line, finding.title) == (2, "A merge conflict was committed unresolved")


def test_a_lock_file_is_scanned_but_an_excluded_file_is_not(check):
    assert check({}, {"uv.lock": CONFLICT}, skipped="lock file")
    assert not check({}, {"uv.lock": CONFLICT}, skipped="excluded by a glob")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("guide.md", f"A conflict looks like this:\n```\n{CONFLICT}```\n"),
        ("test_merge.py", f'TEXT = """\n{CONFLICT}"""\n'),
        ("fixtures/a.txt", CONFLICT),
        ("a.rst", "Heading\n=======\n"),
    ],
)
def test_an_example_or_an_underline_is_not_a_conflict(check, path, text):
    assert not check({}, {path: text})
