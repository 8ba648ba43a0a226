import sqlite3

from shop.views import order_history

db = sqlite3.connect(":memory:")
db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, status TEXT)")
db.executemany("INSERT INTO orders VALUES (?, 7, 'paid')", [(1,), (2,), (3,)])
orders = order_history(db, 7, {"page": "1"})["orders"]
assert [order["id"] for order in orders] == [3, 2, 1], orders
