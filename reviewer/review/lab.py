"""Running a change's code, as the pipeline sees it: off, unavailable for a stated reason, or ready."""

import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Annotated

from pydantic import Field

from reviewer.change.diff import Side
from reviewer.change.listing import as_data
from reviewer.errors import ReviewError
from reviewer.models.control import Control
from reviewer.models.protocol import Tool
from reviewer.review.answers import Answer, Items
from reviewer.runs.findings import ScratchFile
from reviewer.runs.run import Check, Run
from reviewer.runs.trace import Trace
from reviewer.sandbox import Outcome, Workbench, open_workbench
from reviewer.settings import PREFIX, Settings
from reviewer.subject import Subject
from reviewer.text import clip

OFF = "running code is off"
MAX_REPORT = 4_000
MAX_OUTPUT = 6_000


class RunCommand(Answer):
    """Runs a shell command in a throwaway copy of one commit, with no network. `files` are written first."""

    command: Annotated[str, Field(max_length=4000)]
    files: Annotated[list[ScratchFile], Items] = []
    side: Side = "head"


class Lab:
    """Installs and runs the project's checks in the background. Whoever first needs the result waits for it."""

    def __init__(self, subject: Subject, settings: Settings, trace: Trace, control: Control) -> None:
        self.checks: list[Check] = []
        self._control = control
        self._workbench: Workbench | None = None
        self._unavailable = _refusal(subject, settings)
        self._opening: Future[None] | None = None
        if not self._unavailable:
            pool = ThreadPoolExecutor(1, thread_name_prefix="lab")
            self._opening = pool.submit(self._open, subject, settings, trace)
            pool.shutdown(wait=False)

    @property
    def unavailable(self) -> str | None:
        """Why no code can be run, if none can."""
        if self._opening:
            self._opening.result()
        return self._unavailable

    def tools(self) -> list[Tool]:
        return [] if self.unavailable else [Tool("run_command", RunCommand, self._run_command)]

    def report(self) -> str:
        if self.unavailable or not self.checks:
            return ""
        rows = [f"{check.package}: `{check.command}`: {check.state}" for check in self.checks]
        failures = [check for check in self.checks if check.state == "new-failure"]
        rows += [
            f"\n{check.command} printed:\n{check.detail[-MAX_REPORT // 2 // len(failures) :]}" for check in failures
        ]
        return (
            "The project's own checks. A new-failure passes at the base; an already-failing one fails there too.\n"
            f"<checks>\n{clip(as_data(chr(10).join(rows)), MAX_REPORT)}\n</checks>"
        )

    def run(self, command: str, at: Side, files: Mapping[str, str]) -> Outcome:
        assert self._workbench
        outcome = self._workbench.run(command, at, files)
        self._control.check()
        return outcome

    def record(self, run: Run) -> None:
        if self.unavailable not in (None, OFF):
            run.notices.append(f"No code was run: {self.unavailable}")
        run.checks = self.checks

    def close(self) -> None:
        if self._opening:
            wait([self._opening], timeout=2)
        if self._workbench:
            self._workbench.close()

    def _open(self, subject: Subject, settings: Settings, trace: Trace) -> None:
        try:
            with trace.step("project checks"):
                self._workbench = open_workbench(
                    subject.repository.export, hidden=[settings.home], cancelled=lambda: bool(self._control.stop)
                )
                results = self._workbench.prepare([file.path for file in subject.change.files], settings.checks)
                self.checks = [Check(**result.model_dump()) for result in results]
        except ReviewError as error:
            self._unavailable = str(error)

    def _run_command(self, ask: RunCommand) -> str:
        return describe(self.run(ask.command, ask.side, {file.path: file.content for file in ask.files}))


def describe(outcome: Outcome) -> str:
    ending = f"stopped by the limit on {outcome.stopped}" if outcome.stopped else f"exit status {outcome.exit_code}"
    return f"{ending}\n{as_data(outcome.output[-MAX_OUTPUT:])}"


def _refusal(subject: Subject, settings: Settings) -> str | None:
    if not settings.exec:
        return OFF
    if os.environ.get(f"{PREFIX}EXEC", "").strip().lower() in ("off", "false", "no", "0"):
        return f"{PREFIX}EXEC=off forbids running code"
    if not subject.repository.whole:
        return "only the changed files are available, not the whole tree"
    return subject.exec_refused
