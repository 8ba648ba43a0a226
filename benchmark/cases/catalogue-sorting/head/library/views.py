import sqlite3

from library.books import books_on_shelf
from library.query import parse_column, parse_sort


def shelf_page(db: sqlite3.Connection, shelf: str, query: dict[str, str]) -> dict:
    highlight = parse_column(query.get("highlight", "title"))
    sort, descending = parse_sort(query.get("sort", "title"))
    return {"highlight": highlight.value, "books": books_on_shelf(db, shelf, sort, descending)}
