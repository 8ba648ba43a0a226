"""Loads the languages of `languages.toml`. A file in any other language is read as plain text."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

_NEVER = "(?!)"


@dataclass(frozen=True, eq=False)
class Language:
    family: str  # languages of one family use each other's names
    grammar: str = ""
    fingerprinted: bool = False  # else fingerprints read it as plain text, as they always have
    # Words, separated by spaces.
    suffixes: str = ""
    functions: str = ""  # kinds of syntax node, like the next four
    classes: str = ""
    values: str = ""
    comments: str = "comment"
    name_kinds: str = ""  # of the child that names a definition, where no field does
    # Patterns.
    name: str = r"""[&*#"']*(?:[\w$]+(?:\.|::))*#?(?P<name>[\w$]+)["']?(?:$|[ <=\[])"""
    declaration: str = ""  # generous: a line that declares a name, which any one group captures
    importing: str = _NEVER  # an import statement, with the groups `module` and `names`
    external: str = _NEVER  # an import's target that is never the repository's own
    folder_file: str = _NEVER  # the name, with no suffix, of a file that stands for its folder
    mixing: str = _NEVER  # a line in a class that adds bases to it
    # Habits.
    annotated: bool = False  # its annotations have no effect when it runs
    bare_members: bool = False  # a method may name its class's members with no `this`
    implements_silently: bool = False  # a class doesn't name its interfaces
    one_namespace: bool = False  # any file may use a top-level name with no import
    shares_folder: bool = False  # files of one folder see each other's names with no import

    # Both start at a newline, which the engine finds far faster than `^`.
    @cached_property
    def declarations(self) -> re.Pattern[str]:
        return re.compile(rf"\n(?:{self.declaration})")

    @cached_property
    def imports(self) -> re.Pattern[str]:
        return re.compile(rf"\n{self.importing}")

    @cached_property
    def roles(self) -> dict[str, str]:
        kinds = {
            "function": self.functions,
            "class": self.classes,
            "value": self.values,
            "comment": self.comments,
        }
        return {kind: role for role, names in kinds.items() for kind in names.split()}

    def declared(self, text: str) -> set[str]:
        return set(map("".join, self.declarations.findall("\n" + text)))


def _load() -> dict[str, Language]:
    languages: dict[str, Language] = {}
    text = files(__package__).joinpath("languages.toml").read_text(encoding="utf-8")
    for name, table in tomllib.loads(text).items():
        start = languages[table.pop("like")] if "like" in table else Language(name)
        patterns = {key: "".join(parts) for key, parts in table.items() if isinstance(parts, list)}
        languages[name] = replace(
            start, grammar=name if "suffixes" in table else "", **table | patterns
        )
    return languages


_LANGUAGES = _load()
_BY_SUFFIX = {suffix: each for each in _LANGUAGES.values() for suffix in each.suffixes.split()}
PLAIN = _LANGUAGES["plain"]


def language_of(path: str) -> Language:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower(), PLAIN) if dot else PLAIN
