"""What the offline proposal dares to say, and where it sends it."""

import pytest

from handover import read_entries
from handover.knowledge.compact import compact
from handover.knowledge.sources import load
from handover.knowledge.store import as_markdown


@pytest.mark.parametrize(
    ("step", "promoted"),
    [
        ("user: Never log card numbers in billing.", True),
        ("user: From now on, amounts are whole cents.", True),
        ("user: The icons must be PNG files.", False),
        ("user: Never mind, we will look at it later.", False),
        ("user: Never touch that stupid file again.", False),
        ("user: The client never rejects an empty payload.", False),
        ("user: " + "error: no such table\n" * 90 + "Always run the migrations first.", False),
        ("agent: Never log card numbers in billing.", False),
        ("agent: The retry schedule lives in `packages/billing/retries.py`.", False),
        ("user: We chose whole cents in `schema.sql`, because floats drift.", False),
    ],
)
def test_only_the_users_standing_rule_leaves_the_entry(shop, session, step, promoted):
    proposal = compact(shop.project(), [load(session(step))])
    assert any(fact.is_promoted for fact in proposal.facts + proposal.candidates) == promoted


def test_a_statement_without_a_cue_is_a_candidate_and_becomes_a_note(shop, session):
    said = "The `Invoice.total` field holds whole cents with no rounding step."
    file = str(session("user: Explain the totals.", f"agent: {said}"))
    proposal = shop.json("compact", file)
    [note] = proposal["candidates"]
    assert (proposal["facts"], note["kind"], note["text"]) == ([], "note", said)
    for _ in range(2):
        shop.handover("apply", "--accept", note["id"], "--completed", "Totals are explained.")
    assert shop.state().records[0].entry.notes == said


def test_the_callers_own_session_has_not_left_its_request_unfinished(session):
    transcripts = [load(session("agent: Hello.", "user: Export the invoices as CSV."))]
    assert [fact.kind for fact in compact(None, transcripts).facts] == ["open"]
    assert compact(None, transcripts, ongoing=True).facts == []


@pytest.mark.parametrize(
    ("said", "english"),
    [
        ("请给邮件发送加上重试。以后绝对不要把客户的卡号写进日志。", False),
        ("Bitte versende die Rechnungen erneut, wenn der Server nicht antwortet. " * 3, False),
        ("Please send the invoices again when the server does not answer. " * 3, True),
        ("Retry webhooks. Use Postgres.", True),
    ],
)
def test_another_language_is_named_as_a_limit(session, said, english):
    proposal = compact(None, [load(session(f"user: {said}", "agent: I have added the retries."))])
    assert ("reads only English" not in as_markdown(proposal, None)) == english


def test_how_the_work_stood_is_recorded_once_and_never_becomes_a_to_do(shop, session):
    steps = "run: git commit -m Set-up", "edit: packages/billing/retries.py", "agent: Done."
    file = str(session("user: Add retries.", *steps))
    [fact] = shop.json("compact", file)["facts"]
    assert fact["kind"] == "open" and "retries.py` were not committed" in fact["text"]
    shop.json("apply", "--all", "--completed", "Added retries.")
    [entry] = read_entries(shop.root)
    assert entry.notes == fact["text"] and entry.backlog == ()
    assert shop.json("compact", file)["facts"] == []


def test_edits_that_git_has_by_now_are_not_called_uncommitted(shop, session):
    steps = "run: git commit -m Set-up", "edit: schema.sql", "agent: Done."
    assert shop.json("compact", str(session("user: Add retries.", *steps)))["facts"] == []


def test_a_commit_is_not_pushed_only_while_a_remote_lacks_it(shop, session, tmp_path):
    id = shop.git("rev-parse", "--short=7", "HEAD").strip()
    commit = f"run: git commit -m Retry => [retries {id}] Retry"
    file = str(session("user: Add retries.", commit, "agent: Done."))
    assert shop.json("compact", file)["facts"] == []
    shop.git("init", "--bare", str(tmp_path / "remote"))
    shop.git("remote", "add", "backup", str(tmp_path / "remote"))
    [fact] = shop.json("compact", file)["facts"]
    assert fact["text"] == f"When the session ended, commit {id} on `retries` was not pushed."
    shop.git("push", "backup", "HEAD:retries")
    assert shop.json("compact", file)["facts"] == []


def test_what_an_earlier_session_put_off_is_offered_as_open_work(session):
    put_off = "Signature verification of webhooks is deferred to a follow-up PR."
    first = session("user: Add webhooks.", f"agent: {put_off}", name="first")
    second = session("user: Fix the typo.", "agent: Done.", name="second")
    proposal = compact(None, [load(first), load(second)])
    assert proposal.facts == []
    assert [(fact.kind, fact.text) for fact in proposal.candidates] == [("open", put_off)]
