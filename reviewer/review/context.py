"""All that a branch may touch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reviewer.change.guidance import Guidance
from reviewer.change.model import ChangedFile
from reviewer.change.related import Snippet
from reviewer.change.repository import Repository
from reviewer.change.units import Sizes
from reviewer.models.caller import Models
from reviewer.models.protocol import Tool
from reviewer.review.lab import Lab
from reviewer.review.tools import Lookups
from reviewer.runs.trace import Trace
from reviewer.settings import Settings
from reviewer.subject import Subject


@dataclass(frozen=True)
class Context:
    subject: Subject
    settings: Settings
    models: Models
    trace: Trace
    related: Mapping[str, Sequence[Snippet]]
    guidance: Guidance
    lab: Lab
    notices: list[str] = field(default_factory=list)

    @property
    def repository(self) -> Repository:
        return self.subject.repository

    @cached_property
    def files(self) -> dict[str, ChangedFile]:
        return self.subject.change.by_path()

    @cached_property
    def lookups(self) -> Sequence[Tool]:
        return Lookups(self.files, self.repository).tools()

    def tools(self, bare: bool) -> list[Tool]:
        """All that a branch's models may call. A `bare` one reads the diffs alone."""
        return [] if bare else [*self.lookups, *self.lab.tools()]

    @cached_property
    def sizes(self) -> Sizes:
        windows = (self.models.reviewer.model.window, self.models.verifier.model.window)
        return Sizes.for_window(min(filter(None, windows), default=None))
