"""How a change would be routed and cut into units, and what that would cost. No model is asked."""

from contextlib import ExitStack
from dataclasses import dataclass

from reviewer.analysis.units import Unit
from reviewer.app.forecast import Forecast, forecast
from reviewer.app.organisation import adopt_rules
from reviewer.app.targets import capture_for
from reviewer.core.cancellation import Cancellation
from reviewer.core.change import Change
from reviewer.review.prepare import gather, routed
from reviewer.settings.overrides import SettingOverrides
from reviewer.team.guidance import Guidance
from reviewer.team.routes import Team
from reviewer.team.skips import mistyped_globs


@dataclass(frozen=True)
class Routing:
    change: Change
    team: Team
    units: list[Unit]
    guidance: Guidance
    notices: list[str]  # of mistyped globs, and of guidance that reviewers would not see whole
    forecast: Forecast
    max_cost: float


def route_target(target: str | None, overrides: SettingOverrides) -> Routing:
    """Raises `Skip` when there is nothing to review."""
    without_reuse = overrides.settings().model_copy(update={"full": True})
    with ExitStack() as stack:
        captured = capture_for(target, without_reuse)(stack)
        captured, overrides = adopt_rules(captured, overrides, stack)
        settings, repository = overrides.settings(), captured.repository
        change, team = routed(captured, settings)
        material = gather(captured.with_files(change.files), settings, Cancellation())
        expected = forecast(material, team, settings)
        guidance = material.guidance
        sizes = guidance.sizes(settings.context_window)
        units = material.units(sizes.patches)
        slips = list(mistyped_globs((*settings.only, *settings.exclude), change, repository))
    cuts = guidance.cuts((unit.paths for unit in units), sizes)
    notices = [*slips, *guidance.notices, *cuts]
    return Routing(change, team, units, guidance, notices, expected, settings.max_cost)
