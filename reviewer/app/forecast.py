"""What a review would cost, before anything is spent."""

from dataclasses import dataclass, field

from reviewer.core.trace import Usage
from reviewer.models.listing import Listing, bundled_table
from reviewer.models.names import endpoint, wants_model
from reviewer.review.estimate import BRISK, THOROUGH, Load, estimate, prompts_to_measure
from reviewer.review.prepare import Material
from reviewer.review.tasks import Task, code_paths, team_tasks
from reviewer.settings.options import Settings
from reviewer.team.briefs import chosen_specialists
from reviewer.team.routes import Team


@dataclass(frozen=True)
class Forecast:
    """For a review in which every specialist reads every file."""

    model: str = "none"
    brisk: Usage = field(default_factory=Usage)  # if each reading is one call
    thorough: Usage = field(default_factory=Usage)  # with look-ups, and a verifier on each unit


def forecast(material: Material, team: Team, settings: Settings) -> Forecast:
    """Every role is priced as the reviewer's model."""
    if not wants_model(settings):
        return Forecast()
    reviewer = endpoint(settings, "reviewer")
    listing = Listing.find(reviewer, bundled_table())
    prompts = prompts_to_measure(material, settings, settings.context_window or listing.window)
    change = material.captured.change
    code = code_paths(change)
    specialists = [Task(brief, code) for brief in chosen_specialists(settings)]
    tasks = [*specialists, *team_tasks(team, change)]
    material.related.search_all()
    loads = []
    for unit in material.units(prompts.sizes.patches):
        if briefs := [task.brief.name for task in tasks if not task.paths.isdisjoint(unit.paths)]:
            loads.append(Load.of(unit, briefs, prompts))
    price, plan = listing.price(0), bool(code) and not settings.quick
    return Forecast(
        reviewer.name,
        estimate(loads, BRISK, price, plan=plan),
        estimate(loads, THOROUGH, price, plan=plan),
    )
