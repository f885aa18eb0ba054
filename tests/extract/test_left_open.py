"""Open work comes from how a session ended."""

import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.transcripts.events import Command, Message

START = "user> Add retries.\nedit> retries.py\nagent> Done.\n"
FAILED = Command("line 9", "pytest", 1, "2 failed, 3 passed")


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (
            ["user> Now export the invoices as CSV."],
            "not finished: Now export the invoices as CSV.",
        ),
        (
            ["user> Export the invoices as CSV.\nagent> On it.\nedit> csv.py"],
            "not finished: Export",
        ),
        (["user> Export the invoices as CSV.\nagent> Let me read the writer."], "finished: Export"),
        (
            ["user> Export the invoices.\nagent> As CSV?\nuser> Go on\nagent> Let me write it."],
            "not finished: Export the invoices.",
        ),
        (["user> 12:04:31 worker 7 lost its lease\nExport the invoices."], "finished: Export"),
        (["todo> Alert on dead letters\nagent> Stopping here."], "Alert on dead letters"),
        ([FAILED], "`pytest`: failed (2 failed, 3 passed)"),
        (["run> git commit -m Retry\nedit> alerts.py\nagent> Done."], "`alerts.py` were not"),
        (["agent> I did not deploy the billing worker."], "I did not deploy the billing worker."),
        (["agent> Should the billing worker retry declined card payments too?"], "no answer"),
        (["agent> Next slice: the dead letter alert."], "the dead letter alert"),
        (["agent> After merging, push a staging tag."], "push a staging tag"),
        (["agent> If you want, I can add the dead letter alert next."], "dead letter alert"),
        (["agent> Two loose ends:\n- Rotate the webhook signing key in staging."], "signing key"),
        (
            ["user> Currency rounding goes in a separate PR.\nedit> csv.py\nagent> Done."],
            "Currency rounding",
        ),
        (
            [
                "agent> The rounding finding is left unaddressed \u2014 let me know if it matters.",
                "user> Do the export.\nedit> csv.py\nagent> Done.",
            ],
            "The rounding finding is left unaddressed.",
        ),
    ],
)
def test_what_the_end_leaves_undone_is_open(session, end, expected):
    [fact] = extract(Conversation(session(START, *end))).facts
    assert fact.kind == "open" and expected in fact.text


@pytest.mark.parametrize(
    "end",
    [
        ["user> Thanks, that's all."],
        ["user> Export the invoices as CSV.\nedit> csv.py\nagent> Done."],
        ["todo> Alert on dead letters\nticked> Alert on dead letters"],
        ["todo> Alert on dead letters\nuser> Do the export.\nedit> csv.py\nagent> Done."],
        [FAILED, "edit> retries.py\nrun> pytest -q"],
        ["run> git commit -m Retry\nedit> /home/sam/plan.md\nagent> Done."],
        ["agent> Anything else?"],
        ["agent> The retry limit is settled in this change, not deferred."],
        ["agent> There are no remaining uncommitted changes in the working tree."],
        ["agent> I did not hit any problems with the retry logic in the sender."],
        ["agent> The sender does not run the handler twice for the same event id."],
        ["agent> The status command now lists uncommitted files in the sender module."],
        ["agent> The delivery of failed webhooks is now deferred to the background worker."],
        ["agent> Next time you get a parse error, the log will show the payload."],
        ["user> Explain the sender's timeouts.\nagent> It waits a minute. Now it logs each drop."],
        ["user> Retry the webhooks.\nagent> They retry thrice. I will be here for any questions."],
        [FAILED, "edit> retries.py\nagent> Done."],
        ["agent> Left the attachment count as it is."],
        ["agent> The editor settings are intentionally not committed."],
        ["agent> Nothing else is left for this branch."],
        ["user> /exit\n \u23bf Catch you later!"],
        ["user> Export the invoices as CSV.\nagent> Added the export. Now I'll take a rest."],
        ["user> Commit the retry work.\nagent> Let me commit it.\nrun> git commit -m Retry"],
        ["agent> The deferred `Close` call flushes the retry queue."],
        ["agent> Ref-only follow-up batches use deferred constraints."],
        ["agent> I haven't pushed the retry branch.\nuser> Do.\nrun> git push\nagent> Done."],
        ["agent> You'll need to add a retry column.\nuser> Go.\nedit> db.py\nagent> Done."],
    ],
)
def test_a_finished_session_leaves_nothing_open(session, end):
    facts = extract(Conversation(session(START, *end))).facts
    assert [fact.text for fact in facts if fact.kind == "open"] == []


def test_unticked_checks_of_a_pull_request_are_not_verified(session):
    plan = "commit> ## Test plan\n- [x] Run the unit tests\n- [ ] Replay a declined card on staging"
    [fact] = extract(Conversation(session(START, plan))).facts
    assert fact.kind == "unverified"
    assert fact.text == "Planned, and not shown done: Replay a declined card on staging."


def test_the_other_boxes_of_a_pull_request_template_are_no_checks(session):
    template = "commit> ## Type of change\n- [ ] Dependency upgrade\n- [x] New feature"
    assert extract(Conversation(session(START, template))).facts == ()


def test_the_manual_checks_of_a_plan_are_not_verified_until_the_session_moves_on(session):
    text = "1. Add the retry table.\n2. Manual: replay a refused card on staging."
    plan = Message("line 9", "assistant", text, "plan")
    [fact] = extract(Conversation(session(plan, START))).facts
    assert fact.kind == "unverified" and "replay a refused card" in fact.text
    later = [f"user> Rename field {n}.\nagent> Renamed field {n}." for n in range(7)]
    assert extract(Conversation(session(plan, START, *later))).facts == ()
