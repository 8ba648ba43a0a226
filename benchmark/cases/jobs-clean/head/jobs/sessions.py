import logging
import sqlite3

log = logging.getLogger(__name__)

BATCH_SIZE = 500


def purge_sessions(db: sqlite3.Connection, *, expired_before: int) -> None:
    """Delete the sessions that expired before the given Unix time."""
    total = 0
    while True:
        with db:
            deleted = db.execute(
                "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE expires_at < ? LIMIT ?)",
                (expired_before, BATCH_SIZE),
            ).rowcount
        total += deleted
        if deleted < BATCH_SIZE:
            break
    log.info("purge_sessions deleted %d sessions that expired before %d", total, expired_before)
