"""Puts a use that the change broke on the changed line that broke it, in the same words for every language."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reviewer.change.model import Change, ChangedFile
from reviewer.change.repository import Repository
from reviewer.checks.common import Place, finding, first_changed, is_test, others, quotes
from reviewer.runs.findings import Finding


class Break(NamedTuple):
    file: ChangedFile
    cause: Place
    user: Place
    title: str
    failure: str
    fix: str


class Sides:
    def __init__(self, change: Change) -> None:
        self._head = change.by_path()
        self._base = {file.base_path: file for file in change.files if file.status != "added"}

    def base_path(self, path: str) -> str:
        return self._head[path].base_path if path in self._head else path

    def lost_name(self, suspects: Iterable[Place], name: str, user: Place, verb: str, result: str) -> Break | None:
        return self._blame(
            suspects,
            user,
            f"`{name}` is gone, but `{user.path}` still {verb} it",
            f"This change removes or renames `{name}`, but `{user.path}:{user.line}` still {verb} it. "
            f"That line now {result}.",
            f"Update `{user.path}`, or keep `{name}` available under its old name.",
        )

    def changed_signature(self, suspects: Iterable[Place], name: str, user: Place, result: str) -> Break | None:
        return self._blame(
            suspects,
            user,
            f"The new signature of `{name}` breaks its call in `{user.path}`",
            f"`{user.path}:{user.line}` still calls `{name}` with arguments that only its old signature took. "
            f"That call now {result}.",
            f"Update the call in `{user.path}`, or keep `{name}` accepting the old arguments.",
        )

    def lost_module(self, old_path: str, name: str, user: Place, result: str) -> Break | None:
        file = self._base.get(old_path)
        stem = old_path.removesuffix("/__init__.py")
        if file is None or file.skipped or (stem in self._head and self._head[stem].skipped):  # now a link, say
            return None
        moved = file.status == "renamed"
        return self._blame(
            self._traces(file, name),
            user,
            f"The module `{name}` is out of reach, but `{user.path}` still imports it",
            f"This change {f'moves `{old_path}` to `{file.path}`' if moved else f'deletes `{old_path}`'}, "
            f"but `{user.path}:{user.line}` still imports it from there. That import now fails with {result}.",
            f"Update the import in `{user.path}`" + ("." if moved else f", or keep `{old_path}`."),
        )

    def _traces(self, file: ChangedFile, name: str) -> Iterator[Place]:
        """A file that only moved has no changed line, so an import that followed it stands in."""
        lines = [line for hunk in file.hunks() for line in hunk.lines if line.text.strip()]
        yield from (Place(file.base_path, line.base, "base") for line in lines if line.sign == "-" and line.base)
        yield from (Place(file.path, line.head) for line in lines if line.sign == "+" and line.head)
        importing = re.compile(rf"\b(?:import|from|require)\b.{{0,200}}\b{re.escape(name)}\b")
        for other in self._base.values():
            for hunk in other.hunks() if name in other.patch else ():
                found = (line.base for line in hunk.lines if line.sign == "-" and importing.search(line.text))
                yield from (Place(other.base_path, line, "base") for line in found if line)

    def _blame(self, suspects: Iterable[Place], user: Place, title: str, failure: str, fix: str) -> Break | None:
        """The first suspect that is a changed line is the cause."""
        for place in suspects:
            file = (self._head if place.side == "head" else self._base).get(place.path)
            if file and not file.skipped and first_changed(file, place.side, [place.line]):
                return Break(file, place, user, title, failure, fix)
        return None


def report_breaks(breaks: Iterable[Break], repository: Repository) -> Iterator[Finding]:
    """One finding for each cause, however many users it breaks."""
    groups: dict[tuple[str, str], list[Break]] = {}
    for each in breaks:
        groups.setdefault((each.file.path, each.title.replace(each.user.path, "")), []).append(each)
    for group in groups.values():
        first, users = group[0], [each.user for each in group]
        evidence = quotes(repository, [first.cause, *users[:3]])
        failure = first.failure + others(users)
        found = finding(first.file, first.cause, evidence, title=first.title, failure=failure, fix=first.fix)
        yield found.model_copy(update={"severity": "medium"}) if all(is_test(at.path) for at in users) else found
