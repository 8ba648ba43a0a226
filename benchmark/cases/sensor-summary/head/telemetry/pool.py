import queue
import sqlite3
from collections.abc import Callable


class Pool:
    def __init__(self, connect: Callable[[], sqlite3.Connection], size: int = 4, wait: float = 5.0) -> None:
        self._wait = wait
        self._idle: queue.Queue[sqlite3.Connection] = queue.Queue()
        for _ in range(size):
            self._idle.put(connect())

    def acquire(self) -> sqlite3.Connection:
        return self._idle.get(timeout=self._wait)

    def release(self, connection: sqlite3.Connection) -> None:
        self._idle.put(connection)
