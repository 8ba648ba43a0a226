from collections import deque


class Window:
    """The durations of the latest requests in milliseconds, oldest first."""

    def __init__(self, size: int = 1000) -> None:
        self._samples: deque[float] = deque(maxlen=size)

    def add(self, milliseconds: float) -> None:
        self._samples.append(milliseconds)

    def samples(self) -> list[float]:
        return list(self._samples)
