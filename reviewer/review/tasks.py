"""What is to be read. A task is a brief over some files, and each of its units becomes a branch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import basename

from reviewer.analysis.units import Unit, cut, riskiest_first
from reviewer.core.captured import CapturedChange
from reviewer.core.change import Change, ChangedFile
from reviewer.core.findings import GENERAL, Finding
from reviewer.core.paths import is_prose
from reviewer.core.text import clip, plural
from reviewer.core.trace import BranchKind, BranchResult, Step
from reviewer.review.prompts import tagged
from reviewer.team.briefs import INTENT, Brief, area_brief, person_brief, step_brief
from reviewer.team.routes import Team

CORRECTNESS = "correctness"
MAX_NOTES = 10
MAX_INTENT = 6_000


@dataclass(frozen=True)
class Focus:
    text: str
    paths: frozenset[str]

    def bears_on(self, paths: Collection[str]) -> bool:
        return not self._subjects.isdisjoint(paths)

    @cached_property
    def _subjects(self) -> frozenset[str]:
        """A hint that names some of its files is about those alone."""
        return frozenset(path for path in self.paths if basename(path) in self.text) or self.paths


@dataclass(frozen=True)
class Task:
    brief: Brief
    paths: frozenset[str]
    kind: BranchKind = BranchKind.COVERAGE  # any other kind is one branch, whatever its size
    number: int | None = None  # tells apart the tasks of one such kind
    focus: tuple[Focus, ...] = ()  # the plan's hints, which have no part in reuse
    request: str = ""  # what the brief refers to: a question, a note or an intent
    given: tuple[Finding, ...] = ()  # candidates that need no proposing
    note_id: int | None = None
    basis: str = ""  # see `BranchResult.basis`

    @property
    def name(self) -> str:
        return f"{self.brief.name} {self.number}" if self.number else self.brief.name

    @property
    def is_specialist(self) -> bool:
        return bool(self.brief.reads)


@dataclass(frozen=True)
class Branch:
    name: str
    task: Task
    unit: Unit  # what it answers for
    shown: Unit  # what its prompts show: the same, or a wider unit that other calls have cached
    rank: int = 0  # lower goes first when the budget is short
    first: bool = False  # it is some file's first reading, so it goes before any file's second
    splits: int = 0  # how often its unit has been halved after an overflow
    diffs_only: bool = False  # a retry, with no tools, guidance or related code
    unjudged: tuple[Finding, ...] = ()  # for a retry: the candidates that a failed verifier left

    def empty_result(self) -> BranchResult:
        task = self.task
        covers = task.kind is BranchKind.COVERAGE
        return BranchResult(
            brief=task.brief.name,
            kind=task.kind,
            standard=task.brief.standard,
            area=task.brief.area,
            unit=self.unit.name,
            paths=self.unit.paths if covers else sorted(task.paths),
            basis=task.basis,
            note_id=task.note_id,
            diffs_only=self.diffs_only,
            required=covers,
        )


def assign_branches(
    tasks: Sequence[Task], units: Sequence[Unit], files: Mapping[str, ChangedFile], unit_size: int
) -> list[Branch]:
    """Every file's first reading goes before any second one, and a riskier unit before others."""
    covering = [task for task in tasks if task.kind is BranchKind.COVERAGE]
    covering.sort(key=lambda task: task.brief.name != CORRECTNESS)
    branches = []
    for task in tasks:
        if task.kind is not BranchKind.COVERAGE:
            unit = _own_unit(task, files, unit_size)
            branches.append(Branch(task.name, task, unit, unit))
    for unit in riskiest_first(units):
        unread = set(unit.paths)
        for task in covering:
            part = unit.only(task.paths)
            if part.pieces:
                name = f"{task.name}: {unit.name}" if len(units) > 1 else task.name
                first = not unread.isdisjoint(part.paths)
                branches.append(Branch(name, task, part, part, first=first))
                unread -= task.paths
    branches.sort(key=_urgency)
    return [replace(branch, rank=rank) for rank, branch in enumerate(branches)]


def _urgency(branch: Branch) -> int:
    if branch.task.kind is not BranchKind.COVERAGE:
        return 0
    if not branch.first:
        return 3
    return 1 if branch.task.brief.name == CORRECTNESS else 2


def share_units(
    branches: Sequence[Branch], units: Sequence[Unit], paths: Collection[str]
) -> list[Branch]:
    """Shows each branch all that its unit has of `paths`, so that their prompts start alike.

    The wider text, read from the cache, costs less than a narrower one that is paid for afresh.
    A playbook's reader keeps to the files that the team gave it.
    """
    shared = [unit.only(paths) for unit in units]
    holders = {piece.text: unit for unit in shared for piece in unit.pieces}
    widened = []
    for branch in branches:
        pieces = branch.unit.pieces
        wider = holders.get(pieces[0].text) if pieces else None
        fits = all(holders.get(piece.text) is wider for piece in pieces)
        if wider and fits and not branch.task.brief.playbook:
            widened.append(replace(branch, shown=wider))
        else:
            widened.append(branch)
    return widened


def team_tasks(team: Team, change: Change) -> list[Task]:
    tasks = []
    for area, playbook in team.playbooks.items():
        routed = frozenset(file.path for file in change.readable() if area in file.areas)
        if area == GENERAL:
            routed &= code_paths(change)
        tasks.append(Task(area_brief(area, playbook), routed))
    if team.person:
        tasks.append(Task(person_brief(team.person), code_paths(change)))
    return [task for task in tasks if task.paths]


def intent_tasks(intent: str | None, captured: CapturedChange) -> list[Task]:
    change, intent = captured.change, intent or ""
    if intent.lower() == "true":
        intent = f"{change.title}\n\n{clip(change.body, MAX_INTENT // 2)}"
    paths = code_paths(change)
    if not intent.strip() or not paths:
        return []
    request = tagged("intent", f"{intent}\n\n{captured.linked_issues}", MAX_INTENT)
    return [Task(step_brief(INTENT), paths, request=request)]


def note_tasks(captured: CapturedChange) -> tuple[list[Task], list[str]]:
    """A task for each of the first notes, and a notice of any others."""
    notes = [note for note in captured.notes if note.path in captured.files]
    kind, tasks, notices = BranchKind.NOTE, [], []
    for number, note in enumerate(notes[:MAX_NOTES], 1):
        text = f"On {note.path} line {note.line} at the {note.side}:\n{note.text}"
        request = tagged("note", text, 3_000)
        paths = frozenset([note.path])
        tasks.append(
            Task(step_brief(kind.value), paths, kind, number, request=request, note_id=note.id)
        )
    if len(notes) > MAX_NOTES:
        waiting = plural(len(notes) - MAX_NOTES, "note")
        notices.append(f"{waiting} went unanswered. Comment /review again for the next ones.")
    return tasks, notices


def verify_only(kind: BranchKind, findings: Sequence[Finding]) -> list[Task]:
    paths = frozenset(finding.path for finding in findings)
    return [Task(Brief(kind.value), paths, kind, given=tuple(findings))] if findings else []


def follow_up_tasks(root: Step, limit: int) -> tuple[list[Task], list[str]]:
    """A task for each of the first questions that readers left, and a notice for each other one."""
    results = [result for _, result in root.branches() if result.required and result.question]
    # Sorted, so that the choice doesn't depend on which branch finished first.
    results.sort(key=lambda result: (result.standard == "advisory", result.brief, result.unit))
    askers = {result.question: result for result in results}
    kind, tasks, notices = BranchKind.FOLLOW_UP, [], []
    for number, (question, asker) in enumerate(askers.items(), 1):
        if number <= limit:
            request = tagged("question", question, 2_000)
            paths = frozenset(asker.paths)
            tasks.append(Task(step_brief(kind.value), paths, kind, number, request=request))
        else:
            asked = f"{asker.brief} asked: {clip(question, 300)}"
            notices.append(f"Not followed up (subagents is {limit}): {asked}")
    return tasks, notices


def code_paths(change: Change) -> frozenset[str]:
    return frozenset(file.path for file in change.readable() if not is_prose(file.path))


def _own_unit(task: Task, files: Mapping[str, ChangedFile], size: int) -> Unit:
    room, pieces = size, []
    for path in sorted(task.paths):
        for piece in cut(files[path], size):
            if piece.size <= room:
                pieces.append(piece)
                room -= piece.size
    return Unit(task.name, tuple(pieces))
