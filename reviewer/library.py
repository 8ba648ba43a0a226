"""The front door for Python programs."""

import os

from reviewer.api import run_review
from reviewer.errors import ReviewError, UsageError
from reviewer.runs.findings import Finding
from reviewer.runs.run import Run
from reviewer.runs.store import load_run, save_run
from reviewer.settings import from_environment, from_values
from reviewer.targets import capture_for, read_intent, with_false_positives

__all__ = ["Finding", "ReviewError", "Run", "UsageError", "load_run", "review_target", "save_run"]


def review_target(target: str | os.PathLike[str] | None = None, **options: object) -> Run:
    """Reviews any target of the `review` command, with its settings as keywords. Saves and posts nothing.

    A wrong target or setting raises UsageError. A review that fails is returned, with its `status` and `reason`.
    """
    if options.get("post"):
        raise UsageError("review_target posts nothing. Save the run, and give its file to `code-review-agent post`.")
    if isinstance(intent := options.get("intent"), str):
        options["intent"] = read_intent(intent)
    choices = from_environment() | from_values("the argument {}", **options)
    settings = choices.settings()
    run = run_review(with_false_positives(capture_for(os.fspath(target or ""), settings), settings.home), choices)
    if run.status == "cancelled":  # by Ctrl-C, which is the program's to handle
        raise KeyboardInterrupt
    return run
