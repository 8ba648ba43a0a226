"""Ruff's rules for Python that is certain to fail, such as an undefined name."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from reviewer.change.model import Change, ChangedFile
from reviewer.change.parsing import INVALID_SYNTAX, Diagnostic, parse_python, run_ruff
from reviewer.change.repository import Repository
from reviewer.checks.common import Place, finding, first_changed, is_sample, others, quotes
from reviewer.checks.python_scopes import DYNAMIC, bindings, running_children
from reviewer.checks.syntax import newly_unparsable
from reviewer.runs.findings import Finding

UNDEFINED, UNEXPORTED, UNASSIGNED = "F821", "F822", "F823"
_RAISES = {
    UNDEFINED: "NameError",
    UNEXPORTED: "AttributeError",
    UNASSIGNED: "UnboundLocalError",
    **dict.fromkeys(("F501", "F509", "F521", "F525", "PLE1300"), "ValueError"),
    **dict.fromkeys(("F502", "F503", "F506", "F507", "F508", "F901", "B016", "B030"), "TypeError"),
    "F505": "KeyError",
    "F524": "LookupError",
    **dict.fromkeys(
        ("F622", "F701", "F702", "F706", "F707", "PLE0115", "PLE0117", "PLE0118", "PLE1142"), "SyntaxError"
    ),
}
# Names that a platform, a notebook, a build tool or gettext provides.
_PROVIDED = re.compile(
    r"_|N_|n?gettext|WindowsError|reveal_type|__\w+__|display|get_ipython|get_config|c|tags|spark|sc|dbutils|snakemake"
)
_ADDED_BUILTIN = re.compile(r"""builtins_*(?:\.__dict__)?(?:\.|\[["']|, ["'])(\w+)""")
_PYTHON_2 = {"unicode", "basestring", "long", "xrange", "unichr", "raw_input"}
MOST_IN_A_FILE = 10


def certain_failures(change: Change, repository: Repository) -> Iterator[Finding]:
    files = [
        file for file in change.readable() if file.path.endswith(".py") and file.patch and not is_sample(file.path)
    ]
    at_head = run_ruff((repository.read(file.path, "head") or "" for file in files), list(_RAISES))
    suspects = [(files[number], at_head[number]) for number in sorted(at_head)]
    at_base = run_ruff((repository.read(file.base_path, "base") or "" for file, _ in suspects), list(_RAISES))
    builtins = _added_builtins(repository) if suspects else set()
    for number, (file, diagnostics) in enumerate(suspects):
        found = [each for each in diagnostics if each.code != UNDEFINED or _name(each) not in builtins]
        before = at_base.get(number, [])
        if any(_RAISES.get(each.code, "SyntaxError") == "SyntaxError" for each in found):
            yield from newly_unparsable(file, repository)
        elif all(each.code != INVALID_SYNTAX for each in before):
            with suppress(RecursionError):  # an expression too deep to judge
                yield from _new_failures(file, found, before, repository)


def _new_failures(
    file: ChangedFile, found: list[Diagnostic], before: list[Diagnostic], repository: Repository
) -> Iterator[Finding]:
    known = {each.message for each in before}
    found = [each for each in found if each.message not in known]
    head, base = repository.read(file.path, "head") or "", repository.read(file.base_path, "base") or ""
    tree = parse_python(head) if found else None
    if tree is None:
        return
    running = _running(tree, lazy_annotations=bool(re.search(r"from __future__ import .*annotations", head)))
    groups: dict[Diagnostic, list[int]] = {}
    for each in found:
        if (each.line, _name(each) if each.code == UNDEFINED else "") in running:
            groups.setdefault(each._replace(line=0), []).append(each.line)
    for problem, lines in list(groups.items())[:MOST_IN_A_FILE]:
        name = _name(problem)
        cause = first_changed(file, "head", lines)
        if problem.code in (UNDEFINED, UNEXPORTED):
            lost = _lost_binding(file, base, name, lines[0])
            hosted = any(each.code == UNDEFINED for each in before)  # something else supplies this file's names
            if _is_supplied(name, head) or (not lost and (hosted or _PROVIDED.fullmatch(name))):
                continue
            cause = cause or lost
        elif problem.code == UNASSIGNED:
            cause = cause or _new_assignment(file, tree, name, lines[0])
        elif not cause:
            cause = first_changed(file, "head", _statement_lines(tree, lines[0]))
        if cause:
            yield _describe(file, problem, cause, [Place(file.path, line) for line in lines], repository)


def _name(diagnostic: Diagnostic) -> str:
    return "".join(diagnostic.message.split("`")[1:2])


def _running(tree: ast.Module, *, lazy_annotations: bool) -> set[tuple[int, str]]:
    """The lines, and the names on them, that are evaluated with nobody expecting a failure."""
    running = set()
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        line = getattr(node, "lineno", 0)
        running |= {(line, ""), (line, node.id if isinstance(node, ast.Name) else "")}
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        pending.extend(child for child in running_children(node) if not (lazy_annotations and child is annotation))
        if annotation and not lazy_annotations and isinstance(node, ast.AnnAssign) and node.col_offset == 0:
            pending.append(annotation)
        elif isinstance(node, ast.ClassDef) and not lazy_annotations:
            pending.extend(field.annotation for field in node.body if isinstance(field, ast.AnnAssign))
        elif isinstance(node, ast.Try):  # a caught NameError is a probe, but a name missing under any other is a bug
            caught = [ast.unparse(handler.type) if handler.type else "NameError" for handler in node.handlers]
            if not any("NameError" in names or "Unbound" in names for names in caught):
                pending.extend({*node.body, *node.handlers}.difference(running_children(node)))
    return running


def _added_builtins(repository: Repository) -> set[str]:
    lines = (match.text for match in repository.search(["builtins"], "head", globs=["*.py"], limit=5000))
    return {name for line in lines for name in _ADDED_BUILTIN.findall(line)}


def _is_supplied(name: str, text: str) -> bool:
    return bool(DYNAMIC.search(text) or (name in _PYTHON_2 and re.search(r"version_info|\bPY[23]\b|\bsix\b", text)))


def _lost_binding(file: ChangedFile, base: str, name: str, near: int) -> Place | None:
    """The deleted line that bound the name: at the top of the file, or else the nearest."""
    tree = parse_python(base)
    if tree is None:
        return None
    top = bindings(tree.body)
    scopes = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    local = [names[name].line for scope in scopes if name in (names := bindings(ast.iter_child_nodes(scope)))]
    lines = [top[name].line] if name in top else sorted(local, key=lambda line: abs(line - near))[:1]
    return first_changed(file, "base", lines or ([top["*"].line] if "*" in top else []))


def _new_assignment(file: ChangedFile, tree: ast.Module, name: str, after: int) -> Place | None:
    """The added line that made the name a local variable."""
    scopes = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    around = (bindings(scope.body) for scope in scopes if scope.lineno <= after <= (scope.end_lineno or 0))
    return first_changed(file, "head", (names[name].line for names in around if name in names))


def _statement_lines(tree: ast.Module, line: int) -> range:
    simple = (node for node in ast.walk(tree) if isinstance(node, ast.stmt) and not hasattr(node, "body"))
    spans = (range(node.lineno, (node.end_lineno or 0) + 1) for node in simple)
    return next((span for span in spans if line in span), range(0))


def _describe(
    file: ChangedFile, problem: Diagnostic, cause: Place, uses: list[Place], repository: Repository
) -> Finding:
    name, error, line = _name(problem), _RAISES[problem.code], uses[0].line
    if problem.code == UNDEFINED:
        title = f"`{name}` is not defined"
        why = "this change deletes the line that defined it" if cause.side == "base" else "nothing defines it there"
        failure = f"Line {line} uses `{name}`, but {why}. Reaching that line raises `{error}`."
        fix = f"Import or define `{name}`, or stop using it."
    elif problem.code == UNEXPORTED:
        title = f"`__all__` lists `{name}`, which does not exist"
        failure = f"Line {line} exports `{name}`, but nothing defines it. A star import of the module raises `{error}`."
        fix = f"Define `{name}`, or take it out of `__all__`."
    elif problem.code == UNASSIGNED:
        title = f"`{name}` is read before it is assigned"
        failure = f"The function assigns `{name}`, which makes it local. Reading it at line {line} raises `{error}`."
        fix = f"Rename the local variable, or declare `{name}` as `global` or `nonlocal`."
    else:
        title = problem.message
        failure = f"Line {line} is wrong for every input: {problem.message}. Reaching it raises `{error}`."
        fix = (
            "Raise or catch an exception class."
            if problem.code in ("F901", "B016", "B030")
            else "Make the format string and its arguments agree."
        )
    evidence = quotes(repository, [cause, uses[0]])
    return finding(file, cause, evidence, title=title, failure=failure + others(uses), fix=fix)
