"""Takes from an earlier run whatever would be read in exactly the same way again.

A branch's result is kept for those of its files whose patch, related code and guidance are
unchanged, and only if its brief, its models and all its look-ups are too. So a push to one file
costs a reading of that file, and of the files whose related code it altered.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from reviewer.core.cancellation import Cancellation
from reviewer.core.captured import CapturedChange
from reviewer.core.run import Run
from reviewer.core.text import digest
from reviewer.core.trace import BranchKind, BranchResult, Step, ToolCall, Trace
from reviewer.models.caller import Models
from reviewer.models.conversation import use_tool
from reviewer.review.code_runner import CodeRunner
from reviewer.review.dismissals import bearing_on, dismissals_block
from reviewer.review.prepare import Material
from reviewer.review.prompts import description
from reviewer.review.tasks import Task
from reviewer.review.tools import Lookups
from reviewer.settings.options import Settings
from reviewer.team.briefs import Brief, chosen_specialists, prompt_text


def reusable_run(captured: CapturedChange, settings: Settings) -> Run | None:
    earlier = captured.earlier
    if earlier and earlier.status in ("complete", "partial") and not settings.full:
        return earlier
    return None


class EarlierRun:
    def __init__(
        self,
        material: Material,
        settings: Settings,
        models: Models,
        code_runner: CodeRunner,
        trace: Trace,
    ) -> None:
        self._captured = captured = material.captured
        self._trace = trace
        self._lookups = Lookups(captured.files, captured.repository).tools()
        self._shared_basis = _shared_basis(captured, settings, models, code_runner)
        self._branches: dict[str, list[tuple[Step, BranchResult]]] = defaultdict(list)
        self._unchanged: set[str] = set()
        self._same_specialists = False
        earlier = reusable_run(captured, settings)
        self._dismissals = earlier.dismissals if earlier else []
        if earlier:
            self._unchanged = set(_unchanged(earlier, material, models.reviewer.cancellation))
            specialists = [brief.name for brief in chosen_specialists(settings)]
            self._same_specialists = earlier.specialists == specialists
            for step, result in earlier.branches():
                self._branches[result.basis].append((step, result))

    def unchanged(self, path: str) -> bool:
        return path in self._unchanged

    def assigned(self, brief: Brief) -> set[str]:
        """A specialist keeps the files that it had, so that a new plan can't drop its findings."""
        if not self._same_specialists:
            return set()
        earlier = self._branches[self._basis(Task(brief, frozenset()))]
        readable = {file.path for file in self._captured.change.readable()}
        return {path for _, result in earlier for path in result.paths} & readable

    def still_to_read(self, tasks: Iterable[Task]) -> Iterator[Task]:
        """Adds what can be reused to the trace, and yields what is left."""
        for task in tasks:
            basis = self._basis(task)
            earlier = [pair for pair in self._branches[basis] if not pair[1].superseded]
            kept = self._reusable_paths(task, earlier)
            for step, result in earlier:
                if kept.intersection(result.paths):
                    self._reuse(step, result, kept)
            if task.paths - kept:
                yield replace(task, paths=task.paths - kept, basis=basis)

    def _basis(self, task: Task) -> str:
        given = [(finding.id, finding.line, finding.failure) for finding in task.given]
        return digest(self._shared_basis, task.brief.render(), task.request, given)

    def _reusable_paths(self, task: Task, earlier: list[tuple[Step, BranchResult]]) -> set[str]:
        read: set[str] = set()
        lost: set[str] = set()
        for step, result in earlier:
            read.update(result.paths)
            if not self._holds(step, result):
                lost.update(result.paths)
        kept = {path for path in (read & task.paths) - lost if self.unchanged(path)}
        if task.kind is not BranchKind.COVERAGE and kept != task.paths:
            return set()  # such a task is one branch, which can't be read in part
        return kept

    def _holds(self, step: Step, result: BranchResult) -> bool:
        if step.status not in ("complete", "reused") or result.diffs_only:
            return False
        if any(path not in self._captured.files for path in result.paths):
            return False  # the rest may have relied on the file that has left the change
        if not all(self.unchanged(finding.path) for finding in result.findings):
            return False
        if not self._same_dismissals(result):
            return False
        return all(self._gives_the_same(call) for call in _calls(step))

    def _same_dismissals(self, result: BranchResult) -> bool:
        """Only a verifier sees them, so they can't matter to a branch that proposed nothing."""
        judged = [*result.findings, *(held.finding for held in result.dropped)]
        then = dismissals_block(bearing_on(judged, self._dismissals))
        return then == dismissals_block(bearing_on(judged, self._captured.dismissals))

    def _gives_the_same(self, call: ToolCall) -> bool:
        again, _ = use_tool(self._lookups, call.name, call.arguments, self._trace)
        return again.result == call.result

    def _reuse(self, earlier: Step, result: BranchResult, kept: set[str]) -> None:
        def stays(path: str) -> bool:
            return path in kept or (path not in result.paths and self.unchanged(path))

        name = earlier.name if earlier.status == "reused" else f"{earlier.name} (reused)"
        findings = [finding for finding in result.findings if stays(finding.path)]
        reused = result.model_copy(
            update={
                "paths": [path for path in result.paths if path in kept],
                "findings": [finding.model_copy(update={"step": name}) for finding in findings],
                "dropped": [held for held in result.dropped if stays(held.finding.path)],
            }
        )
        with self._trace.step(name, reading=reused) as step:
            step.status, step.tool_calls = "reused", _calls(earlier)


def _unchanged(earlier: Run, material: Material, cancellation: Cancellation) -> Iterator[str]:
    for then in earlier.change.files:
        cancellation.check()
        now = material.captured.files.get(then.path)
        if now and then.digest and then.digest == material.digest(now):
            yield now.path


def _shared_basis(
    captured: CapturedChange, settings: Settings, models: Models, code_runner: CodeRunner
) -> str:
    """A hash of what every branch is shown, apart from its brief, its files and its look-ups."""
    change = captured.change
    return digest(
        prompt_text("system"),
        *(prompt_text(f"steps/{step}") for step in ("plan", "propose", "verify")),
        *(caller.model.name for caller in models),
        description(change),
        settings.language,
        # What running code shows can depend on any file.
        (change.base, change.head, code_runner.available) if settings.exec else None,
    )


def _calls(branch: Step) -> list[ToolCall]:
    return [call for step in branch.walk() for call in step.tool_calls]
