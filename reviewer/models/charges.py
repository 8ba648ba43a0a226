"""What a call may cost, by what its model's replies have shown. The budget's lock guards this."""

import math
import time
from collections.abc import Sequence

from reviewer.core.trace import Usage
from reviewer.models.inputs import Segment, TokenGauge, segments_of
from reviewer.models.protocol import Caching, Model, ModelRequest, Price

# A model with no known price is capped by tokens: this many for each dollar of the budget.
TOKENS_PER_DOLLAR = 400_000
UNKNOWN_PRICE = Price(*[1 / TOKENS_PER_DOLLAR] * 3)
SHORTEST_ANSWER = 1024
_TIMES_THE_USUAL_REPLY = 3  # a limit below this would cut off too many
_CACHE_SECONDS = 270  # providers keep an entry for five minutes from the start of its last call
_HITS_THAT_PROVE_A_CACHE = 3
_MISSES_THAT_SHOW_NO_CACHE = 3


class Record:
    """One model's record in this process: its tokens, its replies' length and its cache."""

    def __init__(self, model: Model) -> None:
        self.gauge = TokenGauge(model.count_tokens)
        self.usage = Usage()
        self.stored: dict[int, float] = {}  # a segment's key, and when its last call started
        self.being_stored: set[int] = set()  # by calls whose replies have not begun
        self.hits = 0
        self.misses = 0

    def stored_count(self, segments: Sequence[Segment]) -> int:
        """How many of the first segments the cache should hold."""
        oldest = time.monotonic() - _CACHE_SECONDS
        held = [
            count
            for count, segment in enumerate(segments, 1)
            if self.stored.get(segment.key, -math.inf) > oldest
        ]
        return max(held, default=0)


class Charge:
    """One attempt at a request."""

    def __init__(self, model: Model, record: Record, request: ModelRequest, least: int) -> None:
        self._record = record
        self._request = request
        self._segments = segments_of(request)
        # Calls with no tools share no prefix, and carry no marks.
        self._caching = model.caching if request.tools else Caching.NONE
        self._loose_tokens = record.gauge.loosely(self._segments)
        self._expected = 0  # the segments that the cache should have held when it was sent
        self._writing = False
        self._sent_at = 0.0
        self.price = model.price(self._loose_tokens) or UNKNOWN_PRICE
        self.limit = model.output_limit(request)
        self.least = min(least, self.limit)  # with a lower limit it is not worth making

    @property
    def fair_limit(self) -> int:
        """The lowest limit to take when waiting might bring a higher one."""
        usage = self._record.usage
        usual = usage.output_tokens // max(usage.calls, 1)
        return min(max(self.least, _TIMES_THE_USUAL_REPLY * usual), self.limit)

    def loose_input(self) -> float:
        return self._loose_tokens * self.price.input

    def close_input(self) -> float:
        """Dollars, if the cache holds none of it."""
        return self._record.gauge.closely(self._segments) * self.price.input

    def sure_saving(self) -> float:
        """What the cache will take off that. It must have proved itself, and never missed."""
        record = self._record
        if record.misses or record.hits < _HITS_THAT_PROVE_A_CACHE:
            return 0
        count = self._expected if self._sent_at else record.stored_count(self._segments)
        stored = self._segments[:count]
        return record.gauge.closely(stored) * (self.price.input - self.price.cached)

    def gains_by_waiting(self) -> bool:
        """Another call is writing this one's prefix, which can be read once its reply begins."""
        record = self._record
        has_cache = record.hits > 0 or record.misses < _MISSES_THAT_SHOW_NO_CACHE
        return has_cache and self._segments[0].key in record.being_stored

    def sent(self) -> None:
        self._sent_at = time.monotonic()
        self._expected = self._record.stored_count(self._segments)
        if self._caching is not Caching.NONE and not self._expected:
            self._writing = True
            self._record.being_stored.add(self._segments[0].key)

    def reply_began(self) -> None:
        self._stop_writing()
        if self._caching is Caching.NONE:
            return
        marked = self._segments[:2]
        if self._request.may_go_on:
            marked.append(self._segments[-1])
        self._record.stored |= {segment.key: self._sent_at for segment in marked}

    def ended(self, usage: Usage | None) -> None:
        self._stop_writing()
        if not usage or not usage.input_tokens:
            return
        record = self._record
        record.usage += usage
        if not self._request.turns:  # a turn's hidden reasoning would blur the rates
            record.gauge.learn(self._segments, usage.input_tokens)
        if self._expected:
            new_tokens = record.gauge.loosely(self._segments[self._expected :])
            if usage.cached_tokens and usage.input_tokens - usage.cached_tokens <= new_tokens:
                record.hits += 1
            else:
                record.misses += 1

    def _stop_writing(self) -> None:
        if self._writing:
            self._writing = False
            self._record.being_stored.discard(self._segments[0].key)
