import time

from helpdesk.ages import describe_age
from helpdesk.database import Database
from helpdesk.teams import team_name

OPEN_TICKETS = """
    SELECT id, subject, team_id, opened_at
    FROM tickets
    WHERE closed_at IS NULL
    ORDER BY opened_at
    LIMIT 500
"""


def queue_rows(db: Database) -> list[dict]:
    """The rows of the queue page, which every agent's browser polls."""
    now = time.time()
    rows = []
    for ticket_id, subject, team_id, opened_at in db.query(OPEN_TICKETS):
        team = team_name(db, team_id)
        rows.append({"id": ticket_id, "subject": subject, "team": team, "age": describe_age(now - opened_at)})
    return rows
