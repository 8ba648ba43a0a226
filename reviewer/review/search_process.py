"""Runs the search for related code in a second Python process, and so on another core.

In a thread, the search of a large change would hold up every model call until it is done.
"""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from reviewer.analysis.related.search import open_search
from reviewer.core.change import ChangedFile
from reviewer.core.redaction import remember_secret, remembered_secrets
from reviewer.git.repository import GitRepository

# With -I and our own path, it imports what we do, and nothing from the folder that it runs in.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class SearchProcess:
    """It indexes the tree at once. No method waits for it."""

    def __init__(self, files: Mapping[str, ChangedFile], repository: GitRepository) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._talk = ThreadPoolExecutor(1, thread_name_prefix="related")
        request = (files, repository.git, repository.commits, remembered_secrets())
        self._talk.submit(self._send, request)

    def search(self, paths: Sequence[str], receive: Callable[[str, bytes], None]) -> Future[None]:
        """Hands on each path's pickled `Related`, in order. The future fails if the process does."""

        def talk() -> None:
            assert self._process.stdout
            self._send(paths)
            for path in paths:
                receive(path, pickle.load(self._process.stdout))

        return self._talk.submit(talk)

    def stop(self) -> None:
        self._process.kill()
        self._talk.submit(self._process.communicate)  # closes the pipes
        self._talk.shutdown(wait=False)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(pickle.dumps(message))
        self._process.stdin.flush()


def serve() -> None:
    gc.set_threshold(50_000)  # the index is many small objects, and no garbage
    files, git, commits, secrets = pickle.load(sys.stdin.buffer)
    for secret in secrets:
        remember_secret(secret)
    with GitRepository(git, commits) as repository:
        search = open_search(files, repository, check=lambda: None)
        for path in pickle.load(sys.stdin.buffer):
            pickle.dump(pickle.dumps(search(path)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
