import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def retry(call: Callable[[], T], *, attempts: int = 3, delay: float = 0.5) -> T:
    if attempts < 1:
        raise ValueError("attempts must be at least 1")
    for failures in range(attempts - 1):
        try:
            return call()
        except OSError:
            time.sleep(delay * 2**failures)
    return call()
