"""For a review that ran out of money or time: what held it back, and what would have sufficed."""

import math
from collections import Counter, defaultdict
from statistics import mean

from reviewer.core.text import plural
from reviewer.core.trace import Trace
from reviewer.models.caller import Caller
from reviewer.models.charges import UNKNOWN_PRICE
from reviewer.review.estimate import (
    CHARACTERS_A_TOKEN,
    THOROUGH,
    Habits,
    Load,
    estimate,
    prompts_to_measure,
)
from reviewer.review.prepare import Material
from reviewer.review.prompts import UnitPrompts
from reviewer.settings.options import Settings
from reviewer.team.briefs import chosen_specialists

_MARGIN = 1.25
_CALLS_IN_HAND = 2  # the last call must still be able to reserve its worst case, and a verifier's
_NOTICEABLE_WAIT = 0.2  # of the review's time


def remedy(caller: Caller, material: Material, settings: Settings, trace: Trace) -> str:
    """Sentences to follow the run's reason. Empty if neither ran out."""
    shortage = caller.budget.shortage
    timed_out = caller.cancellation.seconds_left <= 0
    slowed_by_cap = shortage.seconds_waited > _NOTICEABLE_WAIT * trace.root.seconds
    sentences = []
    if timed_out and slowed_by_cap:
        sentences.append("Calls were waiting for room under max-cost")
    elif timed_out and shortage.rate_limited:
        sentences.append("The provider's rate limit held calls back")
    if timed_out and not slowed_by_cap and (minutes := _minutes_needed(trace)):
        sentences.append(f"About {plural(minutes, 'minute')} would have been enough")
    if shortage.refused or (timed_out and slowed_by_cap):
        dollars = _dollars_needed(caller, material, settings, trace)
        sentences.append(f"A max-cost of about ${dollars:,.2f} would have been enough")
    return ". ".join(sentences)


def _minutes_needed(trace: Trace) -> int | None:
    statuses = Counter(step.status for step, _ in trace.root.branches())
    if not statuses["complete"]:
        return None
    share_done = statuses["complete"] / (statuses.total() - statuses["reused"])
    return math.ceil(_MARGIN * trace.root.seconds / 60 / share_done)


def _dollars_needed(caller: Caller, material: Material, settings: Settings, trace: Trace) -> float:
    prompts = prompts_to_measure(material, settings, caller.model.window)
    price = caller.model.price(0) or UNKNOWN_PRICE
    usage = estimate(_loads(prompts, settings, trace), _habits(trace), price, plan=True)
    expected = max(usage.cost or 0, settings.max_cost)
    dollars = _MARGIN * expected + _CALLS_IN_HAND * caller.budget.shortage.largest_call
    step = max(10.0 ** (math.floor(math.log10(dollars)) - 1), 0.01)  # two figures, or whole cents
    return math.ceil(dollars / step) * step


def _loads(prompts: UnitPrompts, settings: Settings, trace: Trace) -> list[Load]:
    """The readings that were planned. With no plan, every specialist would read everything."""
    units = prompts.material.units(prompts.sizes.patches)
    briefs, paths = defaultdict(list), defaultdict(set)
    for step, reading in trace.root.branches():
        if step.status != "reused":
            briefs[reading.unit].append(reading.brief)
            paths[reading.unit].update(reading.paths)
    if not briefs:
        everyone = [brief.name for brief in chosen_specialists(settings)]
        return [Load.of(unit, everyone, prompts) for unit in units]
    return [
        Load.of(unit.only(paths[unit.name]), briefs[unit.name], prompts)
        for unit in units
        if unit.name in briefs
    ]


def _habits(trace: Trace) -> Habits:
    """As the model showed them in the readings that it finished."""
    steps = list(trace.root.walk())
    read = [step for step in steps if step.name == "propose" and step.status == "complete"]
    if not read:
        return THOROUGH
    calls = sum(step.usage.calls for step in read)
    looked_up = sum(
        len(trace.texts.get(call.result, "")) for step in read for call in step.tool_calls
    )
    return Habits(
        calls=mean(step.usage.calls for step in read),
        output_tokens=sum(step.usage.output_tokens for step in read) / calls,
        lookup_tokens=looked_up / CHARACTERS_A_TOKEN / max(calls - len(read), 1),
        verifications=sum(step.name == "verify" for step in steps) / len(read),
    )
