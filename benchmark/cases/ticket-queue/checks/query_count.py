import sqlite3
from pathlib import Path
from types import SimpleNamespace

from helpdesk.dashboard import queue_rows

connection = sqlite3.connect(":memory:")
connection.executescript(Path("helpdesk/schema.sql").read_text())
connection.execute("INSERT INTO teams VALUES (1, 'Support')")
connection.executemany("INSERT INTO tickets VALUES (?, 1, 'Help', 0, NULL)", [(n,) for n in range(50)])
statements = []
connection.set_trace_callback(statements.append)

rows = queue_rows(SimpleNamespace(query=lambda sql, *values: connection.execute(sql, values).fetchall()))
assert len(rows) == 50
assert len(statements) <= 2, f"{len(statements)} queries"
