from pathlib import Path

import pytest

from reviewer.action.artifact import default_name, pack
from reviewer.store.runs import save_run
from tests.fakes.repo import LocalRepo
from tests.github.samples import open_pull, run_of

HOME = Path(".code-review-agent")


@pytest.fixture
def pull(github, client, monkeypatch):
    pull = open_pull(github)
    github.permissions["actions"] = "read"
    monkeypatch.setenv("GITHUB_RUN_ID", str(github.start_run(pull).id))
    return pull


def upload(workflow_run, pull, run):
    pull.github.add_artifact(
        workflow_run, default_name(run_of(pull)), {"run.json": run.model_dump_json()}
    )


def test_the_newest_readable_run_with_readings_is_taken_from_the_home(capture, pull):
    save_run(run_of(pull, reason="older"), HOME)
    file = save_run(run_of(pull, reason="wanted"), HOME)
    save_run(run_of(pull, trace={"name": "review"}), HOME)
    file.with_name("9999.json").write_text("{")
    assert (capture(pull).earlier.reason, capture(pull, full=True).earlier) == ("wanted", None)


def test_a_run_that_the_head_tracks_is_not_trusted(capture, pull):
    file = save_run(run_of(pull), HOME)
    pull.push({str(file): file.read_text()})
    captured = capture(pull)
    assert captured.earlier is None and "may have put" in captured.notices[0]


def test_a_run_that_came_with_the_checkout_of_an_older_commit_is_not_trusted(
    capture, pull, tmp_path
):
    LocalRepo(tmp_path).git("add", "--force", str(save_run(run_of(pull), HOME)))
    assert capture(pull).earlier is None


def test_a_run_behind_a_link_is_not_trusted(capture, pull):
    save_run(run_of(pull), Path("planted"))
    HOME.symlink_to("planted")
    assert capture(pull).earlier is None


@pytest.mark.parametrize(
    "forgery", ["fork", "workflow", "thread event", "other pull request", "not a zip"]
)
def test_only_this_workflows_own_artifact_is_trusted(github, capture, pull, forgery):
    upload(github.start_run(pull), pull, run_of(pull, reason="genuine"))
    forged = run_of(pull, reason="forged")
    if forgery == "fork":
        upload(github.start_run(open_pull(github, fork=True)), pull, forged)
    elif forgery == "workflow":
        upload(github.start_run(pull, workflow=".github/workflows/ci.yml"), pull, forged)
    elif forgery == "thread event":
        upload(github.start_run(pull, "pull_request_review_comment"), pull, forged)
    elif forgery == "other pull request":
        upload(github.start_run(pull), pull, run_of(open_pull(github), reason="forged"))
    else:
        github.add_artifact(github.start_run(pull), default_name(forged), b"junk")
    assert capture(pull).earlier.reason == "genuine"


@pytest.mark.parametrize(
    ("after", "offset", "byte"),
    [(b"PK\5\6", 19, 49), (b"PK\1\2", 8, 1), (b"PK\1\2", 10, 12), (b"PK\1\2", 10, 99)],
    ids=["directory's place", "encrypted", "another compression", "unknown compression"],
)
def test_a_damaged_artifact_gives_way_to_an_older_one(github, capture, pull, after, offset, byte):
    upload(github.start_run(pull), pull, run_of(pull, reason="older"))
    run = run_of(pull, reason="damaged")
    archive = bytearray(pack([("run.json", run.json_parts())]))
    archive[archive.rindex(after) + offset] = byte
    github.add_artifact(github.start_run(pull), default_name(run), bytes(archive))
    assert capture(pull).earlier.reason == "older"


def test_without_the_permission_nothing_is_reused_and_a_notice_names_it(github, capture, pull):
    upload(github.start_run(pull), pull, run_of(pull))
    del github.permissions["actions"]
    captured = capture(pull)
    assert captured.earlier is None and "actions: read" in captured.notices[0]
