"""Admits model calls across threads: within the budget and the concurrency, by priority.

A call reserves the most that it can cost. When that is more than its share of what is left, its
output limit is lowered, and only when the limit would be too low to be of use does it wait.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import Stopped
from reviewer.core.trace import Usage
from reviewer.models.charges import TOKENS_PER_DOLLAR, UNKNOWN_PRICE, Charge, Record
from reviewer.models.protocol import Model, ModelRequest

VERIFYING = -1  # the rank that goes first, and may spend what is kept for it
_VERIFIER_CALLS = 1.25  # a reading leaves its verifier this many times its own call's price
_MOST_FOR_VERIFIERS = 0.2  # of the cap
_CALLS_KEPT = 3  # an unfinished first reading has the price of this many calls kept for it
_LONGEST_WAIT_FOR_CACHE = 30  # seconds, so that one stalled call doesn't stall its unit


@dataclass(eq=False)
class Claim:
    """A reading that the budget is to pay for. Its calls have its rank."""

    rank: int
    first: bool  # it is some file's first reading
    call_cost: float = 0  # about what one more of its calls will reserve

    @property
    def has_begun(self) -> bool:
        return self.call_cost > 0


@dataclass(eq=False)
class Ticket:
    rank: int
    charge: Charge
    waits_for_cache_until: float
    max_tokens: int = 0
    cost: float = 0  # the most that the call can cost, until the caller settles it
    saving: float = 0  # the part of `cost` that it was admitted without, as the cache holds it
    usage: Usage | None = None  # the caller's to set, when a reply is whole

    def waits_for_cache(self) -> bool:
        return self.charge.gains_by_waiting() and time.monotonic() < self.waits_for_cache_until

    def cost_with_cache(self) -> float:
        """By what the replies have shown so far, which may be more than when it was admitted."""
        charge = self.charge
        return charge.close_input() - charge.sure_saving() + self.max_tokens * charge.price.output

    def grant(self, input_cost: float, dollars: float, least: int) -> bool:
        """Takes the longest output that the dollars pay for, if that is `least` or more."""
        price = self.charge.price
        tokens = int(min((dollars - input_cost) / price.output, self.charge.limit))
        if tokens < least:
            return False
        self.max_tokens, self.cost = tokens, input_cost + tokens * price.output
        return True


@dataclass
class Shortage:
    """What has held calls back."""

    refused: bool = False  # the cap could not pay for one
    seconds_waited: float = 0  # for money, while a call could otherwise have started
    largest_call: float = 0  # what the dearest call that waited, or was refused, had to reserve
    rate_limited: bool = False


class CallBudget:
    def __init__(self, max_cost: float, concurrency: int) -> None:
        self.shortage = Shortage()
        self._max_cost = max_cost
        self._committed = 0.0  # spent, plus reserved by calls in flight
        self._concurrency = concurrency
        self._slots = float(concurrency)
        self._waiting: list[Ticket] = []
        self._in_flight: list[Ticket] = []
        self._claims: list[Claim] = []
        self._first_refused = False
        self._records: dict[str, Record] = {}
        self._changed = threading.Condition()

    def expect(self, claims: Iterable[Claim]) -> None:
        with self._changed:
            self._claims += claims

    def release(self, claim: Claim) -> None:
        with self._changed:
            if claim in self._claims:
                self._claims.remove(claim)
                self._changed.notify_all()

    @contextmanager
    def admit(
        self, model: Model, request: ModelRequest, rank: int, least: int, stop: Cancellation
    ) -> Iterator[Ticket]:
        """Waits for a turn. Raises Stopped if the cap can't pay for `least` tokens of output."""
        record = self._records.setdefault(model.name, Record(model))
        charge = Charge(model, record, request, least)
        patience = min(_LONGEST_WAIT_FOR_CACHE, stop.seconds_left / 10)
        ticket = Ticket(rank, charge, time.monotonic() + patience)
        with self._changed:
            self._wait_for_turn(ticket, stop)
            reserved = ticket.cost
            self._committed += reserved
            self._in_flight.append(ticket)
            charge.sent()
            spare_tokens = max(ticket.max_tokens - charge.fair_limit, 0)
            for claim in self._claims_of(ticket):
                claim.call_cost = reserved - ticket.saving - spare_tokens * charge.price.output
        try:
            yield ticket
        finally:
            with self._changed:
                self._committed += ticket.cost - reserved
                self._in_flight.remove(ticket)
                charge.ended(ticket.usage)
                self._changed.notify_all()

    def reply_began(self, ticket: Ticket) -> None:
        with self._changed:
            ticket.charge.reply_began()
            self._changed.notify_all()

    def slow_down(self) -> None:
        with self._changed:
            self.shortage.rate_limited = True
            self._slots = max(1, min(self._slots, len(self._in_flight)) / 2)

    def speed_up(self) -> None:
        with self._changed:
            self._slots = min(self._concurrency, self._slots + 0.5 / self._slots)

    def _wait_for_turn(self, ticket: Ticket, stop: Cancellation) -> None:
        self._waiting.append(ticket)
        try:
            while True:
                stop.check()
                is_next = not stop.held and self._is_next(ticket)
                if is_next and self._reserve(ticket):
                    return
                since = time.monotonic()
                self._changed.wait(0.1)
                if is_next:
                    self.shortage.seconds_waited += time.monotonic() - since
        finally:
            self._waiting.remove(ticket)
            self._changed.notify_all()

    def _is_next(self, ticket: Ticket) -> bool:
        """Whether the call may go now, if the money is there."""
        if len(self._in_flight) >= int(self._slots):
            return False
        ready = [other for other in self._waiting if not other.waits_for_cache()]
        if min(ready, key=lambda other: other.rank, default=None) is not ticket:
            return False
        return all(first.has_begun for first in self._firsts_before(ticket))

    def _reserve(self, ticket: Ticket) -> bool:
        """Sets the ticket's limit and cost. False if it should wait for money to come free."""
        charge = ticket.charge
        if self._first_refused and ticket.rank != VERIFYING and not self._is_first(ticket):
            raise self._refusal(charge)
        kept = self._kept_for_earlier(ticket)
        ample = self._share(self._free(ticket, for_verifier=math.inf) - kept)
        if ticket.grant(charge.loose_input(), ample, charge.limit):
            return True
        input_cost = charge.close_input()
        least_cost = input_cost + charge.fair_limit * charge.price.output
        for_verifier = _VERIFIER_CALLS * least_cost
        free = self._free(ticket, for_verifier)
        if ticket.grant(input_cost, self._share(free - kept), charge.fair_limit):
            return True

        # Its share is too small, so it takes the least that is fair, and counts on the cache.
        if least_cost <= self._free_with_cache(ticket, least_cost) - kept:
            ticket.max_tokens = charge.fair_limit
            ticket.cost, ticket.saving = least_cost, charge.sure_saving()
            return True
        self.shortage.largest_call = max(self.shortage.largest_call, least_cost)
        if self._in_flight or kept:
            return False
        if ticket.grant(input_cost, free, charge.least):
            return True
        self._first_refused |= self._is_first(ticket)
        raise self._refusal(charge)

    def _free(self, ticket: Ticket, for_verifier: float, for_miss: float = 0) -> float:
        """What the call may draw on, which leaves enough for a verifier or for one cache miss."""
        kept = for_miss
        if ticket.rank != VERIFYING:
            kept = max(kept, min(for_verifier, _MOST_FOR_VERIFIERS * self._max_cost))
        return self._max_cost - self._committed - kept

    def _free_with_cache(self, ticket: Ticket, cost: float) -> float:
        """The same if the cache serves this call, its verifier and all but one of the others."""
        own = ticket.charge.sure_saving()
        for_miss = max([own, *(other.charge.sure_saving() for other in self._in_flight)])
        unneeded = sum(other.cost - other.cost_with_cache() for other in self._in_flight)
        for_verifier = own + _VERIFIER_CALLS * (cost - own)
        return self._free(ticket, for_verifier, for_miss) + own + unneeded

    def _share(self, free: float) -> float:
        """An even share among the calls that could run at once, and no more than is free."""
        wanted = max(len(self._claims), len(self._waiting) + len(self._in_flight))
        sharers = min(wanted, int(self._slots))
        reserved = sum(ticket.cost for ticket in self._in_flight)
        return min((free + reserved) / sharers, free / (sharers - len(self._in_flight)))

    def _kept_for_earlier(self, ticket: Ticket) -> float:
        """First readings are paid for before any other, and one that has begun can go on."""
        firsts = self._firsts_before(ticket)
        kept = _CALLS_KEPT * sum(first.call_cost for first in firsts)
        covered = {other.rank for other in self._in_flight} | {first.rank for first in firsts}
        for claim in self._claims:
            if claim.rank < ticket.rank and claim.rank not in covered:
                kept += claim.call_cost
        return kept

    def _firsts_before(self, ticket: Ticket) -> list[Claim]:
        """The unfinished first readings that a call must give way to."""
        if self._is_first(ticket):
            return []
        return [claim for claim in self._claims if claim.first and claim.rank < ticket.rank]

    def _is_first(self, ticket: Ticket) -> bool:
        return any(claim.first for claim in self._claims_of(ticket))

    def _claims_of(self, ticket: Ticket) -> list[Claim]:
        """One at most, unless several reviews share the budget."""
        return [claim for claim in self._claims if claim.rank == ticket.rank]

    def _refusal(self, charge: Charge) -> Stopped:
        self.shortage.refused = True
        cap = f"max-cost is ${self._max_cost:g}"
        if charge.price is UNKNOWN_PRICE:
            cap += f", or {self._max_cost * TOKENS_PER_DOLLAR:,.0f} tokens"
        return Stopped(f"the budget ran out ({cap})")
