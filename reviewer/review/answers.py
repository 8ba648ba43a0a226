"""What models answer. The schemas state bounds, which keep small models from running on; parsing clips instead."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reviewer.change.diff import Side
from reviewer.runs.findings import Confidence, Edit, Repro, Severity
from reviewer.text import clip, one_line

MAX_CANDIDATES = 20
_SYNONYMS = {"right": "head", "new": "head", "left": "base", "old": "base", "critical": "high"}


def _bounded(limit: int) -> Any:
    return Field(json_schema_extra={"maxLength": limit})


def _at_most(limit: int) -> Any:
    return Field(json_schema_extra={"maxItems": limit})


def _word(value: Any) -> Any:
    return _SYNONYMS.get(value.strip().lower(), value.strip().lower()) if isinstance(value, str) else value


def _confidence(value: Any) -> Any:
    return "medium" if _word(value) == "low" else _word(value)


def _title(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return clip(one_line(text), 200)


def _list(value: Any) -> Any:
    """Some models send a nested list as a string of JSON."""
    return json.loads(value) if isinstance(value, str) and value.count("[") < 500 else value


def _no_defaults(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():  # strict structured output refuses them
        field.pop("default", None)
        field.pop("title", None)


Word = BeforeValidator(_word)
Items = BeforeValidator(_list)
Path = Annotated[str, _bounded(300), AfterValidator(lambda text: clip(text, 4096))]
Title = Annotated[str, _bounded(150), AfterValidator(_title)]
Prose = Annotated[str, _bounded(1000), AfterValidator(lambda text: clip(text.strip(), 2000))]
LineNumber = Annotated[int, AfterValidator(lambda line: max(0, min(line, 10**9)))]


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_extra=_no_defaults)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class Assignment(Answer):
    specialist: Annotated[str, _bounded(40), Word]
    paths: Annotated[list[Path], Items, _at_most(40)]
    focus: Prose = ""


class Plan(Answer):
    """Which specialists read which files."""

    assignments: Annotated[list[Assignment], Items, _at_most(16)]


class Quote(Answer):
    path: Path
    line: LineNumber = 0
    quote: Annotated[str, _bounded(1000), AfterValidator(lambda text: clip(text, 4000))]


class Candidate(Answer):
    path: Path
    line: LineNumber
    side: Annotated[Side, Word] = "head"
    title: Title
    failure: Prose
    severity: Annotated[Severity, Word]
    evidence: Annotated[list[Quote], Items, _at_most(6)]
    fix: Prose = ""
    edits: Annotated[list[Edit], Items, _at_most(6)] = []


class Candidates(Answer):
    """Your answer, which ends your turn. `findings` is empty when you found nothing."""

    findings: Annotated[list[Candidate], Items, _at_most(MAX_CANDIDATES)]
    question: Prose = ""
    reply: Annotated[Prose, Field(description="Empty, unless your brief asks for one.")] = ""


class Verdict(Answer):
    id: int
    reason: Prose = ""
    decision: Annotated[Literal["keep", "reject"], Word]
    confidence: Annotated[Confidence, BeforeValidator(_confidence)] = "medium"
    repro: Repro | None = None


class Verdicts(Answer):
    """Your answer, which ends your turn: one verdict for every candidate."""

    verdicts: Annotated[list[Verdict], Items, _at_most(MAX_CANDIDATES)]


class Reply(Answer):
    """Your answer, which ends your turn."""

    text: Prose
    withdrawn: bool = False
