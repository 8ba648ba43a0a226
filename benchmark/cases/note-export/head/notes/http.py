from dataclasses import dataclass, field


class NotFound(Exception):
    """Answered with status 404."""


@dataclass(frozen=True)
class Request:
    """A request from a signed-in user."""

    user_id: int
    query: dict[str, str] = field(default_factory=dict)
