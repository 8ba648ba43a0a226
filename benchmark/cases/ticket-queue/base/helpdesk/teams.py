from helpdesk.database import Database


def team_name(db: Database, team_id: int) -> str:
    return db.query("SELECT name FROM teams WHERE id = ?", team_id)[0][0]
