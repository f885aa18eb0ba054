"""The action's and the examples' shell steps, run as a runner would run them."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from handover.findings import Finding
from handover.output import show_findings

SKIP = "Handover-Skip: only a comment changed"
HOSTILE = "$(touch pwned) `touch pwned` '; touch pwned #\r\n"
FAKE_GH = """\
#!/bin/sh
echo "$2" >>../gh.log
case $2 in
list) cat ../open 2>/dev/null || : ;;
create) echo 7 >../open ;;
close) rm ../open ;;
esac
"""
HANDOVER = str(Path(sys.executable).with_name("handover"))


def load(path):
    return YAML(typ="safe").load(path)


def run_step(runner, steps, name, code=0, **variables):
    [script] = [step["run"] for step in steps if step.get("id") == name]
    variables = {"HANDOVER": HANDOVER, "BASE": ""} | variables
    return runner.run("bash", "-eo", "pipefail", "-c", script, code=code, env=variables)


@pytest.fixture
def action(checkout):
    return load(checkout / "action.yml")["runs"]["steps"]


@pytest.fixture
def proposed(repo):
    """A branch of unrecorded work in a repository that uses handover."""
    repo.init()
    repo.commit("Set up handover")
    repo.git("switch", "-qc", "rounding")
    repo.work("--no-verify")
    return repo


def pull_request(repo, body):
    """A runner's checkout of the merge commit, and the variables that it sets."""
    runner = repo.clone("runner", "--branch", "main")
    runner.git("switch", "-q", "--detach")
    runner.git("merge", "--no-ff", "--no-edit", "origin/rounding")
    runner.git("branch", "-D", "main")
    event = runner.write("../event.json", json.dumps({"pull_request": {"body": body}}))
    return runner, {
        "GITHUB_BASE_REF": "main",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_STEP_SUMMARY": str(event.with_name("summary.md")),
    }


@pytest.mark.parametrize(("body", "code"), [(None, 1), (HOSTILE, 1), (HOSTILE + SKIP, 0)])
def test_the_action_reads_the_description_as_text(proposed, action, body, code):
    runner, variables = pull_request(proposed, body)
    result = run_step(runner, action, "check", code, **variables)
    assert ("::error " in result.stdout) == bool(code)
    assert not (runner.root / "pwned").exists()


def test_the_action_writes_the_report_to_the_summary(proposed, action):
    proposed.add_entry("Totals are rounded half up.")
    proposed.commit()
    runner, variables = pull_request(proposed, "")
    run_step(runner, action, "check", **variables)
    run_step(runner, action, "summary", **variables)
    assert "Totals are rounded half up." in runner.read("../summary.md")


def test_the_action_asks_for_a_base_outside_a_pull_request(repo, action):
    assert "'base'" in run_step(repo, action, "check", 2, GITHUB_BASE_REF="").stdout


def test_the_action_takes_the_base_of_a_first_or_a_forced_push(proposed, action):
    dropped = proposed.git("rev-parse", "HEAD")
    proposed.git("config", "uploadpack.allowAnySHA1InWant", "true")
    proposed.add_entry("Totals are rounded half up.")
    proposed.commit("Round totals", "--amend")
    runner = proposed.clone("runner")
    summary = str(runner.root.parent / "summary.md")
    for base in ("0" * 40, dropped):
        run_step(runner, action, "check", BASE=base)
        runner.write(summary, "")
        run_step(runner, action, "summary", BASE=base, GITHUB_STEP_SUMMARY=summary)
        assert "Totals are rounded half up." in runner.read(summary)


def test_a_check_that_cannot_tell_says_why_in_an_annotation(proposed, action):
    runner = proposed.clone("runner", "--depth=1")
    said = run_step(runner, action, "check", 3, GITHUB_BASE_REF="main").stdout
    assert said.startswith("::error ") and "fetch-depth: 0" in said


def test_findings_that_github_leaves_out_have_their_place_in_the_log(capsys):
    findings = [Finding("map-reference", "gone", path="AGENTS.md", line=n) for n in range(1, 12)]
    show_findings(findings, "github")
    *_, tenth, eleventh, total = capsys.readouterr().out.splitlines()
    assert tenth.endswith("::gone") and eleventh.endswith("::AGENTS.md:11: gone")
    assert total == "11 findings, 1 of them only in this log."


def test_no_expression_is_pasted_into_a_script(checkout, action):
    workflows = map(load, checkout.glob("docs/examples/github-*.yml"))
    jobs = [job for workflow in workflows for job in workflow["jobs"].values()]
    steps = action + [step for job in jobs for step in job["steps"]]
    assert [step for step in steps if "${{" in step.get("run", "")] == []


def test_the_fold_workflow_keeps_one_pull_request(proposed, checkout, home):
    job = load(checkout / "docs/examples/github-fold.yml")["jobs"]["fold"]
    proposed.script(home / "bin/gh", FAKE_GH)
    variables = job["env"] | {"PATH": f"{home / 'bin'}:{Path(shutil.which('git')).parent}:/bin"}
    proposed.add_entry()
    proposed.commit()
    proposed.git("switch", "-q", "main")
    proposed.git("merge", "-q", "rounding")

    for runner in ("first", "second"):
        run_step(proposed.clone(runner), job["steps"], "fold", **variables)
    proposed.git("merge", "-q", "handover/fold")
    run_step(proposed.clone("third"), job["steps"], "fold", **variables)

    assert proposed.read("../gh.log").split() == ["list", "create", "list", "list", "close"]
    assert "whole cents" in proposed.read("packages/billing/HANDOVER.md")
    proposed.handover("check", "--base", "rounding")


@pytest.mark.parametrize(("description", "code"), [(HOSTILE, 1), (HOSTILE + SKIP, 0)])
def test_the_gitlab_job_in_a_fork_that_is_behind(proposed, checkout, description, code):
    script = load(checkout / "docs/examples/gitlab-ci.yml")["handover"]["script"]
    fork = proposed.clone("fork.git", "--bare")
    proposed.git("switch", "-q", "main")
    proposed.write("packages/auth/login.py", "USER = 1\n")
    proposed.add("Logins are remembered.")
    proposed.commit()
    proposed.clone("shop.git", "--bare")
    proposed.git("rebase", "-q", "main", "rounding")
    proposed.git("push", "-q", "--no-verify", "--force", str(fork.root), "rounding")
    runner = fork.clone("runner")
    runner.git("switch", "-q", "--detach")
    variables = {
        "CI_REPOSITORY_URL": fork.root.as_uri(),
        "CI_PROJECT_PATH": "fork",
        "CI_MERGE_REQUEST_PROJECT_PATH": "shop",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "rounding",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DESCRIPTION": description,
    }
    said = runner.run("sh", "-ec", "\n".join(script), code=code, env=variables).stdout
    assert ("Task: rounding" in said) == bool(code)
    assert not (runner.root / "pwned").exists()


@pytest.mark.managers
def test_actionlint_accepts_the_action_and_the_workflows(repo, checkout, tools):
    repo.write("action/action.yml", (checkout / "action.yml").read_text())
    for example in checkout.glob("docs/examples/github-*.yml"):
        text = example.read_text().replace("OWNER/handover@VERSION", "./action")
        repo.write(f".github/workflows/{example.name}", text)
    # actionlint reads an action's inputs and outputs, and lints steps only in a workflow.
    action = load(checkout / "action.yml")
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    YAML().dump(workflow, repo.root / ".github/workflows/steps.yml")
    repo.run("actionlint")
