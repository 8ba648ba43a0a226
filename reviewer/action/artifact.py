"""Uploads an artifact through the runner's own service, so a workflow needs no second step."""

import base64
import hashlib
import io
import json
import os
import re
import secrets
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import requests
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from reviewer.core.errors import ReviewError
from reviewer.core.run import Run
from reviewer.github.artifact_names import reusable_prefix
from reviewer.github.client import TIMEOUT_SECONDS, GitHubError, ca_bundle

SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService"
BLOCK_BYTES = 8 << 20
Files = Iterable[tuple[str, Iterable[str]]]


def default_name(run: Run) -> str:
    """Unique even in a matrix or a re-run. The prefix tells a later push whether to look inside."""
    prefix = "code-review-agent-"
    if run.change.number and any(run.branches()):
        prefix = reusable_prefix(run.change.number)
    job = re.sub(r"[^\w-]", "-", os.environ.get("GITHUB_JOB") or "job")
    return f"{prefix}{job}-{os.environ.get('GITHUB_RUN_ATTEMPT') or 1}-{secrets.token_hex(3)}"


def is_offered() -> bool:
    return bool(os.environ.get("ACTIONS_RUNTIME_TOKEN") and os.environ.get("ACTIONS_RESULTS_URL"))


def create(name: str) -> str:
    """Returns the address for its bytes. Nobody sees an artifact until it is filled."""
    if re.search(r'["\\/:<>|*?\r\n]', name):
        raise ReviewError('the input artifact-name may hold none of " \\ / : < > | * ?')
    with _known_protocol():
        made = _call("CreateArtifact", name=name, version=4)
        return str(made.get("signed_upload_url") or made["signedUploadUrl"])


def fill(name: str, url: str, archive: bytes) -> str:
    """Returns the artifact's id."""
    with _known_protocol():
        _put_blocks(url, archive)
        digest = f"sha256:{hashlib.sha256(archive).hexdigest()}"
        done = _call("FinalizeArtifact", name=name, size=str(len(archive)), hash=digest)
        return str(int(done.get("artifact_id") or done["artifactId"]))


def pack(files: Files, beside: bytes = b"") -> bytes:
    """A zip that holds the files, and all that is in the zip `beside`."""
    buffer = io.BytesIO(beside)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, parts in files:
            with io.TextIOWrapper(
                archive.open(path, "w"), "utf-8", errors="replace", newline=""
            ) as entry:
                entry.writelines(parts)
    return buffer.getvalue()


@contextmanager
def _known_protocol() -> Iterator[None]:
    """GitHub's protocol is internal, so a change to it should only warn."""
    try:
        yield
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        raise ReviewError(
            "the runner's artifact service, or its token, is not of the form that we know"
        ) from error


def _call(method: str, **fields: object) -> Any:
    token = os.environ["ACTIONS_RUNTIME_TOKEN"]
    claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    [scope] = [scope for scope in claims["scp"].split() if scope.startswith("Actions.Results:")]
    _, run, job = scope.split(":")
    body = {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job, **fields}
    url = urljoin(os.environ["ACTIONS_RESULTS_URL"], f"{SERVICE}/{method}")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    return json.loads(_send("POST", url, json.dumps(body).encode(), headers))


def _put_blocks(url: str, archive: bytes) -> None:
    """In blocks even when small: act accepts a single plain PUT, and then stores nothing."""
    latest = ""
    for start in range(0, len(archive), BLOCK_BYTES):
        block = base64.b64encode(b"%012d" % start).decode()
        _send("PUT", f"{url}&comp=block&blockid={block}", archive[start : start + BLOCK_BYTES], {})
        latest += f"<Latest>{block}</Latest>"
    listing = f'<?xml version="1.0" encoding="utf-8"?><BlockList>{latest}</BlockList>'
    headers = {"x-ms-blob-content-type": "application/zip"}
    _send("PUT", f"{url}&comp=blocklist", listing.encode(), headers)


def _is_temporary(error: BaseException) -> bool:
    return isinstance(error, GitHubError) and (error.uncertain or error.status == 429)


@retry(
    retry=retry_if_exception(_is_temporary),
    stop=stop_after_attempt(3),
    wait=wait_exponential(0.25),
    reraise=True,
)
def _send(verb: str, url: str, data: bytes, headers: dict[str, str]) -> bytes:
    """No error shows the address, which holds a signature."""
    try:
        reply = requests.request(
            verb,
            url,
            data=data,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            verify=ca_bundle() or True,
        )
    except OSError as error:
        raise GitHubError(
            f"the artifact service could not be reached ({type(error).__name__})"
        ) from error
    if not reply.ok:
        why = ""
        if "insufficient usage" in reply.text:
            why = ": the storage quota is spent"
        elif reply.status_code == 409:
            why = ": this run already has one of that name, so change artifact-name"
        raise GitHubError(
            f"the artifact service answered {reply.status_code}{why}", reply.status_code
        )
    return reply.content
