"""Each test needs a fresh process, since litellm is imported only once."""

import json
import subprocess
import sys

import pytest

from tests.fakes.process import ROOT, clean_env

pytestmark = pytest.mark.slow

HOST = """
import gc, json, warnings
from pydantic import BaseModel
import reviewer

class Watched(dict):
    def __setitem__(self, name, value):
        touched.append(name)
        super().__setitem__(name, value)

    def copy(self):
        return dict(self)

def state():
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return collector, dict(BaseModel.model_config), list(warnings.filters)

touched = []
BaseModel.model_config = Watched(BaseModel.model_config)
gc.disable()
review_target = reviewer.review_target
warnings.showwarning = lambda message, *_: touched.append(str(message))
before = state()
run = review_target("fixture:invoice-totals")
print(json.dumps({"calls": run.usage.calls, "touched": touched, "same": state() == before}))
"""
OWN = """
import gc, json
from pydantic import BaseModel
from reviewer.models.loading import claim_process, import_provider

gc.set_threshold(50_000)
claim_process()
import_provider()
collects = gc.isenabled() and gc.get_threshold()[0] < 1_000
print(json.dumps([gc.get_freeze_count() > 0, collects, BaseModel.model_config]))
"""
COMMAND = """
import json, sys
import reviewer
from reviewer.models.loading import claim_process

claim_process()
run = reviewer.review_target("fixture:invoice-totals")
unused = ("litellm.proxy.proxy_server", "openai.types.eval_create_params")
print(json.dumps([run.status, *(name for name in unused if name in sys.modules)]))
"""
ADAPTERS = """
import gc, json
from pydantic import TypeAdapter
from reviewer.models.loading import claim_process, import_provider

claim_process()
import_provider()
gc.unfreeze()
late = [each for each in gc.get_objects() if type(each) is TypeAdapter]
late = [each for each in late if not each.pydantic_complete]
unbuilt = [repr(each) for each in late if not each.rebuild(raise_errors=False)]
print(json.dumps([len(late), unbuilt, TypeAdapter(int).pydantic_complete]))
"""
TYPES = """
import importlib, json, pkgutil, sys
from reviewer.models.lazy_types import LazyTypesFinder

if {lazy}:
    sys.meta_path.insert(0, LazyTypesFinder())
import openai.types

found = pkgutil.walk_packages(openai.types.__path__, "openai.types.")
packages = [openai.types, *(importlib.import_module(each.name) for each in found if each.ispkg)]
names = {names} or [(each.__name__, name) for each in packages for name in vars(each)]
types = [(home, name) for home, name in names if name[0].isupper()]
print(json.dumps([(*pair, repr(getattr(sys.modules[pair[0]], pair[1]))) for pair in types]))
"""


def printed_by(code, folder, env=None):
    env = clean_env(folder, {"PYTHONPATH": str(ROOT)}, env)
    return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env))


def test_a_review_leaves_its_hosts_collector_warnings_and_pydantic_alone(model, tmp_path):
    seen = printed_by(HOST, tmp_path, model.env())
    assert seen["calls"] > 0
    assert seen["same"] and not seen["touched"]


def test_our_own_process_takes_the_shortcut_and_then_collects_again(tmp_path):
    assert printed_by(OWN, tmp_path) == [True, True, {}]


def test_our_own_process_imports_no_proxy_server_and_no_unused_types(model, tmp_path):
    assert printed_by(COMMAND, tmp_path, model.env()) == ["complete"]


def test_every_type_that_is_loaded_late_is_the_one_that_would_have_been_loaded(tmp_path):
    usual = printed_by(TYPES.format(lazy=False, names=[]), tmp_path)
    (tmp_path / "usual.json").write_text(json.dumps([row[:2] for row in usual]))
    late = printed_by(TYPES.format(lazy=True, names="json.load(open('usual.json'))"), tmp_path)
    assert late == usual and len(usual) > 1_000


def test_every_adapter_that_is_left_for_later_can_be_built_from_anywhere(tmp_path):
    late, unbuilt, back_to_usual = printed_by(ADAPTERS, tmp_path)
    assert late > 50 and unbuilt == [] and back_to_usual
