"""All that is settled before a model is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from reviewer.analysis.units import Unit, pack_units, riskiest_first
from reviewer.checks import run_checks
from reviewer.core.cancellation import Cancellation
from reviewer.core.captured import CapturedChange
from reviewer.core.change import Change, ChangedFile, SkipKind
from reviewer.core.findings import Finding, Posted
from reviewer.core.text import digest
from reviewer.core.trace import BranchKind
from reviewer.review.fingerprint import fingerprint
from reviewer.review.follow import follow
from reviewer.review.related import RelatedCode
from reviewer.review.second_process import SecondProcess, run_job
from reviewer.settings.options import Settings
from reviewer.team.guidance import Guidance
from reviewer.team.routes import Team, load_team
from reviewer.team.skips import all_with_skips, mistyped_globs

MOST_CHECK_FINDINGS = 50


@dataclass(frozen=True)
class Screening:
    """What every review needs, with or without a model."""

    captured: CapturedChange  # its files now have their areas and skips
    team: Team
    checked: list[Finding]  # what the embedded checks found
    posted: list[Posted]  # earlier comments, followed into this head
    notices: list[str]


@dataclass(frozen=True)
class Material:
    """What the models are shown."""

    captured: CapturedChange
    related: RelatedCode
    guidance: Guidance
    guidance_paths: list[str]
    units: Callable[[int], list[Unit]]  # for a size of patches

    def digest(self, file: ChangedFile) -> str:
        """See `ChangedFile.digest`."""
        if file.skipped:
            return ""
        excerpts = [*self.related.code(file.path), *self.related.tests(file.path)]
        texts = [(each.heading, each.texts) for each in excerpts]
        return digest(file.old_path, file.patch, texts, self.guidance.for_paths([file.path]))

    def change_with_digests(self) -> Change:
        """A file that no prompt has needed gets none, as there is no reading of it to reuse."""
        files = [
            file
            if self.related.is_pending(file.path)
            else file.model_copy(update={"digest": self.digest(file)})
            for file in self.captured.change.files
        ]
        return self.captured.with_files(files).change


def routed(
    captured: CapturedChange, settings: Settings, second: SecondProcess | None = None
) -> tuple[Change, Team]:
    """A copy of the change in which each file has its areas, and the reason if it is skipped."""
    change, repository = captured.change, captured.repository
    team = load_team(repository, change.author, captured.organisation)
    skip = partial(all_with_skips, change.files, only=settings.only, exclude=settings.exclude)
    files = [
        file.model_copy(update={"areas": team.areas_of(file)})
        for file in run_job(second, skip, repository)
    ]
    return change.model_copy(update={"files": files}), team


def screen(
    captured: CapturedChange, settings: Settings, second: SecondProcess | None = None
) -> Screening:
    repository = captured.repository
    change, team = routed(captured, settings, second)
    files = change.by_path()
    results = run_job(second, partial(run_checks, change), repository)
    found = sorted(results.findings, key=lambda finding: finding.severity != "high")
    globs = (*settings.only, *settings.exclude)
    notices = [*mistyped_globs(globs, change, repository), *results.breakdowns]
    if len(found) > MOST_CHECK_FINDINGS:
        notices.append(
            f"The embedded checks found {len(found)} problems; "
            f"the first {MOST_CHECK_FINDINGS} count."
        )
    credit = {"specialist": BranchKind.CHECKS.value, "step": BranchKind.CHECKS.value}
    checked = [
        fingerprint(finding.model_copy(update=credit), files, repository)
        for finding in found[:MOST_CHECK_FINDINGS]
    ]
    posted = follow(captured.with_files(change.files), results, settings)
    marked = [_unread_if_broken_by_its_move(file, checked) for file in change.files]
    return Screening(captured.with_files(marked), team, checked, posted, notices)


def gather(
    captured: CapturedChange,
    settings: Settings,
    cancellation: Cancellation,
    second: SecondProcess | None = None,
) -> Material:
    change, repository = captured.change, captured.repository
    paths = [file.path for file in change.readable()]
    related = RelatedCode(change, repository, cancellation.check)
    guidance = Guidance(repository, paths, settings.guidance, captured.organisation)
    guidance_paths = list(guidance.for_paths(paths)) if paths else []

    @cache
    def units(size: int) -> list[Unit]:
        packed = run_job(second, partial(pack_units, change.readable(), size), repository)
        return [unit.with_files(captured.files) for unit in packed]  # not the second's copies

    if second:
        # The models are not loaded yet, but all except the smallest windows give this size.
        related.search_ahead(second, riskiest_first(units(guidance.sizes(None).patches)))
        second.finish()
    return Material(captured, related, guidance, guidance_paths, units)


def _unread_if_broken_by_its_move(file: ChangedFile, checked: Sequence[Finding]) -> ChangedFile:
    """No comment can stand on a file that only moved, so the run's status tells of the finding."""
    if file.skip_kind is SkipKind.ONLY_MOVED:
        for finding in checked:
            if finding.path == file.path:
                reason = f"it only moved, and has no line for this finding: {finding.title}"
                return file.skip(reason, unread=True)
    return file
