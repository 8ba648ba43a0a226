"""The only code that runs a change's code. docs/sandbox.md says what it protects."""

from reviewer.sandbox.results import CheckResult, Limits, Outcome, SandboxUnavailable
from reviewer.sandbox.workbench import Workbench, open_workbench

__all__ = ["CheckResult", "Limits", "Outcome", "SandboxUnavailable", "Workbench", "open_workbench"]
