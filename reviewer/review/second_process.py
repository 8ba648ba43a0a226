"""Reads a large change's code in a second Python process, and so on another core.

In a thread, that work would hold up the import of litellm, and then every model call. The process
only saves time: whatever it fails at is done again here, where a lasting failure is reported.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from typing import Any, TypeVar

from reviewer.core.captured import CapturedChange
from reviewer.core.errors import Stopped
from reviewer.core.redaction import remember_secret, remembered_secrets
from reviewer.core.repository import Repository
from reviewer.git.repository import GitRepository

FEW_FILES = 40  # for so few, starting it takes longer than the work
# `multiprocessing` would run the host's script again, and import from the folder under review.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

Result = TypeVar("Result")


class SecondProcess:
    def __init__(self, repository: GitRepository, scratch: str, check: Callable[[], None]) -> None:
        self.takes_jobs = True
        self._check = check
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _PROGRAM, *filter(os.path.isabs, sys.path)],
            env={**os.environ, "TMPDIR": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._line = ThreadPoolExecutor(1, thread_name_prefix="second process")
        self._line.submit(self._ask, (repository.git, repository.commits, remembered_secrets()))

    def start(self, job: Callable[..., Result]) -> Future[Result]:
        """Queues a job, which is called with that process's `repository`, by name."""
        return self._line.submit(self._ask, job)

    def result(self, job: Future[Result]) -> Result | None:
        """Waits for a job. None if it failed."""
        while not wait([job], timeout=0.1).done:
            self._check()
        return None if job.exception() else job.result()

    def finish(self) -> None:
        """Lets it end, and free its memory, when the queued jobs are done."""
        self.takes_jobs = False
        self._line.submit(self._process.communicate)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.finish()  # closes the pipes
        self._line.shutdown(wait=False)

    def _ask(self, message: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump(message, requests)
            requests.flush()
            return pickle.load(replies)
        except Exception:
            self._process.kill()  # a later job could be given the rest of this one's reply
            self._process.communicate()
            raise


def start_second(
    captured: CapturedChange, check: Callable[[], None], stack: ExitStack
) -> SecondProcess | None:
    """None where there is nothing to gain, or it can't be started. It ends with the stack."""
    repository = captured.repository
    if len(captured.change.readable()) <= FEW_FILES or not isinstance(repository, GitRepository):
        return None
    try:
        # A process that is killed can't remove its own temporary files.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        return stack.enter_context(closing(SecondProcess(repository, scratch, check)))
    except OSError:
        return None


def run_job(
    second: SecondProcess | None, job: Callable[..., Result], repository: Repository
) -> Result:
    """Does a job in the second process if it can, and otherwise here, even after a stop."""
    result = None
    if second and second.takes_jobs:
        with suppress(Stopped):  # a run that ends early must still tell of its open findings
            result = second.result(second.start(job))
    return job(repository=repository) if result is None else result


def serve() -> None:
    """The second process. It ends at its first error, or when its input does."""
    gc.set_threshold(50_000)  # it makes many small objects, and little garbage
    git, commits, secrets = pickle.load(sys.stdin.buffer)
    for secret in secrets:
        remember_secret(secret)
    with GitRepository(git, commits) as repository:
        _reply(None)
        while True:
            _reply(pickle.load(sys.stdin.buffer)(repository=repository))


def _reply(result: object) -> None:
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.buffer.flush()
