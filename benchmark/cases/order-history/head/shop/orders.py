import sqlite3


def recent_orders(db: sqlite3.Connection, customer_id: int, *, limit: int, offset: int) -> list[dict]:
    rows = db.execute(
        "SELECT id, status FROM orders WHERE customer_id = ? ORDER BY id DESC LIMIT ? OFFSET ?",
        (customer_id, limit, offset),
    )
    return [{"id": order_id, "status": status} for order_id, status in rows]
