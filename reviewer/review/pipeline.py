"""The review, from a captured change to a trace. `consolidate` makes the findings out of that."""

from collections.abc import Callable
from contextlib import closing

from reviewer.change.units import pack_units
from reviewer.models.caller import Models
from reviewer.models.control import Control
from reviewer.review.branch import run_in_parallel
from reviewer.review.briefs import CHECKS, RECHECK, chosen_specialists
from reviewer.review.context import Context
from reviewer.review.lab import Lab, without_model
from reviewer.review.plan import plan_review
from reviewer.review.posted import in_doubt
from reviewer.review.prepare import Prepared, prepare
from reviewer.review.reuse import Memory
from reviewer.review.tasks import (
    Task,
    assign_branches,
    follow_up_tasks,
    intent_tasks,
    note_tasks,
    team_tasks,
    verify_only,
)
from reviewer.runs.findings import Proof
from reviewer.runs.run import Run
from reviewer.runs.trace import Reading, Trace
from reviewer.settings import Settings
from reviewer.subject import Subject


def review(
    subject: Subject, settings: Settings, connect: Callable[[], Models], run: Run, trace: Trace, control: Control
) -> None:
    """Records into `run` and `trace` as it goes, so that a failure or a cancellation loses nothing."""
    with trace.step("prepare"):
        prepared = prepare(subject, settings, run, control)
    if run.keyless:
        _checks_alone(prepared, without_model(subject, settings, run), trace)
        return
    with trace.step("load models"):
        models = connect()
    with closing(Lab(subject, settings, trace, control)) as lab:
        context = Context(subject, settings, models, trace, prepared.related, prepared.guidance, lab, run.notices)
        memory = Memory(context)
        units = pack_units(subject.change.readable(), context.sizes.patches)

        def read(*tasks: Task) -> None:
            run.playbooks.update(task.brief.playbook for task in tasks if task.brief.playbook)
            run_in_parallel(assign_branches(list(memory.still_to_read(tasks)), units, context), context)

        read(
            *plan_review(chosen_specialists(settings), memory, context),
            *team_tasks(prepared.team, context),
            *intent_tasks(context),
            *note_tasks(context),
            *verify_only(CHECKS, prepared.checked),
        )
        read(*follow_up_tasks(context), *verify_only(RECHECK, in_doubt(run, subject.repository)))
        lab.record(run)


def _checks_alone(prepared: Prepared, proof: Proof, trace: Trace) -> None:
    """With no model to verify them, the embedded checks stand on their own certainty."""
    findings = [finding.model_copy(update={"confidence": "high", "proof": proof}) for finding in prepared.checked]
    with trace.step(CHECKS, reading=Reading(brief=CHECKS, findings=findings, required=False)):
        pass
