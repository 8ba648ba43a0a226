"""All that is settled before a model is asked: skips, routes, the embedded checks, related code and guidance."""

from dataclasses import dataclass

from reviewer.change.guidance import Guidance
from reviewer.change.related import Snippet, find_related
from reviewer.change.routes import Team, route
from reviewer.change.skips import NOT_ONLY, ONLY_MOVED
from reviewer.checks import run_checks
from reviewer.models.control import Control
from reviewer.review.briefs import CHECKS
from reviewer.review.fingerprint import fingerprint
from reviewer.review.posted import follow
from reviewer.runs.findings import Finding
from reviewer.runs.run import Run
from reviewer.settings import Settings
from reviewer.subject import Skip, Subject
from reviewer.text import digest

MOST_CHECK_FINDINGS = 50


@dataclass(frozen=True)
class Prepared:
    team: Team
    checked: list[Finding]
    related: dict[str, list[Snippet]]
    guidance: Guidance


def prepare(subject: Subject, settings: Settings, run: Run, control: Control) -> Prepared:
    change, repository, files = subject.change, subject.repository, subject.change.by_path()
    team = route(change, repository, settings.only, settings.exclude)
    found = sorted(run_checks(change, repository), key=lambda finding: finding.severity != "high")
    if len(found) > MOST_CHECK_FINDINGS:
        run.notices.append(f"The embedded checks found {len(found)} problems; the first {MOST_CHECK_FINDINGS} count.")
    own = {"specialist": CHECKS, "step": CHECKS}
    checked = [
        fingerprint(finding.model_copy(update=own), files, repository) for finding in found[:MOST_CHECK_FINDINGS]
    ]
    run.posted = [follow(posted, files, found, repository) for posted in subject.posted]
    if change.files and all(file.skipped == NOT_ONLY for file in change.files):
        raise Skip(f"no changed file matches `only` ({', '.join(settings.only)})")
    for finding in checked:
        if (file := files[finding.path]).skipped == ONLY_MOVED:  # no comment can stand there, so the status says it
            file.skipped, file.unread = f"it only moved, and has no line for this finding: {finding.title}", True
    paths = [] if run.keyless else [file.path for file in change.readable()]
    related = find_related(change, repository, control.check) if paths else {}
    guidance = Guidance(repository, paths)
    for path in paths:
        snippets = [(snippet.path, snippet.text) for snippet in related.get(path, [])]
        files[path].digest = digest(files[path].old_path, files[path].patch, snippets, guidance.for_paths([path]))
    run.guidance = list(guidance.for_paths(paths)) if paths else []
    return Prepared(team, checked, related, guidance)
