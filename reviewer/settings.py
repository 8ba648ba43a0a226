"""Every option, once. Action inputs, flags, variables and `reviews/config.toml` all map onto this model."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from reviewer.errors import UsageError, suggest
from reviewer.redaction import remember_secret
from reviewer.runs.run import Run, Setting
from reviewer.text import clip

PREFIX = "CODE_REVIEW_AGENT_"
EXEC_FORBIDDEN = f"{PREFIX}EXEC=off forbids running code"


@dataclass(frozen=True)
class Option:
    """An option's meaning, and the places that may set it."""

    help: str
    value: str = ""  # what its value is called in usage text; empty for a switch
    flag: bool = True
    input: bool = True
    config: bool = False
    variables: tuple[str, ...] = ()


def _split(value: Any) -> Any:
    """A list given as text holds items apart by commas or line breaks."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return [part.strip() for item in value for part in re.split(r"\n|,(?![^{]*})", item) if part.strip()]
    return value


def _endpoint(value: Any) -> Any:
    if value and not str(value).lower().startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Endpoint = Annotated[str | None, BeforeValidator(_endpoint)]
FailOn = Literal["never", "high", "any", "changes-requested", "partial"]


def _model(role: str, does: str, *, input: bool = True) -> Option:
    return Option(f"The model that {does}, if not `model`.", "M", input=input, variables=(PREFIX + role,))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: Annotated[
        str | None,
        Option(
            "The model for every role, as provider:model; `none` runs the embedded checks alone. "
            "The default is anthropic:claude-sonnet-5-5, or the like model of the provider whose key is set.",
            "M",
            variables=(PREFIX + "MODEL",),
        ),
    ] = None
    planner_model: Annotated[str | None, _model("PLANNER", "plans")] = None
    reviewer_model: Annotated[str | None, _model("REVIEWER", "proposes findings")] = None
    verifier_model: Annotated[str | None, _model("VERIFIER", "verifies findings")] = None
    judge_model: Annotated[str | None, _model("JUDGE", "grades a benchmark", input=False)] = None
    api_key: Annotated[
        SecretStr | None,
        Option(
            "The key for `model`, if not in its provider's usual variable.",
            "KEY",
            flag=False,
            variables=(PREFIX + "API_KEY",),
        ),
    ] = None
    api_base: Annotated[
        Endpoint, Option("Another endpoint for the provider of `model`.", "URL", variables=(PREFIX + "API_BASE",))
    ] = None
    github_token: Annotated[
        SecretStr | None,
        Option(
            "The token that reads the pull request and posts the review.",
            "TOKEN",
            flag=False,
            variables=("GITHUB_TOKEN", "GH_TOKEN"),
        ),
    ] = None
    post: Annotated[bool, Option("Post the review. The Action does unless told not to.")] = False
    limit: Annotated[int, Field(ge=0), Option("The most findings to report.", "N", config=True)] = 5
    include_medium: Annotated[bool, Option("Also report findings of medium confidence.", config=True)] = False
    specialists: Annotated[Names, Option("The specialists to run, or `all`.", "a,b", config=True)] = (
        "correctness",
        "security",
        "tests",
        "performance",
    )
    quick: Annotated[bool, Option("Run only security and data-integrity, with no plan call.", config=True)] = False
    intent: Annotated[
        str | None,
        Option(
            "Check that the change does what this says. `true` takes a pull request's description and linked issue.",
            "TEXT|@FILE",
        ),
    ] = None
    only: Annotated[Names, Option("Review only the files that match.", "GLOB", config=True)] = ()
    exclude: Annotated[Names, Option("Skip the files that match.", "GLOB", config=True)] = ()
    drafts: Annotated[bool, Option("Review draft pull requests too.", flag=False)] = False
    full: Annotated[bool, Option("Read everything again, reusing no earlier run.", input=False)] = False
    exec: Annotated[bool, Option("Run the project's checks, and prove findings, in a sandbox.")] = False
    subagents: Annotated[
        int, Field(ge=0), Option("The most follow-up readers; 0 turns them off.", "N", config=True)
    ] = 2
    max_cost: Annotated[float, Field(gt=0), Option("The most that one review may spend, in dollars.", "USD")] = 5
    concurrency: Annotated[int, Field(ge=1, le=256), Option("The most model calls at once.", "N")] = 16
    call_timeout: Annotated[float, Field(gt=0), Option("How long one model call may take.", "SECONDS")] = 300
    context_window: Annotated[
        int | None, Field(ge=4096), Option("The model's window, where litellm doesn't know it.", "TOKENS")
    ] = None
    verify_batch: Annotated[int, Field(ge=1), Option("The most candidates that one verifier takes.", "N")] = 10
    language: Annotated[
        str | None, Field(max_length=60), Option("The language that findings are written in.", "NAME", config=True)
    ] = None
    timeout_minutes: Annotated[
        float, Field(gt=0), Option("When to stop, and report what has been verified as `partial`.", "N")
    ] = 30
    fail_on: Annotated[FailOn, Option("Exit with status 3 on: high, any, changes-requested or partial.", "WHAT")] = (
        "never"
    )
    artifact_name: Annotated[
        str | None, Option("The artifact's name. The default is unique to the job.", "NAME", flag=False)
    ] = None
    pull_request: Annotated[
        int | None, Field(ge=1), Option("The pull request, for events that carry none.", "N", flag=False)
    ] = None
    skip_labels: Annotated[
        Names, Option("Skip a pull request with one of these labels.", "a,b", flag=False, input=False, config=True)
    ] = ()
    skip_authors: Annotated[
        Names, Option("Skip a pull request by one of these logins.", "a,b", flag=False, input=False, config=True)
    ] = ()
    checks: Annotated[
        tuple[str, ...],
        Option(
            "With `exec`, commands to run in place of the detected checks.",
            "COMMANDS",
            flag=False,
            input=False,
            config=True,
        ),
    ] = ()
    home: Annotated[
        Path,
        Option(
            "Where saved runs and the diary are kept.", "FOLDER", flag=False, input=False, variables=(PREFIX + "HOME",)
        ),
    ] = Path(".code-review-agent")

    def tripped(self, run: Run) -> bool:
        """Whether `fail_on` applies. Findings past the cap, and open ones from earlier runs, count."""
        capped = [held.finding for held in run.suppressed if held.reason == "over-limit"]
        open_findings = [*run.findings, *run.carried, *(f for f in capped if f.standard != "advisory")]
        return {
            "never": False,
            "high": any(finding.severity == "high" for finding in open_findings),
            "any": bool(open_findings),
            "changes-requested": run.verdict == "request-changes",
            "partial": run.status == "partial",
        }[self.fail_on]


OPTIONS = {
    name: next(item for item in field.metadata if isinstance(item, Option))
    for name, field in Settings.model_fields.items()
}


def public_name(name: str) -> str:
    return name.replace("_", "-")


def exec_forbidden() -> bool:
    return os.environ.get(f"{PREFIX}EXEC", "").strip().lower() in ("off", "false", "no", "0")


def project_root() -> Path:
    """The top of the work tree, as a path from here; this folder when it is in none."""
    tops = (Path(*[".."] * depth) for depth in range(len(Path.cwd().parts)))
    return next((top for top in tops if (top / ".git").is_file() or (top / ".git" / "HEAD").is_file()), Path())


def default_home() -> Path:
    return project_root() / str(Settings.model_fields["home"].default)


def places_of(name: str) -> list[str]:
    option = OPTIONS[name]
    flag = f"--{public_name(name)} {option.value}".strip()
    return [*[flag] * option.flag, *["input"] * option.input, *option.variables, *["config.toml"] * option.config]


def default_of(name: str) -> str:
    default = Settings.model_fields[name].default
    return _shown(default) if default else ""


def _shown(value: object) -> str:
    text = ", ".join(value) if isinstance(value, tuple) else str(value)
    return text.lower() if isinstance(value, bool) else text.removesuffix(".0") if isinstance(value, float) else text


class Given(NamedTuple):
    value: Any
    source: str  # as a user would name it: "--limit", "input limit", "reviews/config.toml line 3"


@dataclass(frozen=True)
class Choices:
    """The options that someone set, by field name, each with where it came from."""

    given: Mapping[str, Given]

    def __or__(self, stronger: "Choices") -> "Choices":
        given = dict(self.given)
        if "model" in stronger.given:  # it sets every role, so weaker choices of a role give way too
            given = {name: item for name, item in given.items() if not name.endswith("er_model")}
        if "specialists" in stronger.given:
            given.pop("quick", None)
        return Choices({**given, **stronger.given})

    def settings(self) -> Settings:
        for name, given in self.given.items():
            if name not in OPTIONS:
                raise UsageError(f"{given.source} is not a setting. {suggest(name, OPTIONS)}")
        try:
            settings = Settings(**{name: given.value for name, given in self.given.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            given = self.given[str(problem["loc"][0])]
            rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise UsageError(f"{given.source} can't be {problem['input']!r}: {rule}.") from error
        for secret in (settings.api_key, settings.github_token):
            remember_secret(secret.get_secret_value() if secret else None)
        return settings

    def in_force(self) -> Iterator[Setting]:
        """For the summary. Secrets and addresses are named but never shown."""
        for name, value in self.settings():
            if name != "home" and (value or name in self.given):
                shown = "(set)" if name in ("api_key", "api_base", "github_token") else clip(_shown(value), 200)
                source = self.given[name].source if name in self.given else "default"
                yield Setting(name=public_name(name), value=shown, source=source)


def from_variables(environ: Mapping[str, str]) -> Choices:
    return Choices(
        {
            name: Given(environ[variable].strip(), variable)
            for name, option in OPTIONS.items()
            for variable in reversed(option.variables)
            if environ.get(variable, "").strip()
        }
    )


def from_environment() -> Choices:
    """Where a program on someone's own machine starts from."""
    return from_values("default", home=default_home()) | from_variables(os.environ)


def from_inputs(environ: Mapping[str, str]) -> Choices:
    values = {name: environ.get(f"INPUT_{public_name(name).upper()}", "").strip() for name in OPTIONS}
    given = {name: Given(value, f"input {public_name(name)}") for name, value in values.items() if value}
    return Choices({"post": Given(True, "default"), **{n: item for n, item in given.items() if OPTIONS[n].input}})


def from_values(source: str, **values: Any) -> Choices:
    """Options set by a program or a comment command. `{}` in `source` stands for each option's name."""
    return Choices({name: Given(value, source.format(public_name(name))) for name, value in values.items()})
