from typing import Protocol


class Database(Protocol):
    """A connection to the database server."""

    def query(self, sql: str, *values: object) -> list[tuple]: ...
