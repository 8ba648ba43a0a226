"""A brief's reading of a unit, down to the candidates that are worth a verifier."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from reviewer.analysis.related.excerpts import Excerpt
from reviewer.core.captured import CapturedChange
from reviewer.core.change import ChangedFile
from reviewer.core.errors import ReviewError
from reviewer.core.findings import SEVERITIES, Finding, Suppressed
from reviewer.core.listing import as_data
from reviewer.core.text import one_line, plural
from reviewer.core.trace import BranchKind, Step
from reviewer.models.conversation import Conversation
from reviewer.outcome.gates import off_changed_line
from reviewer.review.answers import MAX_CANDIDATES, Candidates
from reviewer.review.candidates import is_grounded, to_finding
from reviewer.review.prompts import UnitPrompts, tagged
from reviewer.review.reader import Reader
from reviewer.review.tasks import CORRECTNESS, Branch

MISPLACED = (
    "These findings are not on a line that the change added or deleted:\n{}\n"
    'Send again only those that a "+" line (side "head") or a "-" line (side "base") really '
    "causes, with the same title, on that line. Leave out any that was there before the change. "
    "Your other findings stand."
)
YOURS = "These files are yours to review. The other diffs are there as context.\n{}"
FOCUS = "Where to start, from a quick look; it doesn't limit you:\n{}"
MAX_FOCUS = 500
TESTS = "tests"  # the specialist that is shown the existing tests


@dataclass(frozen=True)
class Proposal:
    candidates: list[Finding]
    dropped: list[Suppressed]
    question: str  # for a follow-up reader
    reply: str  # to a person's note
    loss: str | None  # what part of the answer could not be read


def propose(branch: Branch, parent: Step, reader: Reader, captured: CapturedChange) -> Proposal:
    task, files, diffs_only = branch.task, captured.files, branch.diffs_only
    extra = [] if diffs_only else _own_excerpts(branch, reader.prompts)
    prompt = reader.prompts.build(
        "propose", branch.shown, _asked(branch), diffs_only=diffs_only, extra=extra
    )
    with reader.trace.step("propose", parent) as step:
        conversation = reader.converse(step, prompt, Candidates, branch.rank, diffs_only=diffs_only)
        answer = _answer(conversation)
        found = _findings(answer, branch, captured)
        if task.brief.standard == "rule":
            found = _with_older_problem(found, files)
        if misplaced := [finding for finding in found if _is_misplaced(finding, files)]:
            places = as_data("\n".join(f"{each.place}: {each.title}" for each in misplaced))
            with suppress(ReviewError):  # the first answer stands if the correction fails
                second = conversation.again(MISPLACED.format(places))
                found = _with_corrections(found, misplaced, _findings(second, branch, captured))
    candidates, dropped = _worth_verifying(found, files)
    reply = answer.reply if task.note_id else ""
    return Proposal(candidates, dropped, answer.question, reply, _loss(answer))


def _own_excerpts(branch: Branch, prompts: UnitPrompts) -> list[Excerpt]:
    """The code that only one specialist has a use for. Correctness follows values the furthest."""
    name = branch.task.brief.name
    if name == CORRECTNESS:
        return prompts.more_related(branch.unit, branch.shown, _asked(branch))
    return prompts.tests_of(branch.unit) if name == TESTS else []


def _asked(branch: Branch) -> list[str]:
    task, yours = branch.task, ""
    if branch.shown.paths != branch.unit.paths and task.kind is BranchKind.COVERAGE:
        yours = YOURS.format(tagged("your_files", "\n".join(branch.unit.paths), 20_000))
    hints = one_line(" ".join(each.text for each in task.focus if each.bears_on(branch.unit.paths)))
    focus = FOCUS.format(tagged("focus", hints, MAX_FOCUS)) if hints else ""
    return [task.brief.render(), task.request, yours, focus]


def _answer(conversation: Conversation[Candidates]) -> Candidates:
    """A malformed candidate gets a repair turn. If that fails, the well-formed ones still stand."""
    answer = conversation.ask()
    if answer.malformed:
        with suppress(ReviewError):
            repaired = conversation.repair(answer.malformed[0])
            if len(repaired.findings) >= len(answer.findings):
                return repaired
    return answer


def _loss(answer: Candidates) -> str | None:
    if not answer.malformed:
        return None
    return f"{plural(len(answer.malformed), 'candidate')} could not be read ({answer.malformed[0]})"


def _findings(answer: Candidates, branch: Branch, captured: CapturedChange) -> list[Finding]:
    ranked = sorted(answer.findings, key=lambda candidate: SEVERITIES.index(candidate.severity))
    return [
        to_finding(candidate, branch.task.brief, branch.name, captured)
        for candidate in ranked[: 5 * MAX_CANDIDATES]
    ]


def _is_misplaced(finding: Finding, files: Mapping[str, ChangedFile]) -> bool:
    return is_grounded(finding) and not finding.older and bool(off_changed_line(finding, files))


def _with_older_problem(found: list[Finding], files: Mapping[str, ChangedFile]) -> list[Finding]:
    """A playbook's reader may note one problem that the change didn't bring."""
    for index, finding in enumerate(found):
        if finding.severity == "low" and _is_misplaced(finding, files):
            older = finding.model_copy(update={"standard": "advisory", "older": True})
            return [*found[:index], older, *found[index + 1 :]]
    return found


def _with_corrections(
    found: list[Finding], misplaced: list[Finding], corrected: list[Finding]
) -> list[Finding]:
    """A correction replaces the misplaced finding with its title. Nothing is lost or doubled."""
    known = {(finding.place, finding.title) for finding in found}
    new = [finding for finding in corrected if (finding.place, finding.title) not in known]
    titles = {finding.title for finding in new}
    replaced = [finding for finding in misplaced if finding.title in titles]
    return [finding for finding in found if finding not in replaced] + new


def _worth_verifying(
    found: list[Finding], files: Mapping[str, ChangedFile]
) -> tuple[list[Finding], list[Suppressed]]:
    kept, dropped = [], []
    for finding in found:
        if not is_grounded(finding):
            detail = "none of its quotes is in the repository"
            dropped.append(Suppressed(finding=finding, reason="ungrounded", detail=detail))
        elif not finding.older and (held := off_changed_line(finding, files)):
            dropped.append(held)
        else:
            kept.append(finding)
    return kept, dropped
