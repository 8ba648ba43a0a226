"""Runs a review's steps in order, and builds the `Run` from what they return, however it ends."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime

from reviewer.app.organisation import adopt_rules
from reviewer.app.roles import why_no_model
from reviewer.core.cancellation import Cancellation
from reviewer.core.captured import Capture, CapturedChange, Skip
from reviewer.core.change import Change, SkipKind
from reviewer.core.errors import ReviewError, Stopped, UsageError
from reviewer.core.redaction import redact_tree
from reviewer.core.run import Run, Status
from reviewer.core.trace import Step, Trace, Usage, now
from reviewer.models.budget import CallBudget
from reviewer.models.caller import Models
from reviewer.models.roles import connect_all, preload
from reviewer.outcome.consolidate import consolidate
from reviewer.outcome.open_questions import to_be_ranked
from reviewer.review.checks_alone import review_by_checks
from reviewer.review.pipeline import review
from reviewer.review.prepare import Material, Screening, gather, screen
from reviewer.review.rank import rank
from reviewer.review.reuse import reusable_run
from reviewer.review.second_process import SecondProcess, start_second
from reviewer.review.shortfall import remedy
from reviewer.review.tasks import team_tasks
from reviewer.settings.options import Settings
from reviewer.settings.overrides import SettingOverrides
from reviewer.team.briefs import chosen_specialists
from reviewer.team.confidential import PrivateWords, withhold


def run_review(
    capture: Capture,
    overrides: SettingOverrides,
    *,
    cancellation: Cancellation | None = None,
    trace: Trace | None = None,
    budget: CallBudget | None = None,
    stand_ins: Models | None = None,
) -> Run:
    """Reviews a change; saves and posts nothing.

    Only a UsageError is raised: any other ending is the run's status. Reviews that are given the
    same `budget` share one cap and one limit on concurrency. `stand_ins` take the place of the
    models that the settings name.
    """
    settings = overrides.settings()
    chosen_specialists(settings)  # a wrong name is an error before anything is fetched
    no_model = None if stand_ins else why_no_model(settings)
    if not no_model and not stand_ins:
        preload()
    cancellation = Cancellation(cancellation)
    cancellation.stop_after(settings.timeout_minutes)
    budget = budget or CallBudget(settings.max_cost, settings.concurrency)
    builder = _RunBuilder(overrides, no_model, budget, trace or Trace(), cancellation, stand_ins)
    with ExitStack() as stack:
        try:
            status, reason = builder.attempt(capture, stack)
        finally:
            cancellation.cancel()
    run = _finish(builder.run, builder.trace, status, reason)
    return withhold(run, builder.private_words) if builder.private_words else run


def unreviewed(status: Status, reason: str, change: Change | None = None) -> Run:
    """The run of a front door that ends before a review."""
    trace = Trace()
    return _finish(Run(change=change or _no_change(), trace=trace.root), trace, status, reason)


def answered(change: Change, notices: list[str], usage: Usage) -> Run:
    """The run of a comment's command that asked for no review."""
    run = unreviewed("skipped", "the command was answered, and no review was asked for", change)
    return run.model_copy(update={"notices": notices, "usage": usage})


class _RunBuilder:
    """Takes each step's result into the run at once, so that an early end loses nothing."""

    def __init__(
        self,
        overrides: SettingOverrides,
        no_model: str | None,
        budget: CallBudget,
        trace: Trace,
        cancellation: Cancellation,
        stand_ins: Models | None,
    ) -> None:
        self._stand_ins = stand_ins
        self._overrides = overrides
        self._no_model = no_model
        self._budget = budget
        self._cancellation = cancellation
        self.trace = trace
        self.private_words: PrivateWords | None = None  # set when the run must not hold them
        self.run = Run(
            change=_no_change(),
            trace=trace.root,
            keyless=bool(no_model),
            settings=list(overrides.in_force()),
        )

    def attempt(self, capture: Capture, stack: ExitStack) -> tuple[Status, str | None]:
        """How the review ended, and why if it is not complete."""
        ending: tuple[Status, str | None]
        try:
            self._carry_out(capture, stack)
            ending = ("partial", self._no_model) if self._no_model else ("complete", None)
        except UsageError:
            raise
        except Skip as skip:
            self.run.change = skip.change or self.run.change
            ending = "skipped", str(skip)
        except Stopped as stop:
            ending = "partial", str(stop)
        except ReviewError as error:
            ending = "failed", str(error)
        except KeyboardInterrupt:
            self._cancellation.cancel()
            ending = "cancelled", None
        stopped = self._cancellation.stop
        if stopped and stopped.cancelled:
            self.run.checks_alone = False
            return "cancelled", str(stopped)
        return ending

    def _carry_out(self, capture: Capture, stack: ExitStack) -> None:
        run, trace, cancellation = self.run, self.trace, self._cancellation
        with trace.step("capture"):
            captured = capture(stack)
            run.change = captured.change
            captured, overrides = adopt_rules(captured, self._overrides, stack)
            if captured.confidential:
                self.private_words = PrivateWords({})
        settings = self._adopt(captured, overrides)
        with trace.step("prepare"):
            second = None if self._no_model else start_second(captured, cancellation.check, stack)
            screening = self._screen(captured, settings, second)
            captured = screening.captured  # frees the files as they were before
            material = None if self._no_model else gather(captured, settings, cancellation, second)
        if not material:
            run.notices += review_by_checks(screening, settings, trace)
            run.checks_alone = True
            return
        run.guidance = material.guidance_paths
        run.notices += material.guidance.notices
        if captured.confidential:
            self.private_words = PrivateWords(screening.team.texts() | material.guidance.texts())
        with trace.step("load models"):
            models = self._stand_ins or connect_all(settings, self._budget, cancellation)
        briefs = [task.brief for task in team_tasks(screening.team, run.change)]
        run.playbooks = dict(brief.playbook for brief in briefs if brief.playbook)
        self._ask_models(screening, material, settings, models)

    def _ask_models(
        self, screening: Screening, material: Material, settings: Settings, models: Models
    ) -> None:
        run, trace = self.run, self.trace
        try:
            notes = review(screening, material, settings, models, trace, self._cancellation)
            run.notices += notes.notices
            run.checks = notes.checks
            earlier = reusable_run(material.captured, settings)
            run.notices += rank(to_be_ranked(run), earlier, models.verifier, trace)
        finally:
            run.change = material.change_with_digests()
            run.remedy = remedy(models.reviewer, material, settings, trace)

    def _adopt(self, captured: CapturedChange, overrides: SettingOverrides) -> Settings:
        """Records the settings with the team's own, which only the capture could bring."""
        settings, run = overrides.settings(), self.run
        run.notices = list(captured.notices)
        run.dismissals = list(captured.dismissals)
        run.settings = list(overrides.in_force())
        run.limit, run.include_medium = settings.limit, settings.include_medium
        run.specialists = [brief.name for brief in chosen_specialists(settings)]
        _skip_if_unwanted(captured, settings)
        return settings

    def _screen(
        self, captured: CapturedChange, settings: Settings, second: SecondProcess | None
    ) -> Screening:
        screening = screen(captured, settings, second)
        self.run.change, self.run.posted = screening.captured.change, screening.posted
        self.run.notices += screening.notices
        if {file.skip_kind for file in self.run.change.files} == {SkipKind.NOT_IN_ONLY}:
            raise Skip(f"no changed file matches `only` ({', '.join(settings.only)})")
        return screening


def _skip_if_unwanted(captured: CapturedChange, settings: Settings) -> None:
    change = captured.change
    if not change.files and not captured.posted:
        raise Skip("No changes to review")
    if captured.asked_for:
        return
    for label in change.labels:
        if _among(label, settings.skip_labels):
            raise Skip(f'it has the label "{label}", which is in skip-labels')
    if _among(change.author, settings.skip_authors):
        raise Skip(f"its author, {change.author}, is in skip-authors")


def _among(name: str, names: Sequence[str]) -> bool:
    return name.lower() in (other.lower().lstrip("@") for other in names)


def _finish(run: Run, trace: Trace, status: Status, reason: str | None) -> Run:
    root = _ended(trace.root, reason, now())
    trace.root.status = root.status = status
    trace.root.ended_at = root.ended_at
    recorded = run.model_copy(update={"trace": root, "texts": dict(trace.texts)})
    return consolidate(redact_tree(recorded))


def _ended(step: Step, reason: str | None, at: datetime) -> Step:
    """A step that still runs is copied: a worker that missed the cancellation may write to it."""
    if step.ended_at:
        return step
    copy = step.model_copy(update={"children": []}).model_copy(deep=True)
    copy.status, copy.error, copy.ended_at = "cancelled", reason, at
    copy.children = [_ended(child, reason, at) for child in list(step.children)]
    return copy


def _no_change() -> Change:
    return Change(repository="unknown/unknown", base="", head="")
