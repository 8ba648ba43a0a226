import sqlite3
from pathlib import Path
from types import SimpleNamespace

from billing.payments import payments_of, record_payment

connection = sqlite3.connect(":memory:")
for migration in sorted(Path("migrations").glob("*.sql")):
    connection.executescript(migration.read_text())
db = SimpleNamespace(execute=lambda sql, values: connection.execute(sql.replace("%s", "?"), values))

try:
    record_payment(db, 1, "5.00", "order-7")
except sqlite3.OperationalError as error:
    raise AssertionError(f"a payment could not be recorded: {error}") from error
assert payments_of(db, 1) == [(500, "order-7")]
