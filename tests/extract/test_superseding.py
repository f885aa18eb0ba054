"""What the session took back or dealt with goes, and what it only mentioned again stays."""

import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract

REDIS = "agent> We'll use Redis for the job queue because it is fast.\nedit> queue.py"


@pytest.mark.parametrize(
    "later",
    [
        "user> No, not Redis.",
        "user> Don't use Redis, we can't host it.",
        "user> Redis is overkill here.",
        "user> Use Postgres instead.",
        "user> Can you revert that?",
        "user> Actually, put the job queue in Postgres.",
        "user> Scratch that. We'll use Postgres for the job queue.",
        "user> Let's use Postgres for the job queue.",
        "user> Go on.\nagent> I replaced Redis with Postgres for the job queue.",
        "user> Go on.\nagent> Added metrics.\nuser> Fine.\nagent> Done.\nuser> Drop Redis.",
    ],
)
def test_a_reversed_decision_goes(session, later):
    found = extract(Conversation(session(REDIS, later)))
    assert not any("is fast" in fact.text for fact in found.facts)
    assert [d.reason for d in found.discarded if "is fast" in d.text] == ["reversed later"]


@pytest.mark.parametrize(
    "later",
    [
        "user> Don't forget to configure Redis in staging.",
        "user> Don't remove Redis from the compose file.",
        "user> Would Postgres be better instead of Redis?",
        "user> Good. Use tabs instead of spaces in the Makefile.",
        "user> Actually, also add a health check.",
        "user> No, that's all.",
        "user> Remove the debug prints.",
        "user> Don't revert that.",
        "user> Let's use Sentry for the job queue's errors.",
        "user> Go on.\nagent> The job queue now runs on Redis instead of in memory.",
    ],
)
def test_a_decision_that_stands_stays(session, later):
    facts = extract(Conversation(session(REDIS, later))).facts
    assert any("Redis" in fact.text and "job queue" in fact.text for fact in facts)


def test_the_fixed_error_goes_and_the_rule_it_revealed_stays(session):
    found = extract(
        Conversation(
            session("""
        agent> The build fails because `schema.ts` is out of date.
        edit> schema.ts
        agent> Fixed. You must run `make schema` after changing a model.
        """)
        )
    )
    assert [(fact.kind, fact.text) for fact in found.facts] == [
        ("rule", "You must run `make schema` after changing a model.")
    ]


def test_an_item_that_is_only_partly_done_stays_open(session):
    facts = extract(
        Conversation(
            session("""
        agent> Still to do: add tests for the invoice export.
        user> Carry on.
        edit> export.py
        agent> Added the currency column to the invoice export.
        """)
        )
    ).facts
    assert [fact.kind for fact in facts] == ["open"]


@pytest.mark.parametrize("work", ["edit> export.py", "agent> Updated the writer."])
def test_a_fault_that_the_user_reported_goes_once_it_is_worked_on(session, work):
    report = "user> The export fails because the header row is missing."
    assert [fact.said_by for fact in extract(Conversation(session(report))).facts] == ["user"]
    assert extract(Conversation(session(report, work))).facts == ()
