"""Follows the leads from one file's edits to other code, and weighs each.

A lead has the weight of its kind, lessened wherever it is shared among files, places or lines.
The `real` suite chose the weights, and it or a test shows the use of each.
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from math import sqrt

from reviewer.analysis.related.edits import COMPOUND, Patch, Site, is_constructor, sites_in, uses
from reviewer.analysis.related.excerpts import Excerpt, excerpt, window
from reviewer.analysis.related.index import COMMON, Source, nearest
from reviewer.analysis.related.ties import Symbol, Ties
from reviewer.core.paths import is_test

# The weights. A kind that has none weighs 1.
_AROUND = 4
_DEFINITION = 6
_USER = 6
_COUNTERPART = 3
_CALLED = 2  # against a name that is only read
_DEFINED = 2  # against a name whose definition is not found
_ALIKE = 1.35  # for each of the change's weightiest names that stands beside a place
_SECOND_HAND = 1 / 16  # what a definition uses
_FROM_A_TEST = 1 / 20

_RINGS = (12, 36, 120)  # lines, like the next three
_NEIGHBOURS = 30
_SMALL_FILE = 300
_BESIDE = 8
_MOST_HINTS = 8
_MOST_PEER_FILES = 25
_MOST_LISTED, _MOST_LISTED_FILES = 6, 12


class Finder:
    def __init__(self, patch: Patch, ties: Ties, *, whole: bool) -> None:
        """`whole` says that the index covers the whole tree."""
        self._whole = whole
        self._patch = patch
        self._source = patch.source
        self._ties = ties
        self._index = ties.index
        self._names: dict[Site, float] = {}
        for site, nearness in patch.used.items():
            files = min(len(self._index.mentioning(site.use.name)), COMMON)
            self._names[site] = nearness * (_CALLED if site.use.called else 1) / sqrt(1 + files)
        names = (site.use.name for site in sorted(self._names, key=lambda at: -self._names[at]))
        self._hints = [name for name in dict.fromkeys(names) if len(name) > 3][:_MOST_HINTS]

    def leads(self) -> list[Excerpt]:
        found = [*self._around(), *self._from_altered(), *self._from_names()]
        for word, cause in self._patch.dropped.items():
            found += _scaled(self._listed(word, [], []), 1, cause)
        return _scaled(found, _FROM_A_TEST) if is_test(self._source.path) else found

    def tests(self) -> Iterator[Excerpt]:
        for found, cause in self._patch.altered.items():
            tests = self._users(Symbol(self._source, found), tests=True)
            yield from _scaled(self._beside(tests, f"tests `{found.name}`", 8, 30), 1, cause)

    def _around(self) -> Iterator[Excerpt]:
        """Each edit's function in widening rings, its neighbours, and all of a small file."""
        source, why = self._source, "around the change"
        for edit in self._patch.edits:
            neighbours = range(edit.start - _NEIGHBOURS, edit.end + _NEIGHBOURS)
            yield _lead(source, neighbours, why, cause=edit.start)
            if scope := edit.scope(source):
                rings = (window(scope, edit.start - reach, edit.end + reach) for reach in _RINGS)
                yield from (_lead(source, ring, why, _AROUND, edit.start) for ring in rings)
        if self._patch.edits and len(source.lines) <= _SMALL_FILE and source.outline.definitions:
            yield _lead(source, set(range(len(source.lines) + 1)) - source.outline.comments, why)

    def _from_altered(self) -> Iterator[Excerpt]:
        """The code that calls or reads what the edits alter, and its other implementations."""
        for found, cause in self._patch.altered.items():
            symbol = Symbol(self._source, found)
            users = self._users(symbol)
            leads = list(self._beside(users, f"uses `{found.name}`", 0, 2, 4, 16))
            leads += self._listed(found.name, users, self._index.declaring.get(found.name, []))
            # An edit in a long function seldom matters to its callers.
            yield from _scaled(leads, _USER / sqrt(found.end - found.start + 4), cause)
            yield from _scaled(self._counterparts(symbol, "also implements"), _COUNTERPART, cause)

    def _from_names(self) -> Iterator[Excerpt]:
        """What the edits use, and what that uses in turn, the weightiest first."""
        order, followed = count(), set()
        queue = sorted((-weight, next(order), at, at.line) for at, weight in self._names.items())
        for _ in range(self._patch.limits.names):
            if not queue:
                return
            rank, _, site, cause = heappop(queue)
            meanings = list(islice(self._ties.meanings(site), 2))
            if site in self._names and (meanings or not site.use.is_variable):
                yield from _scaled(self._other_places(site, meanings), -rank, cause)
            for symbol in meanings:
                yield from _scaled(self._definition(symbol), -rank * _DEFINITION, cause)
                if symbol not in followed:
                    followed.add(symbol)
                    for each in self._used_by(symbol):
                        heappush(queue, (rank * _SECOND_HAND, next(order), each, cause))

    def _other_places(self, site: Site, meanings: Sequence[Symbol]) -> Iterator[Excerpt]:
        """Where else a name stands: what reads the same value, or shows how a call should go."""
        name, why = site.use.name, "places that share a name with the change"
        unseen = [at for at in sites_in(self._source, name) if at.line not in self._patch.shown]
        yield from _scaled(self._beside(unseen, why, 0, 3), _DEFINED if meanings else 1)
        if self._patch.limits.peers and len(self._index.mentioning(name)) <= _MOST_PEER_FILES:
            users = self._users(meanings[0]) if meanings else []
            peers = [each for each in users if each.source.path != self._source.path]
            yield from self._beside(peers, f"also uses `{name}`", 8, 30)
            if name in self._index.declaring and COMPOUND.search(name):
                yield from self._listed(name, users, [each.source.path for each in meanings])

    def _definition(self, symbol: Symbol) -> Iterator[Excerpt]:
        """A class comes with its constructors, and an interface's method with implementations."""
        source, found = symbol
        members = (each for each in source.outline.definitions if each.owner == found.name)
        for part in (found, *filter(is_constructor, members)):
            yield from _body(Symbol(source, part), "defines")
        if found.start == found.end:
            yield from self._counterparts(symbol, "defines")

    def _counterparts(self, symbol: Symbol, verb: str) -> list[Excerpt]:
        others = list(self._ties.counterparts(symbol))
        return [each for other in others for each in _scaled(_body(other, verb), 1 / len(others))]

    def _used_by(self, symbol: Symbol) -> list[Site]:
        source, found = symbol
        lines = range(found.body, found.end + 1)[:60] if found.role != "class" else []
        code = (line for line in lines if line not in source.outline.comments)
        last_lines = {use: line for line in code for use in uses(source.lines[line - 1])}
        return [
            Site(source, line, use)
            for use, line in last_lines.items()
            if use.name in self._index.declaring
            if use.called or use.name.isupper() or not use.receiver
        ]

    def _users(self, symbol: Symbol, *, tests: bool = False) -> list[Site]:
        """The places tied to a definition: the changed file's, and the likeliest others."""
        found, limits, mentioning = symbol.definition, self._patch.limits, self._index.mentioning
        paths = mentioning(found.name, tests=tests)
        if len(paths) > limits.files:  # half are those that name the changed module or class too
            clues = {self._source.module, found.member_of} if found in self._patch.altered else ()
            with_clue = {path for clue in clues for path in mentioning(clue, tests=tests)}
            groups = (sorted(with_clue.intersection(paths)) if with_clue else [], paths)
            home, half = symbol.source.path, limits.files // 2
            paths = sorted({path for group in groups for path in nearest(group, home, half)})
        near = (each for each in map(self._ties.read, paths) if self._ties.may_reach(each, symbol))
        sites = [site for each in near for site in sites_in(each, found.name)]
        sites.sort(key=lambda site: -self._likeness(site))
        own = [site for site in sites if site.source.path == self._source.path]
        others = [site for site in sites if site.source.path != self._source.path]
        return [
            site
            for site in own + others[: limits.places]
            if found.role != "class" or site.use.called
            if site.is_code and self._ties.is_tied(site, symbol)
        ]

    def _listed(self, word: str, users: list[Site], homes: list[str]) -> Iterator[Excerpt]:
        """The other files' lines with a word, unless its `users` and `homes` account for them."""
        paths, own = self._index.mentioning(word), self._source.path
        explained = {own, *homes, *(each.source.path for each in users)}
        if len(paths) > _MOST_LISTED_FILES or explained.issuperset(paths):
            return
        sources = [self._ties.read(path) for path in paths if path != own]
        places = [source.place(line) for source in sources for line in source.naming(word)]
        rows = dict(enumerate(places[:_MOST_LISTED]))
        extent = "the whole list" if len(rows) == len(places) else f"{len(rows)} of {len(places)}"
        why = extent if self._whole else "there may be more"
        # Excerpts with one heading are merged, so the heading says all that makes a list differ.
        heading = f"lines with `{word}` outside {own} and the tests"
        yield Excerpt(heading, rows, why, weight=1 / sqrt(len(places) or 1))

    def _beside(self, sites: Sequence[Site], why: str, *reaches: int) -> Iterator[Excerpt]:
        """Rings around each place."""
        for site in sites:
            source, line, scope = site.source, site.line, site.source.scope(site.line)
            weight = _ALIKE ** min(self._likeness(site), 4) / len(sites) ** 0.25
            for reach in reaches:
                yield _lead(source, window(scope, line - reach, line + reach), why, weight)

    def _likeness(self, site: Site) -> int:
        beside = " ".join(site.source.lines[max(site.line - _BESIDE, 0) : site.line + _BESIDE])
        return sum(name in beside for name in self._hints)


def _body(symbol: Symbol, verb: str) -> Iterator[Excerpt]:
    """Its start, and then the whole of all but a class. Only the comments at its top are kept."""
    (source, found), comments = symbol, symbol.source.outline.comments
    lines = range(found.start - (found.start - 1 in comments), found.end + 1)
    code = [line for line in lines if line <= found.body + 2 or line not in comments]
    for length in (15,) if found.role == "class" else (15, 120):
        yield _lead(source, code[:length], f"{verb} `{found.name}`")


def _lead(at: Source, lines: Iterable[int], why: str, weight: float = 1, cause: int = 0) -> Excerpt:
    rows = excerpt(at, lines, why).rows
    return Excerpt(at.path, rows, why, cause, weight / (len(rows) or 1) ** 0.7)


def _scaled(leads: Iterable[Excerpt], factor: float, cause: int = 0) -> list[Excerpt]:
    return [Excerpt(e.heading, e.rows, e.why, cause or e.cause, e.weight * factor) for e in leads]
