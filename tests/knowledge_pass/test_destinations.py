from itertools import product

import pytest

from handover.knowledge.compact import compact
from handover.knowledge.known import replaced_statement
from handover.knowledge.promote import new_adr
from handover.knowledge.proposal import Fact
from handover.knowledge.sources import load


def only(stored):
    (fact,) = stored.proposal.facts
    return fact


@pytest.mark.parametrize(
    ("fact", "destination"),
    [
        ("decision: Retries are queued in Postgres because Redis is not run.", "entry"),
        ("decision: `packages/auth` now asks `packages/billing` for the plan.", "docs/adr/"),
        ("decision: Amounts in `schema.sql` are whole cents.", "docs/adr/"),
        ("warning: The sandbox signs with another key.", "entry"),
        ("open: Alert when retries run out.", "entry"),
        ("rule: Never log a payload.", "packages/billing/AGENTS.md"),
        ("rule: Keep `packages/auth/login.py` free of billing's words.", "AGENTS.md"),
        ("map: The pauses are in retries.py.", "packages/billing/AGENTS.md"),
    ],
)
def test_each_kind_has_its_destination(propose, fact, destination):
    assert only(propose(fact)).destination == destination


def test_a_decision_crosses_modules_only_if_its_own_subject_does(propose):
    steps = [f"edit: packages/{p} => use(plan_id)" for p in ("auth/login.py", "billing/invoice.py")]
    stored = propose("decision: Pass `plan_id` around.", "decision: Pauses double.", steps=steps)
    assert [fact.destination for fact in stored.proposal.facts] == ["docs/adr/", "entry"]


def test_an_adr_goes_to_the_folder_that_the_repository_has(shop, propose):
    shop.write("doc/architecture/decisions/0001-start.md", "# 1\n")
    fact = only(propose("decision: Amounts in `schema.sql` are whole cents."))
    assert fact.destination == "doc/architecture/decisions/"


def test_a_map_change_names_the_line_it_replaces_and_its_reviewer(propose):
    fact = only(propose("map: Retry schedules live in `packages/billing/retries.py`."))
    assert fact.replaces == "Retry schedules live in `packages/billing/invoice.py`."
    assert (fact.reviewers, fact.change) == (["@shop/billing"], "mechanical")


def test_a_statement_that_needs_judgement_is_semantic_and_replaces_nothing_unrelated(propose):
    fact = only(propose("map: `packages/billing/invoice.py` owns all rounding of tax."))
    assert (fact.change, fact.replaces) == ("semantic", "")


def test_only_a_rule_that_shows_in_code_gets_a_guard(propose):
    stored = propose("rule: Never import `requests` here.", "rule: Always ask before a refund.")
    assert [fact.guard for fact in stored.proposal.facts] == [True, False]


def test_what_the_ledger_or_a_map_has_is_not_proposed_again(shop, propose):
    warning = "The sandbox signs with another key."
    shop.handover("add", "--completed", "Webhooks are signed.", "--warning", warning)
    known = "map: Retry schedules live in `packages/billing/invoice.py`."
    proposal = propose(f"warning: {warning}", known).proposal
    assert proposal.facts == []
    assert {d.reason for d in proposal.discarded} == {"already in the ledger", "already in a map"}


def test_the_budget_keeps_the_most_important(propose):
    proposal = propose(
        "open: Alert when retries run out.", "open: Write the docs.", budget=8
    ).proposal
    assert [fact.text for fact in proposal.facts] == ["Alert when retries run out."]
    assert proposal.tokens.kept == 7
    assert proposal.discarded[0].reason == "over the budget"


@pytest.mark.parametrize(
    ("fact", "statement", "replaces"),
    [
        ("rule: Never log `event.payload` here.", "Log `event.payload` on failure.", True),
        ("rule: Install with pnpm instead of npm.", "Install with npm.", True),
        ("map: The signer moved from `sign.py` to `keys.py`.", "The signer: `sign.py`.", True),
        ("map: Run the tests with `make test`.", "Run the tests with `pytest`.", True),
        ("rule: Never import `httpx` in billing.", "Never import `requests` in billing.", False),
        ("rule: Never import `httpx` in billing.", "Import `money` in billing.", False),
        ("map: The webhook parser lives in `a.py`.", "The webhook signer lives in `b.py`.", False),
    ],
)
def test_a_fact_replaces_only_what_it_contradicts(fact, statement, replaces):
    kind, text = fact.split(": ", 1)
    found = replaced_statement(Fact(id="a", kind=kind, text=text), [statement])
    assert found == statement * replaces


def test_a_later_session_overtakes_an_earlier_one(session):
    rule = "user: Never log `event.payload`, because it holds card details."
    first = session(
        rule, "agent: We'll queue the retries in Redis, because it is simple.", name="a"
    )
    second = session(
        "user: Don't queue the retries in Redis. Use Postgres instead, because we run it already.",
        rule,
        name="b",
    )
    facts = compact(None, [load(first), load(second)]).facts
    assert {fact.place.partition(",")[0] for fact in facts} == {"session 2"}


def test_many_later_facts_neither_hide_a_reversal_nor_age_a_rule(session):
    rule = "Never log `event.payload`, because it holds card details."
    first = session(
        f"user: {rule}", "agent: We'll queue the retries in Redis, because it is simple.", name="a"
    )
    names = ["".join(letters) * 2 for letters in product("bdklmn", "aeiou", "prstvxz")]
    second = session(
        "user: Don't queue the retries in Redis. Use Postgres instead, because we run it already.",
        *(f"user: Never call `{n}()` from `{n}.py`, because it must not block." for n in names),
        name="b",
    )
    facts = compact(None, [load(first), load(second)]).facts
    assert [fact.text for fact in facts if fact.place.startswith("session 1")] == [rule]


def test_an_adr_is_named_for_the_decision_and_not_for_who_made_it(shop):
    text = "I decided to queue in Postgres because we run it."
    fact = Fact.new(text, kind="decision", destination="docs/adr/")
    assert [*new_adr(shop.project(), fact, {})] == ["docs/adr/0001-queue-in-postgres.md"]
