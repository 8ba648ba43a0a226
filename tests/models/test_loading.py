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
print(json.dumps([run.status, "litellm.proxy.proxy_server" in sys.modules]))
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


def test_our_own_process_never_imports_litellms_proxy_server(model, tmp_path):
    assert printed_by(COMMAND, tmp_path, model.env()) == ["complete", False]
