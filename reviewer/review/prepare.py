"""All that is settled before a model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from reviewer.review.second_process import SecondProcess
from reviewer.settings.options import Settings
from reviewer.team.guidance import Guidance
from reviewer.team.routes import Team, route
from reviewer.team.skips import mistyped_globs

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


def screen(
    captured: CapturedChange, settings: Settings, second: SecondProcess | None = None
) -> Screening:
    repository = captured.repository
    change, team = route(
        captured.change, repository, settings.only, settings.exclude, captured.organisation
    )
    files = change.by_path()
    results = second.result(second.start(run_checks, change)) if second else None
    results = results or run_checks(change, repository)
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
    related = RelatedCode(change, repository, cancellation.check, second)
    guidance = Guidance(repository, paths, settings.guidance, captured.organisation)
    guidance_paths = list(guidance.for_paths(paths)) if paths else []
    return Material(captured, related, guidance, guidance_paths)


def _unread_if_broken_by_its_move(file: ChangedFile, checked: Sequence[Finding]) -> ChangedFile:
    """No comment can stand on a file that only moved, so the run's status tells of the finding."""
    if file.skip_kind is SkipKind.ONLY_MOVED:
        for finding in checked:
            if finding.path == file.path:
                reason = f"it only moved, and has no line for this finding: {finding.title}"
                return file.skip(reason, unread=True)
    return file
