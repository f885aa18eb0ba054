import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.stale import finished

ALERT = "Alert when a webhook runs out of retries."


@pytest.mark.parametrize(
    "script",
    [
        "agent> Added the alert for when a webhook runs out of retries.",
        "agent> We now alert when a webhook runs out of retries, but the docs are still to do.",
        "agent> The alert for webhooks that run out of retries is done.",
        "agent> Completed:\n- Alert when a webhook runs out of retries",
        "commit> Alert when a webhook runs out of retries",
        "ticked> Alert when webhooks run out of retries",
        "user> I already added the alert for webhooks that run out of retries.",
    ],
)
def test_closes_what_was_done(session, script):
    found = finished(
        Conversation(session("edit> alerts.py", script)), [ALERT, "Describe the retry header."]
    )
    assert list(found) == [ALERT] and found[ALERT].place == "line 2"
    assert found[ALERT].quote in script


@pytest.mark.parametrize(
    "script",
    [
        "agent> Still to do: alert when a webhook runs out of retries.",
        "agent> I have not added the alert for when a webhook runs out of retries.",
        "agent> The alert for when a webhook runs out of retries isn't done.",
        "agent> I'll add the alert for when a webhook runs out of retries.",
        "agent> Now add the alert for when a webhook runs out of retries:",
        "agent> Added logging, but the alert for a webhook that runs out of retries is pending.",
        "agent> I started on the alert for when a webhook runs out of retries, half is done.",
        "agent> Added a TODO to alert when a webhook runs out of retries.",
        "agent> Next steps:\n- Alert when a webhook runs out of retries",
        "agent> Webhooks are now retried for a day.",
        "agent> Removed the alert for when a webhook runs out of retries.",
        "user> Have you added the alert for when a webhook runs out of retries?",
        "user> Please get the alert for when a webhook runs out of retries done.",
        "user> Complete the alert for when a webhook runs out of retries.",
        "todo> Alert when a webhook runs out of retries",
        "ticked> Alert when a webhook runs out of retries\n"
        "todo> Alert when a webhook runs out of retries",
        "agent> Added the alert for when a webhook runs out of retries.\nuser> Revert that.",
        "agent> Added the alert for when a webhook runs out of retries.\n"
        "user> The webhook alert is still broken when it runs out of retries.",
    ],
)
def test_leaves_open_what_was_not(session, script):
    assert finished(Conversation(session("edit> alerts.py", script)), [ALERT]) == {}


@pytest.mark.parametrize(
    ("todo", "said"),
    [
        ("Add tests for the CSV invoice export job.", "Added the CSV invoice export job."),
        ("Document the CSV invoice export job.", "Added the CSV invoice export job."),
        ("Add retries to the payment client.", "Added retries to the email client."),
        (
            "Upgrade the billing worker to Python 3.13.",
            "Updated the billing worker to Python 3.12.",
        ),
    ],
)
def test_neighbouring_work_is_not_the_item(session, todo, said):
    assert finished(Conversation(session(f"edit> app.py\nagent> {said}")), [todo]) == {}
