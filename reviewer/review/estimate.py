"""What reading a change would cost, from the size of its prompts. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviewer.analysis.units import Unit, related_room
from reviewer.core.cancellation import Cancellation
from reviewer.core.trace import Trace, Usage
from reviewer.models.protocol import Price
from reviewer.review.code_runner import CodeRunner
from reviewer.review.prepare import Material
from reviewer.review.prompts import UnitPrompts
from reviewer.review.tasks import CORRECTNESS
from reviewer.settings.options import Settings

CHARACTERS_A_TOKEN = 3.5
_TOOL_TOKENS = 1_500
_BRIEF_TOKENS = 500


@dataclass(frozen=True)
class Habits:
    """How a model goes about a reading."""

    calls: float
    output_tokens: float  # in a call
    lookup_tokens: float  # in a turn
    verifications: float  # for a unit


BRISK = Habits(calls=1, output_tokens=500, lookup_tokens=0, verifications=0)
THOROUGH = Habits(calls=4, output_tokens=1_500, lookup_tokens=1_500, verifications=1)


@dataclass(frozen=True)
class Load:
    """A unit's share of the work."""

    shared_tokens: float
    correctness_tokens: float  # the related code that only this reading has
    readings: int

    @classmethod
    def of(cls, unit: Unit, briefs: Sequence[str], prompts: UnitPrompts) -> "Load":
        """It starts no search: related code that is still unknown is taken to fill its room."""
        sizes = prompts.sizes
        if any(map(prompts.material.related.is_pending, unit.paths)):
            related = min(related_room(unit.size), sizes.related)
            shared = sizes.prompt - prompts.room("propose", unit, []) + related
            more = min(related, sizes.related - related)
        else:
            shared = sum(map(len, prompts.build("propose", unit, []).parts))
            more = sum(each.size for each in prompts.more_related(unit, unit, []))
        own_tokens = more / CHARACTERS_A_TOKEN if CORRECTNESS in briefs else 0
        return cls(_TOOL_TOKENS + shared / CHARACTERS_A_TOKEN, own_tokens, len(briefs))


def prompts_to_measure(material: Material, settings: Settings, window: int | None) -> UnitPrompts:
    """A review's prompts, less what running the project's checks would add."""
    no_exec = settings.model_copy(update={"exec": False})
    code_runner = CodeRunner(material.captured, no_exec, Trace(), Cancellation())
    return UnitPrompts(material, material.guidance.sizes(window), settings.language, code_runner)


def estimate(loads: Sequence[Load], habits: Habits, price: Price | None, *, plan: bool) -> Usage:
    """Each text is paid for once, and then read from the cache at whatever that costs."""
    turns = habits.calls - 1
    # A turn's look-ups and its reply are sent again by each later call.
    turn_tokens = habits.lookup_tokens + habits.output_tokens
    resent_turns = turns * (turns + 1) / 2
    calls = sent = new = 0.0
    for load in loads:
        conversations = load.readings + habits.verifications
        calls += conversations * habits.calls
        sent += conversations * habits.calls * (load.shared_tokens + _BRIEF_TOKENS)
        sent += conversations * resent_turns * turn_tokens + habits.calls * load.correctness_tokens
        new += load.shared_tokens + conversations * (_BRIEF_TOKENS + turns * turn_tokens)
        new += load.correctness_tokens
    if plan and loads:
        plan_tokens = max(load.shared_tokens for load in loads)
        calls += 1
        sent += plan_tokens
        if len(loads) > 1:  # otherwise the plan's call is the one that writes the unit
            new += plan_tokens

    output = calls * habits.output_tokens
    cost = None
    if price:
        cost = round(new * price.input + (sent - new) * price.cached + output * price.output, 4)
    return Usage(
        calls=round(calls),
        input_tokens=round(sent),
        cached_tokens=round(sent - new),
        output_tokens=round(output),
        cost=cost,
    )
