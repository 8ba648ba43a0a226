import sqlite3

from library.columns import Column


def books_on_shelf(db: sqlite3.Connection, shelf: str, sort: Column, descending: bool) -> list[tuple]:
    direction = "DESC" if descending else "ASC"
    return db.execute(
        f"SELECT title, year, price FROM books WHERE shelf = ? ORDER BY {sort.value} {direction}, id",
        (shelf,),
    ).fetchall()
