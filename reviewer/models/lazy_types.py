"""Loads the OpenAI library's types as they are asked for.

Its packages of types import all their modules, over a thousand, and litellm uses a third of them.
"""

import ast
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class LazyTypesFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not f"{name}.".startswith("openai.types."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith("__init__.py"):
            spec.loader = _LazyPackageLoader(name, spec.origin)
        return spec


class _LazyPackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """A package that does anything but import from its own modules is run as usual."""
        statements = ast.parse(self.get_data(self.path)).body
        imports = [each for each in statements if isinstance(each, ast.ImportFrom) and each.module]
        homes = {
            alias.asname or alias.name: ("." * each.level + str(each.module), alias.name)
            for each in imports
            for alias in each.names
        }
        if len(imports) < len(statements) or "*" in homes:
            super().exec_module(module)
            return

        def load(name: str) -> object:
            if name not in homes:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            home, original = homes[name]
            vars(module)[name] = getattr(import_module(home, module.__name__), original)
            return vars(module)[name]

        vars(module)["__getattr__"] = load
