"""Cuts a change into units: groups of related files that fit one prompt.

A group that is too big is halved at a point that depends on its paths and on which files use each
other, never on their sizes. So a file that grows can only split the unit that holds it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from posixpath import basename, commonpath
from typing import NamedTuple

from reviewer.analysis.imports import ImportGraph, module_stem
from reviewer.analysis.languages import language_of
from reviewer.core.change import ChangedFile
from reviewer.core.listing import file_block, hunk_rows
from reviewer.core.paths import is_prose, is_test
from reviewer.core.repository import Repository
from reviewer.core.text import digest

MAX_PROMPT_CHARACTERS = 100_000
MOST_RELATED = 21_000  # characters
_INSTRUCTIONS = 14_000  # the rules, a brief and the description
_CHARACTERS_A_TOKEN = 3  # cautious, for code
SMALLEST_HALF = 1_000  # below this, the patch is not what overflows
_HEAD_ROW = re.compile(r"^ *(\d+) [ +]", re.MULTILINE)
_TEST_AFFIX = re.compile(r"^test_|_test$|Tests?$")
_SENSITIVE = re.compile(
    r"auth|login|session|token|passw|secret|crypt|permi|secur|admin|pay|bill"
    r"|money|migrat|sql|query|lock|exec|upload",
    re.IGNORECASE,
)

Link = tuple[str, str]  # a file, and one that it uses


def related_room(patches: int) -> int:
    """The characters of related code that every reader of a patch of this size is shown."""
    return min(6_750 + patches // 2, 16_000)


class Sizes(NamedTuple):
    """Budgets in characters."""

    prompt: int
    patches: int
    related: int
    guidance: int
    review_guidance: int  # the part of `guidance` that the files written for review may take
    lookups: int

    @classmethod
    def for_window(cls, tokens: int | None, review_guidance: int = 0) -> "Sizes":
        """Leaves a quarter of the window for the answer, and a quarter of the rest for look-ups.

        Guidance has a tenth of a prompt's room. When the files written for review, which hold
        `review_guidance` characters, need more, patches and related code give way.
        """
        usable = (tokens or 128_000) * 3 // 4 * _CHARACTERS_A_TOKEN
        prompt = min(MAX_PROMPT_CHARACTERS, usable * 3 // 4)
        room = max(prompt - _INSTRUCTIONS, 3_000)
        lookups = min(usable - prompt, MAX_PROMPT_CHARACTERS)
        for_review = min(review_guidance, room * 36 // 100)
        guidance = max(room // 10, for_review + room // 20)
        code = room - guidance
        return cls(prompt, code * 65 // 90, code * 25 // 90, guidance, for_review, lookups)


@dataclass(frozen=True)
class Piece:
    """A file's numbered patch, or one part of it."""

    file: ChangedFile
    text: str
    whole: bool

    @classmethod
    def of(cls, file: ChangedFile, rows: Sequence[str], part: str = "") -> "Piece":
        return cls(file, file_block(file, rows, part), whole=not part)

    @property
    def size(self) -> int:
        return len(self.text)


@dataclass(frozen=True)
class Unit:
    name: str
    pieces: tuple[Piece, ...]

    @property
    def files(self) -> list[ChangedFile]:
        return list({piece.file.path: piece.file for piece in self.pieces}.values())

    @property
    def whole_files(self) -> list[ChangedFile]:
        return [piece.file for piece in self.pieces if piece.whole]

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def risk(self) -> float:
        return max(map(_risk, self.files))

    @property
    def lines(self) -> dict[str, set[int]]:
        """The head's lines that its diffs show, by path."""
        return _head_lines(tuple((piece.file.path, piece.text) for piece in self.pieces))

    def spans(self, path: str, line: int) -> bool:
        """Whether a line lies in this unit's part of a file. Line 0 stands for any part."""
        if not line or any(piece.whole and piece.file.path == path for piece in self.pieces):
            return True
        return line in self.lines[path]

    def only(self, paths: Collection[str]) -> "Unit":
        return Unit(self.name, tuple(piece for piece in self.pieces if piece.file.path in paths))

    def with_files(self, files: Mapping[str, ChangedFile]) -> "Unit":
        pieces = (replace(piece, file=files[piece.file.path]) for piece in self.pieces)
        return Unit(self.name, tuple(pieces))

    def halves(self) -> list["Unit"]:
        """Two smaller units, or none when it can't be cut."""
        pieces: Sequence[Piece] = self.pieces
        if len(pieces) == 1:
            file, rows = pieces[0].file, pieces[0].text.split("\n")[1:-1]
            if len(rows) < 4 or pieces[0].size < 2 * SMALLEST_HALF:
                return []
            middle = len(rows) // 2
            pieces = [Piece.of(file, half, "a part") for half in (rows[:middle], rows[middle:])]
        middle = len(pieces) // 2
        return [
            Unit(f"{self.name} [a]", tuple(pieces[:middle])),
            Unit(f"{self.name} [b]", tuple(pieces[middle:])),
        ]


@lru_cache(maxsize=32)  # about the units in progress; all of a large change's would fill memory
def _head_lines(diffs: tuple[tuple[str, str], ...]) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for path, text in diffs:
        lines.setdefault(path, set()).update(map(int, _HEAD_ROW.findall(text)))
    return lines


def pack_units(files: Iterable[ChangedFile], size: int, repository: Repository) -> list[Unit]:
    pieces = [
        piece for file in sorted(files, key=lambda file: file.path) for piece in cut(file, size)
    ]
    if not pieces:
        return []
    links = [] if _fits(pieces, size) else _links({piece.file.path for piece in pieces}, repository)
    groups = sorted(_pack(pieces, size, links), key=lambda group: group[0].file.path)
    units = []
    for folder, alike in groupby(sorted(groups, key=_folder), key=_folder):
        named = list(alike)
        for number, group in enumerate(named, 1):
            units.append(Unit(folder if len(named) == 1 else f"{folder} ({number})", tuple(group)))
    return units


def riskiest_first(units: Iterable[Unit]) -> list[Unit]:
    return sorted(units, key=lambda unit: -unit.risk)


def cut(file: ChangedFile, size: int) -> list[Piece]:
    """A file's patch in parts of at most `size`. A hunk is cut only if it alone is too big."""
    room = size - len(file_block(file, [], "999 of 999"))
    parts: list[list[str]] = [[]]
    used = 0
    for hunk in file.hunks():
        rows = list(hunk_rows(hunk))
        runs = [rows] if _length(rows) <= room else [[row] for row in rows]
        for run in runs:
            if used and used + _length(run) > room:
                parts.append([])
                used = 0
            parts[-1] += run
            used += _length(run)
    if len(parts) == 1:
        return [Piece.of(file, parts[0])]
    return [
        Piece.of(file, rows, f"{number} of {len(parts)}") for number, rows in enumerate(parts, 1)
    ]


def _fits(pieces: list[Piece], size: int) -> bool:
    return sum(piece.size + 2 for piece in pieces) <= size


def _links(paths: set[str], repository: Repository) -> list[Link]:
    """Each file with each other one that it imports, or names where no import is needed."""
    graph = ImportGraph(paths, lambda path: repository.source(path, "head") or "")
    by_module, by_name = defaultdict(list), defaultdict(list)
    for path in sorted(paths):
        by_module[module_stem(path)].append(path)
        by_name[basename(module_stem(path))].append(path)
    links = []
    for path in sorted(paths):
        used = [other for module in graph.modules_of(path) for other in by_module[module][:1]]
        if language_of(path).one_namespace:
            words = set(re.findall(r"\w+", repository.source(path, "head") or ""))
            used += [by_name[word][0] for word in words if len(by_name.get(word, ())) == 1]
        links += [(path, other) for other in (*used, by_module[module_stem(path)][0])]
    return links


def _pack(pieces: list[Piece], size: int, links: list[Link]) -> Iterator[list[Piece]]:
    if _fits(pieces, size):
        yield pieces
    elif pieces[0].file is pieces[-1].file:
        yield from ([piece] for piece in pieces)
    else:
        paths = {piece.file.path for piece in pieces}
        links = [link for link in links if paths.issuperset(link)]
        leaders = _leaders(paths, links)
        if len(set(leaders.values())) == 1:  # all are linked, and can't stay together
            leaders = {path: path for path in paths}
        for half in _halve(pieces, [_key(leaders[piece.file.path]) for piece in pieces]):
            yield from _pack(half, size, links)


def _leaders(paths: set[str], links: list[Link]) -> dict[str, str]:
    """For each path, the first of all that it is linked to, however indirectly."""
    groups = {path: [path] for path in paths}
    for link in links:
        smaller, larger = sorted((groups[path] for path in link), key=len)
        if smaller is not larger:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    leaders: dict[str, str] = {}
    for path in sorted(paths):
        if path not in leaders:
            leaders |= dict.fromkeys(groups[path], path)
    return leaders


def _halve(pieces: list[Piece], keys: list[str]) -> tuple[list[Piece], list[Piece]]:
    """Splits at the first bit in which the keys differ: between folders if it can, else files."""
    first, last = min(keys), max(keys)
    bit = next(index for index, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    zeros = [piece for key, piece in zip(keys, pieces, strict=True) if key[bit] == "0"]
    ones = [piece for key, piece in zip(keys, pieces, strict=True) if key[bit] == "1"]
    return zeros, ones


def _key(path: str) -> str:
    """A path as a string of bits, hashed so that halves are even.

    A folder's own files share a prefix, and so do a file and its test.
    """
    *folders, name = path.split("/")
    parts = [*folders, "", _TEST_AFFIX.sub("", name.split(".")[0]), name]
    return "".join(f"{int(digest(part), 16):064b}" for part in parts)


def _folder(group: list[Piece]) -> str:
    return commonpath([piece.file.path.lstrip("/") for piece in group]) or "."


def _length(rows: Iterable[str]) -> int:
    return sum(len(row) + 1 for row in rows)


def _risk(file: ChangedFile) -> float:
    """A guess at where a bug would hurt most. It orders the work, in case the budget runs out."""
    if is_prose(file.path):
        return 0
    weight = 1 if is_test(file.path) or basename(file.path).startswith(".") else 4
    sensitive = 3 if _SENSITIVE.search(file.path) else 0
    rewritten = min(len(file.added) + 2 * len(file.deleted), 200) / 100
    return weight + sensitive + rewritten
