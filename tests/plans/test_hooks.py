"""Saving what a plan mode approved, and giving the plan back when a session starts."""

import json

import pytest

from handover.hooks.start import MAX_BYTES
from handover.plans.shelf import read_plans

TEXT = "# Round totals once\n\n## Steps\n\n1. Round at the end\n2. Tell the auditors\n"


def saved(plans):
    return read_plans(plans.repo.project()).plans


def leave_claudes(plans, text=TEXT, **more):
    response = {"plan": text, "isAgent": False} | more
    return plans.fire(
        hook_event_name="PostToolUse", tool_name="ExitPlanMode", tool_response=response
    )


def test_claudes_plan_is_saved_as_approved(required):
    told = leave_claudes(required)["hookSpecificOutput"]["additionalContext"]
    (plan,) = saved(required)
    assert plan.path in told and plan.text.endswith(TEXT)
    assert (plan.status, plan.stamp["approved_in"]) == ("approved", "claude")
    assert not required.denial()


def test_the_same_goal_again_is_the_same_plan(required):
    leave_claudes(required)
    required.repo.edit(saved(required)[0].path, "1. Round", "1. [x] Round")
    leave_claudes(required)
    assert [step.done for step in saved(required)[0].outline.steps] == [True, False]
    leave_claudes(required, f"{TEXT}3. Celebrate\n")
    assert [(len(plan.outline.steps), plan.status) for plan in saved(required)] == [(3, "approved")]
    leave_claudes(required, "# Something else\n")
    assert len(saved(required)) == 2


def test_plans_without_a_goal_do_not_replace_each_other(required):
    for step in ("Round", "Refund", "Round"):
        leave_claudes(required, f"## Steps\n1. {step}\n")
    assert sorted(plan.outline.steps[0].text for plan in saved(required)) == ["Refund", "Round"]


@pytest.mark.parametrize("session, expected", [("one", ["done"]), ("its parent", [])])
def test_a_plan_that_opens_claudes_session_is_saved_once(required, home, session, expected):
    first = {"type": "user", "sessionId": session, "planContent": TEXT}
    (home / "log").write_text(f'{{"type": "mode"}}\n{json.dumps(first)}\n')
    call = {"hook_event_name": "PreToolUse", "transcript_path": str(home / "log")}
    if required.fire(**call):
        assert required.done().plan.is_approved
    assert required.fire(**call) == {}
    assert [plan.status for plan in saved(required)] == expected


def test_what_the_user_has_not_approved(required):
    required.fire(hook_event_name="PreToolUse", tool_name="ExitPlanMode", tool_input={"plan": TEXT})
    leave_claudes(required, None)
    leave_claudes(required, isAgent=True)
    assert saved(required) == []
    leave_claudes(required, awaitingLeaderApproval=True)
    assert required.status() == "draft"


@pytest.mark.parametrize(
    "verdict, statuses",
    [
        (
            "Plan approved. Switching to Default mode (edits will require confirmation).",
            ["approved"],
        ),
        ("Plan approved. Switching to YOLO mode (all tool calls auto-approved).", ["draft"]),
        ("Plan rejected. User feedback: Plan approved. Not really.", []),
    ],
)
def test_geminis_verdicts(required, home, verdict, statuses):
    (home / "my plan.md").write_text(TEXT)
    result = f"{verdict}\n\nThe plan is stored at: {home / 'my plan.md'}\nRead it."
    response = {"tool_name": "exit_plan_mode", "tool_response": {"llmContent": result}}
    required.fire(agent="gemini", hook_event_name="AfterTool", **response)
    assert [plan.status for plan in saved(required)] == statuses


@pytest.mark.parametrize("switch", ["plans: {}", "folder"])
def test_nothing_is_saved_until_the_project_keeps_plans(plans, switch):
    assert leave_claudes(plans) == {}
    assert plans.repo.git("status", "--porcelain") == ""
    if switch == "folder":
        plans.repo.write(".handover/plans/.gitkeep", "")
    else:
        plans.repo.configure(f"{switch}\n")
    leave_claudes(plans)
    assert plans.status() == "approved"


def test_a_secret_is_redacted(required):
    leave_claudes(required, f"{TEXT}\nUse ghp_" + "Zx81Qm4Lr7Vb2Nc9Ks5Td3Wf6Hj0Pg8Ya1Ue\n")
    (plan,) = saved(required)
    assert plan.is_approved and plan.text.endswith("Use [REDACTED]\n")


def brief_for(plans, agent="claude", **payload):
    return plans.fire("start", agent, **payload)["hookSpecificOutput"]["additionalContext"]


def test_the_open_steps_come_after_a_compaction_and_to_another_agent(plans):
    plan = plans.approved(TEXT)
    plans.repo.edit(plan.path, "1. Round", "1. [x] Round")
    for text in (brief_for(plans, source="compact"), brief_for(plans, "codex", session_id="two")):
        assert "## Plan in progress\n- Round totals once (approved by Sam Example on 20" in text
        assert f"`{plan.path}`\n- [ ] Tell the auditors\n" in text
        assert "Round at the end" not in text
    plans.done()
    assert "Plan in progress" not in brief_for(plans)


def test_a_long_plan_leaves_room_for_the_rest(plans):
    plans.repo.add("Totals are cached.")
    plans.new("# Long\n" + "".join(f"- [ ] Step {n} {'語' * 99}\n" for n in range(300)))
    text = brief_for(plans)
    assert len(text.encode()) <= MAX_BYTES
    assert "more: `handover plan show`" in text and "Totals are cached." in text
    assert len(plans.repo.handover("brief", "--budget", "100").stdout) <= 400
