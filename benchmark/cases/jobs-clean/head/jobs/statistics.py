import sqlite3


def refresh_statistics(db: sqlite3.Connection) -> None:
    db.execute("ANALYZE")
