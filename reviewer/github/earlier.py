"""Finds a trusted earlier run of a pull request, in the home folder or in our artifacts."""

import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import requests
from pydantic import BaseModel

from reviewer.core.errors import ReviewError, UsageError
from reviewer.core.run import Run
from reviewer.github.address import PullAddress
from reviewer.github.artifact_names import reusable_prefix
from reviewer.github.client import TIMEOUT_SECONDS, GitHub, GitHubError, ca_bundle
from reviewer.github.events import PullEvent
from reviewer.github.home import is_planted
from reviewer.github.payloads import Repo
from reviewer.settings.options import Settings
from reviewer.store.runs import load_run, parse_run, saved_runs

MAX_BYTES = 200_000_000
MAX_TRIED = 5
PLANTED = "No run in the home folder was reused, as the change may have put it there."
# On other events, such as a comment in a thread, a fork's edit of the workflow can run under our
# repository's name.
_TRUSTED_EVENTS = ("pull_request", "pull_request_target", "issue_comment", "workflow_dispatch")


class _Origin(BaseModel):
    id: int
    repository_id: int | None = None
    head_repository_id: int | None = None


class _Artifact(BaseModel):
    id: int
    name: str
    expired: bool = False
    workflow_run: _Origin | None = None


class _Artifacts(BaseModel):
    artifacts: list[_Artifact]


class _WorkflowRun(BaseModel):
    workflow_id: int
    event: str
    repository: Repo
    head_repository: Repo | None = None


class Reusable(NamedTuple):
    run: Run | None = None
    from_home: bool = False
    notices: Sequence[str] = ()


def find_reusable(github: GitHub, event: PullEvent, settings: Settings) -> Reusable:
    if settings.full or event.verb == "full":
        return Reusable()
    notices = []
    if is_planted(settings.home):  # asked before any read: a link could lead to an endless file
        notices.append(PLANTED)
    elif run := _from_home(settings.home, event.address):
        return Reusable(run, from_home=True)
    is_first = event.action == "opened" and os.environ.get("GITHUB_RUN_ATTEMPT", "1") == "1"
    if is_first or not os.environ.get("GITHUB_RUN_ID", "").isdecimal():
        return Reusable(notices=notices)
    try:
        run = _from_artifacts(github, event.address, settings.artifact_name)
    except ReviewError as error:
        forbidden = isinstance(error, GitHubError) and error.forbidden
        why = "reading this workflow's artifacts needs `actions: read`." if forbidden else error
        return Reusable(notices=[*notices, f"No earlier review was reused: {why}"])
    return Reusable(run, notices=notices)


def _from_home(home: Path, address: PullAddress) -> Run | None:
    for file in saved_runs(home, *address):
        with suppress(UsageError):
            run = load_run(file)
            if _is_useful(run, address):
                return run
    return None


def _from_artifacts(github: GitHub, address: PullAddress, name: str | None) -> Run | None:
    for artifact in _trusted_artifacts(github, address, name):
        with suppress(UsageError):
            run = _download(github, address, artifact)
            if _is_useful(run, address):
                return run
    return None


def _is_useful(run: Run, address: PullAddress) -> bool:
    return (run.change.repository, run.change.number) == address and any(run.branches())


def _trusted_artifacts(
    github: GitHub, address: PullAddress, name: str | None
) -> Iterator[_Artifact]:
    actions = f"{address.repo_path}/actions"
    query = {"name": name} if name else {}
    listed = github.get(f"{actions}/artifacts", _Artifacts, per_page=100, **query)
    candidates = []
    for artifact in sorted(listed.artifacts, key=lambda artifact: artifact.id, reverse=True):
        origin = artifact.workflow_run
        if artifact.expired or not origin or origin.head_repository_id != origin.repository_id:
            continue
        if artifact.name == name or artifact.name.startswith(reusable_prefix(address.number)):
            candidates.append((artifact, origin.id))
    if not candidates:
        return
    this = github.get(f"{actions}/runs/{os.environ['GITHUB_RUN_ID']}", _WorkflowRun)
    for artifact, run_id in candidates[:MAX_TRIED]:
        run = github.get(f"{actions}/runs/{run_id}", _WorkflowRun)
        if (
            run.workflow_id == this.workflow_id
            and run.event in _TRUSTED_EVENTS
            and run.head_repository == run.repository
        ):
            yield artifact


def _download(github: GitHub, address: PullAddress, artifact: _Artifact) -> Run:
    """PyGithub reads only text, so this uses requests, which drops the token on a redirect."""
    url = f"{github.api}{address.repo_path}/actions/artifacts/{artifact.id}/zip"
    archive = io.BytesIO()
    try:
        with requests.get(
            url,
            headers=github.headers,
            stream=True,
            timeout=TIMEOUT_SECONDS,
            verify=ca_bundle() or True,
        ) as reply:
            reply.raise_for_status()
            for chunk in reply.iter_content(1 << 20):
                archive.write(chunk)
                if archive.tell() > MAX_BYTES:
                    raise ReviewError(f"its artifact is larger than {MAX_BYTES // 10**6} MB.")
    except OSError as error:  # its text would show the signed address
        raise ReviewError(
            f"its artifact could not be downloaded ({type(error).__name__})."
        ) from error
    return _run_in(archive, artifact.name)


def _run_in(archive: io.BytesIO, name: str) -> Run:
    try:
        with zipfile.ZipFile(archive) as files, files.open("run.json") as saved:
            data = saved.read(MAX_BYTES)
    except Exception as error:  # zipfile's errors for a damaged archive share no base class
        raise UsageError(f"{name} holds no readable run.") from error
    return parse_run(data, name)
