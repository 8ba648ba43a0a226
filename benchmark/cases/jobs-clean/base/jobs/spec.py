from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """The worker calls `run(db, **arguments)` and stops it after `timeout_seconds`.

    A run that raises is retried with exponential backoff and jitter. After
    `max_attempts` it goes to the dead-letter queue, which raises an alert.
    """

    run: Callable[..., None]
    max_attempts: int
    timeout_seconds: int
