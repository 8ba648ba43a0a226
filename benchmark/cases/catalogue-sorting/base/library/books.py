import sqlite3


def books_on_shelf(db: sqlite3.Connection, shelf: str) -> list[tuple]:
    return db.execute(
        "SELECT title, year, price FROM books WHERE shelf = ? ORDER BY title, id",
        (shelf,),
    ).fetchall()
