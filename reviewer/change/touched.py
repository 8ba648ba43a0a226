"""What one file's patch touches: the code around it, the names that it uses, and the names that it changes."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from reviewer.change.languages import PLAIN, language_of
from reviewer.change.model import ChangedFile
from reviewer.change.sources import module_of
from reviewer.change.symbols import Definition, Outline

_MAX_LINES = 1500
_MAX_USED = 80
_MAX_CHANGED = 8
_FLOW_LINES = 80
SELVES = ("self", "this", "cls", "super", "super()", "Self")
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor")
_REFERENCE = re.compile(r"(?:(\bsuper\(\)|\b\w++|[)\]])[?!]?(?:\.#?|::|->)|^\s*+(\.))?(?=\b([^\W\d]\w++)(!?\()?)")
_NOT_CODE = re.compile(r""""[^"{\n]*+"|'[^'{\n]*+'|(?:^|\s)(?:#\s|//|/\*).*|^\s*\*\s.*""")
_ASSIGNED = re.compile(r"(\.#?)?\b([^\W\d]\w*+)\s*+(?::[^=\n]{0,80}|[-+|*])?=(?![=>])")
_IMPORT = re.compile(r"\s*(?:import|from|use|package)\s")
# Methods of the built-in strings and containers. A class of the repository that shares one is rarely the one meant.
_BUILT_IN = re.compile(
    "get|set|add|put|pop|push|append|extend|insert|remove|delete|clear|copy|clone|update|keys|values|items|has|map"
    "|filter|find|join|split|strip|trim|replace|format|match|test|slice|sort|index|count|len|length|size|iter|next"
    "|then|catch|encode|decode|toString|equals|unwrap|into|String|Error|name|type|value|__\\w+__"
)


class Use(NamedTuple):
    name: str
    receiver: str  # what stands before the dot; "self" for any word that means it
    called: bool
    fed: str = ""  # for a call on an unchanged line: the changed variable that it is handed


class Changed(NamedTuple):
    name: str
    owner: str  # the class of a member
    weight: float
    removed: bool = False


class Touched(NamedTuple):
    lines: list[int]  # at the head: the added lines, and the line above each deletion
    shown: frozenset[int]
    around: list[Definition]
    used: dict[Use, float]
    changed: list[Changed]


def shown_lines(file: ChangedFile) -> frozenset[int]:
    """The head's lines that the patch shows."""
    hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", file.patch, re.MULTILINE)
    return frozenset(line for start, count in hunks for line in range(int(start), int(start) + int(count or 1)))


def read_patch(file: ChangedFile, lines: list[str], outline: Outline) -> Touched:
    added, deleted = _changed_code(file, outline)
    at = sorted({line for line, _ in added} | {line for line, text in deleted if text[:1].isspace() and line})
    around = [found for found in outline.definitions if lines_within(at, found.start, found.end)]
    used: dict[Use, float] = {}
    old, new = (dict.fromkeys(uses("\n".join(text for _, text in side))) for side in (deleted, added))
    for use in new | old:
        used[use] = (0.7 if use in old and use in new else 1 if use in new else 0.8) * (1 if use.called else 0.85)
    used |= dict.fromkeys(_fed_calls(added, around, lines), 0.75)
    for found in around:
        if found.role == "function" and found.owner and found.name:  # the method that it overrides, if any
            used.setdefault(Use(found.name, "self", True), 0.6)
    changed = [*_removed(file, deleted, outline), *_redefined(around, at), *_assigned(added + deleted, around, outline)]
    best = {item.name: item for item in sorted(changed, key=lambda item: item.weight) if len(item.name) > 1}
    ranked = sorted(best.values(), key=lambda item: (-item.weight, item.name))[:_MAX_CHANGED]
    likeliest = sorted(used, key=lambda use: -used[use])[:_MAX_USED]
    return Touched(at, shown_lines(file), around, {use: used[use] for use in likeliest}, ranked)


def lines_within(lines: list[int], start: int, end: int) -> list[int]:
    return lines[bisect_left(lines, start) : bisect_left(lines, end + 1)]


def uses(code: str) -> Iterator[Use]:
    for line in dict.fromkeys(code.split("\n")):
        for receiver, chained, name, call in _REFERENCE.findall(line):
            receiver = "self" if receiver in SELVES else receiver or chained
            if receiver in ("", "self") or receiver[0].isupper() or not is_built_in(name):
                yield Use(name, receiver, bool(call))


def is_built_in(name: str) -> bool:
    return bool(_BUILT_IN.fullmatch(name))


def code_of(line: str) -> str:
    """A line with no comment and no plain string."""
    return _NOT_CODE.sub(" ", line[:400])


def _changed_code(file: ChangedFile, outline: Outline) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The added and the deleted lines that hold code, each with its place at the head."""
    sides: dict[str, list[tuple[int, str]]] = {"+": [], "-": []}
    plain = language_of(file.path) is PLAIN  # in a data file, the strings are the names
    for hunk in file.hunks():
        place = next((line.head - 1 for line in hunk.lines if line.head), 0)
        for line in hunk.lines:
            place = line.head or place
            if line.sign == " " or len(sides[line.sign]) >= _MAX_LINES or line.head in outline.comments:
                continue
            if line.text.strip() and not _IMPORT.match(line.text) and (code := code_of(line.text)) != " ":
                sides[line.sign].append((place, line.text[:400] if plain else code))
    return sides["+"], sides["-"]


def _fed_calls(added: list[tuple[int, str]], around: list[Definition], lines: list[str]) -> Iterator[Use]:
    """Later calls in the same function that are handed a variable which an added line sets."""
    numbers = {line for line, _ in added}
    for function in [found for found in around if found.role == "function"][:30]:
        inside = [(line, text) for line, text in added if function.body < line <= function.end]
        variables = {found[2] for _, text in inside if (found := _ASSIGNED.search(text.partition("(")[0]))}
        callee = None
        for number in (
            range(inside[0][0], min(function.end, inside[-1][0] + _FLOW_LINES, len(lines))) if variables else ()
        ):
            if number + 1 in numbers:
                continue
            for use in uses(code_of(lines[number])):
                if use.called:
                    callee = use
                elif callee and use.name in variables:
                    yield callee._replace(fed=use.name)
            if not lines[number].rstrip().endswith(("(", ",")):
                callee = None


def _removed(file: ChangedFile, deleted: list[tuple[int, str]], outline: Outline) -> Iterator[Changed]:
    language = language_of(file.path)
    kept = {found.name for found in outline.definitions}
    for place, text in deleted:
        for name in language.declared(text + "\n") - kept:
            scopes = outline.around(place) if text[0].isspace() else []
            if not any(scope.role == "function" and scope.end > place for scope in scopes):
                yield Changed(name, next((scope.name for scope in scopes if scope.role == "class"), ""), 1, True)
    if file.status in ("deleted", "renamed"):
        yield Changed(module_of(file.base_path).rpartition("/")[2], "", 0.95, True)
    if language is PLAIN:  # a key or a column that code in any language may read
        gone = {
            word for _, text in deleted for word in re.findall(r"\b\w*?[a-zA-Z](?:_[a-zA-Z]|(?<=[a-z])[A-Z])\w*", text)
        }
        yield from (Changed(word, "", 0.7) for word in gone)


def _redefined(around: list[Definition], at: list[int]) -> Iterator[Changed]:
    for found in around:
        owner = found.owner.rpartition(".")[2]
        signature = found.role == "value" or bool(lines_within(at, found.start, found.body))
        if found.name and not found.local and (signature or found.role == "function"):
            weight = 0.9 if signature else 0.7
            if found.name in (*_CONSTRUCTORS, owner):
                yield Changed(owner, "", weight)
            elif not found.name.startswith("__") or not found.name.endswith("__"):
                yield Changed(found.name, owner, weight)


def _assigned(code: list[tuple[int, str]], around: list[Definition], outline: Outline) -> Iterator[Changed]:
    """Attributes and globals that changed lines set."""
    shared = {found.name: found.owner for found in outline.definitions if found.role == "value"}
    for place, text in code:
        if found := _ASSIGNED.search(text.partition("(")[0]):
            scopes = [scope for scope in around if scope.start <= place <= scope.end and scope.role == "function"]
            if found[1] and scopes:
                yield Changed(found[2], scopes[0].owner.rpartition(".")[2] or ".", 0.85)
            elif shared.get(found[2]) == "" and scopes:
                yield Changed(found[2], "", 0.6)
