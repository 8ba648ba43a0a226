"""Which files no model reads, and why."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, splitext

from reviewer.change.globs import matches
from reviewer.change.model import Change, ChangedFile
from reviewer.change.repository import Repository
from reviewer.errors import UsageError

NOT_ONLY = "excluded: it matches no `only` glob"
ONLY_MOVED = "renamed with no changed line"
_BY_NAME = {
    "lock file": re.compile(
        r"(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|yaml|hcl)|(^|/)(npm-shrinkwrap\.json|go(\.work)?\.sum"
        r"|Package\.resolved|pylock\.toml))$"
    ),
    "vendored": re.compile(r"(^|/)(node_modules|bower_components|_?vendor|_?vendored|third[_-]party|\.yarn)/"),
    "minified": re.compile(r"[.-]min\.(js|mjs|css)$|\.(js|mjs|cjs|css|ts)\.map$"),
    "generated": re.compile(
        r"(_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.(go|cc|h)|_pb\.(js|d\.ts)|\.(g|freezed)\.dart|\.designer\.cs"
        r"|\.generated\.\w+)$|(^|/)(__generated__/|zz_generated)"
    ),
}
_GENERATED_HEADER = re.compile(
    r"^\W{1,8}(@generated\b|.{0,40}\bgenerated\b.{0,200}\bdo not edit\b)", re.IGNORECASE | re.MULTILINE
)
_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|java|kt|rs|rb|php|c|cc|cpp|h|cs|swift|sh|ps1|sql|ya?ml|tf)$")
_PACKED_SUFFIXES = (".js", ".mjs", ".cjs", ".css", ".json", ".svg")
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc", ".asciidoc", ".rdoc")
_PROSE_NAME = re.compile(
    r"(readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|history|news|todo)"
    r"(-\w+)?(\.txt)?",
    re.IGNORECASE,
)
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing)/|(^|/)(test_[^/]*|conftest\.py)$|[._](test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)
_LINGUIST = re.compile(r"([-!]?)linguist-(generated|vendored)(?:=(\w+))?")


def skip_by_name(path: str) -> str | None:
    return next((reason for reason, pattern in _BY_NAME.items() if pattern.search(path)), None)


def is_prose(path: str) -> bool:
    """Text for people. A `.txt` file is often read by a program, so it counts only by its name or folder."""
    name = basename(path)
    if splitext(name)[1].lower() in _PROSE_SUFFIXES:
        return True
    if _PROSE_NAME.fullmatch(name) and (name[0].isupper() or "." in name):  # `bin/history` is a script
        return True
    in_docs = bool(re.search(r"(^|/)docs?/", path))
    return in_docs and name.endswith(".txt") and not re.search("requirements|constraints|CMakeLists|robots", path)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def mark_skipped(change: Change, repository: Repository, only: Sequence[str], exclude: Sequence[str]) -> None:
    for file in change.files:
        if only and not any(matches(glob, file.path) for glob in only):
            reason: str | None = NOT_ONLY
        elif glob := next((glob for glob in exclude if matches(glob, file.path)), None):
            reason = f"excluded by {glob}"
        elif file.skipped == "binary" and _SOURCE.search(file.path) and file.status != "deleted":
            # One NUL byte must not pass for a clean review.
            file.skipped, file.unread = "it is named like code, but is binary or UTF-16", True
            reason = _by_rule(file, repository)
        elif file.skipped and not file.unread:
            continue
        else:
            reason = _by_rule(file, repository)
        if reason:
            file.skipped, file.unread = reason, False


def _by_rule(file: ChangedFile, repository: Repository) -> str | None:
    declared = dict(_linguist_attributes(file.path, repository))
    if marked := next((kind for kind, on in declared.items() if on), None):
        return f"{marked} (linguist-{marked})"
    if not declared and (reason := skip_by_name(file.path) or _by_content(file, repository)):
        return reason
    if not file.unread and not file.added and not file.deleted:
        return ONLY_MOVED if file.old_path else "no changed line"
    return None


def _by_content(file: ChangedFile, repository: Repository) -> str | None:
    """An existing file is judged as it was, so that a change can't hide itself behind a header."""
    text = repository.read(file.base_path, "head" if file.status == "added" else "base") or ""
    if _GENERATED_HEADER.search(text[:600]):
        return "generated"
    packed = file.path.endswith(_PACKED_SUFFIXES) and len(text) > 5000 and len(text) > 500 * text.count("\n")
    return "minified" if packed else None


def _linguist_attributes(path: str, repository: Repository) -> Iterator[tuple[str, bool]]:
    """What the base branch declares of a file, weakest first."""
    for folder in folders_above(path):
        for line in (repository.read(f"{folder}.gitattributes", "trusted") or "").lstrip("\ufeff").splitlines():
            if "linguist-" in line and not line.lstrip().startswith("#") and _applies(line, path[len(folder) :]):
                for sign, kind, value in _LINGUIST.findall(line):
                    yield kind, not sign and value != "false"


def _applies(line: str, path: str) -> bool:
    try:
        return matches(line.split()[0], path)
    except UsageError:  # git ignores such a line too
        return False


def folders_above(path: str) -> list[str]:
    """For `a/b/c.py`: the root (empty), `a/` and `a/b/`."""
    parent = dirname(path)
    parts = parent.split("/") if parent else []
    return ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts) + 1)]
