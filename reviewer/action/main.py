"""The Action: reads the event, reviews or answers, saves, posts, and reports on every path."""

import os
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reviewer.action import runner
from reviewer.action.job import Job
from reviewer.app.discussion import discuss
from reviewer.app.exits import CANCELLED, FAILED, exit_status
from reviewer.app.organisation import REMOTE_RULES
from reviewer.app.reviewing import answered, run_review, unreviewed
from reviewer.core.captured import CapturedChange, Skip
from reviewer.core.errors import ReviewError, UsageError
from reviewer.core.findings import Finding
from reviewer.core.run import Run
from reviewer.core.trace import Trace
from reviewer.github import answers, events
from reviewer.github.capture import job_capture
from reviewer.github.client import GitHub
from reviewer.github.home import workspace
from reviewer.github.publish import publish
from reviewer.github.status import StatusComment
from reviewer.models.names import remember_environment_secrets, wants_model
from reviewer.report.progress import log_listener
from reviewer.settings.overrides import SettingOverrides, from_inputs, from_values, from_variables


def main() -> int:
    remember_environment_secrets()
    own_bug = unreviewed("failed", "the Action met a bug of its own; the log says more")
    job = Job(own_bug)
    try:
        status = _work(job, from_variables(os.environ) | from_inputs(os.environ))
    except Skip as skip:
        job.run, status = unreviewed("skipped", str(skip), skip.change), 0
    except ReviewError as error:
        job.stop(unreviewed("failed", str(error)))
        status = error.exit_status
    except KeyboardInterrupt:
        job.stop(unreviewed("cancelled", "the job was cancelled"))
        status = CANCELLED
    except Exception:
        runner.log(traceback.format_exc())  # a file would be lost with the container
        job.stop(own_bug)
        raise
    finally:
        job.report()
    return status


def _work(job: Job, overrides: SettingOverrides) -> int:
    job.settings = settings = overrides.settings()
    if not (event_file := os.environ.get("GITHUB_EVENT_PATH")):
        raise UsageError(
            "GITHUB_EVENT_PATH is not set. Outside a workflow, use the command `code-review-agent`."
        )
    if settings.rules and not REMOTE_RULES.fullmatch(settings.rules):
        raise UsageError(
            f'input rules can\'t be "{settings.rules}": write it as OWNER/REPO@REF. '
            "The Action takes no folder, because a pull request could have written it."
        )
    overrides |= from_values("default", home=workspace() / settings.home)
    with job.interruptible():
        event = events.read_event(Path(event_file), settings)
        github = GitHub.from_environment(settings)
        events.authorize(github, event)
        if settings.post:
            answers.acknowledge(github, event)
        if not event.wants_review:
            job.keep(_answer(github, event, overrides))
            return 0
        if settings.post and wants_model(settings) and settings.status_comment != "never":
            job.status_comment = StatusComment(github, event, settings.status_comment == "always")
        job.keep(_review(github, event, overrides, job))
    with suppress(ReviewError, OSError):  # the report warns of it, and the review is paid for
        job.save()
    job.start_upload()  # beside the posting, which mostly waits
    if settings.post and job.run.status != "cancelled":
        with job.interruptible():
            job.published = publish(github, job.run)
    if job.published.refused and not job.published.read_only:
        return FAILED
    return exit_status(job.run, settings)


def _review(github: GitHub, event: events.PullEvent, overrides: SettingOverrides, job: Job) -> Run:
    if event.verb == "full":
        overrides |= from_values("/review full", full=True)
    capture = job_capture(github, event, overrides.settings())
    with runner.group(f"Reviewing {event.address}"):
        return run_review(
            capture, overrides, cancellation=job.cancellation, trace=Trace(log_listener(runner.log))
        )


def _answer(github: GitHub, event: events.PullEvent, overrides: SettingOverrides) -> Run:
    settings, trace = overrides.settings(), Trace()
    if not settings.post:
        raise Skip("the input post is false, so no command can be answered")
    pull = events.admit(github, event, settings)
    if event.verb == "ask":
        events.require_key(event, pull, settings)

    def ask_model(
        captured: CapturedChange, finding: Finding, thread: Sequence[str], question: str
    ) -> tuple[str, bool]:
        reply = discuss(captured, finding, thread, question, overrides, trace)
        return reply.text, reply.withdrawn

    notices = answers.answer(github, event, pull, ask_model)
    return answered(event.unread_change(pull), notices, trace.root.total())
