"""Credentials of the right shape, made at run time so that none is committed."""

import base64
import random
import string
import textwrap


def noise(length: int, alphabet: str = string.ascii_letters + string.digits, seed: int = 1) -> str:
    return "".join(random.Random(seed).choices(alphabet, k=length))


def private_key(kind: str = "RSA PRIVATE KEY") -> list[str]:
    body = base64.b64encode(random.Random(1).randbytes(600)).decode()
    return [f"-----BEGIN {kind}-----", *textwrap.wrap(body, 64), f"-----END {kind}-----"]


TOKENS = {
    "GitHub token": "ghp_" + noise(36),
    "GitLab token": "glpat-" + noise(20),
    "AWS access key": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "Anthropic API key": "sk-ant-api03-" + noise(90),
    "OpenAI API key": "sk-proj-" + noise(90),
    "Google API key": "AIza" + noise(35),
    "Slack token": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "Stripe live key": "sk_live_" + noise(24),
    "SendGrid API key": f"SG.{noise(22)}.{noise(43)}",
    "Hugging Face token": "hf_" + noise(34, string.ascii_letters),
    "npm token": "npm_" + noise(36),
    "PyPI token": "pypi-AgE" + noise(90),
}
