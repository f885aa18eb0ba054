"""The rule `plan-required`: in the tool hook, at a commit and in CI."""

import json
import sys

import pytest

from handover.gate.commit import check_staged
from handover.gate.push import check_base
from handover.install.commands import plans_hook_command
from scratch import PERSON

INVOICE = "packages/billing/invoice.py"
PATCH = f"*** Begin Patch\n*** Update File: {INVOICE}\n@@\n-a\n+b\n*** End Patch"


def refusals(findings):
    return [f"{found.message} {found.hint}" for found in findings if found.rule == "plan-required"]


def verdicts(plans, base="main", message="Work"):
    """Edit and commit. Return whether the tool hook, the commit check and CI each allow it."""
    repo = plans.repo
    found = [plans.denial()]
    repo.work()
    repo.git("add", "-A")
    found.append(refusals(check_staged(repo.project(), PERSON, message)))
    repo.commit(message, "--no-verify")
    found.append(refusals(check_base(repo.project(), base)))
    return [not refusal for refusal in found]


ALLOWED, REFUSED = [True] * 3, [False] * 3


def test_without_the_key_nothing_is_refused(plans):
    assert verdicts(plans) == ALLOWED


def test_only_an_approved_text_allows_the_work(required):
    assert "handover plan new" in required.denial()
    assert verdicts(required) == REFUSED
    plan = required.new()
    assert (
        f"is only a draft.\nA person reads it, and runs `handover plan approve {plan.id}`"
        in required.denial()
    )
    assert verdicts(required) == REFUSED
    required.approve()
    assert verdicts(required) == ALLOWED
    required.repo.edit(plan.path, "[ ] Round", "[x] Round")
    assert verdicts(required) == ALLOWED
    required.repo.edit(plan.path, "even", "zero")
    assert "was edited after its approval" in required.denial()
    assert verdicts(required) == REFUSED


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_finished_plan_counts_only_if_it_was_approved(required, is_approved):
    required.approved() if is_approved else required.new()
    required.done()
    assert verdicts(required) == [is_approved] * 3
    required.repo.handover("fold", "--all")
    assert verdicts(required) == [is_approved] * 3


def test_the_real_hooks_refuse_and_name_an_unstaged_approval(required):
    repo = required.repo
    repo.work()
    repo.add()
    assert "[plan-required]" in repo.commit(code=1).stderr
    plan = required.approved()
    repo.git("rm", "-q", "--cached", plan.path)
    assert f"git add {plan.path}" in repo.run("git", "commit", "-m", "Work", code=1).stderr
    repo.commit()


def test_a_skip_excuses_a_commit_and_a_change_cannot_lift_its_own_rule(required):
    assert verdicts(required, message="Typo\n\nHandover-Skip: a typo") == [False, True, True]
    required.repo.configure("")
    assert verdicts(required) == [True, True, False]


@pytest.mark.parametrize("merge", ["--ff", "--squash"])
def test_a_plan_that_has_landed_is_spent(required, merge):
    repo, plan = required.repo, required.approved()
    assert verdicts(required) == ALLOWED
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", merge, "topic")
    repo.commit("Land", "--no-verify", "--allow-empty")
    assert required.denial()
    repo.git("switch", "-q", "topic")
    assert verdicts(required) == REFUSED
    repo.git("switch", "-qC", "next", "main")
    repo.edit(plan.path, "[ ] Round", "[x] Round")
    assert f"handover plan approve {plan.id}" in required.denial()
    assert verdicts(required) == REFUSED
    repo.git("mv", plan.path, plan.path.replace(plan.id, "aaaaaaaa"))
    assert verdicts(required) == REFUSED
    required.approve("aaaaaaaa")
    assert verdicts(required) == ALLOWED


def test_another_branchs_plan_does_not_count_until_it_is_approved_here(required):
    repo, plan = required.repo, required.approved()
    repo.commit()
    repo.git("switch", "-qc", "other", "main")
    repo.git("checkout", "topic", "--", plan.path)
    assert "Round totals" not in str(required.fire("start"))
    assert verdicts(required) == REFUSED
    repo.git("switch", "-q", "--detach")
    assert refusals(check_base(repo.project(), "main"))
    repo.git("switch", "-q", "other")
    required.approve(plan.id)
    assert verdicts(required) == ALLOWED


@pytest.mark.parametrize("switch", [("main",), ("-c", "other")])
def test_an_uncommitted_plan_does_not_follow_a_switch(required, switch):
    required.approved()
    assert not required.denial()
    required.repo.git("switch", "-q", *switch)
    assert required.denial()
    assert "Round totals" not in str(required.fire("start"))


def test_a_plan_survives_branching_renaming_and_cis_merge_commit(required):
    repo = required.repo
    repo.git("switch", "-q", "main")
    required.approved()
    repo.git("switch", "-qc", "later")
    assert verdicts(required) == ALLOWED
    required.approve()
    repo.git("branch", "-m", "renamed")
    assert verdicts(required) == ALLOWED
    required.approve()
    repo.commit()
    repo.git("switch", "-q", "--detach", "main")
    repo.git("merge", "-q", "--no-ff", "--no-verify", "--no-edit", "renamed")
    assert not refusals(check_base(repo.project(), "main"))


def test_on_the_trunk_a_plan_lasts_until_it_is_done(required):
    required.repo.git("switch", "-q", "main")
    required.approved()
    assert verdicts(required, "HEAD~") == ALLOWED
    assert verdicts(required, "HEAD~") == ALLOWED
    required.done()
    assert verdicts(required, "HEAD~") == ALLOWED
    assert verdicts(required, "HEAD~") == REFUSED


def test_a_branch_that_is_squashed_and_folded_here_can_be_pushed(required):
    repo = required.repo
    repo.git("switch", "-q", "main")
    repo.publish()
    repo.git("switch", "-q", "topic")
    required.approved()
    repo.work()
    required.done()
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("push", "-q", "origin", "topic")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit()
    repo.handover("fold")
    repo.commit()
    repo.git("push", "-q")


@pytest.mark.parametrize(
    "tool, arguments, is_denied",
    [
        ("Write", {"file_path": "packages/billing/new.py", "content": ""}, True),
        ("NotebookEdit", {"notebook_path": "packages/billing/a.ipynb", "new_source": ""}, True),
        ("Bash", {"command": "cd packages && echo 1 >> billing/invoice.py"}, True),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}, True),
        ("Bash", {"command": f"grep TOTAL {INVOICE} > /dev/null"}, False),
        ("Bash", {"command": "pytest > packages/billing/run.log"}, False),
        ("Bash", {"command": "cd packages/billing; cat *.py > $OUT/a.txt 2> ~/b.txt"}, False),
        ("Bash", {"command": "cd packages/billing; (( $(wc -l < invoice.py) > 3 ))"}, False),
        ("Bash", {"command": "(cd packages/billing && pytest); echo > a.txt"}, False),
        ("Bash", {"command": "A=$(cd packages/billing && pwd); echo > a.txt"}, False),
        ("Bash", {"command": "cd packages/billing; pytest; cd -; echo > a.txt"}, False),
        ("Bash", {"command": "pushd packages/billing; popd; echo > a.txt"}, False),
        ("Bash", {"command": "cd packages; (cd auth; ls); (echo > billing/a.txt)"}, True),
        ("Read", {"file_path": INVOICE}, False),
        ("Write", {"file_path": "packages/billing/README.md", "content": ""}, False),
        ("Write", {"file_path": "packages/auth/login.py", "content": ""}, False),
        ("Write", {"file_path": ".handover/plans/mine.md", "content": ""}, False),
    ],
)
def test_which_tool_calls_are_denied(required, tool, arguments, is_denied):
    required.repo.write(".gitignore", "*.log\n")
    assert bool(required.denial(tool, **arguments)) == is_denied


def test_each_agent_is_denied_in_its_own_words_and_only_before_the_edit(required):
    edit = {"tool_name": "Write", "tool_input": {"file_path": INVOICE, "content": ""}}
    patch = {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}
    reply = required.fire(agent="codex", hook_event_name="PreToolUse", **patch)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert required.fire(agent="gemini", hook_event_name="BeforeTool", **edit)["decision"] == "deny"
    assert required.fire(agent="gemini", hook_event_name="AfterTool", **edit) == {}
    assert (
        required.fire(agent="cursor", hook_event_name="preToolUse", **edit)["permission"] == "deny"
    )
    assert "denial" in required.fire(
        agent="opencode", hook_event_name="tool.execute.before", **edit
    )
    reply = required.fire(agent="copilot", toolName="edit", toolArgs=json.dumps({"path": INVOICE}))
    assert reply["permissionDecision"] == "deny"
    required.approved()
    assert required.fire(agent="cursor", hook_event_name="preToolUse", **edit) == {
        "permission": "allow"
    }


@pytest.mark.parametrize("more", ["rules: {plan-required: warning}", "session_hours: [broken"])
def test_nothing_is_denied_by_a_warning_or_when_handover_fails(required, more):
    required.repo.configure(f"plans: {{required_for: ['*']}}\n{more}\n")
    assert not required.denial()


def test_a_conflict_can_be_settled_without_a_plan(required):
    repo = required.repo
    for branch in ("main", "topic"):
        repo.git("switch", "-q", branch)
        repo.work()
        repo.commit("Work", "--no-verify")
    repo.git("merge", "main", code=1)
    assert not required.denial()


def modules_loaded_by_an_edit(repo):
    payload = {"hook_event_name": "PreToolUse", "tool_input": {"path": INVOICE, "content": ""}}
    program = (
        "import sys; from handover.hooks.dispatch import run_hook;"
        "run_hook(['tool']); print('', *sys.modules)"
    )
    return set(repo.run(sys.executable, "-c", program, stdin=json.dumps(payload)).stdout.split())


def test_the_hook_loads_nothing_for_plans_where_none_is_required(plans):
    assert not {"subprocess", "handover.hooks.plans"} & modules_loaded_by_an_edit(plans.repo)
    plans.new()
    assert not {"subprocess", "handover.plans"} & modules_loaded_by_an_edit(plans.repo)


def test_with_an_approved_plan_only_the_first_edit_runs_git(required):
    required.approved()
    first = modules_loaded_by_an_edit(required.repo)
    assert "subprocess" in first and not {"pydantic", "typer", "dataclasses"} & first
    assert "subprocess" not in modules_loaded_by_an_edit(required.repo)


def test_an_edit_that_needs_no_plan_runs_no_git(required):
    required.repo.configure("plans: {required_for: [packages/auth/]}\n")
    required.repo.project()
    assert "subprocess" not in modules_loaded_by_an_edit(required.repo)


def test_githubs_merge_queue_may_squash_the_plans_branch(required):
    repo = required.repo
    required.approved()
    assert verdicts(required) == ALLOWED
    repo.git("switch", "-qc", "gh-readonly-queue/main/pr-1", "main")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit("Squash", "--no-verify")
    assert not refusals(check_base(repo.project(), "main"))


def test_a_hook_that_only_denies_starts_no_python_where_no_plan_is_required(required):
    repo = required.repo
    line = plans_hook_command("gemini", "tool")
    edit = {"tool_input": {"file_path": "billing/invoice.py", "content": ""}}
    payload = json.dumps({"hook_event_name": "BeforeTool", "cwd": f"{repo.root}/packages", **edit})
    assert '"deny"' in repo.run("sh", "-c", line, stdin=payload, cwd="packages").stdout
    repo.configure("")
    assert repo.run("sh", "-c", line, stdin=payload).stdout == ""
