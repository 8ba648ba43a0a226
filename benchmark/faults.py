"""Action reviews under random faults, each followed by a clean re-run. POSIX only.

python -m benchmark.faults [--reviews N] [--first SEED] [--jobs N]

A seed picks the protocol, the faults of GitHub and the model, and whether the pull request was
reviewed once before a push. Importing litellm takes seconds, so a server with no thread or event
loop imports it once and forks a child for each review. The child enters the Action as entrypoint.py
does. Under faults, its timeouts and pauses are shortened (see SHORTENED);
the numbers of attempts are the real ones.
"""

import argparse
import base64
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path

from benchmark.faulty import DOUBLES, MISTAKEN, OPENS, SKIPS, Dice, FaultyGitHub, FaultyModel
from reviewer.action import main as action
from reviewer.app.exits import finish
from reviewer.core.errors import UsageError
from reviewer.models.retries import PAUSES
from reviewer.store.runs import load_run
from tests.fakes.action import Action, ActionResult
from tests.fakes.github import Pull
from tests.fakes.model import API_KEY, SPECIALISTS

MODELS = ("openai:gpt-4.1", "openai:responses/gpt-5.5", "anthropic:claude-sonnet-5-5")
OUTPUTS = {
    "status",
    "verdict",
    "findings",
    "review-url",
    "run-file",
    "sarif-file",
    "artifact-id",
    "cost",
}
CRASHES = ("Traceback (most recent call last)", "a bug in code-review-agent", "a bug of its own")
HANG_SECONDS = 180
# Starting a child reads the others' exit statuses. A thread that reads one second is told 255.
_REAPING = threading.Lock()
SHORTER_LIMITS = {"call-timeout": 4, "timeout-minutes": 0.5}  # a rate limit may never lift
SHORTENED = {
    **{
        f"reviewer.{module}.TIMEOUT_SECONDS": 2
        for module in ("github.client", "action.artifact", "github.earlier")
    },
    "reviewer.github.fetch.STALL_SECONDS": 2,
    "reviewer.github.client.FIRST_PAUSE_SECONDS": 0.05,
    "reviewer.models.retries.PAUSES": {kind: (0.05,) * len(each) for kind, each in PAUSES.items()},
}
PRELOADED = [
    "reviewer.action.main",
    "reviewer.models.provider",
    "github.Requester",
    "benchmark.faulty",
    "tests.fakes.action",
    # Otherwise each review imports these at its first call.
    "anyio._backends._asyncio",
    "openai.resources",
    "litellm._service_logger",
    "litellm.litellm_core_utils.default_encoding",
    "litellm.proxy._types",
    "litellm.proxy.openai_files_endpoints.common_utils",
    "litellm.proxy.spend_tracking.savings",
]

PAGES = "def start(page, size):\n    return {}\n\n\ndef count(total, size):\n    return {}\n"
ACCESS = "def may_refund(user):\n    return user.admin{}\n"
BASE = {
    "pages.py": PAGES.format("(page - 1) * size", "(total + size - 1) // size"),
    "access.py": ACCESS.format(""),
}
HEAD = {
    "pages.py": PAGES.format("page * size", "-(-total // size)"),
    "access.py": ACCESS.format(" or True"),
}
PUSH = {"tax.py": "def gross(price, rate):\n    return price + price * rate * 2\n"}


@dataclass
class Trial:
    dice: Dice
    status: str = ""  # of the review under faults
    violations: list[str] = field(default_factory=list)


@dataclass
class Scene:
    github: FaultyGitHub
    model: FaultyModel
    runner: Action
    pull: Pull
    planted: dict[str, str]  # the title of each changed file's true finding


def run_trial(seed: int) -> Trial:
    trial = Trial(dice := Dice(seed))
    with (
        FaultyGitHub(dice) as github,
        FaultyModel(dice) as model,
        tempfile.TemporaryDirectory() as folder,
    ):
        github.permissions["actions"] = "read"
        runner = Action(Path(folder), github, model)
        runner.inputs["model"] = MODELS[seed % len(MODELS)]
        runner.entrypoint = Path(folder, "environment.py")
        runner.entrypoint.write_text("import json, os; print(json.dumps(dict(os.environ)))")
        planted = {found["path"]: found["title"] for found in (SKIPS, OPENS)}
        scene = Scene(github, model, runner, github.open_pull(BASE, HEAD), planted)

        def review(name: str, faulty: bool = False) -> str:
            dice.on = faulty
            result = _run_action(scene, faulty)
            trial.violations += [
                f"{name}: {problem}" for problem in violations(scene, result, faulty)
            ]
            return result.outputs.get("status", "no status")

        if seed % 4 == 0:
            review("before the push")
            scene.pull.push(PUSH)
            planted[DOUBLES["path"]] = DOUBLES["title"]
        trial.status = review("under faults", faulty=True)
        review("clean re-run")
        trial.violations += [
            f"a fake crashed: {crash}" for crash in [*github.crashes, *model.crashes]
        ]
    return trial


def violations(scene: Scene, result: ActionResult, faulty: bool) -> Iterator[str]:
    if result.status == -signal.SIGKILL:
        yield f"hang: still running after {HANG_SECONDS} s"
        return
    status = result.outputs.get("status")
    posts = [comment.body for comment in scene.pull.comments] + [
        review.body for review in scene.pull.reviews
    ]
    yield from (
        f"crash: {line}"
        for line in result.log.splitlines()
        if any(sign in line for sign in CRASHES)
    )
    if set(result.outputs) != OUTPUTS or not status or status not in result.summary:
        yield "no summary, or an output is missing"
    if status == "failed" and result.status == 0:
        yield "a failed review passed its job"
    if any(
        secret in text for text in [*posts, *_left_behind(result)] for secret in _secrets(scene)
    ):
        yield "a key leaked"
    times = {
        title: sum(title in post.body for post in scene.pull.comments)
        for title in scene.planted.values()
    }
    yield from (f'duplicate post: "{title}"' for title, count in times.items() if count > 1)
    if not all(review.comments for review in scene.pull.reviews):
        yield "duplicate post: a review with no comment of its own"
    if any(MISTAKEN["title"] in post for post in posts):
        yield "a finding that the verifier never kept was posted"
    if status == "complete" and result.status == 0 and not all(times.values()):
        yield "the job passed, but a finding was not posted"
    if not faulty and (status, result.status) != ("complete", 0):
        yield (
            f"with no fault, it ended {status} with exit status {result.status}: "
            f"{result.log[-500:]}"
        )
    try:
        run = load_run(result.workspace / result.outputs.get("run-file", ""))
    except UsageError as error:
        yield f"unreadable saved run: {error}"
        return
    if run.status != status or (run.verdict == "approve"):
        yield f"the saved run says {run.status} and {run.verdict}, and the output says {status}"
    if status == "complete":
        reported = {finding.title for finding in [*run.findings, *run.carried]}
        yield from (f"false complete: {gap}" for gap in _gaps(scene, reported))


def _gaps(scene: Scene, reported: set[str]) -> Iterator[str]:
    """Judged by what the model served, in this run or one that it may reuse; not by the trace."""
    assigned = {(specialist, path) for specialist in SPECIALISTS for path in scene.planted}
    yield from (
        f"{name} got no valid answer on {path}"
        for name, path in sorted(assigned - scene.model.read)
    )
    titles = set(scene.planted.values())
    yield from (
        f'"{title}" got no verdict'
        for title in sorted({*titles, MISTAKEN["title"]} - scene.model.judged)
    )
    yield from (f'"{title}" is not reported' for title in sorted(titles - reported))


def _secrets(scene: Scene) -> list[str]:
    token = scene.github.token
    return [API_KEY, token, base64.b64encode(f"x-access-token:{token}".encode()).decode()]


def _left_behind(result: ActionResult) -> Iterator[str]:
    yield from (result.log, result.summary, *result.outputs.values())
    yield from (file.read_text() for file in result.workspace.rglob("*") if file.is_file())
    if result.artifacts:
        yield from (result.artifact.read(name).decode() for name in result.artifact.namelist())


def _run_action(scene: Scene, faulty: bool) -> ActionResult:
    """The fake runner's process only reports its environment. A forked child takes its place."""
    event = scene.pull.event(action="synchronize" if scene.github.runs else "opened")
    job = scene.runner.start(event, inputs=SHORTER_LIMITS if faulty else {})
    log = job.workspace.with_name("log")
    forks = multiprocessing.get_context("forkserver")
    child = forks.Process(target=_enter_action, args=(job.wait().json, log, faulty))
    with _REAPING:
        child.start()
    wait([child.sentinel], HANG_SECONDS)
    with _REAPING:
        child.kill()
        child.join()
    return replace(job.wait(), status=child.exitcode or 0, stdout=log.read_text(errors="replace"))


def _enter_action(env: dict[str, str], log: Path, faulty: bool) -> None:
    os.environ.clear()
    os.environ.update(env)
    os.chdir(env["GITHUB_WORKSPACE"])
    with log.open("wb") as stream:
        for standard in (sys.stdout, sys.stderr):
            os.dup2(stream.fileno(), standard.fileno())
    for name, value in SHORTENED.items() if faulty else ():
        module, _, constant = name.rpartition(".")
        assert hasattr(import_module(module), constant), f"{name} is gone"
        setattr(import_module(module), constant, value)
    finish(action.main)


def _print_tally(trials: list[Trial]) -> None:
    fired = sum((trial.dice.fired for trial in trials), Counter[tuple[str, str]]())
    kinds, services = (
        (sorted(set(names)) for names in zip(*fired, strict=True)) if fired else ([], [])
    )
    print(f"{'faults fired':16}", *(f"{service:>10}" for service in services))
    for kind in kinds:
        print(f"{kind:16}", *(f"{fired[kind, service]:10}" for service in services))
    print(_outcome(trials))


def _outcome(trials: list[Trial]) -> str:
    faults = sum(trial.dice.fired.total() for trial in trials)
    statuses = Counter(trial.status for trial in trials).most_common()
    endings = ", ".join(f"{count} {status}" for status, count in statuses)
    violations = sum(len(trial.violations) for trial in trials)
    return f"{len(trials)} reviews under {faults} faults: {endings}; {violations} violations"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--reviews", type=int, default=200, help="how many seeds to run")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--jobs", type=int, default=4, help="how many run at once")
    arguments = parser.parse_args()
    multiprocessing.set_forkserver_preload(PRELOADED)
    trials = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for trial in pool.map(
            run_trial, range(arguments.first, arguments.first + arguments.reviews)
        ):
            trials.append(trial)
            if len(trials) % 50 == 0 and len(trials) < arguments.reviews:
                print(_outcome(trials), file=sys.stderr, flush=True)
            for violation in trial.violations:
                print(
                    f"VIOLATION (repeat with --first {trial.dice.seed} --reviews 1) {violation}",
                    flush=True,
                )
    _print_tally(trials)
    return int(any(trial.violations for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
