"""`discuss`: asks the reviewer about one finding."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from rich.console import Console

from reviewer.cli.options import MODEL_FLAGS, add_run, add_settings, choices_from, remark, run_file
from reviewer.errors import UsageError
from reviewer.redaction import redact
from reviewer.report.safe import plain
from reviewer.report.terminal import finding_view
from reviewer.runs.diary import find_finding
from reviewer.runs.store import load_run
from reviewer.text import decode_saved


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("finding", metavar="FINDING", help="its id, the start of its id, or its number")
    about = "the question; with none, a conversation in a terminal, or else standard input"
    parser.add_argument("text", metavar="TEXT", nargs="*", help=about)
    add_settings(parser, (*MODEL_FLAGS, "max_cost", "language"))


def main(arguments: Namespace) -> int:
    from reviewer.api import discuss, why_no_model
    from reviewer.targets import recapture

    choices = choices_from(arguments)
    settings = choices.settings()
    run = load_run(run_file(arguments.run, settings))
    finding = find_finding(run, arguments.finding, held_too=True)
    if why_no_model(settings):
        raise UsageError("a question needs a model. Set a key, such as ANTHROPIC_API_KEY; `doctor` checks it.")
    if not arguments.text and sys.stdin.isatty():
        Console(highlight=False).print(finding_view(finding))
        questions = _conversation()
    elif question := (" ".join(arguments.text) or decode_saved(sys.stdin.buffer.read(), "standard input")).strip():
        questions = iter([question])
    else:
        raise UsageError("there is no question. Give it after the finding's id, or on standard input.")
    thread: list[str] = []
    with ExitStack() as stack:
        subject = recapture(run.change, finding.path, settings, stack)
        for notice in subject.notices:
            remark(f"Note: {notice}")
        for question in questions:
            with Console(stderr=True).status("Reading the code"):
                reply = discuss(subject, finding, thread, question, choices)
            print(plain(redact(reply.text)))
            if reply.withdrawn:
                print(f"The reviewer withdraws this finding. To record that: triage --false-positive {finding.id}")
            thread += [f"The author: {question}", f"You: {reply.text}"]
    return 0


def _conversation() -> Iterator[str]:
    print("\nAsk about it. An empty line ends the conversation.")
    with suppress(EOFError):
        while question := input("\n> ").strip():
            yield question
