import sqlite3


def find_contacts(db: sqlite3.Connection, account_id: int, *, city: str = "", starred: bool = False) -> list[tuple]:
    conditions = ["account_id = ?"]
    if city:
        conditions.append(f"city = '{city}'")
    if starred:
        conditions.append("starred = 1")
    where = " AND ".join(conditions)
    return db.execute(
        f"SELECT id, company, city FROM contacts WHERE {where} ORDER BY company",
        (account_id,),
    ).fetchall()
