"""The head's source files, and which of them declare and mention each name.

One pass over the files serves every name of a change. `git grep` tries its patterns one after
another, so its time grows with names times files.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename, commonprefix

from reviewer.analysis.imports import module_stem
from reviewer.analysis.languages import language_of
from reviewer.analysis.symbols import Definition, Outline, outline
from reviewer.core.listing import as_data, numbered
from reviewer.core.paths import is_test
from reviewer.core.text import clip, one_line, split_lines

_WORDS_ONLY = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256)
)
_WORD = re.compile(r"\w+")
_TEST_CASES = re.compile(r"(^|/)test_\w+\.py$|\.(test|spec)\.\w+$")
_NOT_WRITTEN_BY_HAND = re.compile(rb"\0|@generated|DO NOT EDIT")
_LONGEST_AVERAGE_LINE = 300
_LINE_CHARACTERS = 200
COMMON = 100  # files that hold a word

Blob = tuple[str, bytes]


class Source:
    """A file at the head. It is parsed only when something asks for its outline."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.lines = split_lines(text)
        self.language = language_of(path)
        self.module = basename(module_stem(path))
        self._rows: dict[int, str] = {}

    def row(self, line: int) -> str:
        """A line as a model sees it."""
        if line not in self._rows:
            self._rows[line] = numbered([clip(self.lines[line - 1], _LINE_CHARACTERS)], line)
        return self._rows[line]

    def place(self, line: int) -> str:
        """The same for a list of several files' lines."""
        text = clip(self.lines[line - 1].strip(), _LINE_CHARACTERS)
        return as_data(one_line(f"{self.path}:{line}: {text}"))

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @cached_property
    def words(self) -> set[str]:
        return words_of(self.text)

    @cached_property
    def imported_words(self) -> set[str]:
        return set(re.findall(r"\w+|\*", " ".join(found[0] for found in self.imports)))

    @cached_property
    def imports(self) -> list[re.Match[str]]:
        return list(self.language.imports.finditer("\n" + self.text))

    def naming(self, word: str) -> Iterator[int]:
        for line, text in enumerate(self.lines, 1):
            if word in text and word in _WORD.findall(text):
                yield line

    def named(self, name: str) -> list[Definition]:
        return [found for found in self.outline.definitions if found.name == name]

    def scope(self, line: int) -> Definition | None:
        """The outermost function or value that holds a line."""
        return next((found for found in self.outline.around(line) if found.role != "class"), None)


class Index:
    """Every list of paths is sorted, so that the files near any other are found by bisection."""

    def __init__(
        self, blobs: Iterable[Blob], names: set[str], used: set[str], check: Callable[[], None]
    ) -> None:
        """Lists all files with one of the `names`. A `used` word's list ends once it is common."""
        self.declaring: dict[str, list[str]] = {}
        self._in_code: dict[bytes, list[str]] = defaultdict(list)
        self._in_tests: dict[bytes, list[str]] = defaultdict(list)
        followed, words = ({word.encode() for word in each} for each in (names, names | used))
        for path, data in blobs:
            check()
            is_packed = len(data) > _LONGEST_AVERAGE_LINE * (data.count(b"\n") + 10)
            if is_packed or _NOT_WRITTEN_BY_HAND.search(data, 0, 500):
                continue
            mentions = self._in_tests if is_test(path) else self._in_code
            for word in words.intersection(data.translate(_WORDS_ONLY).split()):
                mentions[word].append(path)
                if word not in followed and len(self._in_code[word]) == COMMON:
                    words.remove(word)
            if not _TEST_CASES.search(path):  # other files seldom import what these declare
                for name in language_of(path).declared(data.decode(errors="replace")):
                    self.declaring.setdefault(name, []).append(path)

    def mentioning(self, word: str, *, tests: bool = False) -> list[str]:
        return (self._in_tests if tests else self._in_code).get(word.encode(errors="replace"), [])


def words_of(text: str) -> set[str]:
    return set(text.encode(errors="replace").translate(_WORDS_ONLY).decode().split())


def nearest(paths: Sequence[str], origin: str, count: int) -> list[str]:
    """Of sorted paths, those that start most like `origin`."""
    position = bisect_left(paths, origin)
    around = paths[max(position - count, 0) : position + count]
    return sorted(around, key=lambda path: -len(commonprefix([path, origin])))[:count]
