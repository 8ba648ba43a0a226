"""Decides when related code is searched for: once for each file, in a wait or on demand."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import takewhile

from reviewer.analysis.related.excerpts import Excerpt, Related
from reviewer.analysis.related.search import open_search
from reviewer.core.change import Change
from reviewer.core.paths import is_prose
from reviewer.core.repository import Repository


class RelatedCode:
    """The first readings start before the last file is searched."""

    def __init__(self, change: Change, repository: Repository, check: Callable[[], None]) -> None:
        self._files = {file.path: file for file in change.readable() if not is_prose(file.path)}
        self._open = cache(partial(open_search, self._files, repository, check))
        self._check = check
        self._found: dict[str, Related] = {}
        self._searching = threading.Lock()

    @contextmanager
    def searching_ahead(self, paths: Iterable[str]) -> Iterator[None]:
        """Searches until the block ends. A failure is met again by whoever needs that file."""
        over = threading.Event()

        def search() -> None:
            for path in takewhile(lambda _: not over.is_set(), paths):
                self._of(path)

        pool = ThreadPoolExecutor(1, thread_name_prefix="related")
        pool.submit(search)
        try:
            yield
        finally:
            over.set()
            pool.shutdown(wait=False)

    def search_all(self) -> None:
        for path in self._files:
            self._of(path)

    def code(self, path: str) -> list[Excerpt]:
        return self._of(path).code

    def tests(self, path: str) -> list[Excerpt]:
        return self._of(path).tests

    def is_pending(self, path: str) -> bool:
        return path in self._files and path not in self._found

    def _of(self, path: str) -> Related:
        if self.is_pending(path):
            with self._searching:
                if self.is_pending(path):  # another thread may have come first
                    self._check()
                    self._found[path] = self._open()(path)
                    if len(self._found) == len(self._files):
                        self._open.cache_clear()  # frees the index
        return self._found.get(path, Related([], []))
