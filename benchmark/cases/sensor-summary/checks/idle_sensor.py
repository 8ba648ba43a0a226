import queue
import sqlite3

from telemetry.display import status_line
from telemetry.pool import Pool


def connect():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE readings (sensor TEXT, value REAL)")
    return connection


pool = Pool(connect, wait=0)
try:
    lines = [status_line(pool, "roof") for _ in range(5)]
except queue.Empty:
    raise AssertionError("the pool ran out of connections") from None
assert set(lines) == {"roof: no readings"}
