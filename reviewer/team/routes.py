"""The team's `reviews/` folder, read from the base branch: which playbooks read which files."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from reviewer.core.change import ChangedFile
from reviewer.core.errors import UsageError, suggest
from reviewer.core.findings import GENERAL
from reviewer.core.globs import compile_glob, matches
from reviewer.core.organisation import ORGANISATION, Organisation
from reviewer.core.repository import Repository
from reviewer.team.files import organisations_mistakes, read_team_file, team_file_names
from reviewer.team.rule_files import GUIDELINES

TABLE = "reviews/REVIEWERS"
MAX_PLAYBOOK_CHARACTERS = 20_000
_NOT_AREAS = ("guidelines", "readme")
# Comments, and the invisible characters that joining or pasting text leaves.
_IGNORED = re.compile(r"(^[\ufeff\u200b]*|\s)#.*|[\ufeff\u200b]")
_WORD = re.compile(r'"([^"]*)"|((?:\\.|\S)+)')

# Each of these would compile, and then quietly match nothing.
_GLOB_MISTAKES = (
    (r"^!", 'Leave out the "!": every matching rule applies.'),
    (r"\\[\w*]", "Use forward slashes."),
    (r"\{.*,.*\}|,\*", "Write one glob a line, with no braces or commas."),
    (r"^$|[:,]$", "Write the line as GLOB AREA, with only spaces between them."),
    ("^['`\u2018\u201c]", 'Quote a glob with plain double quotes, as in "my docs/".'),
)


class Rule(NamedTuple):
    line: int
    glob: str
    areas: tuple[str, ...]
    shared: bool = False  # it is the organisation's

    @property
    def place(self) -> str:
        return f"{self.line} of the organisation" if self.shared else str(self.line)


class Playbook(NamedTuple):
    path: str
    text: str

    @property
    def own_path(self) -> str:
        """Its path in the repository that holds it."""
        return self.path.removeprefix(ORGANISATION)


@dataclass(frozen=True)
class Team:
    rules: list[Rule]
    playbooks: Mapping[str, Playbook]  # by area
    person: Playbook | None  # the author's own notes

    def texts(self) -> dict[str, str]:
        """Each playbook and the author's notes, by path."""
        return dict(filter(None, [*self.playbooks.values(), self.person]))

    def rules_for(self, file: ChangedFile) -> list[Rule]:
        """Every rule that matches the file's path, or its old path if it moved."""
        return [
            rule
            for rule in self.rules
            if any(matches(rule.glob, path) for path in {file.path, file.base_path})
        ]

    def areas_of(self, file: ChangedFile) -> list[str]:
        areas = [area for rule in self.rules_for(file) for area in rule.areas]
        return list(dict.fromkeys(areas)) or [GENERAL]


def load_team(
    repository: Repository, author: str, organisation: Organisation | None = None
) -> Team:
    """The routes of both apply. A playbook or a person's notes replace the organisation's."""
    own = _markdown_files(repository)
    shared: dict[str, str] = {}
    rules: list[Rule] = []
    if organisation:
        with organisations_mistakes(organisation):
            shared = _markdown_files(organisation.repository)
            table = _read_table(organisation.repository, own | shared)
        rules = [rule._replace(shared=True) for rule in table]
    rules += _read_table(repository, own | shared)

    def playbook(name: str) -> Playbook | None:
        if name in own:
            return _playbook(repository, own[name])
        if not organisation or name not in shared:
            return None
        with organisations_mistakes(organisation):
            path, text = _playbook(organisation.repository, shared[name])
        return Playbook(ORGANISATION + path, text)

    areas = sorted({GENERAL, *(area for rule in rules for area in rule.areas)})
    playbooks = {area: found for area in areas if (found := playbook(area))}
    return Team(rules, playbooks, playbook(f"people/{author.lower()}"))


def _markdown_files(repository: Repository) -> dict[str, str]:
    """Each path by a name in lower case, such as `billing` or `people/ann`."""
    read_team_file(repository, GUIDELINES)  # so that a review with no model tells of a fault in it
    return {
        path.lower().removeprefix("reviews/").removesuffix(".md"): path
        for folder in ("reviews", "reviews/people")
        for path in team_file_names(repository, folder)
        if path.lower().endswith(".md")
    }


def _read_table(repository: Repository, names: Collection[str]) -> list[Rule]:
    areas = [name for name in names if "/" not in name and name not in _NOT_AREAS]
    return list(parse_rules(read_team_file(repository, TABLE), areas))


def parse_rules(text: str, available: Collection[str]) -> Iterator[Rule]:
    for number, line in enumerate(text.split("\n"), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(_IGNORED.sub("", line))]
        if not words:
            continue
        where, glob = f"{TABLE} line {number}", words[0]
        areas = tuple(
            name.lower().lstrip("@").removesuffix(".md")
            for name in re.findall(r"[^,\s]+", " ".join(words[1:]))
        )
        if not areas:
            raise UsageError(f'{where} has the glob "{glob}" but no area. Write it as: GLOB AREA')
        _check_glob(glob, where)
        for area in areas:
            _check_area(area, available, where)
        yield Rule(number, glob, areas)


def _check_glob(glob: str, where: str) -> None:
    for mistake, remedy in _GLOB_MISTAKES:
        if re.search(mistake, glob):
            raise UsageError(f'{where} has the glob "{glob}". {remedy}')
    try:
        compile_glob(glob)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from error


def _check_area(area: str, available: Collection[str], where: str) -> None:
    if area == GENERAL or area in available:
        return
    problem = "that name is reserved" if area in _NOT_AREAS else f"reviews/{area}.md does not exist"
    remedy = suggest(area, available) or "Add that playbook."
    raise UsageError(f'{where} names the area "{area}", but {problem}. {remedy}')


def _playbook(repository: Repository, path: str) -> Playbook:
    text = read_team_file(repository, path)
    size_with_line_numbers = len(text) + 7 * text.count("\n")
    if size_with_line_numbers > MAX_PLAYBOOK_CHARACTERS:
        raise UsageError(
            f"{path} is over {MAX_PLAYBOOK_CHARACTERS:,} characters, counting seven more for each "
            "line. Shorten it, or split it into two areas."
        )
    return Playbook(path, text)
