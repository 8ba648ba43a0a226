"""Lays out prompts. What the calls on a unit share comes first, so that a provider can cache it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reviewer.analysis.related.excerpts import Excerpt, fit, ranked, render
from reviewer.analysis.units import Piece, Sizes, Unit, related_room
from reviewer.core.change import Change, ChangedFile
from reviewer.core.findings import Finding
from reviewer.core.listing import as_data
from reviewer.core.text import clip, one_line
from reviewer.models.protocol import Prompt
from reviewer.review.code_runner import CodeRunner
from reviewer.review.prepare import Material
from reviewer.team.briefs import prompt_text

MAX_DESCRIPTION = 2_500
MAX_OTHER_FILES = 30
_LAST_WORDS = 300  # characters kept for tags, and for the line that asks for the answer
NO_TOOLS = (
    "You have no tools this time. Go by the diffs alone, and don't assume what unseen code does."
)
PART_OF_MORE = "These diffs are one part of the change. It also changes these files:"
WHOLE_CHANGE = "These diffs are the whole change."


@dataclass(frozen=True)
class UnitPrompts:
    material: Material
    sizes: Sizes
    language: str | None
    code_runner: CodeRunner

    def build(
        self,
        step: str,
        unit: Unit,
        own: Sequence[str],
        *,
        diffs_only: bool = False,
        extra: Sequence[Excerpt] = (),
    ) -> Prompt:
        """The unit's material, the step's instructions, then `extra` code and this call's `own`.

        The material is the same for every call on the unit. Only when a call would not fit
        otherwise does it get less related code, and so a prefix of its own.
        """
        system, instructions = prompt_text("system"), prompt_text(f"steps/{step}")
        own = [*own, f"Write all prose in {one_line(self.language)}." if self.language else ""]
        if diffs_only:
            shared = [description(self.material.captured.change), *self._diffs(unit)]
            return Prompt(system, shared, [*own, NO_TOOLS], instructions)

        room = self.room(step, unit, own)
        related = self._related(unit, self.sizes.related)
        excerpts = _block(fit(extra, _shown(unit, related), min(room, self.sizes.related)))
        if len(excerpts) + len(_block(related)) > room:
            excerpts = _block(fit(extra, unit.lines, min(room, self.sizes.related)))
            related = self._related(unit, room - len(excerpts))
        shared = [*self._essentials(unit), _block(related)]
        return Prompt(system, shared, [excerpts, *own], instructions)

    def more_related(self, part: Unit, unit: Unit, own: Sequence[str]) -> list[Excerpt]:
        """For a reader of `part`: as much again as all calls on the unit share, if it fits."""
        shared = self._related(unit, self.sizes.related)
        most = min(self.room("propose", unit, own) - _LAST_WORDS, self.sizes.related)
        room = min(related_room(part.size), most - len(_block(shared)))
        candidates = ranked(self.material.related.code, part)
        return list(fit(candidates, _shown(unit, shared), room).values())

    def tests_of(self, unit: Unit) -> list[Excerpt]:
        """The existing tests of what a unit alters."""
        room = min(related_room(unit.size) * 2 // 3, self.sizes.related // 3)
        return list(fit(ranked(self.material.related.tests, unit), unit.lines, room).values())

    def room(self, step: str, unit: Unit, own: Sequence[str]) -> int:
        """The characters that such a prompt leaves for related code."""
        parts = [prompt_text("system"), *self._essentials(unit), prompt_text(f"steps/{step}"), *own]
        return self.sizes.prompt - _LAST_WORDS - sum(len(part) + 2 for part in parts)

    def _related(self, unit: Unit, most: int) -> dict[str, Excerpt]:
        room = min(related_room(unit.size), most)
        return fit(ranked(self.material.related.code, unit), unit.lines, room)

    def _essentials(self, unit: Unit) -> list[str]:
        return [
            self.material.guidance.render(unit.paths, self.sizes),
            description(self.material.captured.change),
            self.code_runner.abilities(),
            *self._diffs(unit),
        ]

    def _diffs(self, unit: Unit) -> list[str]:
        whole = {file.path for file in unit.whole_files}
        others = (file for file in self._skipped_first if file.path not in whole)
        rows = [
            f"{file.path} ({file.status}{f'; skipped: {file.skipped}' if file.skipped else ''})"
            for file in islice(others, MAX_OTHER_FILES)
        ]
        diffs = [piece.text for piece in unit.pieces]
        if not rows:
            return [WHOLE_CHANGE, *diffs]
        if more := len(self._skipped_first) - len(whole) - len(rows):
            rows.append(f"and {more:,} more, which `list_files` can name")
        names = tagged("other_files", "\n".join(map(one_line, rows)), self.sizes.guidance // 3)
        return [PART_OF_MORE, names, *diffs]

    @cached_property
    def _skipped_first(self) -> list[ChangedFile]:
        """A hidden file looks like a missing one, and nobody reads the skipped ones."""
        return sorted(self.material.captured.change.files, key=lambda file: not file.skipped)


def _shown(unit: Unit, related: Mapping[str, Excerpt]) -> dict[str, set[int]]:
    lines = unit.lines
    return lines | {path: {*each.rows, *lines.get(path, ())} for path, each in related.items()}


def _block(chosen: Mapping[str, Excerpt]) -> str:
    return f"<related>\n{render(chosen)}\n</related>" if chosen else ""


def tagged(tag: str, text: str, limit: int) -> str:
    return f"<{tag}>\n{clip(as_data(text), limit)}\n</{tag}>" if text.strip() else ""


def description(change: Change) -> str:
    return tagged("pull_request", f"{change.title}\n\n{change.body}", MAX_DESCRIPTION)


def candidate_block(number: int, finding: Finding) -> str:
    lines = [
        f"Title: {finding.title}",
        f"Place: {finding.path} line {finding.line} at the {finding.side}",
        f"Claim: {finding.failure}",
        f"Severity: {finding.severity}",
    ]
    for item in finding.evidence:
        label = "Team rule" if item.side == "trusted" else f"Quote at the {item.side}"
        lines.append(f"{label}, {item.path} line {item.line}: {clip(item.quote, 600)}")
    claim = as_data("\n".join(lines))
    standard = "" if finding.standard == "failure" else f"standard: {finding.standard}\n"
    return f'<candidate id="{number}">\n{standard}{claim}\n</candidate>'


def cited_first(unit: Unit, findings: Sequence[Finding], room: int) -> Unit:
    """The pieces that the findings cite, then the unit's others while they fit."""
    places = {finding.path for finding in findings}
    cited = places | {item.path for finding in findings for item in finding.evidence}

    def order(piece: Piece) -> tuple[bool, bool]:
        return piece.file.path not in places, piece.file.path not in cited

    pieces: list[Piece] = []
    for piece in sorted(unit.pieces, key=order):
        if not pieces or piece.size <= room:
            pieces.append(piece)
            room -= piece.size
    return Unit(unit.name, tuple(pieces))
