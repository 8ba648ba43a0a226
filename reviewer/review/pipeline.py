"""The models' part of a review: plan, then read. `outcome` makes the findings out of its trace."""

from contextlib import closing
from dataclasses import dataclass

from reviewer.core.cancellation import Cancellation
from reviewer.core.run import Check
from reviewer.core.trace import BranchKind, Trace
from reviewer.models.caller import Models
from reviewer.review.branch import BranchRunner
from reviewer.review.code_runner import CodeRunner
from reviewer.review.failed_checks import failed_check_tasks
from reviewer.review.plan import Planner
from reviewer.review.prepare import Material, Screening
from reviewer.review.reader import open_readers
from reviewer.review.recheck import in_doubt
from reviewer.review.reuse import EarlierRun
from reviewer.review.rounds import Rounds
from reviewer.review.tasks import (
    follow_up_tasks,
    intent_tasks,
    note_tasks,
    team_tasks,
    verify_only,
)
from reviewer.review.twins import SharingVerifier
from reviewer.review.verify import Verifier
from reviewer.settings.options import Settings


@dataclass(frozen=True)
class ReviewNotes:
    """What a review learns that is not a step of its trace."""

    notices: list[str]
    checks: list[Check]


def review(
    screening: Screening,
    material: Material,
    settings: Settings,
    models: Models,
    trace: Trace,
    cancellation: Cancellation,
) -> ReviewNotes:
    captured, change = material.captured, material.captured.change
    with closing(CodeRunner(captured, settings, trace, cancellation)) as code_runner:
        proposer, verifier = open_readers(material, models, code_runner, settings.language, trace)
        sharing = SharingVerifier(Verifier(verifier, captured, settings.verify_batch))
        runner = BranchRunner(proposer, sharing, captured)
        earlier = EarlierRun(material, settings, models, code_runner, trace)
        sizes = proposer.prompts.sizes
        units = material.units(sizes.patches)

        plan = Planner(models.planner, proposer, material, units).plan(settings, earlier)
        rounds = Rounds(runner, earlier, units, plan.cached, settings.concurrency)

        routed = team_tasks(screening.team, change)
        intended = intent_tasks(settings.intent, captured)
        notes, unanswered = note_tasks(captured)
        checked = verify_only(BranchKind.CHECKS, screening.checked)
        rounds.read([*plan.tasks, *routed, *intended, *notes, *checked])
        if {step.status for step, _ in trace.root.branches()} == {"failed"}:
            return ReviewNotes([], [])  # as with a wrong key, which must not wait for the checks

        follow_ups, not_followed = follow_up_tasks(trace.root, settings.subagents)
        doubted = in_doubt(screening.posted, trace.root, material)
        rounds.read([*follow_ups, *verify_only(BranchKind.RECHECK, doubted)])
        rounds.read(failed_check_tasks(code_runner.checks(), trace.root, change))

        cuts = material.guidance.cuts((unit.paths for unit in rounds.shown), sizes)
        notices = [*cuts, *unanswered, *not_followed, *code_runner.notices()]
        return ReviewNotes(notices, code_runner.checks())
