"""A saved run. Reports, replay, posting and reuse read nothing else."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from reviewer.change.model import Change
from reviewer.runs.findings import Finding, Posted, Suppressed
from reviewer.runs.trace import Reading, Step, Usage
from reviewer.text import clip

FORMAT = 1
Status = Literal["complete", "partial", "skipped", "failed", "cancelled"]
Verdict = Literal["approve", "request-changes", "incomplete"]


class Area(BaseModel):
    name: str
    advisory: bool = False
    verdict: Verdict = "incomplete"


class Coverage(BaseModel):
    path: str
    status: Literal["reviewed", "partial", "skipped", "failed"]
    reason: str | None = None


class Setting(BaseModel):
    name: str
    value: str
    source: str


class Check(BaseModel):
    """One of the project's own checks, run in the sandbox."""

    package: str
    name: str
    command: str
    state: Literal["passed", "new-failure", "already-failing", "not-run"]
    detail: str = ""

    @property
    def outcome(self) -> str:
        why = self.detail.partition("\n")[0]
        return f"{self.state} ({clip(why, 150)})" if self.state == "not-run" else self.state


class Run(BaseModel):
    format: int = FORMAT
    status: Status = "failed"
    verdict: Verdict = "incomplete"
    reason: str | None = None  # why the status is not "complete"
    change: Change

    # Computed by `consolidate`.
    findings: list[Finding] = []  # new ones, to be posted
    advisories: list[Finding] = []  # for the summary alone
    carried: list[Finding] = []  # posted earlier and still open
    fixed: list[str] = []  # ids of posted findings that this head fixes
    suppressed: list[Suppressed] = []
    areas: list[Area] = []
    coverage: list[Coverage] = []
    usage: Usage = Usage()

    # Recorded by the pipeline.
    limit: int = 5
    include_medium: bool = False
    specialists: list[str] = []  # those that were on, whether or not they had anything to read
    keyless: bool = False  # no model read the change
    posted: list[Posted] = []
    checks: list[Check] = []
    notices: list[str] = []  # what a reader should know that changes no status
    settings: list[Setting] = []
    guidance: list[str] = []  # the paths of the guidance files that the models saw
    playbooks: dict[str, str] = {}  # path to text, for those that were used
    trace: Step
    texts: dict[str, str] = {}  # prompts and tool results, each stored once; a very large run lacks some

    def branches(self) -> Iterator[tuple[Step, Reading]]:
        return ((step, step.reading) for step in self.trace.walk() if step.reading)
