"""Proof is differential, and the host's: it runs the verifier's repro at both commits, and the results decide."""

import re
from functools import partial
from posixpath import normpath

from reviewer.change.diff import Side
from reviewer.change.edits import EditError, apply_edits
from reviewer.errors import ReviewError
from reviewer.models.conversation import Conversation
from reviewer.review.answers import Verdicts
from reviewer.review.context import Context
from reviewer.review.lab import describe
from reviewer.runs.findings import Finding, Proof, Repro, Suppressed
from reviewer.runs.trace import Step, ToolCall
from reviewer.sandbox import Outcome

MAX_OUTPUT = 3_000
PASSED = (
    "The host ran your repro at the head, and it passed:\n{}\n"
    "Give the verdict again. Mend the repro if it was at fault; reject the candidate if this shows that it is wrong; "
    "or keep it with no repro if running can't show the failure."
)
_MISSING_CODE = re.compile(
    r"ModuleNotFoundError|ImportError|No module named|has no attribute|unexpected keyword argument|positional argument"
    r"|No such file|Cannot find (?:module|package)|is not a (?:function|constructor)|does not provide an export"
    r"|Named export .* not found|undefined: \w|cannot find symbol|unresolved import"
)
_NOT_LOADED = re.compile(r"No module named|Cannot find (?:module|package)|: not found")


class Unproved(ReviewError):
    """Running settled nothing, so the reading verdict stands."""


def prove(
    finding: Finding, repro: Repro, verifier: Conversation[Verdicts], parent: Step, context: Context
) -> Finding | Suppressed:
    with context.trace.step("prove", parent) as step:
        trial = Trial(repro, step, context)
        try:
            head = trial.run("head")
            if _passed(head):
                verdicts = verifier.again(PASSED.format(describe(head))).verdicts
                if rejection := next((verdict for verdict in verdicts if verdict.decision == "reject"), None):
                    return Suppressed(finding=finding, reason="disproved", detail=rejection.reason)
                if not verdicts or not verdicts[0].repro:
                    raise Unproved("the repro passed, and the verifier withdrew it")
                trial = Trial(verdicts[0].repro, step, context)
                head = trial.run("head")
            return _decide(finding, trial, head)
        except ReviewError as error:
            step.result = str(error)
            return finding.model_copy(update={"proof": Proof(command=trial.repro.command, reason=str(error))})


class Trial:
    def __init__(self, repro: Repro, step: Step, context: Context) -> None:
        self.repro = repro
        self._step = step
        self._context = context

    def run(self, at: Side, edited: dict[str, str] | None = None) -> Outcome:
        files = {normpath(file.path): file.content for file in self.repro.files}
        repository = self._context.repository
        if taken := [path for path in files if path in repository.paths("head") or path in repository.paths("base")]:
            raise Unproved(f"the repro overwrites {taken[0]}, so it would not test the change")
        outcome = self._context.lab.run(self.repro.command, at, {**(edited or {}), **files})
        arguments = {"command": self.repro.command, "side": at, "with_fix": bool(edited)}
        result = self._context.trace.keep(describe(outcome))
        self._step.tool_calls.append(ToolCall(name="run_repro", arguments=arguments, result=result))
        return outcome

    def shows_failure(self, outcome: Outcome) -> bool:
        expected = self.repro.expect.strip()
        return not _passed(outcome) and not _obstacle(outcome) and bool(expected) and expected in outcome.output

    def fix_passes(self, finding: Finding) -> bool:
        try:
            edited = apply_edits(finding.edits, partial(self._context.repository.read, at="head"))
        except EditError:
            return False
        return _passed(self.run("head", edited))


def _decide(finding: Finding, trial: Trial, head: Outcome) -> Finding | Suppressed:
    command = trial.repro.command
    if _passed(head):
        return Suppressed(finding=finding, reason="disproved", detail=f"`{command}` passes at the head")
    if not trial.shows_failure(head):
        raise Unproved(f"the repro {_obstacle(head) or 'failed without printing the expected text'}")
    if not trial.shows_failure(trial.run("head")):
        raise Unproved("the repro is flaky: a second run at the head ended differently")
    base = trial.run("base")
    is_new = not _passed(base) and bool(_missing_code(base) - _missing_code(head))
    if trial.shows_failure(base) and not is_new:
        if _NOT_LOADED.search(head.output):
            raise Unproved("the repro could not load its code at either commit")
        return Suppressed(finding=finding, reason="pre-existing", detail=f"`{command}` fails at the base too")
    if not _passed(base) and not is_new:
        raise Unproved(f"at the base, the repro {_obstacle(base) or 'failed in another way'}")
    fix_tested = trial.fix_passes(finding)
    if is_new and not fix_tested:
        raise Unproved("the code is new, so the repro can't run at the base, and no fix made it pass")
    proof = Proof(
        status="verified",
        command=command,
        reason="it fails at the head and passes " + ("with the fix" if is_new else "at the base"),
        repro=trial.repro,
        output=head.output[-MAX_OUTPUT:],
        fix_tested=fix_tested,
    )
    return finding.model_copy(update={"proof": proof, "confidence": "high"})


def _passed(outcome: Outcome) -> bool:
    return outcome.exit_code == 0 and not outcome.stopped


def _obstacle(outcome: Outcome) -> str | None:
    if outcome.stopped:
        return "timed out" if outcome.stopped == "timeout" else f"hit the sandbox's limit on {outcome.stopped}"
    return "was blocked by the sandbox" if outcome.blocked else None


def _missing_code(outcome: Outcome) -> set[str]:
    return set(_MISSING_CODE.findall(outcome.output))
