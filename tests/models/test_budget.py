"""The cap, against seeded providers that count and bill in ways of their own."""

import random
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from reviewer.core.cancellation import Cancellation
from reviewer.core.errors import ReviewError, Stopped
from reviewer.core.trace import Trace, Usage
from reviewer.models.budget import VERIFYING, CallBudget, Claim
from reviewer.models.caller import Caller
from reviewer.models.conversation import Conversation
from reviewer.models.inputs import segments_of
from reviewer.models.protocol import (
    Caching,
    Call,
    Completion,
    Model,
    ModelRequest,
    Price,
    Prompt,
    Tool,
)
from reviewer.review.answers import Candidates
from reviewer.review.tools import Search

PRICE = Price(2.5e-6, 1e-5, 1e-7)
# How many tokens a byte of each kind of text is, to our tokenizer.
DENSITY = {"p": 0.2, "c": 0.3, "x": 0.7}


def count(text):
    return round(len(text) * DENSITY.get(text[:1], 0.25))


class Provider(Model):
    """Its tokenizer, its replies' length and its cache are all drawn from the seed."""

    name, window = "seeded", None

    def __init__(self, chance):
        self._chance = chance
        self._rate = chance.uniform(0.8, 1.4)
        self._longest = chance.choice([50, 3_000, 100_000])
        self._stored = set()
        self._lock = threading.Lock()
        self.caching = chance.choice([Caching.ANTHROPIC, Caching.AUTOMATIC, Caching.NONE])
        self._misses = chance.choice([0, 0.05, 0.3, 1])  # how often its cache fails
        self._calls_until_miss = chance.randrange(60)
        self.spent = 0.0

    def price(self, input_tokens):
        return PRICE

    def count_tokens(self, text):
        return count(text)

    def output_limit(self, request):
        return 32_000

    def with_more_room(self, request):
        return None

    def start(self, request, max_tokens):
        with self._lock:
            completion = self._reply(request, max_tokens)
            self.spent += completion.usage.cost
            seconds = self._chance.uniform(0, 0.004)

        def end():
            self._stored.update(segment.key for segment in segments_of(request))
            request.on_first_token()
            with suppress(Exception):
                future.set_result(completion)

        future = Future()
        threading.Timer(seconds, end).start()
        return future

    def _reply(self, request, max_tokens):
        chance, tokens, cached = self._chance, 0, 0
        for segment in segments_of(request):
            tokens += round(sum(map(count, segment.texts)) * self._rate) + segment.other_tokens
            if segment.key in self._stored:
                cached = tokens
        self._calls_until_miss -= 1
        if chance.random() < self._misses or not self._calls_until_miss:
            cached = 0
        written = min(chance.randint(1, self._longest), max_tokens)
        cost = (tokens - cached) * PRICE.input + cached * PRICE.cached + written * PRICE.output
        usage = Usage(
            calls=1, input_tokens=tokens, cached_tokens=cached, output_tokens=written, cost=cost
        )
        calls = [Call("1", "search", '{"query": "x"}')] if chance.random() < 0.5 else []
        finish = "cut-off" if written == max_tokens and chance.random() < 0.5 else "done"
        return Completion('{"findings": []}', calls, finish, usage, self.name, {})


def read_units(provider, budget, chance):
    """Four readings of each of six units, the first readings first, and some verifiers."""
    caller, trace = Caller(provider, budget, Cancellation()), Trace()
    units = [chance.choice("pcx") * chance.randrange(2_000, 80_000) for _ in range(6)]
    claims = [Claim(rank, first=rank < len(units)) for rank in range(4 * len(units))]
    tools = [Tool("search", Search, lambda _: "x" * 3_000)]

    def read(claim):
        prompt = Prompt("Review.", [units[claim.rank % len(units)]], [f"Brief {claim.rank}."])
        with suppress(ReviewError), trace.step("propose") as step:
            Conversation(caller, trace, step, prompt, Candidates, tools, claim.rank).ask()
        budget.release(claim)
        if claim.rank % 5 == 0:
            with suppress(ReviewError), trace.step("verify") as step:
                Conversation(caller, trace, step, prompt, Candidates, tools, VERIFYING).ask()

    budget.expect(claims)
    with ThreadPoolExecutor(len(claims)) as pool:
        list(pool.map(read, claims))


@pytest.mark.slow
def test_the_cap_is_never_passed():
    shares_spent = []
    for seed in range(60):
        chance = random.Random(seed)
        cap, provider = 0.05 * 2 ** chance.uniform(0, 6), Provider(chance)
        budget = CallBudget(cap, chance.choice([2, 16]))
        read_units(provider, budget, chance)
        assert provider.spent <= cap, f"seed {seed}"
        if budget.shortage.refused:
            shares_spent.append(provider.spent / cap)
    # Otherwise a budget that refused every call would pass.
    assert len(shares_spent) > 20 and sorted(shares_spent)[len(shares_spent) // 2] > 0.8


def calls_at_once(*, sent_before_the_proof=0, tokens=16_000):
    """How many readers of a cached unit fit under a close cap, once the cache has proved itself.

    `tokens` is the provider's count of the unit in the replies that give the proof.
    """
    provider, budget, stop = Provider(random.Random(0)), CallBudget(0.4, 64), Cancellation()
    provider.caching = Caching.ANTHROPIC
    request = ModelRequest(
        Prompt("Review.", ["p" * 80_000], ["Brief."]), tools=[Tool("search", Search, str)]
    )

    def answered_for_nothing(tokens):
        with budget.admit(provider, request, 0, 1024, stop) as ticket:
            budget.reply_began(ticket)
            ticket.usage = Usage(calls=1, input_tokens=tokens, cached_tokens=tokens)
            ticket.cost = 0

    budget.expect(Claim(0, first=False) for _ in range(64))
    in_flight = []
    with ExitStack() as stack, suppress(Stopped):
        answered_for_nothing(16_000)
        for _ in range(sent_before_the_proof):
            in_flight.append(stack.enter_context(budget.admit(provider, request, 0, 1024, stop)))
        for _ in range(3):
            answered_for_nothing(tokens)
        while True:
            stop = Cancellation()
            stop.stop_after(0.005)  # only a call that must wait meets this
            in_flight.append(stack.enter_context(budget.admit(provider, request, 0, 1024, stop)))
    return len(in_flight)


def test_a_call_in_flight_frees_its_reserve_when_the_cache_proves_itself():
    assert calls_at_once(sent_before_the_proof=1) == calls_at_once() > 16


def test_it_frees_no_more_than_it_reserved_when_a_later_reply_shows_denser_text():
    assert calls_at_once(sent_before_the_proof=2, tokens=32_000) == calls_at_once(tokens=32_000)
