"""Whether a name on a line means a given definition. An import, a scope or a type must say so.

The one test serves both ways: to find what a changed line calls, and who calls what changed.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from posixpath import basename, dirname
from typing import NamedTuple

from reviewer.analysis.imports import ImportGraph, module_stem
from reviewer.analysis.languages import language_of
from reviewer.analysis.related.edits import COMPOUND, SELF, Site
from reviewer.analysis.related.index import Index, Source, nearest
from reviewer.analysis.symbols import Definition
from reviewer.core.paths import is_test

_FEW = 3  # a name that no more files declare is distinctive
_NEAREST_FILES = 12
_DEEPEST_INHERITANCE = 4
_TYPED = re.compile(
    r"\b(\w++)(?:\??: &?(?:mut )?| \*?| :?= (?:new |&)?)"  # x: T, x *T, x = T
    r"(?:[a-z]\w*+\.|\w++::(?=[A-Z]))*+([A-Z]\w++)"
    r"|\b([A-Z]\w++)(?:<[^<>]*>)?[ *&?$]++(\w++)(?=[,);]| [=:{])"  # T x
)
_DECLARED = re.compile(r"\w[>\]?]? [*&]?(\w++) = ")  # T x = 1, let x = 1
# Members that every string, container and stream has.
_COMMONPLACE = re.compile(
    "get|set|add|put|pop|push|append|extend|insert|remove|delete|clear|copy|clone|update|keys"
    "|values?|items|has|map|filter|find|join|split|replace|format|match|test|sort|index|count|len"
    "|length|size|next|encode|decode|(to)?string|equals|new|from|error|name|type|run|read|write"
    r"|close|config|__\w+",
    re.IGNORECASE,
)


class Symbol(NamedTuple):
    source: Source
    definition: Definition


class Ties:
    def __init__(self, index: Index, read: Callable[[str], Source], paths: Collection[str]) -> None:
        self.index = index
        self.read = read
        self._graph = ImportGraph(paths, lambda path: read(path).text)
        self._lineages: dict[tuple[str, str, int], set[str]] = {}

    def meanings(self, site: Site) -> Iterator[Symbol]:
        origin, _, use = site
        is_own = not (use.receiver or _may_come_from_outside(origin, use.name))
        for home in [origin] if is_own else self._homes(use.name, origin):
            symbols = (Symbol(home, found) for found in home.named(use.name))
            yield from (symbol for symbol in symbols if self.is_tied(site, symbol))

    def counterparts(self, symbol: Symbol) -> Iterator[Symbol]:
        """The other implementations of a method, in classes that share a base or an interface."""
        home, method = symbol
        if not method.owner or method.role != "function":
            return
        # Classes that share only a library's base, such as `Drop`, have little in common.
        family = self._lineage(home, method.member_of) & self.index.declaring.keys()
        by_signature = home.language.implements_silently
        for path in nearest(self.index.declaring.get(method.name, []), home.path, _NEAREST_FILES):
            source = self.read(path)
            may_be_kin = by_signature or not family.isdisjoint(source.words)
            if not may_be_kin or not can_use(home.path, path):
                continue
            for found in source.named(method.name):
                shared = family & self._lineage(source, found.member_of)
                if found.member_of == method.member_of:  # that is no sign of kinship
                    shared.discard(found.member_of)
                is_alike = by_signature and _parameters(found) == _parameters(method) != ""
                if found.owner and (path, found) != (home.path, method) and (shared or is_alike):
                    yield Symbol(source, found)

    def may_reach(self, origin: Source, symbol: Symbol) -> bool:
        """A quick test that spares most files a parse."""
        home, found = symbol
        if not can_use(origin.path, home.path):
            return False
        if found.owner and (found.member_of in origin.words or self._is_distinctive(found.name)):
            return True
        names_module = home.module in origin.imported_words
        if not (names_module or origin is home or _may_come_from_outside(origin, found.name)):
            return False
        return self._reaches(origin, home.path, found.name)

    def is_tied(self, site: Site, symbol: Symbol) -> bool:
        (origin, _, use), (home, found) = site, symbol
        if found.local or (use.is_variable and _is_local(site)):
            return False
        is_static = home.path.endswith(".c") and found.opening.startswith("static")
        if is_static and origin.path != home.path:
            return False
        if found.owner and (found.role != "class" or use.receiver):
            return self._is_tied_member(site, symbol)
        if use.receiver:  # as in `module.name`, or in Go's `C.name`
            qualifiers = [*module_stem(home.path).split("/")[-2:], home.language.family.upper()]
            is_alias = any(use.receiver in re.findall(r"\w+", at["names"]) for at in origin.imports)
            is_meant = use.receiver in qualifiers or (is_alias and self._is_distinctive(use.name))
            return is_meant and self._reaches(origin, home.path, use.name)
        if origin.imported_words & {use.name, "*"} or origin.language.one_namespace:
            return self._reaches(origin, home.path, use.name)
        return origin.path == home.path or _share_package(origin, home.path)

    def _is_tied_member(self, site: Site, symbol: Symbol) -> bool:
        (origin, line, use), (home, found) = site, symbol
        owner = found.member_of
        if use.is_variable and found.role == "value" and owner in site.text:
            return True  # a keyword argument or an initializer sets the field
        if use.name.isupper() and home.language.family == "c" and self._is_distinctive(use.name):
            return True  # an enumerator needs no qualifier
        if use.receiver == SELF or (not use.receiver and origin.language.bare_members):
            scopes = origin.outline.around(line)
            classes = [scope.name if scope.role == "class" else scope.member_of for scope in scopes]
        elif not use.receiver:
            return False
        else:
            classes = _receivers_class(site)
        sees_it = self._sees(origin, home.path) or (
            COMPOUND.search(use.name) and self._reaches(origin, home.path, use.name)
        )
        has_namesakes = len(self.index.declaring.get(owner, ())) > 1
        # A class's name is proof enough only if no other class has it.
        if has_namesakes and classes in ([], [owner]) and not sees_it:
            return False
        if classes:
            family = self._lineage(home, owner) - {use.receiver}  # `Base.make` is no subclass's
            return any(name in family or owner in self._lineage(origin, name) for name in classes)
        # The receiver's class is unknown, so the file must at least know of this one.
        if owner not in origin.words and not sees_it:
            return False
        if use.receiver in origin.imported_words and use.receiver not in self.index.declaring:
            return False  # it is a module
        is_named_for_it = len(use.receiver) > 2 and use.receiver.lower().strip("_") in owner.lower()
        return is_named_for_it or self._is_distinctive(use.name)

    def _is_distinctive(self, name: str) -> bool:
        return len(self.index.declaring.get(name, ())) <= _FEW and not _COMMONPLACE.fullmatch(name)

    def _lineage(self, origin: Source, name: str, depth: int = _DEEPEST_INHERITANCE) -> set[str]:
        """A class and all that it inherits from or mixes in."""
        key = (origin.path, name, depth)
        if key not in self._lineages:
            self._lineages[key] = {name}
            for home in islice(self._homes(name, origin), 1 if depth else 0):
                mixins = re.findall(r"\w+", " ".join(re.findall(home.language.mixing, home.text)))
                bases = [base for found in home.named(name) for base in found.bases]
                for base in [*bases, *mixins][:_NEAREST_FILES]:
                    self._lineages[key] |= self._lineage(home, base, depth - 1)
        return self._lineages[key]

    def _homes(self, name: str, origin: Source) -> Iterator[Source]:
        """The files that may hold what a name means: the origin, what it imports, then others."""
        if origin.named(name):
            yield origin
        paths = self.index.declaring.get(name, [])
        if len(paths) > _NEAREST_FILES:
            starts = [origin.path, *sorted(self._graph.modules_of(origin.path))]
            paths = [path for start in starts for path in nearest(paths, start, 2)]
        others = sorted(path for path in set(paths) - {origin.path} if can_use(origin.path, path))
        for path in sorted(others, key=lambda path: not self._graph.imports(origin.path, path)):
            stem = basename(module_stem(path))  # a file may be named for its class
            if (stem in origin.words and not stem.islower()) or self._reaches(origin, path, name):
                yield self.read(path)

    def _sees(self, origin: Source, path: str) -> bool:
        return _share_package(origin, path) or self._graph.imports(origin.path, path)

    def _reaches(self, origin: Source, path: str, name: str) -> bool:
        if self._sees(origin, path):
            return True
        declaring = self.index.declaring.get(name, [])[:_NEAREST_FILES]
        rivals = (other for other in declaring if other != path and not other.endswith(".h"))
        if any(can_use(origin.path, other) for other in rivals):
            return False
        if name in origin.imported_words:  # through an alias or a chain of re-exports
            return bool(COMPOUND.search(name))
        return language_of(path).one_namespace


def can_use(user: str, path: str) -> bool:
    """Code uses its own family of languages, Go uses C too, and only tests use tests."""
    families = (language_of(user).family, language_of(path).family)
    is_usable = families[0] == families[1] or families == ("go", "c")
    return is_usable and (is_test(user) or not is_test(path))


def _may_come_from_outside(origin: Source, name: str) -> bool:
    needs_no_import = origin.language.one_namespace or origin.language.shares_folder
    return needs_no_import or bool(origin.imported_words & {name, "*"})


def _share_package(origin: Source, path: str) -> bool:
    # Java keeps the tests of a package in a tree of their own.
    folders = {dirname(each).replace("src/test/", "src/main/") for each in (origin.path, path)}
    return origin.language.shares_folder and len(folders) == 1


def _is_local(site: Site) -> bool:
    """Whether a name is a parameter of the function around it, or is declared there."""
    source, line, use = site
    scope = source.scope(line)
    if not scope or scope.role != "function" or not use.name[0].islower():
        return False
    signature = " ".join(source.lines[scope.start - 1 : scope.body])
    above = "\n".join(source.lines[scope.body : line])
    return use.name in re.findall(r"\w+", signature) or use.name in _DECLARED.findall(above)


def _receivers_class(site: Site) -> list[str]:
    """By the nearest line above that gives the receiver a class. Empty when none does."""
    source, line, use = site
    for text in (text for text in reversed(source.lines[:line]) if use.receiver in text):
        for before, first, second, after in _TYPED.findall(text[:400]):
            if use.receiver in (before, after):
                return [(first or second).removeprefix("New")]
    text = site.text
    is_member_or_call = f".{use.receiver}." in text or f"{use.receiver}(" in text
    return [use.receiver] if use.receiver[0].isupper() and not is_member_or_call else []


def _parameters(found: Definition) -> str:
    return found.opening.partition(f"{found.name}(")[2].partition(")")[0]
