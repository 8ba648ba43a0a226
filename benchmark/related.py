"""How long does it take to find related code?

Run `python -m benchmark.related`. It downloads releases, needs no key, and exits with 1 when the
target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from reviewer.core.change import Change
from reviewer.core.errors import ReviewError
from reviewer.evaluation.releases import download
from reviewer.git.trees import Tree, commit_trees
from reviewer.review.related import RelatedCode
from reviewer.settings.options import Settings

LARGE_TREE_SECONDS = 3
# Unpacked together, these make a tree of over 5,000 Python files. The change is part of Django's
# next release.
LARGE_TREE = {
    "django": "5.1",
    "sympy": "1.13.3",
    "openai": "1.109.1",
    "twisted": "24.11.0",
    "ansible-core": "2.18.1",
}
LARGE_TREE |= {"sphinx": "8.1.3", "networkx": "3.4.2", "celery": "5.4.0"}
NEXT_RELEASE = ("django", "5.2")


def report_speed(cache: Path) -> bool:
    base, head = large_trees(cache)
    seconds, _ = timed(base, head)
    size = f"{len(head):,} files and {sum(map(len, head.values())) / 1e6:.0f} MB"
    print(
        f"20 changed files in a tree of {size}: {seconds:.2f} s "
        f"(target: under {LARGE_TREE_SECONDS})"
    )
    for files in (500, 5000):
        _, processor = timed(*repetitive_trees(files))
        print(
            f"{files:,} changed files: {processor:.2f} s of processor time, "
            f"{processor / files * 1000:.1f} ms a file"
        )
    return seconds < LARGE_TREE_SECONDS


def timed(base: Tree, head: Tree) -> tuple[float, float]:
    """Seconds to find the related code: on the clock, and of processor time with git's included."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        commit_trees(base, head, Path(scratch)) as repository,
    ):
        change = Change(
            repository="fixture/speed", base="", head="", files=repository.changed_files()
        )
        clock, processor = time.perf_counter(), sum(os.times()[:4])
        related = RelatedCode(change, repository, lambda: None)
        for file in change.files:
            related.code(file.path)
        return time.perf_counter() - clock, sum(os.times()[:4]) - processor


def large_trees(cache: Path) -> tuple[Tree, Tree]:
    """Twenty real edits, spread evenly over those of one release."""
    releases = (download("pypi", *release, cache) for release in LARGE_TREE.items())
    base = {
        path: data for release in releases for path, data in release.items() if path.endswith(".py")
    }
    newer = download("pypi", *NEXT_RELEASE, cache)
    edited = sorted(path for path, data in newer.items() if base.get(path, data) != data)
    return base, base | {path: newer[path] for path in edited[:: len(edited) // 20][:20]}


def repetitive_trees(files: int) -> tuple[Tree, Tree]:
    """Files of 40 changed lines that all use the same few names: the worst case for a search."""

    def module(number: int, factor: int) -> bytes:
        functions = (
            f"def handle_{step}(order):\n    total = price(order.items) * {factor}\n"
            f"    order.total = handle_{(step + 1) % 10}(total + {factor})\n"
            f"    return order.total + {number}\n"
            for step in range(10)
        )
        return "\n\n".join(["from shop.prices import price\n", *functions]).encode()

    shared = {"shop/prices.py": b"def price(items):\n    return sum(items)\n"}
    base, head = (
        {f"shop/p{n // 20}/m{n}.py": module(n, factor) for n in range(files)} for factor in (2, 3)
    )
    return shared | base, shared | head


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cache", type=Path, default=Settings().home / "releases", help="where downloads are kept"
    )
    cache = parser.parse_args().cache
    try:
        return 0 if report_speed(cache) else 1
    except ReviewError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status


if __name__ == "__main__":
    sys.exit(main())
