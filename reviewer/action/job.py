"""One job of a workflow: how it is cancelled, and what it leaves behind however it ends."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from rich.console import Console

from reviewer.action import artifact, runner
from reviewer.action.upload import Upload
from reviewer.app.exits import why_tripped
from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import ReviewError
from reviewer.core.run import Run
from reviewer.github.client import GitHubError
from reviewer.github.home import is_planted, workspace
from reviewer.github.publish import Published
from reviewer.github.status import StatusComment
from reviewer.report import markdown, terminal
from reviewer.report.sarif import sarif
from reviewer.settings.options import Settings
from reviewer.settings.overrides import from_variables
from reviewer.store.files import take_owner, write_atomically
from reviewer.store.runs import save_run

GRACE_SECONDS = 5  # the runner allows about seven after its first signal
UPLOAD_SECONDS = 180


class Job:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.settings = Settings()
        self.cancellation = Cancellation()
        self.published = Published()
        self.status_comment: StatusComment | None = None  # set once the job may keep one
        self.remarks: list[str] = []
        self._errors: list[str] = []
        self._reviewed = False
        self._stopped = False
        self._file: Path | None = None
        self._upload: Upload | None = None
        self._cancelled_at: float | None = None
        self._interruptible = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._cancel)
            # entrypoint.py has blocked the signal until now.
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Outside this block a signal is only noted, so that it can't interrupt a save."""
        self._interruptible = True
        try:
            if self._cancelled_at is not None:
                raise KeyboardInterrupt
            yield
        finally:
            self._interruptible = False

    def keep(self, run: Run) -> None:
        run.workflow_url = runner.workflow_url()
        self.run, self._reviewed = run, True

    def start_upload(self) -> None:
        if artifact.is_offered() and not self._upload:
            name = self.settings.artifact_name or artifact.default_name(self.run)
            self._upload = Upload(self.run, name)

    def stop(self, ending: Run) -> None:
        """Records an early end. A review that was already done is kept."""
        self._stopped = True
        if self._reviewed:
            self._errors.append(f"The job stopped after the review: {ending.reason}")
        else:
            self.run = ending

    def save(self) -> Path:
        self._file = self._file or save_run(self.run, self._home)
        return self._file

    def report(self) -> None:
        run, files = self.run, self._write_files()
        self.start_upload()
        if tripped := why_tripped(run, self.settings.fail_on):
            self._errors.append(f"The job failed because {tripped}.")
        if self.status_comment:
            self._update_status(self.status_comment)
        summary = markdown.summary(run, [*self._errors, *self.published.remarks, *self.remarks])
        runner.write_summary(summary)
        cost = "" if run.usage.cost is None else f"{run.usage.cost:.6f}".rstrip("0").rstrip(".")
        runner.write_outputs(
            {
                "status": run.status,
                "verdict": run.verdict,
                "findings": len(run.findings),
                "review-url": self.published.url or "",
                "cost": cost,
                **files,
            }
        )
        self._log()
        artifact_id = self._finish_upload(self._upload, summary) if self._upload else ""
        runner.write_outputs({"artifact-id": artifact_id})

    def _update_status(self, status: StatusComment) -> None:
        """A cancelled job leaves the comment alone: a newer push has usually taken its place."""
        published = self.published
        run = self.run.model_copy(update={"workflow_url": runner.workflow_url()})
        remarks = list(self._errors)
        if published.refused or not published.url:  # these say why its findings are not there
            remarks += published.remarks
        try:
            with suppress(KeyboardInterrupt), self.interruptible():
                status.update(run, published, remarks, self._stopped or published.refused)
        except GitHubError as error:
            self.remarks.append(f"The status comment was not updated: {error}")

    def _cancel(self, *_: object) -> None:
        if self._cancelled_at is None:
            self._cancelled_at = time.monotonic()
            self.cancellation.cancel()
            if self._interruptible:
                raise KeyboardInterrupt

    @cached_property
    def _home(self) -> Path:
        # Read apart from the settings, because it is needed even when an input is wrong.
        named = from_variables(os.environ).given.get("home")
        home = workspace() / (named.value if named else self.settings.home)
        if not is_planted(home):
            return home
        home = Path(tempfile.mkdtemp(prefix=".code-review-agent-", dir=workspace()))
        home.chmod(0o755)
        take_owner(home, like=workspace())
        self.remarks.append(
            f"The checkout holds the home folder or a link in it, so {home.name} was used instead."
        )
        return home

    def _write_files(self) -> dict[str, str]:
        files = {"run-file": "", "sarif-file": ""}
        try:
            files["run-file"] = os.path.relpath(self.save(), workspace())
            sarif_file = self.save().with_suffix(".sarif")
            write_atomically(sarif_file, json.dumps(sarif(self.run)))
            files["sarif-file"] = os.path.relpath(sarif_file, workspace())
        except (ReviewError, OSError) as error:
            self.remarks.append(f"A file of this run is missing: {error}")
        return files

    def _log(self) -> None:
        run, published = self.run, self.published
        if run.coverage:
            terminal.print_run(run, Console(width=120, color_system=None, force_terminal=False))
        if run.status != "complete":
            level = {"failed": "error", "partial": "warning"}.get(run.status, "notice")
            runner.announce(level, run.reason or run.status, title=f"Review {run.status}")
        if published.url:
            runner.log(f"Posted {published.url}")
        for error in self._errors:
            runner.announce("error", error)
        level = "error" if published.refused and not published.read_only else "notice"
        for remark in published.remarks:
            runner.announce(level, remark)
        for remark in self.remarks:
            runner.announce("warning", remark)
        if published.refused and not published.url:
            for finding in run.findings:
                runner.annotate(finding)

    def _finish_upload(self, upload: Upload, summary: str) -> str:
        upload.summary.set_result(summary)
        deadline = time.monotonic() + UPLOAD_SECONDS
        while upload.thread.is_alive() and time.monotonic() < deadline:
            upload.thread.join(0.1)
            if self._cancelled_at is not None:
                deadline = min(deadline, self._cancelled_at + GRACE_SECONDS)
        if not upload.artifact_id:
            runner.announce("warning", f"The artifact was not uploaded: {upload.problem}.")
        return upload.artifact_id
