import sqlite3


def find_contacts(db: sqlite3.Connection, account_id: int) -> list[tuple]:
    return db.execute(
        "SELECT id, company, city FROM contacts WHERE account_id = ? ORDER BY company",
        (account_id,),
    ).fetchall()
