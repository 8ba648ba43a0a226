"""Chooses the posted findings that a verifier must read again, to say whether they are fixed."""

from collections.abc import Sequence

from reviewer.core.captured import CapturedChange
from reviewer.core.findings import Evidence, Finding, Posted
from reviewer.core.text import clip
from reviewer.core.trace import Step
from reviewer.outcome.posted import is_said_again, may_become_fixed
from reviewer.review.grounding import ground
from reviewer.review.prepare import Material
from reviewer.team.confidential import with_rules_restored

MAX_OLD_QUOTES = 1_200


def in_doubt(posted: Sequence[Posted], root: Step, material: Material) -> list[Finding]:
    """Open findings that this run didn't find again, and whose code has changed."""
    captured = material.captured
    found = [finding for _, result in root.branches() for finding in result.findings]
    doubted = []
    for earlier in filter(may_become_fixed, posted):
        file = captured.files.get(earlier.finding.path)
        if earlier.standing in ("undone", "refuted") or not file or file.skipped:
            continue
        if any(is_said_again(earlier, finding) for finding in found):
            continue
        finding = _with_todays_quotes(earlier.finding, captured)
        lost_a_quote = len(finding.evidence) < len(earlier.finding.evidence)
        if lost_a_quote or earlier.file_digest != material.digest(file):
            doubted.append(finding)
    return doubted


def _with_todays_quotes(finding: Finding, captured: CapturedChange) -> Finding:
    """A verifier trusts quotes to exist, so those that no longer do are told as history."""
    evidence, lost = [], []
    for item in with_rules_restored(finding, captured.organisation).evidence:
        if still := _still(item, captured):
            evidence.append(still)
        else:
            lost.append(f"{item.path}: {item.quote}")
    failure = finding.failure
    if lost:
        failure += "\nIt rested on this code, which has since been edited, moved or removed:\n"
        failure += clip("\n".join(lost), MAX_OLD_QUOTES)
    return finding.model_copy(update={"evidence": evidence, "failure": failure})


def _still(item: Evidence, captured: CapturedChange) -> Evidence | None:
    if item.side == "trusted":
        return item
    found = ground(item.path, item.line, item.quote, item.side, captured.files, captured.repository)
    return found if found and found.side == item.side else None
