import sqlite3

from shop.orders import recent_orders
from shop.paging import requested_page


def order_history(db: sqlite3.Connection, customer_id: int, query: dict[str, str]) -> dict:
    page = requested_page(query)
    orders = recent_orders(db, customer_id, limit=page.size, offset=page.offset)
    return {"page": page.number, "per_page": page.size, "orders": orders}
