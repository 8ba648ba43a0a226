"""Lines from outside a patch, and how they are fitted into a prompt."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from reviewer.analysis.related.index import Source
from reviewer.analysis.symbols import Definition
from reviewer.analysis.units import Unit
from reviewer.core.text import one_line

_SIGNATURE_LINES = 8


class Excerpt(NamedTuple):
    heading: str  # a path, or what a list is of
    rows: dict[int, str]  # as a model sees them, by their line or their place in the list
    why: str
    cause: int = 0  # the changed line that it serves; 0 for the whole file
    weight: float = 0  # how likely each of its lines is to decide a bug, against other lines

    @property
    def size(self) -> int:
        return sum(len(row) + 1 for row in self.rows.values())

    @property
    def texts(self) -> list[str]:
        """The rows without their numbers, which any edit above them would alter."""
        return [row.lstrip().partition("  ")[2] or row for row in self.rows.values()]

    def without(self, lines: Collection[int]) -> "Excerpt":
        return self._replace(rows={n: row for n, row in self.rows.items() if n not in lines})


class Related(NamedTuple):
    code: list[Excerpt]  # the weightiest first
    tests: list[Excerpt]  # the existing tests of what a patch alters


def excerpt(source: Source, lines: Iterable[int], why: str) -> Excerpt:
    code = (line for line in lines if 0 < line <= len(source.lines))
    rows = {line: source.row(line) for line in code if source.lines[line - 1].strip()}
    return Excerpt(source.path, rows, why)


def window(scope: Definition | None, first: int, last: int) -> list[int]:
    """Those of some lines that lie in a function, after its signature."""
    if not scope:
        return list(range(first, last + 1))
    most = _SIGNATURE_LINES if first < last else 1
    signature = range(scope.start, min(scope.body, scope.start + most) + 1)
    return [*signature, *range(max(first, scope.start), min(last, scope.end) + 1)]


def heaviest(leads: Sequence[Excerpt], shown: Mapping[str, set[int]], room: int) -> list[Excerpt]:
    """A line weighs as much as all the leads to it, and an excerpt as much as its lightest line."""
    weights: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for each in leads:
        for line in each.rows:
            weights[each.heading][line] += each.weight
    weighed = [(min(weights[e.heading][line] for line in e.rows), e) for e in leads if e.rows]
    chosen, seen = [], defaultdict(set, {path: set(lines) for path, lines in shown.items()})
    for weight, each in sorted(weighed, key=lambda pair: -pair[0]):
        if room > 0 and not seen[each.heading].issuperset(each.rows):
            room -= each.without(seen[each.heading]).size
            seen[each.heading].update(each.rows)
            chosen.append(each._replace(weight=weight))
    return chosen


def ranked(related: Callable[[str], list[Excerpt]], unit: Unit) -> list[Excerpt]:
    found = ((path, each) for path in unit.paths for each in related(path))
    serving = (each for path, each in found if unit.spans(path, each.cause))
    return sorted(serving, key=lambda each: -each.weight)


def fit(
    excerpts: Iterable[Excerpt], shown: Mapping[str, Collection[int]], room: int
) -> dict[str, Excerpt]:
    """The first excerpts that fit `room` characters, merged by heading, less what is `shown`."""
    chosen: dict[str, Excerpt] = {}
    for each in excerpts:
        before = chosen.get(each.heading, Excerpt(each.heading, {}, ""))
        fresh = each.without(shown.get(each.heading, ())).without(before.rows)
        why = "; ".join(dict.fromkeys(filter(None, [*before.why.split("; "), each.why])))
        merged = Excerpt(each.heading, before.rows | fresh.rows, why)
        header = (
            len(why) - len(before.why) if before.rows else len(f"--- {each.heading} ({why})\n\n")
        )
        if fresh.rows and header + fresh.size <= room:
            room -= header + fresh.size
            chosen[each.heading] = merged
    return chosen


def render(chosen: Mapping[str, Excerpt]) -> str:
    return "\n\n".join(
        "\n".join([one_line(f"--- {heading} ({why})"), *(rows[line] for line in sorted(rows))])
        for heading, rows, why, *_ in map(chosen.__getitem__, sorted(chosen))
    )
