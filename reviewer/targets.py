"""Tells what kind of change a target names, and how to capture it."""

from pathlib import Path

from reviewer.change.fixtures import fixture_capture
from reviewer.errors import UsageError
from reviewer.github.address import parse_pull
from reviewer.settings import Settings
from reviewer.subject import Capture
from reviewer.text import decode_saved


def capture_for(target: str | None, settings: Settings) -> Capture:
    if target and target.startswith("fixture:"):
        return fixture_capture(target.removeprefix("fixture:"))
    if target and (address := parse_pull(target)):
        from reviewer.github.capture import pull_capture
        from reviewer.github.client import GitHub

        return pull_capture(GitHub.from_environment(settings), address, settings)
    raise UsageError(
        f'"{target}" is not a target. Give a pull request (owner/repo#7 or its URL), a range (main...HEAD), '
        "a patch file or -, or fixture:NAME; or nothing, for the local changes."
    )


def read_intent(value: str) -> str:
    """`@FILE` stands for that file's text."""
    if not value.startswith("@"):
        return value
    try:
        return decode_saved(Path(value[1:]).expanduser().read_bytes(), value[1:])
    except OSError as error:
        raise UsageError(f"could not read the intent from {value[1:]}: {error.strerror}. Check the path.") from error
