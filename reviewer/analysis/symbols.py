"""The definitions in one file. A syntax tree lives only as long as it takes to list them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from reviewer.analysis.languages import Language, language_of
from reviewer.core.text import split_lines

# The parser slows down on long lines, and on errors in long files.
_MAX_PARSED_LINE = 10_000
_MAX_PARSED_CHARACTERS = 1_000_000
_MAX_DEPTH = 20
_MAX_PLAIN_BLOCK = 400
_NAME_FIELDS = ("name", "left", "key", "property", "declarator", "type")
_DECORATOR_MARKS = ("@", "#[")


class Definition(NamedTuple):
    name: str  # empty for an anonymous function
    role: str  # "function", "class" or "value"
    start: int
    body: int  # the line on which the signature ends
    end: int
    owner: str = ""  # the named definitions around it, joined by dots
    bases: tuple[str, ...] = ()
    local: bool = False  # inside a named function
    opening: str = ""  # its first line, which outlasts the file when it is removed

    @property
    def qualified(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))

    @property
    def member_of(self) -> str:
        return self.owner.rpartition(".")[2]


class Outline(NamedTuple):
    definitions: list[Definition]  # in the file's order, so the outer come before the inner
    comments: frozenset[int] = frozenset()  # lines with nothing but a comment or a long string
    imports: frozenset[int] = frozenset()  # the lines of import statements

    def is_code(self, line: int) -> bool:
        return line not in self.comments and line not in self.imports

    def around(self, line: int) -> list[Definition]:
        return [found for found in self.definitions if found.start <= line <= found.end]


def enclosing_symbol(path: str, text: str, line: int) -> str:
    """Such as "Class.method"; empty at the top level."""
    read_as = path if language_of(path).fingerprinted else "plain.txt"
    around = _recent_outline(read_as, text).around(line)
    named = [found for found in around if found.name and found.role != "value"]
    return named[-1].qualified if named else ""


def error_count(path: str, text: str) -> int | None:
    """How many nodes the parser could not place or had to invent. None if it can't tell."""
    language = language_of(path)
    if not language.fingerprinted:  # the other grammars find errors in sound code
        return None
    if not text.strip():
        return 0
    return len(_parse(text, language).find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}]))


def outline(path: str, text: str) -> Outline:
    language, lines = language_of(path), split_lines(text)
    longest_line = max(map(len, lines), default=0)
    too_big = len(text) > _MAX_PARSED_CHARACTERS or longest_line > _MAX_PARSED_LINE
    if too_big or not language.grammar:
        return Outline(list(_indented_definitions(lines, language)))
    parsed = _parsed_outline(_parse(text, language), lines, language)
    return parsed._replace(imports=frozenset(_import_lines("\n" + text, language)))


_recent_outline = lru_cache(maxsize=8)(outline)


def _parse(text: str, language: Language) -> SgNode:
    return SgRoot(text.encode(errors="replace").decode(), language.grammar).root()


def _import_lines(text: str, language: Language) -> Iterator[int]:
    line, position = 0, 0
    for found in language.imports.finditer(text):
        first = line + text.count("\n", position, found.start()) + 1
        line, position = first - 1 + found[0].count("\n"), found.end()
        yield from range(first, line + 1)


def _parsed_outline(root: SgNode, lines: list[str], language: Language) -> Outline:
    definitions: list[Definition] = []
    comments: set[int] = set()
    scopes: list[tuple[int, Definition]] = []  # each with the offset at which it ends
    for node in root.find_all(any=[{"kind": kind} for kind in language.roles]):
        role, span = language.roles[node.kind()], node.range()
        start = span.start.line + 1
        end = span.end.line + 1 if span.end.column else span.end.line
        if role == "comment":
            follows_code = lines[start - 1][: span.start.column].strip()
            if follows_code or (node.kind() == "string" and end <= start):
                start += 1
            comments.update(range(start, end + 1))
            continue
        while scopes and scopes[-1][0] <= span.start.index:
            scopes.pop()
        if len(scopes) >= _MAX_DEPTH:
            continue
        outer = scopes[-1][1] if scopes else None
        found = _definition(node, role, start, end, outer, language)
        if found is None:
            continue
        while found.start > 1 and lines[found.start - 2].lstrip().startswith(_DECORATOR_MARKS):
            found = found._replace(start=found.start - 1)
        definitions.append(found._replace(opening=lines[start - 1]))
        scopes.append((span.end.index, found))
    return Outline(sorted(definitions, key=lambda found: found.start), frozenset(comments))


def _definition(
    node: SgNode, role: str, start: int, end: int, outer: Definition | None, language: Language
) -> Definition | None:
    in_function = bool(outer and outer.role == "function")
    if role == "value":
        value = node.field("value") or node.field("right")
        value_role = language.roles.get(value.kind(), "") if value else ""
        if value_role in ("function", "class"):
            role = value_role
        elif in_function and not node.text().startswith(("self.", "this.")):
            return None
    qualifier, name = _name(node, language)
    if not name and role != "function":
        return None
    if node.kind().endswith("_specifier") and not node.field("body"):
        return None  # C's `struct name`, used as a type
    owner, local = "", False
    if outer:
        if (outer.role, outer.start, outer.end) == (role, start, end) and name in ("", outer.name):
            return None  # the function in `f = () => {}`, which is already listed as `f`
        owner, local = outer.qualified, outer.local or (in_function and bool(outer.name))
    if role == "value" and in_function:
        # An attribute belongs to the class, not to the method that sets it.
        owner, local = owner.rpartition(".")[0], False
    owner = qualifier or owner  # as in `Cart::total`
    if receiver := node.field("receiver"):  # a Go method
        owner = "".join(re.findall(r"(\w+)(?:\[.*\])?\s*\)$", receiver.text()))
    body = node.field("body") if role != "value" else None
    text = node.text() if role != "value" else ""
    header = text[: text.rfind(body.text())].rstrip() if body else text.partition("\n")[0]
    capitalised = re.findall(r"\b_?[A-Z]\w*", header) if role == "class" else []
    bases = tuple(word for word in capitalised if word != name)
    return Definition(name, role, start, start + header.count("\n"), end, owner, bases, local)


def _name(node: SgNode, language: Language) -> tuple[str, str]:
    """The class that a definition's name is qualified by, if any, and the name."""
    kinds = language.name_kinds.split()
    children = [child for child in node.children() if child.kind() in kinds] if kinds else []
    label = next(filter(None, chain(children, map(node.field, _NAME_FIELDS))), None)
    found = re.match(language.name, label.text()) if label else None
    return (found.groupdict().get("owner") or "", found["name"]) if found else ("", "")


def _indented_definitions(lines: list[str], language: Language) -> Iterator[Definition]:
    """With no grammar, a definition is a line that looks like one and all indented below it."""
    scopes: list[Definition] = []
    for number, line in enumerate(lines, 1):
        for name in language.declared(line[:300]):
            scopes = [scope for scope in scopes if scope.end >= number]
            if re.search(r"\b(class|struct|module|interface|trait)\s", line):
                role = "class"
            elif re.search(rf"{name}\s*[:?]?=|#define", line):
                role = "value"
            else:
                role = "function"
            owner = scopes[-1].qualified if 0 < len(scopes) < _MAX_DEPTH else ""
            scopes.append(Definition(name, role, number, number, _block_end(lines, number), owner))
            yield scopes[-1]


def _block_end(lines: list[str], start: int) -> int:
    """The last line of what is indented below a line."""
    depth, end = len(lines[start - 1]) - len(lines[start - 1].lstrip()), start
    for number, line in enumerate(lines[start : start + _MAX_PLAIN_BLOCK], start + 1):
        text = line.strip()
        if text and line[: depth + 1].strip() and text != "{":
            return number if re.match(r"[})\]]|end\b", text) else end
        if text:
            end = number
    return end
