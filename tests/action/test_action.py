"""The Action as a real process. Where no model is needed, a conflict marker is the finding."""

import json
import os
import re
import signal

import pytest

from tests.fakes.github import BOT
from tests.fakes.model import API_KEY, Hang, candidate, wrong_key
from tests.fakes.process import SHARED
from tests.fakes.server import wait_until
from tests.github.samples import AFTER, CONFLICT, open_pull

OUTPUTS = {
    "status",
    "verdict",
    "findings",
    "review-url",
    "run-file",
    "sarif-file",
    "artifact-id",
    "cost",
}
CHECKED = "partial"  # the status of a review by the embedded checks alone
NO_KEY = {"api-key": "", "api-base": ""}
SKIPS_A_PAGE = candidate("pages.py", 2, "return page * size", title="The first page is skipped")
LOSES_A_PAGE = candidate(
    "pages.py", 6, "return total // size", title="A part-filled last page is not counted"
)


@pytest.fixture
def pull(github, action):
    action.inputs["model"] = "none"
    return github.open_pull({"app.conf": "a = 0\n"}, CONFLICT)


def ended(result, status, exit_status=0):
    assert (result.status, result.outputs.get("status")) == (exit_status, status), result.log
    assert set(result.outputs) == OUTPUTS and status in result.summary
    return result


def test_a_push_ends_in_one_review_a_summary_outputs_and_an_artifact(github, model, action):
    pull = open_pull(github, title="::error::forged ##[error]forged")
    loud = {"failure": f"x\n::add-mask::y ##[error]z {API_KEY} {github.token} @everyone"}
    model.on("Candidates", {"findings": [SKIPS_A_PAGE | loud]}, brief="correctness")
    result = ended(action(pull.event(action="synchronize")), "complete")
    [comment] = pull.comments
    assert (comment.path, comment.line, len(pull.reviews)) == ("pages.py", 2, 1)
    assert (result.outputs["verdict"], result.outputs["findings"]) == ("request-changes", "1")
    assert float(result.outputs["cost"]) > 0 and result.outputs["review-url"].startswith(pull.url)
    assert json.loads(result.artifact.read("run.json")) == result.run
    assert result.outputs["artifact-id"] == str(result.artifacts[0].id)
    assert json.loads((result.workspace / result.outputs["sarif-file"]).read_text())["runs"][0][
        "results"
    ]
    assert len(github.requests) <= 12
    everything = result.log + result.summary + comment.body + json.dumps(result.run)
    assert API_KEY not in everything and github.token not in everything
    assert (
        set(re.findall(r"(?m)^\s*::([\w-]+)", result.log)) == {"group", "endgroup"}
        and "##[" not in result.log
    )


def test_each_finding_is_posted_once_over_the_life_of_a_pull_request(github, model, action):
    def propose(request):
        return {"findings": [bug for bug in bugs if "pages.py" in request.text]}

    def push(verdict):
        result = ended(action(pull.event(action="synchronize")), "complete")
        assert (result.outputs["verdict"], result.outputs["findings"]) == (verdict, "0")
        return [finding["line"] for finding in result.run["carried"]]

    def say(text):
        command = pull.reply(second, "maintainer", text)
        result = ended(action(pull, "pull_request_review_comment"), "skipped")
        assert [reaction.user for reaction in command.reactions] == [BOT]
        return float(result.outputs["cost"])

    bugs = [SKIPS_A_PAGE, LOSES_A_PAGE]
    model.on("Candidates", propose, brief="correctness")
    model.on("Reply", {"text": "Five items at two a page need three pages.", "withdrawn": False})
    pull = open_pull(github)
    assert ended(action(pull), "complete").outputs["verdict"] == "request-changes"
    first, second = sorted(pull.comments, key=lambda comment: comment.line)

    pull.push({"unrelated.py": "x = 1\n"})
    assert sorted(push("request-changes")) == [2, 6]
    pull.advance_base({"base.py": "y = 1\n"})
    pull.rebase()
    assert sorted(push("request-changes")) == [2, 6]

    bugs.remove(SKIPS_A_PAGE)
    fix = pull.push({"pages.py": AFTER.replace("page * size", "(page - 1) * size")})
    assert push("request-changes") == [6] and fix in first.body

    assert say("/review ask Why is that wrong?") > 0 and "three pages" in second.replies[-1].body
    assert say("/review dismiss we drop part-filled pages") == 0
    pull.push({"unrelated.py": "x = 2\n"})
    assert push("approve") == []
    assert len(pull.reviews) == 1 and [c for c in pull.comments if not c.in_reply_to] in (
        [first, second],
        [second, first],
    )


def test_a_push_reuses_the_last_artifact_unless_a_full_review_is_asked_for(github, model, action):
    github.permissions["actions"] = "read"
    pull = open_pull(github)
    ended(action(pull), "complete")
    pull.push({})
    model.clear()
    ended(action(pull.event(action="synchronize")), "complete")
    assert model.requests == []
    pull.comment("maintainer", "/review full")
    ended(action(pull, "issue_comment"), "complete")
    assert model.calls("Candidates")


def test_an_outsiders_command_spends_nothing(github, model, action):
    pull = open_pull(github, fork=True)
    pull.comment("outsider", "/review full")
    assert "no write access" in ended(action(pull, "issue_comment"), "skipped").summary
    assert (model.requests, github.git_requests, len(github.requests)) == ([], [], 1)


def test_two_jobs_that_race_leave_one_comment(github, action, pull):
    github.before(
        "POST",
        "/reviews$",
        lambda: wait_until(lambda: len(github.calls("POST", "/reviews$")) == 2),
        times=2,
    )
    for job in [action.start(pull), action.start(pull)]:
        ended(job.wait(), CHECKED)
    assert (len(pull.reviews), len(pull.comments)) == (2, 1)


def test_a_missing_key_is_an_error_that_names_the_input(github, action):
    result = ended(action(open_pull(github), inputs=NO_KEY), "failed", 2)
    assert "api-key" in result.summary and re.search("(?m)^::error.*api-key", result.log)


@pytest.mark.parametrize("origin", [{"fork": True}, {"author": "dependabot[bot]"}])
def test_where_secrets_are_withheld_it_skips_in_green_and_says_what_to_do(
    github, model, action, origin
):
    result = ended(action(open_pull(github, **origin)), "skipped")
    assert "/review" in result.summary and "::notice" in result.log and model.requests == []


def test_a_maintainers_command_reviews_a_fork_even_as_a_draft(github, action):
    pull = github.open_pull({}, CONFLICT, fork=True, draft=True)
    assert "draft" in ended(action(pull), "skipped").summary
    pull.comment("maintainer", "/review")
    ended(action(pull, "issue_comment", inputs={"model": "none"}), CHECKED)
    assert len(pull.comments) == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"inputs": {"limit": "many"}}, "input limit"),
        ({"env": {"GITHUB_EVENT_PATH": None}}, "GITHUB_EVENT_PATH"),
    ],
)
def test_bad_input_still_leaves_a_summary_and_every_output(action, pull, options, named):
    assert named in ended(action(pull, **options), "failed", 2).summary


def test_a_failed_review_fails_the_job_without_showing_the_key(github, model, action):
    model.on(None, wrong_key())
    result = ended(action(open_pull(github)), "failed", 1)
    assert API_KEY not in result.log + result.summary and result.artifact.testzip() is None


def test_a_pull_request_that_cannot_be_read_fails_the_job(github, action, pull):
    assert (
        "expired"
        in ended(action(pull, inputs={"github-token": "a-wrong-token"}), "failed", 1).summary
    )


@pytest.mark.parametrize(("status", "exit_status"), [(403, 0), (410, 1)])
def test_findings_that_cannot_be_posted_become_annotations(
    github, action, pull, status, exit_status
):
    github.fail("POST", "/reviews$", status)
    result = ended(action(pull), CHECKED, exit_status)
    assert (
        "::warning file=app.conf,line=1," in result.log and "Nothing was posted" in result.summary
    )
    assert result.run["findings"][0]["title"] in result.summary


def test_a_moved_head_posts_nothing_and_passes(github, action, pull):
    github.before("GET", "/compare/", lambda: pull.push({"other.py": "x = 1\n"}))
    assert "head moved" in ended(action(pull), CHECKED).summary and pull.reviews == []


def test_a_review_gets_through_with_no_git_a_refused_anchor_a_502_and_no_artifact_service(
    github, action, pull
):
    github.git_enabled = False
    github.fail("POST", "/reviews$", 422, errors=["Line could not be resolved"])
    github.fail("POST", "/reviews$", 502, after=True)
    github.fail("PUT", "/storage/", 500, times=None)
    result = ended(action(pull), CHECKED)
    [review] = pull.reviews
    assert "merge conflict" in review.body and result.outputs["artifact-id"] == ""
    assert "::warning::The artifact was not uploaded" in result.log and "sig=" not in result.log


def test_the_upload_begins_while_the_review_is_posted(github, action, pull):
    github.before("POST", "/reviews$", lambda: wait_until(lambda: github.artifact_requests, 20))
    assert ended(action(pull), CHECKED).outputs["artifact-id"] and len(pull.reviews) == 1


def test_a_dispatch_can_gate_without_posting(action, pull):
    inputs = {"pull-request": pull.number, "post": False, "fail-on": "any"}
    ended(action(pull, "workflow_dispatch", inputs=inputs), CHECKED, 3)
    assert pull.reviews == []


def test_a_review_that_could_not_be_saved_is_posted_with_a_warning(action, pull, tmp_path):
    (tmp_path / "file").touch()
    result = action(pull, env={"CODE_REVIEW_AGENT_HOME": str(tmp_path / "file" / "home")})
    assert len(pull.comments) == 1 and ended(result, CHECKED).outputs["run-file"] == ""
    assert re.search("::warning::.*could not write", result.log)
    assert json.loads(result.artifact.read("run.json"))["findings"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root makes files for another user")
@pytest.mark.parametrize("home_is_taken", [False, True])
def test_all_that_is_left_belongs_to_the_workspace_s_owner(action, pull, tmp_path, home_is_taken):
    if home_is_taken:
        (tmp_path / ".code-review-agent").touch()
    for path in (tmp_path, *tmp_path.iterdir()):
        os.chown(path, 1001, 121)
    result = ended(action(pull, env={"GITHUB_WORKSPACE": str(tmp_path)}), CHECKED)
    owners = {path: (path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")}
    assert tmp_path / result.outputs["sarif-file"] in owners
    assert set(owners.values()) == {(1001, 121)}


def test_nothing_is_written_through_a_link_in_the_workspace(action, pull, tmp_path):
    for folder in ("workspace", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "workspace/.code-review-agent").symlink_to(tmp_path / "elsewhere")
    result = ended(action(pull, env={"GITHUB_WORKSPACE": str(tmp_path / "workspace")}), CHECKED)
    assert (
        not any((tmp_path / "elsewhere").iterdir())
        and (tmp_path / "workspace" / result.outputs["run-file"]).exists()
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_job_posts_nothing_and_keeps_its_trace(github, model, action, number):
    model.on("Candidates", {"findings": [SKIPS_A_PAGE]}, brief="correctness")
    model.on("Candidates", Hang(), brief="security")
    job = action.start(pull := open_pull(github))
    model.wait_for("Verdicts")
    job.send_signal(number)
    result = ended(job.wait(), "cancelled", 130)
    assert pull.reviews == [] and "plan" in [
        step["name"] for step in result.run["trace"]["children"]
    ]
    assert result.artifact.testzip() is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_job_that_is_cancelled_during_its_imports_still_reports(
    github, action, pull, tmp_path, number
):
    real, action.entrypoint = str(action.entrypoint), tmp_path / "cancelled_early.py"
    action.entrypoint.write_text(
        "import os, runpy, sys\n"
        "sys.addaudithook(lambda e, a: e == 'import' and a[0] == 'pydantic'"
        f" and os.kill(os.getpid(), {number}))\n"
        f"runpy.run_path({real!r}, run_name='__main__')\n"
    )
    ended(action(pull), "cancelled", 130)
    assert github.requests == []


def test_a_job_can_be_cancelled_while_git_hangs(github, action, pull):
    github.stall("*", "info/refs")
    job = action.start(pull)
    wait_until(lambda: github.git_requests)
    job.send_signal(signal.SIGTERM)
    ended(job.wait(), "cancelled", 130)


@pytest.mark.parametrize(
    "name", sorted(file.name for file in SHARED.glob("data/github/webhooks/*.json"))
)
def test_every_recorded_payload_is_reviewed_or_skipped_with_a_reason(github, action, pull, name):
    text = (SHARED / "data/github/webhooks" / name).read_text()
    text = text.replace("https://api.github.com", github.api_url).replace(
        "https://github.com", github.url
    )
    payload = json.loads(
        text.replace(json.loads(text)["repository"]["full_name"], github.repository)
    )
    for key in {"pull_request", "issue"} & set(payload):
        payload[key]["number"] = pull.number
    reviewed = name.startswith("pull_request.") and "closed" not in name
    result = ended(action(payload, name.split(".")[0]), CHECKED if reviewed else "skipped")
    assert len(pull.comments) == reviewed and result.run["reason"]


def test_with_post_off_a_command_writes_nothing_to_github(github, action, pull):
    pull.comment("maintainer", "/review")
    ended(action(pull, "issue_comment", inputs={"post": False}), CHECKED)
    assert github.calls("POST") == []


def test_a_bug_of_our_own_leaves_its_traceback_in_the_log(action, pull, tmp_path):
    real, action.entrypoint = action.entrypoint, tmp_path / "broken.py"
    action.entrypoint.write_text(
        f"import runpy, sys; sys.path.insert(0, {str(real.parent)!r})\n"
        "import reviewer.github.events as events; events.authorize = None\n"
        f"runpy.run_path({str(real)!r}, run_name='__main__')\n"
    )
    assert "events.authorize(github, event)" in ended(action(pull), "failed", 1).log
