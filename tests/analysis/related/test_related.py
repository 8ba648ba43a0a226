import re
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewer.analysis.related.excerpts import excerpt, fit, ranked, render
from reviewer.analysis.related.index import Source
from reviewer.analysis.units import pack_units
from reviewer.core.change import Change, ChangedFile
from reviewer.core.errors import Stopped
from reviewer.core.repository import MemoryRepository
from reviewer.git.trees import commit_trees
from reviewer.review.find_symbol import find_symbol
from reviewer.review.related import RelatedCode
from tests.analysis.related.cases import PROJECTS
from tests.analysis.test_symbols import ODD

GAP = "\n" * 12  # keeps two pieces of a file out of each other's hunks and windows


def find_related(change, repository, check=lambda: None):
    return RelatedCode(change, repository, check)


@pytest.fixture
def commit(tmp_path_factory):
    """Commits files in which `«old|new»` marks each change. None in `head` deletes a file."""
    with ExitStack() as stack:

        def build(files, head=None):
            old, new = (
                {p: re.sub("(?s)«(.*?)\\|(.*?)»", side, t) for p, t in files.items()}
                for side in (r"\1", r"\2")
            )
            trees = (
                {
                    path: text.encode(errors="replace")
                    for path, text in tree.items()
                    if text is not None
                }
                for tree in (old, new | (head or {}))
            )
            repository = stack.enter_context(commit_trees(*trees, tmp_path_factory.mktemp("git")))
            return Change(
                repository="a/b", base="", head="", files=repository.changed_files()
            ), repository

        yield build


@pytest.fixture
def excerpts(commit):
    """What is found for the first file."""

    def find(files, head=None):
        found, path = find_related(*commit(files, head)), next(iter(files))
        return [*found.code(path), *found.tests(path)]

    return find


@pytest.fixture
def related(excerpts):
    """The same as "heading: why", with no list and none of the code around the change."""

    def find(files, head=None):
        found = (f"{each.heading}: {each.why}" for each in excerpts(files, head))
        return [
            text for text in dict.fromkeys(found) if not re.search("^lines|: around|: places", text)
        ]

    return find


def shown(change, repository, room=20_000, size=50_000):
    """The related code of each unit."""
    related = find_related(change, repository).code
    units = pack_units(change.files, size, repository)
    return [render(fit(ranked(related, unit), unit.lines, room)) for unit in units]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("language", PROJECTS)
def test_definitions_callers_and_tests_are_found_and_namesakes_are_not(related, language, line_end):
    files, expected = PROJECTS[language]
    found = related({path: text.replace("\n", line_end) for path, text in files.items()})
    assert set(expected) <= set(found), found
    assert not [entry for entry in found if "unrelated" in entry]


def test_a_function_is_shown_whole_and_a_very_long_one_near_the_change(excerpts):
    def lines_shown(length):
        body = "    step()\n" * length
        found = excerpts({"a.py": f"def run(job):\n{body}    «a|b»()\n{body}" + "x = 1\n" * 300})
        return {line for each in found if each.why == "around the change" for line in each.rows}

    assert lines_shown(60) == set(range(1, 123))
    assert {1, *range(930, 1075)} <= lines_shown(1000) <= {1, *range(882, 1123)}


def test_a_small_file_is_shown_whole_without_the_lines_of_its_diff(commit):
    [code] = shown(*commit({"a.py": f"FIRST = 1{GAP}def f():\n    «a|b»(){GAP}LAST = 2\n"}))
    assert code == "--- a.py (around the change)\n    1  FIRST = 1\n   26  LAST = 2"


def test_a_member_is_traced_through_two_base_classes_and_not_to_a_stranger(related):
    found = related(
        {
            "c.py": "from b import B\nclass C(B):\n    def reset(self):\n"
            "        self.token = «1|None»\n",
            "b.py": "from a import A\nclass B(A): ...\n",
            "a.py": "class A:\n    def header(self):\n        return self.token.upper()\n",
            "d.py": "import c\nclass D:\n    def header(self):\n        return self.token\n",
        }
    )
    assert found == ["a.py: uses `token`"]


def test_where_only_a_name_matches_its_line_is_listed_and_no_body_is_shown(commit):
    other = f"class B:\n    def settle_up(self):\n        body()\n{GAP}thing.pay_out()\n"
    files = {"a.py": "def pay_out(thing):\n    «pass|thing.settle_up()»\n", "b.py": other}
    assert shown(*commit(files)) == [
        "--- lines with `pay_out` outside a.py and the tests (the whole list)\n"
        "| b.py:16: thing.pay_out()\n\n"
        "--- lines with `settle_up` outside a.py and the tests (the whole list)\n"
        "| b.py:2: def settle_up(self):"
    ]


NAMESAKES = {
    "another project's method": {
        "p/a.go": 'package p\n\nimport "os/exec"\n\nfunc f(s *Server) {\n'
        "\tcmd := exec.Command(x)\n\t«|cmd.Run()»\n}\n",
        "p/b.go": "package p\n\nfunc (s *Server) Run() {}\n",
    },
    "a module's member": {
        "p/a.go": 'package p\n\nimport "context"\n\nfunc f(s *Server) {\n\t«|context.Cause()»\n}\n',
        "p/b.go": "package p\n\nfunc (s *Server) Cause() {}\n",
    },
    "a word in a string": {
        "a.py": "from b import *\ndef f():\n    «|print('charge it')»\n",
        "b.py": "def charge(): ...\n",
    },
    "a word beside a placeholder": {
        "a.ts": "import { drop } from './b'\n«|log(`drop ${1}`, '{} drop()')»\n",
        "b.ts": "export function drop() {}\n",
    },
    "a local variable": {
        "a.c": "int f() {\n  int count = 1;\n  «|go(count);»\n}\n",
        "b.c": "int count = 2;\n",
    },
    "another file's static function": {
        "a.c": "int f() {\n  «|write(1);»\n}\n",
        "b.c": "static void write(int a) {\n}\n",
    },
    "a prototype": {
        "a.c": '#include "a.h"\nint total(int a) {\n  return «1|2»;\n}\n',
        "a.h": "int total(int a);\n",
    },
    "a subclass's own class method": {
        "a.rb": "def f\n  «|Hash.build(0)»\nend\n",
        "b.rb": "class Headers < Hash\n  def self.build\n  end\nend\n",
    },
    "a class of the same name in another package": {
        "a/Cart.java": "class Cart {\n  int total() {\n    return «1|2»;\n  }\n}\n",
        "b/Cart.java": "class Cart extends Basket {\n}\n",
        "b/Shop.java": "class Shop {\n  int sell(Cart cart) {\n    return cart.total();\n  }\n}\n",
    },
    "a library's base class": {
        "a.py": "class A(Thread):\n    def run(self):\n        return «1|2»\n",
        "b.py": "class B(Thread):\n    def run(self):\n        return 3\n",
    },
    "a library's constant": {
        "a.py": "import os\nfrom b import other\n«|print(os.MAX_SIZE)»\n",
        "b.py": "MAX_SIZE = 1\n",
    },
    "a parameter": {
        "a.py": "from b import *\ndef f(config):\n    «|print(config)»\n",
        "b.py": "config = 1\n",
    },
    "a call that looks like a definition": {
        "a.php": "<?php\nfunction f($a) {\n    «|in_array($a, []);»\n}\n",
        "b.php": "<?php\nif ($x\n    && in_array($x, [])) {\n}\n",
    },
    "an edit to annotations alone": {
        "a.py": "from b import *\ndef f(a«|: dict[str, Money]», b=1)«| -> Money»:\n"
        f"    pass{GAP}    x«|: Money» = make()\n",
        "b.py": "class Money: ...\ndef make(): ...\n",
        "c.py": "from a import f\nf(1)\n",
    },
    "trimmed white space": {
        "a.py": "from b import g\ndef f():\n    return g()«  |»\n",
        "b.py": "def g():\n    return 1\n",
    },
}


@pytest.mark.parametrize("files", NAMESAKES.values(), ids=NAMESAKES)
def test_nothing_is_brought_in_by(related, files):
    assert related(files) == []


def test_the_other_implementations_of_a_changed_method_are_shown(related):
    method = "    def save(self):\n        return {}\n"
    files = {
        "disk.py": "from base import Store\nclass Disk(Store):\n" + method.format("«1|2»"),
        "base.py": "class Store: ...\n",
        "cloud.py": "from base import Store\nclass Cloud(Store):\n" + method.format(1),
        "game.py": "class Game:\n" + method.format(1),
    }
    assert related(files) == ["cloud.py: also implements `save`"]


def test_a_call_through_an_interface_brings_its_implementations(related):
    files = {
        "p/a.go": "package p\n\nfunc f(s Store) {\n\t«|s.Save(1)»\n}\n",
        "p/store.go": "package p\n\ntype Store interface {\n\tSave(n int)\n}\n",
        "q/disk.go": "package q\n\nfunc (d *Disk) Save(n int) {\n}\n",
        "q/game.go": "package q\n\nfunc (g *Game) Save(name string) {\n}\n",
    }
    found = [each for each in related(files) if "`Save`" in each]
    assert found == ["p/store.go: defines `Save`", "q/disk.go: defines `Save`"]


def test_of_other_callers_the_one_most_like_the_change_comes_first(related):
    user = "from b import fetch\ndef {}():\n    {}\n"
    files = {
        "a.py": user.format("f", "«pass|fetch(job.delay)»"),
        "b.py": "def fetch(value): ...\n",
        "c.py": user.format("g", "fetch(1)"),
        "d.py": user.format("h", "fetch(mail.delay)"),
    }
    assert related(files)[1:] == ["d.py: also uses `fetch`", "c.py: also uses `fetch`"]


def test_every_callers_line_is_shown_before_the_rest_of_any_caller(commit):
    caller = "from a import fetch\ndef f():\n" + "    x = 1\n" * 20 + "    fetch(1)\n"
    files = {"a.py": "def fetch(job):\n    return «1|2»\n"} | dict.fromkeys(
        ["b.py", "c.py"], caller
    )
    [code] = shown(*commit(files), room=200)
    assert code.count("fetch(1)") == 2 and code.count("x = 1") < 5


def test_an_edit_outside_any_function_is_shown_with_its_neighbours(commit):
    text = f"far = 1{GAP * 2}near = 2{GAP}«|limit = 3»\n" + "x = 1\n" * 300
    [code] = shown(*commit({"a.py": text}))
    assert "near = 2" in code and "far" not in code


def test_a_place_that_shares_a_field_is_shown_and_another_functions_variable_is_not(commit):
    text = f"def f(job):\n    «|size = job.limit»{GAP * 3}def g():\n    size = 1{GAP}"
    text += "    check(it)\n    top = it.limit\n"
    [code] = shown(*commit({"a.py": text + "x = 1\n" * 300, "b.py": "size = 2\n"}))
    assert "def g():" in code and "check(it)" in code and "it.limit" in code and "size" not in code


def test_the_rest_of_an_edits_function_comes_before_the_places_that_it_shares_names_with(excerpts):
    body = "    x\n" * 10
    text = f"def f():\n{body}    «|j.limit»\n{body}{GAP}def g():\n    i.limit\n"
    lines = [line for each in excerpts({"a.py": text + "x = 1\n" * 300}) for line in each.rows]
    assert lines.index(22) < lines.index(36)  # the end of `f`, and the line in `g`


def test_two_files_lists_of_one_name_are_not_mixed(commit):
    edit = "def f(it):\n    «|it.pay_out()»\n"
    [code] = shown(*commit({"a.py": edit, "b.py": edit, "c.py": "def pay_out(): ...\n"}))
    lists = [re.findall(r"\| (\w)", block) for block in code.split("\n\n")]
    assert lists == [["b", "c"], ["a", "c"]]


def test_the_users_of_an_enumerator_need_not_name_its_enum(related):
    files = {
        "a.h": "enum flags {\n  HIDDEN = «1|2»,\n};\n",
        "b.c": "int f(int x) {\n  return x & HIDDEN;\n}\n",
    }
    assert related(files) == ["b.c: uses `HIDDEN`"]


def test_a_file_that_is_emptied_may_have_set_a_field(related):
    files = {
        "a/A.java": "class A {\n  int f(Row row) { return size + row.size; }\n}\n",
        "a/Row.java": "class Row {\n  int size = 1;\n}\n",
    }
    assert "a/Row.java: defines `Row`" in related(files, {"a/A.java": None})


def test_the_reader_of_a_field_that_an_edit_sets_is_shown_with_the_lines_after_it(excerpts):
    steps = "      Step();\n" * 12
    files = {
        "a/A.cs": "class A {\n  void F() {\n    «|Add(new Row { IsRange = true });»\n  }\n}\n",
        "b/Row.cs": "class Row {\n  public bool IsRange { get; set; }\n}\n",
        "c/C.cs": "class C {\n  void G() {\n    if (Last().IsRange) {\n"
        f"{steps}    }}\n{steps}  }}\n}}\n",
    }
    reader = next(each for each in excerpts(files) if each.heading == "c/C.cs")
    assert set(range(2, 12)) <= set(reader.rows)


def test_a_call_is_followed_however_many_other_names_the_edits_use(related):
    names = "".join(f"«|x = name{i}\n»pass\n" for i in range(70))
    files = {"a.py": f"from b import go\n{names}«|go()\n»", "b.py": "def go(): ...\n"}
    assert related(files) == ["b.py: defines `go`"]


def test_a_new_object_comes_with_its_constructor(commit):
    files = {
        "a.py": "from b import Cart\n«|Cart()»\n",
        "b.py": "class Cart:\n" + "    x = 1\n" * 30 + "    def __init__(self, owner): ...\n",
    }
    assert "def __init__(self, owner)" in shown(*commit(files))[0]


def test_the_nearest_manifest_gives_the_languages_version(commit):
    files = {
        "api/a.py": "«a|b»()\n",
        "api/pyproject.toml": '[project]\nrequires-python = ">=3.9"\n',
        "pyproject.toml": '[project]\nrequires-python = ">=3.12"\n',
        "api/go.mod": "go 1.22\n",
    }
    assert shown(*commit(files)) == [
        '--- api/pyproject.toml (the supported language version)\n    2  requires-python = ">=3.9"'
    ]


def test_each_part_of_a_big_file_gets_only_its_own_related_code(commit):
    edit = "def {0}_user():\n«|" + "    x = 1\n" * 40 + "    {0}()\n»    pass\n" + "pass\n" * 99
    files = {
        "a.py": "from b import *\n" + edit.format("first") + edit.format("second"),
        "b.py": f"def first(): ...{GAP}def second(): ...\n",
    }
    parts = shown(*commit(files), size=1_100)
    assert [("def first()" in part, "def second()" in part) for part in parts] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("path", "user", "classes"),
    [
        (
            "py",
            "from b import *\ndef run(x: Last):\n    «|x.settle()»\n",
            "class {}:\n    def settle(self): ...\n",
        ),
        ("go", "func run(x *Last) {\n\t«|x.settle()»\n}\n", "func (s *{}) settle() {{}}\n"),
        (
            "java",
            "class A {\n  void run(Last x) {\n    «|x.settle();»\n}}\n",
            "class {} {{\n  void settle();\n}}\n",
        ),
    ],
)
def test_a_receivers_declared_type_picks_the_method(excerpts, path, user, classes):
    text = GAP.join(map(classes.format, ["First", "Second", "Last"]))
    everything = excerpts({f"a.{path}": user, f"b.{path}": text})
    [found] = [each for each in everything if each.why == "defines `settle`"]
    assert min(found.rows) > text[: text.index("Last")].count("\n")


def test_a_definition_comes_with_the_comment_above_it(commit):
    files = {"a.py": "from b import go\n«|go()»\n", "b.py": "# Never None.\ndef go(): ...\n"}
    assert "# Never None." in shown(*commit(files))[0]


def test_a_test_is_shown_the_helper_that_it_imports_from_another(related):
    files = {
        "tests/test_a.py": "from tests.helpers import build\n«|build()»\n",
        "tests/helpers.py": "def build(): ...\n",
        "tests/test_b.py": "def build(): ...\n",
    }
    assert related(files) == ["tests/helpers.py: defines `build`"]


def test_what_a_deleted_line_called_is_shown(related):
    files = {
        "a.py": "from b import guard\ndef run():\n«    guard()\n|»    go()\n",
        "b.py": "def guard(): ...\n",
    }
    assert related(files) == ["b.py: defines `guard`"]


def test_what_the_rest_of_the_function_calls_is_shown_nearest_first(related):
    files = {
        "a.py": "from b import *\ndef run():\n    user = lookup()\n    pass\n"
        "    name = «1|user.nick»\n    send(name)\n",
        "b.py": f"def lookup(): ...{GAP}def ping(): ...{GAP}def send(to): ...\n",
    }
    assert related(files) == ["b.py: defines `send`", "b.py: defines `lookup`"]


def test_a_constant_that_is_reached_through_an_alias_comes_with_those_it_is_built_from(related):
    found = related(
        {
            "a.js": "import * as rules from './b'\ncheck(«1|rules.EMAIL»)\n",
            "b.js": f"const HOST = '[a-z]+'{GAP}export const EMAIL = `.+@${{HOST}}`\n",
        }
    )
    assert found == ["b.js: defines `EMAIL`", "b.js: defines `HOST`"]


@pytest.mark.parametrize("head", ["def fresh(): ...\n", None])
def test_users_of_a_removed_name_are_shown(related, head):
    files = {"a.py": "def stale(): ...\n", "b.py": "from a import stale\nstale()\n"}
    assert related(files, {"a.py": head})[0] == "b.py: uses `stale`"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"a.c": "\n\nint stale(void) {\n}\n", "b.c": "int f() {\n  stale();\n}\n"},
            "b.c: uses `stale`",
        ),
        (
            {"a.go": "\n\nfunc (a A) Shut(x int) {\n}\n", "b.go": "func (b B) Shut(x int) {\n}\n"},
            "b.go: also implements `Shut`",
        ),
    ],
)
def test_a_removed_definition_is_read_as_the_base_had_it(related, files, expected):
    assert related(files, {next(iter(files)): None}) == [expected]


def test_a_whole_list_has_the_lines_that_import_or_quote_a_name(commit):
    files = {
        "a.py": "«def load_user(): ...|x = 1»\n",
        "b.py": "from a import load_user as get\ngetattr(a, 'load_user')\n",
    }
    [code] = shown(*commit(files))
    assert "(the whole list)" in code and "b.py:1:" in code and "b.py:2:" in code


def test_another_files_words_do_not_steer_the_search_among_many_callers(commit):
    callers = {f"m{n:02}.py": "from lib import load_user\nload_user()\n" for n in range(22)}
    files = {
        "a.py": "from lib import load_user\n«|load_user()»\n",
        "lib.py": "def load_user(): ...\n",
    }
    files |= callers | {f"l{n}.py": "load_user = 1\n" for n in range(9)}
    alone, together = (find_related(*commit(files | more)) for more in ({}, {"z.py": "«|y = lib»"}))
    assert alone.code("a.py") == together.code("a.py")


def test_deleting_a_method_does_not_count_as_changing_the_one_above(related):
    files = {
        "a.py": "class A:\n    def kept(self):\n        pass\n«    def gone(self):\n"
        "        pass\n|»",
        "b.py": f"from a import A\nA().kept(){GAP}A().gone()\n",
    }
    assert related(files) == ["b.py: uses `gone`"]


def test_a_removed_local_variable_has_no_users(related):
    assert (
        related({"a.py": f"def f():\n«    row = 1\n|»    pass{GAP}def g(row):\n    return row\n"})
        == []
    )


def test_the_readers_of_a_changed_key_are_listed_and_a_list_that_is_cut_says_so(commit):
    files = {"app.yaml": "«retry_limit|retries»: 3\n", "app.py": "use('retry_limit')\n" * 9}
    [code] = shown(*commit(files))
    assert code.startswith("--- lines with `retry_limit` outside app.yaml and the tests (6 of 9)")


def test_comments_vendored_and_generated_files_are_not_users(related):
    call = "from a import charge\ncharge()\n"
    files = {
        "a.py": "def charge(«|cents»): ...\n",
        "b.py": 'import a\n# a.charge()\n"""\na.charge()\n"""\nprint("a.charge()")\n',
        "vendor/c.py": call,
        "d.py": "# @generated\n" + call,
        "e.py": call,
    }
    assert related(files) == ["e.py: uses `charge`"]


def test_a_very_common_name_neither_floods_nor_hides_the_one_that_is_meant(related):
    crowd = {f"m/n{i}.py": "def run(): ...\ndef load(): ...\nrun(load())\n" for i in range(200)}
    files = {
        "m/n100a.py": "from z.far import load\ndef run():\n    «pass|load()»\n",
        "z/far.py": "def load(): ...\n",
        "a/user.py": "from m.n100a import run\nrun()\n",
    }
    assert related(files | crowd) == ["a/user.py: uses `run`", "z/far.py: defines `load`"]


USERS_OF_SIZE = {
    "a field that is set over several lines": {
        "z/cart.py": "class Cart:\n    def fill(self):\n        self.size = max(\n"
        "            «1|2»,\n        )\n",
        "z/shop.py": "from z.cart import Cart\ndef sell(cart: Cart):\n    return cart.size\n",
    },
    "a method with a wrapped signature": {
        "z/cart.ts": "export class Cart {\n  size(a: number,\n    b: number) {"
        f"{GAP}    return «1|2»;\n  }}\n}}\n",
        "z/shop.ts": "import { Cart } from './cart';\nconst sell = (c: Cart) => c.size(1, 2);\n",
    },
    "a method of a type from another file": {
        "z/sums.rs": f"impl Cart {{\n  fn size(&self) -> u8 {{{GAP}    «1|2»\n  }}\n}}\n",
        "a/shop.rs": "fn sell(cart: &Cart) -> u8 {\n  cart.size()\n}\n",
        "z/types.rs": "struct Cart;\n",
    },
}


@pytest.mark.parametrize("other_changes", [0, 12])
@pytest.mark.parametrize("files", USERS_OF_SIZE.values(), ids=USERS_OF_SIZE)
def test_a_common_names_user_is_found_among_a_crowd(related, files, other_changes):
    crowd = {f"m/n{i}.py": "print(size)\n" for i in range(120)}
    changed = {f"other/n{i}.py": "«1|2»\n" for i in range(other_changes)}
    assert f"{[*files][1]}: uses `size`" in related(files | crowd | changed)


def test_a_common_word_weighs_the_same_when_another_changed_file_declares_it(commit):
    files = {f"m/n{i}.py": "load()\n" for i in range(200)}
    files["a.py"] = "from b import load\n«|load()»\n"
    alone, together = (
        find_related(*commit(files | {"b.py": f"def load(): ...{GAP}{edit}\n"}))
        for edit in ("go()", "«stop|go»()")
    )
    assert alone.code("a.py") == together.code("a.py")


def test_the_fakes_in_test_cases_do_not_make_a_method_look_commonplace(related):
    fakes = {f"tests/test_{i}.py": "class Fake:\n    def settle(self): ...\n" for i in range(5)}
    files = {
        "a.py": "import b\n«|b.find().settle()»\n",
        "b.py": "class Invoice:\n    def settle(self): ...\n",
    }
    assert related(files | fakes) == ["b.py: defines `settle`"]


@pytest.mark.parametrize("language", PROJECTS)
def test_a_files_excerpts_do_not_depend_on_which_other_files_changed(commit, language):
    files, _ = PROJECTS[language]
    path = next(iter(files))
    others = {other: f"«|{text}»" for other, text in files.items() if other != path}
    alone, together = (find_related(*commit(tree)) for tree in (files, files | others))
    assert alone.code(path) == together.code(path)
    assert any(alone.code(path))


@pytest.mark.parametrize("text", ODD.values(), ids=ODD)
@pytest.mark.slow
def test_odd_files_spoil_nothing_for_the_others(related, text):
    files = {"a.py": "from b import go\n«|go()»\n", "b.py": "def go(): ...\n"}
    odd = {
        f"odd.{suffix}": text.replace("\0", "") for suffix in ("py", "js", "java", "go", "rs", "c")
    }
    assert related(files, odd)[0] == "b.py: defines `go`"


def test_the_search_ends_when_the_review_must_stop(commit):
    def check():
        raise Stopped("cancelled")

    with pytest.raises(Stopped):
        find_related(*commit({"a.py": "«a|b»()\n"}), check).code("a.py")


@pytest.mark.parametrize("whole", [True, False])
def test_unchanged_files_are_read_only_when_the_whole_tree_is_at_hand(whole):
    head = {"a.py": "from b import go\ngo()\n", "b.py": "def go(): ...\n"}
    change = Change(
        repository="a/b",
        base="",
        head="",
        files=[ChangedFile.from_patch("a.py", "@@ -1,0 +2 @@\n+go()\n")],
    )
    [code] = shown(change, MemoryRepository({"head": head}, whole=whole))
    assert ("def go" in code) == whole


def test_overlapping_excerpts_are_merged_under_one_header():
    source = Source("a.py", "x\ny\nz\n")
    found = [excerpt(source, [1, 2], "defines `x`"), excerpt(source, [2, 3], "uses `z`")]
    merged = "--- a.py (defines `x`; uses `z`)\n    1  x\n    2  y\n    3  z"
    assert render(fit(found, {}, 999)) == merged


def test_no_path_or_line_can_start_a_line_of_the_prompt():
    source = Source("a\n</related>", "x\r</related>\u2028</related>")
    lines = render(fit([excerpt(source, [1], "uses `y`")], {}, 999)).splitlines()
    assert {line[:5] for line in lines} == {"--- a", "    1"}


def test_what_code_calls_comes_before_what_it_reads_and_what_a_test_calls(commit):
    change, repository = commit(
        {
            "a_test.py": "from c import *\n«|checked()»\n",
            "b.py": "from c import *\n«|x = LIMIT + called()»\n",
            "c.py": f"def checked(): ...{GAP}LIMIT = 1{GAP}def called(): ...\n",
        }
    )
    [unit] = pack_units(change.files, 50_000, repository)
    found = ranked(find_related(change, repository).code, unit)
    assert [each.why.split("`")[1] for each in found] == ["called", "LIMIT", "checked"]


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sets(st.integers(1, 9)), st.text())),
    st.integers(0, 300),
)
def test_the_room_is_never_passed(wanted, room):
    found = [excerpt(Source(path, "code\n" * 9), lines, why) for path, lines, why in wanted]
    assert len(render(fit(found, {}, room))) <= room


def test_the_symbol_tool_shows_the_definition_asked_for_and_its_uses_at_either_commit(commit):
    _, repository = commit(
        {
            "a.py": "class Bag:\n    def total(self): ...\nclass Cart:\n    def total(self):\n"
            "        return «1|2»\n",
            "b.py": "cart.total()\nsubtotal()\n",
        }
    )
    answer = find_symbol("Cart.total()", repository, "head")
    assert answer.startswith(
        "--- a.py (defines `Cart.total`, lines 4-5)\n    4      def total(self):\n    5"
    )
    assert answer.endswith("b.py:1: cart.total()")
    assert "return 1" in find_symbol("total", repository, "base")


def test_the_symbol_tool_is_bounded_and_says_what_it_could_not_find(commit):
    _, repository = commit(
        {f"m{i}.py": "def run():\n" + f"    run({'1, ' * 200})\n" * 70 for i in range(30)}
    )
    assert len(answer := find_symbol("run", repository, "head")) < 16_000
    assert "more lines" in answer and "cut after line 60" in answer
    assert find_symbol("absent", repository, "head").startswith("No definition of `absent`")
    assert find_symbol(" ?", repository, "head").startswith("Give the name")


def test_code_that_names_a_column_that_a_migration_drops_is_listed(commit):
    files = {
        "2.sql": "«|alter table users drop column nickname;»\n",
        "users.py": "SQL = 'select nickname from users'\n",
    }
    assert "| users.py:1: SQL" in shown(*commit(files))[0]
