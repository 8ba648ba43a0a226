"""Decides when related code is searched for: once for each file, ahead or on demand."""

import pickle
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial

from reviewer.analysis.related.excerpts import Excerpt, Related
from reviewer.analysis.related.search import open_search
from reviewer.analysis.units import Unit
from reviewer.core.change import Change, ChangedFile
from reviewer.core.paths import is_prose
from reviewer.core.repository import Repository
from reviewer.review.second_process import SecondProcess

Found = dict[str, bytes]  # each file's `Related`, pickled, which takes a third of the memory


class RelatedCode:
    """The first readings start before the last file is searched."""

    def __init__(self, change: Change, repository: Repository, check: Callable[[], None]) -> None:
        self._files = {file.path: file for file in change.readable() if not is_prose(file.path)}
        self._open = cache(partial(open_search, self._files, repository, check))
        self._check = check
        self._found: Found = {}
        self._searching = threading.Lock()
        self._ahead: dict[str, Callable[[], Found | None]] = {}

    def search_ahead(self, second: SecondProcess, units: Iterable[Unit]) -> None:
        if not self._files:
            return
        second.start(partial(_open_there, self._files))
        for unit in units:
            paths = [path for path in unit.paths if path in self._files and path not in self._ahead]
            job = second.start(partial(_search_there, paths))
            self._ahead |= dict.fromkeys(paths, partial(second.result, job))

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
        if path not in self._files:
            return Related([], [])
        if self.is_pending(path) and path in self._ahead:
            self._found.update(self._ahead[path]() or {})
        if self.is_pending(path):
            self._search_here(path)
        related: Related = pickle.loads(self._found[path])
        return related

    def _search_here(self, path: str) -> None:
        with self._searching:
            if self.is_pending(path):  # another thread may have come first
                self._check()
                self._found[path] = pickle.dumps(self._open()(path))
                if len(self._found) == len(self._files):
                    self._open.cache_clear()  # frees the index


_search: Callable[[str], Related]  # set only in the second process


def _open_there(files: Mapping[str, ChangedFile], repository: Repository) -> None:
    global _search
    _search = open_search(files, repository, check=lambda: None)


def _search_there(paths: Sequence[str], **_: object) -> Found:
    return {path: pickle.dumps(_search(path)) for path in paths}
