import sqlite3

from shop.orders import recent_orders
from shop.params import integer

PAGE_SIZE = 20


def order_history(db: sqlite3.Connection, customer_id: int, query: dict[str, str]) -> dict:
    page = integer(query, "page", default=1, low=1, high=10_000)
    orders = recent_orders(db, customer_id, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE)
    return {"page": page, "orders": orders}
