"""The speed runs' pull request and servers, and one measured run of a reviewer against them."""

import json
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.fakes.action import Action
from tests.fakes.github import FakeGitHub, Pull
from tests.fakes.github_routes import Call, route
from tests.fakes.model import ScriptedModel, Text, candidate
from tests.fakes.model_formats import ModelRequest
from tests.fakes.process import Process, clean_env

GITHUB_SECONDS, MODEL_SECONDS = 0.1, 1.0
MODEL = "gpt-5.5"  # one that both tools know
FRESH_DOLLARS, READ_RATE = 5e-6, 0.1  # its price for a token, and a cached token's share of that
HUNKS, LINES_A_HUNK, FILES_A_FOLDER = (
    4,
    5,
    10,
)  # each of those lines is replaced: 40 changed lines a file
FAULTY_LINE = 10
_MARK = re.compile(r"mark_\d+_\d+_\d+")


def path_of(number: int) -> str:
    return f"src/area_{number // FILES_A_FOLDER}/orders_{number}.py"


def source(number: int, version: int) -> str:
    """A module that calls the previous one. Version 0 is the base; later ones mark added lines."""
    other = max(number - 1, 0)
    helper = (
        f"from {path_of(other)[:-3].replace('/', '.')} import rate_{other}"
        if number
        else "import math"
    )
    lines = [helper, ""]
    for hunk in range(HUNKS):
        lines += [
            "",
            f"def settle_{number}_{hunk}(order, ledger):",
            '    """Books one order and returns its total."""',
        ]
        lines += [
            f"    total = rate_{other}(order)",
            *(f"    ledger.check(order, {step})" for step in range(3)),
        ]
        for row in range(LINES_A_HUNK):
            label = f"mark_{number}_{hunk}_{row}" if version else "previous"
            lines.append(
                f'    total += ledger.book(order.items[{row}].price * {version + 1}, "{label}")'
            )
        lines += [
            *(f"    ledger.close(order, {step})" for step in range(4)),
            "    return total",
            "",
        ]
    return "\n".join([*lines, "", f"def rate_{number}(order):", "    return order.rate", ""])


@dataclass
class Measure:
    seconds: float = 0
    megabytes: float = 0
    requests: int = 0
    calls: int = 0
    characters: int = 0
    billed: float = 0  # input, as the fresh tokens that would cost as much
    marks: set[str] = field(
        default_factory=set
    )  # the added lines that reached a model which could report on them
    comments: int = 0


@dataclass
class Bench:
    github: FakeGitHub
    model: ScriptedModel
    pull: Pull
    folder: Path
    files: int

    def ours(self, inputs: Mapping[str, object] | None = None, event: str = "opened") -> Measure:
        with Action(self.folder, self.github, self.model) as action:
            given = {"model": f"openai:{MODEL}", "max-cost": 1000, **(inputs or {})}
            measure = self._watch()
            return self._finish(
                action.start(self.pull.event("pull_request", event), inputs=given), measure
            )

    def peer(self, python: Path) -> Measure:
        """PR-Agent's `improve`, through its Action runner."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "event.json").write_text(json.dumps(self.pull.event("pull_request", "opened")))
        tokenizers = next(
            python.parent.parent.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
        )
        env = {
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_TOKEN": self.github.token,
            "GITHUB__BASE_URL": self.github.api_url,
            "OPENAI_KEY": "stand-in",
            "OPENAI__API_BASE": f"{self.model.url}/v1",
            "GITHUB_ACTION_CONFIG__AUTO_DESCRIBE": "false",
            "GITHUB_ACTION_CONFIG__AUTO_REVIEW": "false",
            "TIKTOKEN_CACHE_DIR": str(tokenizers),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        }
        command = [str(python), "-m", "pr_agent.servers.github_action_runner"]
        measure = self._watch()
        return self._finish(Process(command, folder, folder, clean_env(folder, env)), measure)

    def _watch(self) -> Measure:
        measure = Measure(seconds=time.monotonic(), requests=len(self.github.requests))

        def observe(call: ModelRequest) -> None:
            measure.calls += 1
            measure.characters += call.characters
            measure.billed += call.input.total - (1 - READ_RATE) * call.input.read
            if call.brief == "correctness" or (call.step is None and not _is_scoring(call)):
                measure.marks.update(_MARK.findall(call.text))

        self.model.observe = observe
        return measure

    def _finish(self, process: Process, measure: Measure) -> Measure:
        while process.popen.poll() is None:
            with suppress(OSError, IndexError):
                measure.megabytes = max(measure.megabytes, _megabytes(process.pid))
            time.sleep(0.01)
        measure.seconds = time.monotonic() - measure.seconds
        measure.requests = len(self.github.requests) - measure.requests
        measure.comments = sum(
            "Prices are doubled" in c.body for c in [*self.pull.comments, *self.pull.issue_comments]
        )
        if process.popen.returncode or measure.comments != 1:
            raise SystemExit(
                "the run did not post its one finding:\n"
                f"{process.stdout[-3000:]}{process.stderr[-3000:]}"
            )
        return measure


@contextmanager
def stand_ins(files: int, *, latency: bool = True) -> Iterator[Bench]:
    """All four specialists are assigned every file, and there is one finding, in the first file."""
    with (
        FakeGitHub(latency=GITHUB_SECONDS * latency, validate=False) as github,
        ScriptedModel(latency=MODEL_SECONDS * latency, keep_bodies=False) as model,
        tempfile.TemporaryDirectory() as folder,
    ):
        github.permissions |= {"actions": "read", "issues": "write"}
        base, head = ({path_of(n): source(n, version) for n in range(files)} for version in (0, 1))
        quote = head[path_of(0)].split("\n")[FAULTY_LINE - 1]
        found = {
            "findings": [candidate(path_of(0), FAULTY_LINE, quote, title="Prices are doubled")]
        }
        model.on("Candidates", found, brief="correctness", when=f'<diff path="{path_of(0)}"')
        model.on(None, lambda call: _peer_answer(call, quote), when=lambda call: call.step is None)
        yield Bench(github, model, github.open_pull(base=base, head=head), Path(folder), files)


def _megabytes(pid: int) -> float:
    """The process's own peak, or what it holds now together with its second process."""

    def size(process: Path, field: str) -> float:
        return int((process / "status").read_text().split(field)[1].split()[0]) * 1024 / 1e6

    own = Path(f"/proc/{pid}")
    children = [own.with_name(n) for n in (own / f"task/{pid}/children").read_text().split()]
    second = [each for each in children if b"second_process" in (each / "cmdline").read_bytes()]
    return max(size(own, "VmHWM:"), sum(size(each, "VmRSS:") for each in (own, *second)))


@route("GET", "~/languages")
def _languages(call: Call) -> dict[str, int]:
    """Only the peer asks for this, and for labels."""
    return {"Python": 1}


@route("GET", r"~/issues/\d+/labels")
def _labels(call: Call) -> list[object]:
    return []


def _is_scoring(call: ModelRequest) -> bool:
    return "suggestion_score" in call.text


def _peer_answer(call: ModelRequest, quote: str) -> Text:
    """PR-Agent reads YAML, of which JSON is a subset."""
    suggestion = {
        "relevant_file": path_of(0),
        "language": "python",
        "existing_code": quote,
        "improved_code": quote.replace("* 2", "* 1"),
        "suggestion_content": "Prices are doubled.",
        "one_sentence_summary": "Prices are doubled",
        "label": "possible issue",
        "suggestion_summary": "Prices are doubled",
        "relevant_lines_start": FAULTY_LINE,
        "relevant_lines_end": FAULTY_LINE,
        "suggestion_score": 9,
        "why": "Every order is overcharged.",
    }
    return Text(json.dumps({"code_suggestions": [suggestion] if "mark_0_0_0" in call.text else []}))
