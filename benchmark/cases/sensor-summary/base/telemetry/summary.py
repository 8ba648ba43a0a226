from telemetry.pool import Pool

TOTALS = "SELECT count(value), avg(value) FROM readings WHERE sensor = ?"


def summarise(pool: Pool, sensor: str) -> dict:
    connection = pool.acquire()
    try:
        count, mean = connection.execute(TOTALS, (sensor,)).fetchone()
    finally:
        pool.release(connection)
    return {"count": count, "mean": mean} if count else {"count": 0}
