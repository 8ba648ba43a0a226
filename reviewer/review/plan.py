"""One call decides which specialists read which files. It may focus them, but not hide a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from reviewer.analysis.units import Sizes, Unit, cut
from reviewer.core.change import ChangedFile
from reviewer.core.paths import folders_above, is_test
from reviewer.core.text import clip, plural
from reviewer.core.trace import Step
from reviewer.models.caller import Caller
from reviewer.models.conversation import Conversation
from reviewer.models.protocol import Caching, ModelError, Prompt
from reviewer.review.answers import Assignment, Plan
from reviewer.review.prepare import Material
from reviewer.review.prompts import description, tagged
from reviewer.review.reader import Reader
from reviewer.review.reuse import EarlierRun
from reviewer.review.tasks import CORRECTNESS, Focus, Task, code_paths
from reviewer.settings.options import Settings
from reviewer.team.briefs import Brief, chosen_specialists, prompt_text

SHORTEST_EXCERPT = 400
MOST_FILES_WITH_TESTS = 40  # the list would be cut, and the plan would wait for every file's search
NOT_FOR_THE_PLANNER = (
    "## Your own step\n\n"
    "The instructions above are for the specialists, who read after you. They are not for you."
)


@dataclass(frozen=True)
class Planned:
    tasks: list[Task]  # one for each specialist with something to read
    cached: Sequence[str] = ()  # the files of the unit that the plan's call left in the cache


@dataclass(frozen=True)
class Planner:
    caller: Caller
    proposer: Reader
    material: Material
    units: Sequence[Unit]

    def plan(self, settings: Settings, earlier: EarlierRun) -> Planned:
        """A file is planned only once."""
        change, specialists = self.material.captured.change, chosen_specialists(settings)
        code = code_paths(change)
        if not code:
            return Planned([])
        if settings.quick:
            return Planned([Task(brief, code) for brief in specialists])
        paths = {brief.name: earlier.assigned(brief) for brief in specialists}
        settled = set(filter(earlier.unchanged, set().union(*paths.values())))
        fresh = [file for file in change.readable() if file.path not in settled]
        focus: dict[str, list[Focus]] = {name: [] for name in paths}
        unit, assignments = None, []
        if code - settled:
            unit = self._unit_to_cache(fresh)
            assignments = self._ask(fresh, specialists, unit).assignments
        for assignment in assignments:
            if assignment.specialist in paths:
                assigned = _expand(assignment, fresh)
                paths[assignment.specialist] |= assigned
                focus[assignment.specialist].append(Focus(assignment.focus, frozenset(assigned)))

        binding = [brief.name for brief in specialists if brief.standard != "advisory"]
        binding = binding or list(paths)
        left_out = code.difference(*(paths[name] for name in binding))
        paths[CORRECTNESS if CORRECTNESS in paths else binding[0]] |= left_out
        tasks = [
            Task(brief, frozenset(paths[name]), focus=tuple(focus[name]))
            for name, brief in zip(paths, specialists, strict=True)
            if paths[name]
        ]
        return Planned(tasks, unit.paths if unit else ())

    def _unit_to_cache(self, files: Sequence[ChangedFile]) -> Unit | None:
        """When the files are one unit, the plan's call can be the first on it, for the others."""
        if self.caller.model.name != self.proposer.caller.model.name:
            return None
        if self.proposer.code_runner.available:
            return None  # a unit's material waits for the project's checks, and a plan need not
        paths = {file.path for file in files}
        parts = [unit.only(paths) for unit in self.units if paths.intersection(unit.paths)]
        return parts[0] if len(parts) == 1 else None

    def _ask(
        self, files: Sequence[ChangedFile], specialists: Sequence[Brief], unit: Unit | None
    ) -> Plan:
        """Each way of asking is plainer than the one before it."""
        room = Sizes.for_window(self.caller.model.window).patches
        roster = "\n".join(f"- {brief.name}: {brief.reads}" for brief in specialists)
        own = [_tests(files, self.material), f"The specialists:\n{roster}"]
        with self.proposer.trace.step("plan") as step:
            try:
                if unit:
                    return self._ask_on_unit(unit, own, step)
                return self._ask_on_overview(_overview(files, room), own, step)
            except ModelError as error:
                if error.kind == "overflow":
                    room //= 8
                elif error.kind != "refused" or not unit:  # else it may be the tools it refuses
                    raise
                step.retries.append(str(error))
            return self._ask_on_overview(_overview(files, room), own, step)

    def _ask_on_unit(self, unit: Unit, own: Sequence[str], step: Step) -> Plan:
        if self.caller.model.caching is Caching.NONE:
            prompt = self.proposer.prompts.build("plan", unit, own)
        else:  # it takes the specialists' instructions into the cache too
            own = [NOT_FOR_THE_PLANNER, prompt_text("steps/plan"), *own]
            prompt = self.proposer.prompts.build("propose", unit, own)
        planner = replace(self.proposer, caller=self.caller)
        return planner.converse(step, prompt, Plan, 0, diffs_only=False).ask()

    def _ask_on_overview(self, overview: Sequence[str], own: Sequence[str], step: Step) -> Plan:
        shown = [description(self.material.captured.change), *overview]
        prompt = Prompt(prompt_text("system"), shown, own, prompt_text("steps/plan"))
        return Conversation(self.caller, self.proposer.trace, step, prompt, Plan).ask()


def _overview(files: Sequence[ChangedFile], room: int) -> list[str]:
    """The list of files, then as much of each diff as fits, if that is enough to be of use."""
    listing = tagged("files", _listing(files, room // 2), room)
    room -= len(listing)
    if room < SHORTEST_EXCERPT * len(files):
        return [listing]
    excerpts = {}
    for done, file in enumerate(sorted(files, key=lambda file: len(file.patch))):
        share = room // (len(files) - done)
        excerpts[file.path] = clip(cut(file, share)[0].text, share)
        room -= len(excerpts[file.path])
    return [listing, *(excerpts[file.path] for file in files)]


def _tests(files: Sequence[ChangedFile], material: Material) -> str:
    """Without this, the planner can only guess whether any test covers the change."""
    repository = material.captured.repository
    if repository.whole and not any(map(is_test, repository.paths("head"))):
        return "The repository has no separate test files."
    if len(files) > MOST_FILES_WITH_TESTS:
        return ""
    covering = sorted(
        {test.heading for file in files for test in material.related.tests(file.path)}
    )
    return tagged("tests_that_name_the_changed_code", "\n".join(covering), 1_000)


def _listing(files: Sequence[ChangedFile], room: int) -> str:
    """Files if they fit; else folders, as deep as fits."""
    rows = [
        f"{file.path} ({file.status}, +{len(file.added)} -{len(file.deleted)})" for file in files
    ]
    depth = max(file.path.count("/") for file in files)
    while sum(len(row) + 3 for row in rows) > room and depth >= 0:
        folders = Counter(folders_above(file.path)[: depth + 1][-1] or "." for file in files)
        rows = [f"{folder} ({plural(count, 'file')})" for folder, count in sorted(folders.items())]
        depth -= 1
    return "\n".join(rows)


def _expand(assignment: Assignment, files: Sequence[ChangedFile]) -> set[str]:
    named = {path.removeprefix("./").strip("/") for path in assignment.paths}
    globs = [path for path in named if "*" in path][:40]
    chosen = set()
    for file in files:
        folders = {folder.rstrip("/") for folder in folders_above(file.path)}
        is_named = named & {".", file.path, file.base_path, *folders}
        if is_named or any(fnmatchcase(file.path, glob) for glob in globs):
            chosen.add(file.path)
    return chosen
