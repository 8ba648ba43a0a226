"""Finds each changed file's related code, which doesn't depend on the other files' patches."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from math import inf

from reviewer.analysis.related.edits import QUICK, THOROUGH, Patch
from reviewer.analysis.related.excerpts import Related, excerpt, heaviest
from reviewer.analysis.related.finder import Finder
from reviewer.analysis.related.index import Index, Source, nearest, words_of
from reviewer.analysis.related.ties import Ties
from reviewer.analysis.units import MOST_RELATED
from reviewer.analysis.versions import supported_versions
from reviewer.core.change import ChangedFile
from reviewer.core.paths import is_prose, skip_by_name
from reviewer.core.repository import Repository

_MOST_SEARCHED = 12_000  # files, like the next two
_KEPT = 600
_MANY = 12  # with more changed ones, prompts have room for little of each one's related code
_CHANGED_LINE = re.compile(r"^[-+](.*)", re.MULTILINE)
_ASSET = re.compile(r"\.(png|jpe?g|gif|svg|ico|webp|woff2?|ttf|pdf|zip|gz|jar|[pm]o|csv|snap)$")


def open_search(
    files: Mapping[str, ChangedFile], repository: Repository, check: Callable[[], None]
) -> Callable[[str], Related]:
    """Indexes the tree, and returns the search for any one of the files."""
    limits = THOROUGH if len(files) <= _MANY else QUICK
    read = lru_cache(_KEPT)(lambda path: Source(path, repository.read(path, "head") or ""))
    # Where each file costs a request, only the changed ones are read.
    paths = sorted(filter(is_source, repository.paths("head") if repository.whole else files))
    whole = repository.whole and len(paths) <= _MOST_SEARCHED
    if len(paths) > _MOST_SEARCHED:
        share = _MOST_SEARCHED // len(files) + 1
        paths = sorted({near for path in files for near in nearest(paths, path, share)})
    names, used = set[str](), set[str]()
    for path, file in files.items():
        check()
        source, edited = read(path), "\n".join(_CHANGED_LINE.findall(file.patch))
        shared = [found.qualified for found in source.outline.definitions if not found.local]
        names |= words_of(" ".join([*shared, *source.language.declared(edited), source.module]))
        used |= words_of(f"{file.base_path} {edited} {source.text if limits.near else ''}")
    index = Index(repository.blobs(paths, "head"), names, used, check)
    ties = Ties(index, read, {*paths, *files})  # an import may name a deleted file
    versions = supported_versions(files, repository)

    def search(path: str) -> Related:
        patch = Patch(files[path], read(path), repository, limits)
        finder, shown = Finder(patch, ties, whole=whole), {path: patch.shown}
        why = "the supported language version"
        version = (excerpt(read(at.path), [at.line], why) for at in versions.get(path, ()))
        leads = [*(each._replace(weight=inf) for each in version), *finder.leads()]
        room = MOST_RELATED if limits is THOROUGH else len(files[path].patch) * 2
        return Related(heaviest(leads, shown, room), heaviest([*finder.tests()], shown, room // 2))

    return search


def is_source(path: str) -> bool:
    return not skip_by_name(path) and not is_prose(path) and not _ASSET.search(path)
