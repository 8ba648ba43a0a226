from telemetry.pool import Pool
from telemetry.summary import summarise


def status_line(pool: Pool, sensor: str) -> str:
    summary = summarise(pool, sensor)
    if not summary["count"]:
        return f"{sensor}: no readings"
    return f"{sensor}: {summary['mean']:.1f}"
