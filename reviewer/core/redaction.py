"""Masks our own secrets, and credentials of a known shape, in whatever leaves the process."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

MASK = "[masked]"
PRIVATE_KEY = "private key"
SHORTEST_SECRET = 8  # masking a dummy key such as "x" would shred every text


class Shape(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    clue: str  # text that every match holds, and that is much quicker to look for


def _shape(name: str, prefix: str, body: str) -> Shape:
    """The clue is the longest literal text in the prefix's pattern."""
    literals = re.findall(r"[\w-]+", re.sub(r"\[.*?]|\(.*?\)|\{.*?}|\\\w", " ", prefix))
    return Shape(name, re.compile(f"{prefix}(?P<secret>{body})"), max(literals, key=len))


SHAPES = (
    _shape("GitHub token", "ghs_", r"[0-9]+_[A-Za-z0-9_-]{10,}+(?:\.[A-Za-z0-9_-]++){2}"),
    _shape("GitHub token", "gh[pousr]_", "[A-Za-z0-9]{36,255}"),
    _shape("GitHub token", "github_pat_", "[A-Za-z0-9_]{60,255}"),
    _shape("GitLab token", "glpat-", "[A-Za-z0-9_-]{20,255}"),
    _shape("AWS access key", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    *(
        _shape(
            "AWS access key",
            rf"""{label}[\\"' \]]{{0,5}}[:=][\\"' ]{{0,5}}""",
            r"[A-Za-z0-9/+]{40}(?![\w/+])",
        )
        for label in ("secret_access_key", "SECRET_ACCESS_KEY", "[sS]ecretAccessKey")
    ),
    _shape("Anthropic API key", "sk-ant-", "[A-Za-z0-9_-]{32,255}"),
    _shape("OpenAI API key", "sk-(?:proj|svcacct|admin)-", "[A-Za-z0-9_-]{32,255}"),
    _shape("OpenAI API key", "sk-", "[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}"),
    _shape("Google API key", "AIza", "[A-Za-z0-9_-]{35}"),
    _shape("Google API key", r"(?<![A-Z])AQ\.", "[A-Za-z0-9_-]{35,255}"),
    _shape("OpenRouter API key", "sk-or-v1-", "[A-Za-z0-9]{48,255}"),
    _shape("Groq API key", "gsk_", "[A-Za-z0-9]{48,255}"),
    _shape("xAI API key", "xai-", "[A-Za-z0-9]{60,255}"),
    _shape("Amazon Bedrock API key", "ABSK", "[A-Za-z0-9+/]{100,}+={0,2}"),
    _shape("Amazon Bedrock API key", "bedrock-api-key-", "[A-Za-z0-9+/]{60,}+={0,2}"),
    _shape("Slack token", "xox[abprs]-", "[0-9]{6,15}-[A-Za-z0-9-]{16,255}"),
    _shape("Slack webhook", r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/", "[A-Za-z0-9]{24}"),
    _shape("Stripe live key", "sk_live_", "[A-Za-z0-9]{20,255}"),
    _shape("Stripe live key", "rk_live_", "[A-Za-z0-9]{20,255}"),
    _shape("SendGrid API key", r"SG\.", r"[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}"),
    _shape("Hugging Face token", "hf_", r"[A-Za-z]{34}\b"),
    _shape("npm token", "npm_", r"[A-Za-z0-9]{36}\b"),
    _shape("PyPI token", "pypi-AgE", "[A-Za-z0-9_-]{50,500}"),
)
# A key's body may be quoted, escaped or numbered as in a diff. So each long run of base64 is
# masked where it stands.
_GAP = r"(?:(?!-----END)[\s\S]){0,160}?"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?P<secret>(?:{_GAP}[A-Za-z0-9+/=]{{40,}}+)++(?:{_GAP}(?=-----END))?)"
)
_BASE64_RUN = re.compile(r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{14,}")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|/)++")
_SHORT_BASE64_LINE = re.compile(r"""[\s"']*[A-Za-z0-9+/=]{1,14}(?:\\n)?[\s"'+,]*""")
_KEY_END = re.compile(r"-----END [A-Z ]{0,20}PRIVATE KEY")
# A key such as "placeholder" is no secret, and may stand in the code.
_PLAIN_WORD = re.compile("[A-Za-z]{,14}")
_secrets: set[str] = set()


class Credential(NamedTuple):
    name: str
    start: int
    secret: str


def remember_secret(secret: str | None) -> None:
    if secret and len(secret) >= SHORTEST_SECRET and not _PLAIN_WORD.fullmatch(secret):
        _secrets.add(secret)


def remembered_secrets() -> frozenset[str]:
    return frozenset(_secrets)


def find_credentials(text: str) -> Iterator[Credential]:
    for name, pattern, clue in (*SHAPES, Shape(PRIVATE_KEY, _PRIVATE_KEY, "-----BEGIN")):
        if clue in text:
            for match in pattern.finditer(text):
                yield Credential(name, match.start(), match["secret"])


def may_hold_secret(text: str) -> bool:
    """Whether the text has a long run of letters and digits that is not a name or a path."""
    return any(not _WORDS.fullmatch(run[0]) for run in _BASE64_RUN.finditer(text))


def redact(text: str) -> str:
    """The text with every secret masked. Its line count never changes."""
    if len(text) < SHORTEST_SECRET:
        return text
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    for shape in SHAPES:
        if shape.clue in text:
            text = shape.pattern.sub(lambda match: _prefix(match) + MASK, text)
    text = _PRIVATE_KEY.sub(
        lambda match: _prefix(match) + _BASE64_RUN.sub(MASK, match["secret"]), text
    )
    return _mask_above_key_ends(text) if _KEY_END.search(text) else text


def _mask_above_key_ends(text: str) -> str:
    """A patch file may show a private key's last lines, and not its first."""
    lines = text.split("\n")
    in_key = False
    for index, line in reversed(list(enumerate(lines))):
        if _KEY_END.search(line):
            in_key = "-----BEGIN" not in line
        elif in_key and may_hold_secret(line):
            lines[index] = _BASE64_RUN.sub(MASK, line)
        elif not _SHORT_BASE64_LINE.fullmatch(line):
            in_key = False
    return "\n".join(lines)


def redact_tree(value: Any) -> Any:
    """A model or JSON-like data, with secrets masked and lone surrogates replaced.

    A value that needs no change is returned as it is, not copied.
    """
    masked = _masked(value)
    return value if masked == value else masked


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value if value.isascii() else value.encode(errors="replace").decode())
    if isinstance(value, BaseModel):
        fields = {name: redact_tree(item) for name, item in list(vars(value).items())}
        return value if fields == vars(value) else value.model_copy(update=fields)
    if isinstance(value, dict):
        return {redact_tree(key): redact_tree(item) for key, item in list(value.items())}
    if isinstance(value, list | tuple):
        return [redact_tree(item) for item in value]
    return value


def _prefix(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("secret")]
