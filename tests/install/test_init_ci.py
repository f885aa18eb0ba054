"""`init --ci`, and what `doctor` and `uninstall` make of it."""

import json
from types import SimpleNamespace

import pytest

from handover.errors import HandoverError
from handover.install import ci

COMMIT = "c0ffee" * 6 + "abcd"
WORKFLOW = ".github/workflows/handover.yml"
JOB = ".handover/gitlab-ci.yml"


@pytest.fixture(autouse=True)
def source(monkeypatch):
    """What pip recorded of where handover came from."""
    record = {"url": "https://sam:token@github.com/acme/ho.git", "vcs_info": {"commit_id": COMMIT}}
    installed = SimpleNamespace(read_text=lambda name: json.dumps(record))
    monkeypatch.setattr(ci, "distribution", lambda name: installed)
    return record


@pytest.mark.parametrize(
    ("service", "path", "line"),
    [
        ("github", WORKFLOW, f"uses: acme/ho@{COMMIT}"),
        ("gitlab", JOB, f"git+https://github.com/acme/ho.git@{COMMIT}"),
    ],
)
def test_the_check_is_written_committed_and_taken_out(repo, service, path, line):
    before = repo.files()
    outcome = repo.init(service=service)
    assert line in repo.read(path) and "token" not in repo.read(path)
    assert (outcome.notes, repo.faults()) == ([], {})
    assert repo.init(service=service).steps == []
    repo.uninstall()
    repo.assert_back_to(before)
    (repo.root / "HANDOVER_LOG.md").unlink()
    repo.run("sh", "-c", repo.init(service=service).next_steps[0].partition(": ")[2])
    assert repo.git("status", "--porcelain") == ""


def test_a_clone_of_handover_names_its_origin(repo, source):
    clone = repo.clone("handover")
    clone.git("remote", "set-url", "origin", "git@github.com:acme/handover.git")
    clone.commit("Not pushed", "--allow-empty")
    source.update(url=clone.root.as_uri(), vcs_info={})
    repo.init(service="github")
    assert f"acme/handover@{repo.git('rev-parse', 'HEAD')}" in repo.read(WORKFLOW)


def test_an_unknown_source_is_left_for_the_user_to_fill_in(repo, source):
    source.clear()
    assert "does not say where to get handover" in repo.init(service="github").as_text()
    assert repo.faults()["ci"].status == "warning"
    repo.edit(WORKFLOW, "OWNER/handover@VERSION", "acme/handover@v1")
    assert repo.faults() == {}


def test_a_users_gitlab_file_is_never_changed(repo):
    mine = "stages: [build, ship]\nbuild:\n  script: !reference [.setup, script]\n"
    repo.write(".gitlab-ci.yml", mine)
    assert f"- local: {JOB}" in repo.init(service="gitlab").as_text()
    assert repo.read(".gitlab-ci.yml") == mine
    assert 'stage: "build"' in repo.read(JOB)
    assert "does not include" in repo.faults()["ci"].message
    repo.write(".gitlab-ci.yml", f"{mine}include:\n  - local: {JOB}\n")
    assert repo.faults() == {}
    assert f"CI still runs the check in {JOB}" in repo.uninstall().as_text()
    assert repo.read(JOB)


def test_an_edited_check_stays(repo, source):
    source["url"] = "https://github.com/acme/handover"
    repo.init(service="github")
    repo.edit(WORKFLOW, "ubuntu-latest", "our-runner")
    assert repo.init(service="github").steps == []
    assert "CI still runs the check" in repo.uninstall().as_text()
    assert "our-runner" in repo.read(WORKFLOW)


def test_a_check_in_another_workflow_is_not_written_again(repo):
    repo.write(".github/workflows/ci.yml", "- run: handover check --base origin/main\n")
    assert "ci.yml has the check already" in repo.init(service="github").as_text()
    assert not (repo.root / WORKFLOW).exists()


@pytest.mark.parametrize(
    ("service", "path", "text", "complaint"),
    [
        ("github", WORKFLOW, "name: Shift handover\n", "does not run the check"),
        ("github", ".gitignore", "HANDOVER_LOG.md\n", "private"),
        ("jenkins", "Jenkinsfile", "", "unknown service"),
    ],
)
def test_a_refusal_writes_nothing(repo, service, path, text, complaint):
    repo.write(path, text)
    before = repo.files()
    with pytest.raises(HandoverError, match=complaint):
        repo.init(service=service)
    assert repo.files() == before
