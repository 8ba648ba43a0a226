"""Decides when related code is searched for: once for each file, ahead or on demand."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache, partial

from reviewer.analysis.related.excerpts import Excerpt, Related
from reviewer.analysis.related.search import open_search
from reviewer.core.change import Change
from reviewer.core.paths import is_prose
from reviewer.core.repository import Repository
from reviewer.git.repository import GitRepository
from reviewer.review.search_process import SearchProcess

FEW_FILES = 40  # a plan waits for the search of this many, so nothing would run beside it


class RelatedCode:
    """The first readings start before the last file is searched."""

    def __init__(self, change: Change, repository: Repository, check: Callable[[], None]) -> None:
        self._files = {file.path: file for file in change.readable() if not is_prose(file.path)}
        self._repository = repository
        self._open = cache(partial(open_search, self._files, repository, check))
        self._check = check
        self._found: dict[str, bytes] = {}  # pickled, which takes a third of the memory
        self._process: SearchProcess | None = None
        self._ahead: Future[None] | None = None  # done once no more will come from the process
        self._searching = threading.Condition()

    @contextmanager
    def indexing_ahead(self) -> Iterator[None]:
        """For a large change, keeps a second process until the block ends.

        Whatever it fails to bring is searched for on demand, where a lasting failure is reported.
        """
        if len(self._files) > FEW_FILES and isinstance(self._repository, GitRepository):
            with suppress(OSError):
                self._process = SearchProcess(self._files, self._repository)
        try:
            yield
        finally:
            if self._process:
                self._process.stop()

    def search_ahead(self, order: Iterable[str]) -> None:
        if self._process:
            paths = list(filter(self.is_pending, dict.fromkeys(order)))
            self._ahead = self._process.search(paths, self._receive)

    def search_all(self) -> None:
        for path in self._files:
            self._of(path)

    def code(self, path: str) -> list[Excerpt]:
        return self._of(path).code

    def tests(self, path: str) -> list[Excerpt]:
        return self._of(path).tests

    def is_pending(self, path: str) -> bool:
        return path in self._files and path not in self._found

    def _receive(self, path: str, related: bytes) -> None:
        with self._searching:
            self._found[path] = related
            self._searching.notify_all()

    def _of(self, path: str) -> Related:
        if path not in self._files:
            return Related([], [])
        if self.is_pending(path):
            self._await_or_search(path)
        related: Related = pickle.loads(self._found[path])
        return related

    def _await_or_search(self, path: str) -> None:
        with self._searching:
            while self.is_pending(path):
                self._check()
                if self._ahead and not self._ahead.done():
                    self._searching.wait(0.1)
                else:
                    self._found[path] = pickle.dumps(self._open()(path))
            if len(self._found) == len(self._files):
                self._open.cache_clear()  # frees the index
