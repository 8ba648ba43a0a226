from monitor.stats import median, slowest
from monitor.window import Window


def latency_report(window: Window) -> dict[str, float]:
    samples = window.samples()
    if not samples:
        return {"requests": 0}
    return {
        "requests": len(samples),
        "median_ms": median(samples),
        "slowest_ms": slowest(samples),
    }
