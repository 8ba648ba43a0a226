"""Globs as CODEOWNERS and .gitattributes write them."""

import re
from functools import lru_cache
from posixpath import dirname

from pathspec import GitIgnoreSpec

from reviewer.errors import UsageError


@lru_cache(maxsize=4096)
def compile_glob(glob: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([glob[1:] if glob.startswith("./") else glob])
    except (ValueError, re.error) as error:
        raise UsageError(f'"{glob}" is not a valid glob. Write one like src/**/*.py.') from error


def matches(glob: str, path: str) -> bool:
    spec = compile_glob(glob)
    # Unlike in .gitignore, `docs/*` stops at the folder's own files.
    if glob.endswith("/*") and "**" not in glob and spec.match_file(dirname(path)):
        return False
    return spec.match_file(path)
