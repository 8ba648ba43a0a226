"""What a patch does to the code of one file, and which names each line uses."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from posixpath import basename
from typing import NamedTuple

from reviewer.analysis.imports import module_stem
from reviewer.analysis.languages import PLAIN
from reviewer.analysis.related.index import Source
from reviewer.analysis.symbols import Definition, outline
from reviewer.core.change import ChangedFile
from reviewer.core.diff import Hunk
from reviewer.core.repository import Repository

SELF = "self"
_CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize")
COMPOUND = re.compile(r"[a-zA-Z]_[a-zA-Z]|[a-z][A-Z]")  # such a name is rarely shared by chance
_SELVES = ("self", "this", "cls", "super", "Self", "static")
_USE = re.compile(r"((?:\(\))?[?!&]?(?:(?<!\.)\.#?|::|->))?\b([^\W\d]\w*+)(?=(!?\()?(\.|::)?)")
_STRING_OR_COMMENT = re.compile(
    r"""(["'`])(?:(?!\1)[^\\]|\\.)*+\1|(?:^|\s)(?:#\s|//|/\*).*|^\s*\*\s.*"""
)
_INTERPOLATED = re.compile(r"\{[^{}]*\}")
# A comma inside brackets, as in `dict[str, int]`, doesn't end an annotation.
_ANNOTATION = re.compile(r"(?:\??:|->)(?:[\[<][^=():]*[\]>]|[^=,(){])*+")
_ANNOTATED_ASSIGNMENT = re.compile(r"\s*(?:const |let )?[\w.]+: [^=(]+= ")
_ASSIGNED = re.compile(r"(?:\.|->|\{ |^[ \t]*+)(\w++) *+[-+|&*]?=(?![=>])", re.MULTILINE)
_DROPPED = re.compile(r"\b(?:DROP|RENAME) (?:COLUMN|TABLE)(?: IF EXISTS)? \W?(\w+)", re.IGNORECASE)
_LONGEST_LINE = 400
_MOST_EDITS = 500
_MOST_LINES = 500  # of one edit
_MOST_SITES = 25  # of one name in a file


class Limits(NamedTuple):
    near: int  # the lines beside an edit whose names count
    names: int  # that are followed
    altered: int  # the definitions whose users are sought
    files: int  # that are read for one name
    places: int  # that are checked for one name
    peers: bool  # whether other users of what an edit uses are sought


THOROUGH = Limits(near=24, names=150, altered=12, files=20, places=25, peers=True)
QUICK = Limits(near=0, names=8, altered=4, files=8, places=8, peers=False)


class Use(NamedTuple):
    name: str
    receiver: str  # the word before the dot; "." where an expression stands there
    called: bool

    @property
    def is_variable(self) -> bool:
        return not (self.called or self.receiver)


class Site(NamedTuple):
    source: Source
    line: int
    use: Use

    @property
    def text(self) -> str:
        """Empty for a deletion at the top of a file, which stands on no line."""
        return self.source.lines[self.line - 1] if self.line else ""

    @property
    def is_code(self) -> bool:
        """False in a comment, in an import, and where the name is being declared."""
        named = self.source.named(self.use.name) if self.use.called or not self.use.receiver else []
        is_declared = any(found.start <= self.line <= found.body for found in named)
        is_prototype = self.source.path.endswith(".h") and not self.source.scope(self.line)
        return not (is_declared or is_prototype) and self.source.outline.is_code(self.line)


class Edit(NamedTuple):
    """A run of changed lines. A plain deletion stands on the head's line above it."""

    start: int
    end: int
    added: list[str]
    deleted: list[str]

    def touches(self, found: Definition) -> bool:
        return found.start <= self.end and self.start + (not self.added) <= found.end

    def scope(self, source: Source) -> Definition | None:
        return source.scope(self.start) or source.scope(self.end)

    def sites(self, source: Source, reach: int) -> Iterator[tuple[Site, int]]:
        """Each name on or near it, with its distance: 0 if the edit begins or ceases to use it."""
        added, deleted = (
            dict.fromkeys(use for line in lines for use in uses(line))
            for lines in (self.added, self.deleted)
        )
        found = {use: (self.start, 0) for use in deleted if use not in added}
        lines = [(line, 0) for line in range(self.start, self.end + bool(self.added))[:_MOST_LINES]]
        if scope := self.scope(source):
            near = ((n, far) for far in range(reach) for n in (self.start - far, self.end + far))
            lines += [(n, far or 1) for n, far in near if scope.body <= n <= scope.end]
        for line, distance in lines:
            if source.outline.is_code(line):
                for use in uses(source.lines[line - 1]):
                    found.setdefault(use, (line, distance or int(use in deleted)))
        return ((Site(source, line, use), distance) for use, (line, distance) in found.items())


class Patch:
    """A file's edits, and the names that they touch, each with its line."""

    def __init__(self, file: ChangedFile, source: Source, tree: Repository, limits: Limits) -> None:
        self.source, self.limits, hunks = source, limits, file.hunks()
        self.shown = {line.head or 0 for hunk in hunks for line in hunk.lines}
        self.edits = edits = list(islice(_edits_of(hunks, source), _MOST_EDITS))
        altered = list(self._removed(file, tree))
        altered += [(found, edit.start) for edit in edits for found in _altered_by(edit, source)]
        distinct = {found.qualified: (found, line) for found, line in altered}
        self.altered = dict(islice(distinct.values(), limits.altered))
        sites = (pair for edit in edits for pair in edit.sites(source, limits.near))
        closest: dict[Use, Site] = {}
        self.used: dict[Site, float] = defaultdict(float)  # by how near to how many edits
        for site, distance in sorted(sites, key=lambda pair: pair[1]):
            self.used[closest.setdefault(site.use, site)] += 1 / (1 + distance)
        dropped = {word: edit.start for edit in edits for word in _dropped_by(edit, source)}
        if file.status == "deleted" or module_stem(file.base_path) != module_stem(file.path):
            dropped = {basename(module_stem(file.base_path)): 0} | dropped
        self.dropped = dict(islice(dropped.items(), THOROUGH.altered))

    def _removed(self, file: ChangedFile, tree: Repository) -> Iterator[tuple[Definition, int]]:
        """The base is parsed only if a deleted line looks like a declaration."""
        declared = self.source.language.declared
        suspects = {
            name: edit.start
            for edit in self.edits
            for name in declared("\n".join(edit.deleted)) - declared("\n".join(edit.added))
        }
        if suspects:
            kept = {found.qualified for found in self.source.outline.definitions}
            base = outline(file.base_path, tree.read(file.base_path, "base") or "")
            for found in base.definitions:
                if found.name in suspects and not found.local and found.qualified not in kept:
                    yield found, suspects[found.name]


def sites_in(source: Source, name: str) -> list[Site]:
    """Found with no parse, so a line in a long comment or a long import may be among them."""
    sites = []
    for line in islice(source.naming(name), _MOST_SITES):
        text = source.lines[line - 1]
        if not source.language.imports.match(f"\n{text}\n"):
            sites += [Site(source, line, use) for use in uses(text) if use.name == name][:1]
    return sites


@lru_cache(maxsize=4096)
def uses(line: str) -> list[Use]:
    """The names in a line's code. Words in its comments and strings are not among them."""
    found, previous = [], None
    for match in _USE.finditer(_STRING_OR_COMMENT.sub(_code_within, line[:_LONGEST_LINE])):
        dot, name, call, qualifies = match.groups()
        receiver = "." if dot else ""
        if dot and previous and previous.end() == match.start():
            receiver = SELF if previous[2] in _SELVES else previous[2]
        is_qualifier = name[0].isupper() and not name.isupper() and qualifies and not dot
        if len(name) > 1 and name not in _SELVES and not is_qualifier:
            found.append(Use(name, receiver, bool(call)))
        previous = match
    return found


def _code_within(found: re.Match[str]) -> str:
    return " ".join(["", *_INTERPOLATED.findall(found[0]), ""]) if found[1] else " "


def _edits_of(hunks: list[Hunk], source: Source) -> Iterator[Edit]:
    """The edits that can alter what the code does, with their comments and imports left out."""
    # A file in a broken encoding can have fewer lines than its patch.
    for edit in (edit for edit in _runs(hunks) if edit.end <= len(source.lines)):
        rows = enumerate(edit.added[:_MOST_LINES], edit.start)
        added = [text for line, text in rows if text.strip() and source.outline.is_code(line)]
        deleted = [
            text
            for text in edit.deleted[:_MOST_LINES]
            if _STRING_OR_COMMENT.sub("", text).strip()
            and not source.language.imports.match(f"\n{text}\n")
        ]
        if _effect(added, edit, source) != _effect(deleted, edit, source):
            yield edit._replace(added=added, deleted=deleted)


def _altered_by(edit: Edit, source: Source) -> Iterator[Definition]:
    """The definitions that were there before and hold an edit, then the values that it sets."""
    shared = [found for found in source.outline.definitions if found.name and not found.local]
    for found in filter(edit.touches, shared):
        if edit.start <= found.start and found.end <= edit.end and not edit.deleted:
            continue  # the users of a new definition are in the change too
        if is_constructor(found):
            if edit.start <= found.body:
                yield found._replace(name=found.member_of, owner="", role="class")
        elif found.role != "class" or edit.start <= found.body:
            yield found
    assigned = _ASSIGNED.findall("\n".join(edit.added + edit.deleted))
    yield from (found for found in shared if found.role == "value" and found.name in assigned)


def is_constructor(found: Definition) -> bool:
    return found.name in (*_CONSTRUCTORS, found.member_of) and bool(found.owner)


def _dropped_by(edit: Edit, source: Source) -> Iterator[str]:
    """The keys and columns that an edit takes away, which a file of any kind may still name."""
    yield from _DROPPED.findall(" ".join(edit.added))  # a migration adds a line to remove one
    if source.language is PLAIN:
        yield from filter(COMPOUND.search, re.findall(r"\w+", " ".join(edit.deleted)))
    else:
        keys = re.findall(r"""["'](\w+)["']""", " ".join(edit.deleted))
        yield from (key for key in keys if COMPOUND.search(key) and key not in source.words)


def _runs(hunks: list[Hunk]) -> Iterator[Edit]:
    for hunk in hunks:
        above = next((line.head - 1 for line in hunk.lines if line.head), 0)
        for changed, group in groupby(hunk.lines, key=lambda line: line.sign != " "):
            lines = list(group)
            added = [line.text for line in lines if line.sign == "+"]
            if changed:
                deleted = [line.text for line in lines if line.sign == "-"]
                yield Edit(above + bool(added), above + len(added), added, deleted)
            above = lines[-1].head or above


def _effect(lines: list[str], edit: Edit, source: Source) -> list[str]:
    """Lines without what makes no difference when they run: spaces at the end, and annotations."""
    in_signature = any(
        found.role == "function" and edit.end <= found.body < found.end
        for found in source.outline.around(edit.start)
    )
    effect = []
    for line in lines:
        if source.language.annotated and (in_signature or _ANNOTATED_ASSIGNMENT.match(line)):
            line = _ANNOTATION.sub("", line, 0 if in_signature else 1)
        effect.append(line.rstrip().replace(" =", "=").replace("= ", "=").replace(" {", "{"))
    return effect
