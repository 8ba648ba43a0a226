from telemetry.pool import Pool

TOTALS = "SELECT count(value), avg(value), min(value), max(value) FROM readings WHERE sensor = ?"


def summarise(pool: Pool, sensor: str) -> dict:
    connection = pool.acquire()
    count, mean, low, high = connection.execute(TOTALS, (sensor,)).fetchone()
    if not count:
        return {"count": 0}
    pool.release(connection)
    return {"count": count, "mean": mean, "low": low, "high": high}
