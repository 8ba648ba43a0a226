"""What every report says about a run, as plain text that is not yet escaped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from reviewer.runs.findings import SEVERITIES, Finding, Reason, Suppressed
from reviewer.runs.run import Run
from reviewer.runs.trace import Reading, Step, Usage
from reviewer.text import plural

KEYLESS = "No model read this change: only the embedded checks ran."
HELD_BACK: dict[Reason, str] = {
    "off-changed-line": "not on a changed line",
    "ungrounded": "its evidence is not in the repository",
    "rejected": "rejected by the verifier",
    "no-verdict": "the verifier gave no verdict",
    "disproved": "disproved by running it",
    "pre-existing": "it fails before this change too",
    "documentation": "in documentation",
    "medium-confidence": "medium confidence",
    "duplicate": "a repeat of another finding",
    "over-limit": "over the limit",
    "already-posted": "already posted",
    "dismissed": "dismissed",
}
_ENDINGS = {"failed": "failed", "partial": "ended early", "skipped": "ran out of budget or time"}


def ended(run: Run) -> bool:
    """Whether the review got far enough for its silence to mean anything."""
    return run.status in ("complete", "partial")


def headline(run: Run) -> str:
    if not ended(run):
        return f"Review {run.status}"
    noun = "new finding" if run.carried else "finding"
    found = plural(len(run.findings), noun) if run.findings else f"No {noun}s"
    still_open = f", {len(run.carried):,} still open" if run.carried else ""
    caveat = " in a partial review" if run.status == "partial" else " from the embedded checks" if run.keyless else ""
    return found + caveat + still_open


def subject(run: Run) -> str:
    return run.change.repository + (f"#{run.change.number}" if run.change.number else "")


def what_was_read(run: Run) -> str:
    counts = Counter(row.status for row in run.coverage)
    total = plural(len(run.coverage) + run.change.unlisted, "changed file")
    others = {
        "read in part": counts["partial"],
        "skipped": counts["skipped"],
        "could not be read": counts["failed"],
        "not listed by GitHub": run.change.unlisted,
    }
    rest = "".join(f"; {count:,} {fate}" for fate, count in others.items() if count)
    return f"{'Checked' if run.keyless else 'Read'} {counts['reviewed']:,} of {total}{rest}."


def unread(run: Run) -> dict[str, list[str]]:
    """The paths that weren't read in full, by reason; those that should have been come first."""
    groups = defaultdict(list)
    for row in sorted(run.coverage, key=lambda row: row.status == "skipped"):
        if row.status != "reviewed":
            groups[row.status + (f": {row.reason}" if row.reason else "")].append(row.path)
    return groups


def why_held(held: Suppressed) -> str:
    return HELD_BACK[held.reason] + (f": {held.detail}" if held.detail else "")


def tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(names).items())


def by_severity(findings: Iterable[Finding]) -> str:
    return tally(sorted((finding.severity for finding in findings), key=SEVERITIES.index))


def proof_note(finding: Finding) -> str:
    """Empty when running code was off, which is the default and no news."""
    proof = finding.proof
    if proof.status == "verified":
        return "Verified by running it" + ("; the fix is tested." if proof.fix_tested else ".")
    if not proof.reason or proof.reason == type(proof)().reason:
        return ""
    return f"Not verified by running: {proof.reason.rstrip('.')}."


def specialist_lines(run: Run) -> dict[str, str]:
    """A line for each specialist that was on, and for each other brief that ran."""
    branches: dict[str, list[tuple[Step, Reading]]] = {name: [] for name in run.specialists}
    for step, reading in run.branches():
        branches.setdefault(reading.brief, []).append((step, reading))
    return {name: "; ".join(_work(own)) if own else f"not run: {_why_idle(run)}" for name, own in branches.items()}


def _why_idle(run: Run) -> str:
    if run.keyless:
        return "no model"
    planned = all(step.status in ("complete", "reused") for step in run.trace.children if step.name == "plan")
    return "nothing in its area" if ended(run) and planned else "the review ended first"


def _work(branches: list[tuple[Step, Reading]]) -> Iterator[str]:
    final = [(step, reading) for step, reading in branches if not reading.superseded]
    kept = sum(len(reading.findings) for _, reading in final)
    dropped = sum(len(reading.dropped) for _, reading in final)
    states: dict[str, list[Step]] = defaultdict(list)
    for step, _ in final:
        states[step.status].append(step)

    def share(count: int) -> str:
        return f"{count} of {len(final)} branches " if len(final) > 1 else ""

    if kept or dropped or states.keys() & {"complete", "partial", "reused"}:
        yield f"{kept + dropped} proposed, {kept} verified, {dropped} rejected"
    if retried := sum(step.name.endswith("(retry)") for step, _ in final):
        yield share(retried) + "retried from the diffs alone"
    elif len(final) < len(branches):
        yield "split into smaller parts"
    for status, steps in states.items():
        if status == "reused":
            yield share(len(steps)) + "reused from an earlier run"
        elif status != "complete":
            error = f": {steps[0].error}" if steps[0].error and status in ("failed", "partial") else ""
            yield share(len(steps)) + _ENDINGS.get(status, "cancelled") + error


def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


def seconds_of(step: Step, run: Run) -> float:
    """A step that was cut off has no end, and a report must not depend on when it is made."""
    return max(((step.ended_at or run.trace.ended_at or step.started_at) - step.started_at).total_seconds(), 0)


def spending(usage: Usage) -> str:
    if not usage.calls:
        return "no model calls"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    tokens = f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    return f"{dollars(usage.cost)}, {plural(usage.calls, 'model call')}, {tokens}"


def models(run: Run) -> list[str]:
    return list(dict.fromkeys(step.model for step in run.trace.walk() if step.model))


def fixed_findings(run: Run) -> list[Finding]:
    return list({posted.finding.id: posted.finding for posted in run.posted if posted.finding.id in run.fixed}.values())


def readers(run: Run) -> dict[str, dict[str, Step]]:
    """For each path, the briefs that were given it, each with the last branch that tried."""
    found: dict[str, dict[str, Step]] = defaultdict(dict)
    for step, reading in run.branches():
        for path in reading.paths if not reading.superseded else ():
            found[path][reading.brief] = step
    return found
