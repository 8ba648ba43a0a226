import sqlite3

from library.books import books_on_shelf
from library.query import parse_column


def shelf_page(db: sqlite3.Connection, shelf: str, query: dict[str, str]) -> dict:
    highlight = parse_column(query.get("highlight", "title"))
    return {"highlight": highlight.value, "books": books_on_shelf(db, shelf)}
