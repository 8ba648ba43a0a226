from helpdesk.database import Database

OPEN_TICKETS = """
    SELECT tickets.id, subject, teams.name
    FROM tickets JOIN teams ON teams.id = tickets.team_id
    WHERE closed_at IS NULL
    ORDER BY opened_at
    LIMIT 500
"""


def queue_rows(db: Database) -> list[dict]:
    """The rows of the queue page, which every agent's browser polls."""
    rows = []
    for ticket_id, subject, team in db.query(OPEN_TICKETS):
        rows.append({"id": ticket_id, "subject": subject, "team": team})
    return rows
