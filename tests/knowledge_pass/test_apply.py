import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from markdown_it import MarkdownIt

from handover.errors import HandoverError
from handover.knowledge import apply as applying
from handover.knowledge import marks, store
from handover.knowledge.compact import compact
from handover.knowledge.review import Selection
from handover.knowledge.sources import load
from handover.ledger.state import State
from handover.model import Caller
from handover.project import Project

MAP = "packages/billing/AGENTS.md"
RULE = "Never import `requests` in billing."
WARNING = "The sandbox signs with another key."
DECISION = "Amounts in `schema.sql` are whole cents, because floats drift."
FACTS = (f"rule: {RULE}", f"warning: {WARNING}", f"decision: {DECISION}")
ADR = "docs/adr/0001-amounts-in-schema-sql-are-whole-cents.md"


def apply(repo, completed="Webhooks are retried.", dry_run=False, **selection):
    project, chosen = Project.open(repo.root), Selection(**selection)
    return applying.apply(project, Caller(), chosen, completed=completed, dry_run=dry_run)


def live(repo, field):
    return [found.item.text for found in State.load(Project.open(repo.root)).live(field)]


def files(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    # The index is a cache, which any command may bring up to date.
    return {path: path.read_bytes() for path in paths if path.suffix not in (".lock", ".db")}


def edit(stored, old, new):
    text = stored.file.read_text()
    assert old in text
    stored.file.write_text(text.replace(old, new, 1))


def test_only_what_is_accepted_is_written(shop, propose):
    applied = apply(shop, accept=[propose(*FACTS).proposal.facts[1].id])
    assert (live(shop, "warnings"), live(shop, "rules"), applied.files) == ([WARNING], [], {})


def test_all_goes_to_the_entry_the_map_and_an_adr_and_is_staged(shop, propose):
    propose(*FACTS, steps=["edit: packages/billing/retries.py", "run: pytest -q => 12 passed"])
    before = shop.read(MAP)
    apply(shop, everything=True)
    assert (live(shop, "rules"), live(shop, "decisions")) == ([RULE], [DECISION])
    assert live(shop, "backlog") == [f"Guard this rule with a test or a lint check: {RULE}"]
    assert live(shop, "validation") == ["`pytest -q`: passed (12 passed)"]
    assert shop.read(MAP).startswith(before)
    assert marks.section_facts(shop.read(MAP)) == [RULE]
    assert marks.adr_title(shop.read(ADR)) == "Amounts in `schema.sql` are whole cents"
    staged = shop.git("diff", "--cached", "--name-only").split()
    assert staged == [ADR, MAP, "packages/billing/HANDOVER.md"]


@pytest.mark.parametrize("propose_only", [False, True])
def test_applying_twice_changes_nothing(shop, propose, propose_only):
    stored = propose(*FACTS, steps=["run: pytest -q => 12 passed"])
    ids = [] if propose_only else [choice.id for choice in stored.proposal.choices]
    apply(shop, accept=ids, everything=True, propose=propose_only)
    shop.commit()
    before = files(shop)
    assert apply(shop, accept=ids, everything=True, propose=propose_only).diff == ""
    assert files(shop) == before


def test_a_dry_run_shows_a_diff_and_writes_nothing_even_without_an_entry(shop, propose):
    propose(*FACTS)
    before = files(shop)
    applied = apply(shop, completed="", everything=True, dry_run=True)
    assert f"+++ b/{MAP}" in applied.diff and f"+- {RULE}" in applied.diff
    assert "--completed" in applied.notes[0]
    assert files(shop) == before


def test_the_session_entry_is_amended(shop, propose):
    shop.handover("add", "--completed", "Webhooks are retried.")
    propose(*FACTS)
    apply(shop, completed="", everything=True)
    (record,) = State.load(Project.open(shop.root)).records
    assert (record.entry.rev, record.entry.warnings[0].text) == (2, WARNING)


def test_edits_to_the_yaml_are_honoured_and_its_comments_kept(shop, propose):
    stored = propose(*FACTS)
    edit(stored, "status: undecided", "status: accept  # agreed on Monday")
    edit(stored, f"text: {RULE}", "text: Use `httpx`.\n    why: It has time-outs.")
    edit(stored, f"destination: {MAP}", "destination: packages/auth/AGENTS.md")
    edit(stored, "status: undecided", "status: rejected")
    stored.file.write_bytes(b"\xef\xbb\xbf" + stored.file.read_bytes().replace(b"\n", b"\r\n"))
    apply(shop, everything=True)
    assert (live(shop, "rules"), live(shop, "warnings")) == (["Use `httpx`."], [])
    facts = marks.section_facts(shop.read("packages/auth/AGENTS.md"))
    assert facts == ["Use `httpx`. Why: It has time-outs."]
    assert "# agreed on Monday" in stored.file.read_text()


def test_another_pass_keeps_edits(shop, propose):
    stored = propose(*FACTS)
    edit(stored, "status: undecided", "status: rejected")
    edit(stored, f"text: {WARNING}", "text: Mind the sandbox's key.")
    edit(stored, "destination: docs/adr/", "destination: entry")
    rule, warning, decision = propose(*FACTS).proposal.facts
    assert (rule.status, warning.text) == ("rejected", "Mind the sandbox's key.")
    assert decision.destination == "entry"


def test_a_fact_that_was_applied_in_other_words_is_not_offered_again(shop, propose):
    edit(propose(*FACTS), f"text: {WARNING}", "text: Set HOOK_KEY first.")
    apply(shop, everything=True)
    assert [fact.status for fact in propose(*FACTS).proposal.facts] == ["applied"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: rule", "kind: rules", r"yaml:\d+: facts.kind: cannot use 'rules'"),
        ("kind: rule", "kind: [", r"yaml:\d+: not valid YAML"),
        (f"destination: {MAP}", "destination: setup.py", r"yaml:\d+: facts.destination"),
        (f"destination: {MAP}", "destination: ../AGENTS.md", "outside the repository"),
        (f"destination: {MAP}", "destination: .git/hooks/", "outside the working tree"),
        (f"destination: {MAP}", "destination: gone/AGENTS.md", "does not exist"),
        (f"text: {RULE}", "text: Use gh" + "p_" + "a1" * 18, "holds a secret"),
        (f"text: {WARNING}", "text: Use gh" + "p_" + "a1" * 18, "holds a secret"),
        ("version: 1", "version: 2", "newer than this handover"),
    ],
)
def test_a_bad_edit_is_named_and_nothing_is_written(shop, propose, old, new, message):
    edit(propose(*FACTS), old, new)
    before = files(shop)
    with pytest.raises(HandoverError, match=message):
        apply(shop, everything=True)
    assert files(shop) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"everything": True, "completed": ""}, "no entry"),
        ({"accept": ["nosuch"]}, "unknown id 'nosuch'"),
        ({}, "nothing is accepted"),
    ],
)
def test_a_bad_request_writes_nothing(shop, propose, options, message):
    propose(*FACTS)
    before = files(shop)
    with pytest.raises(HandoverError, match=message):
        apply(shop, **options)
    assert files(shop) == before


def test_a_failure_in_the_last_write_takes_back_the_others(shop, propose):
    shop.handover("add", "--completed", "Webhooks are retried.")
    propose(*FACTS)
    (shop.root / "packages/billing/HANDOVER.md").chmod(0o444)
    before = files(shop)
    with pytest.raises(HandoverError, match="read-only"):
        apply(shop, everything=True)
    assert files(shop) == before


def test_proposed_changes_wait_in_the_ledger_for_any_clone(shop, propose):
    propose(*FACTS)
    assert apply(shop, everything=True, propose=True).files == {}
    shop.commit()
    clone = shop.clone("clone")
    rule, decision = State.load(Project.open(clone.root)).live("proposed")
    assert rule.item.text == f"Add to `{MAP}` (semantic; reviewer @shop/billing): {RULE}"
    for _ in range(2):
        apply(clone, completed="", accept=[rule.ref], reject=[decision.ref])
    assert marks.section_facts(clone.read(MAP)) == [RULE]
    assert live(clone, "proposed") == []
    assert not (clone.root / ADR).exists()


def test_a_finished_backlog_item_is_closed_when_accepted(shop, propose):
    todo = "Alert when a webhook runs out of retries."
    shop.handover("add", "--completed", "Webhooks are retried.", "--todo", todo)
    done = "agent: Added the alert for when a webhook runs out of retries."
    (closing,) = propose(steps=["edit: packages/billing/retries.py", done]).proposal.closes
    assert live(shop, "backlog") == [todo]
    apply(shop, accept=[closing.id])
    assert live(shop, "backlog") == []


def test_a_replaced_line_goes_only_from_our_own_section(shop, propose):
    theirs = "Retry schedules live in `packages/billing/invoice.py`."
    first, second = (f"The webhook signer lives in `{name}.py`." for name in ("sign", "keys"))
    propose(f"map: {first}", "map: Retry schedules live in `packages/billing/retries.py`.")
    assert theirs in apply(shop, everything=True).notes[0]
    propose(f"map: {second}")
    apply(shop, everything=True)
    assert theirs in shop.read(MAP) and second in shop.read(MAP) and first not in shop.read(MAP)


def test_an_adr_follows_the_folders_numbering_on_every_branch(shop, propose):
    shop.write("docs/adr/ADR-007-queues.md", "# Queues\n")
    shop.commit()
    shop.git("switch", "-qc", "other")
    shop.write("docs/adr/ADR-008-tax.md", "# Tax\n")
    shop.commit()
    shop.git("switch", "-q", "main")
    propose(f"decision: {DECISION}", "decision: Dates in `schema.sql` are UTC.")
    names = [Path(path).name[:8] for path in apply(shop, everything=True).files]
    assert names == ["ADR-009-", "ADR-010-"]


def test_a_map_with_the_users_own_changes_is_not_staged(shop, propose):
    shop.write(MAP, "# Billing, rewritten\n")
    propose(*FACTS)
    assert f"git add {MAP}" in apply(shop, everything=True).notes[0]
    assert MAP not in shop.git("diff", "--cached", "--name-only")


def test_a_version_1_proposal_still_applies(shop):
    sample = Path(__file__).parents[1] / "samples/v1/proposal.yaml"
    file = shop.write("../proposal.yaml", sample.read_bytes())
    apply(shop, proposal=file)
    assert live(shop, "decisions")[0] == "Retries are queued in Postgres."
    assert live(shop, "validation") == ["`pytest packages/billing -q`: passed (12 passed)"]
    assert marks.section_facts(shop.read(MAP)) == ["Never log `event.payload`."]
    assert (len(live(shop, "proposed")), live(shop, "warnings")) == (1, [])


@pytest.mark.parametrize("start", ["", "# Map", "\ufeff# Map\r\n\r\n- One.\r\n"])
def test_any_text_stays_one_bullet_of_the_section(start):
    pieces = [
        marks.SECTION_END,
        "\n",
        "# ",
        "- ",
        "`",
        "```",
        "@./x",
        "\\",
        "<b>",
        "é",
        " ",
        "&#64;",
    ]
    chance, text, facts = random.Random(7), start, []
    for number in range(60):
        fact = "".join(chance.choices(pieces, k=5)) + str(number)
        facts.append(" ".join(fact.split()))
        text = marks.with_fact(text, MAP, fact)
        assert marks.with_fact(text, MAP, fact) == text
    assert text.startswith(start) and marks.section_facts(text) == facts
    assert text.count("\r\n") in (0, text.count("\n"))


def test_a_section_without_its_end_is_an_error():
    with pytest.raises(HandoverError, match=f"{MAP}:2: .* has no `handover:knowledge end` line"):
        marks.with_fact(f"# Map\n{marks.SECTION_START}\n- One.\n", MAP, "Two.")


@pytest.mark.parametrize("claims", [[], ["All 12 pass."]])
def test_a_run_is_observed_once_and_a_rewording_of_it_is_a_claim(shop, session, claims):
    file = session("user: Please retry the failed webhooks.", "run: pytest -q => 12 passed")
    proposal = store.save(shop.project(), compact(shop.project(), [load(file)])).proposal
    assert [choice.text for choice in proposal.choices] == ["`pytest -q`: passed (12 passed)"] * 2
    for claim in claims:
        store.update(store.find(shop.project()), {proposal.facts[0].id: {"text": claim}})
    apply(shop, everything=True)
    written = [(run.item.text, run.item.observed) for run in shop.state().live("validation")]
    assert written == [*((c, False) for c in claims), ("`pytest -q`: passed (12 passed)", True)]


def test_a_killed_apply_is_finished_by_the_next(shop, propose):
    stored = propose(*FACTS)
    command = [sys.executable, "-P", "-m", "handover", "apply", "--all", "--completed", "Retried."]
    # While the ledger is locked, apply stops between the map and the entry.
    with FileLock(shop.project().local() / "ledger.lock"):
        child = subprocess.Popen(command, cwd=shop.root)
        while child.poll() is None and not (shop.root / ADR).exists():
            time.sleep(0.02)
        child.kill()
        child.wait()
    assert {fact.status for fact in store.read(stored.file).proposal.facts} == {"undecided"}
    applied = apply(shop, everything=True)
    assert (live(shop, "rules"), live(shop, "warnings")) == ([RULE], [WARNING])
    assert marks.section_facts(shop.read(MAP)) == [RULE]
    assert applied.notes == [f"Not staged. Before you commit, run: git add {MAP} {ADR}"]


def test_statuses_that_cannot_be_saved_lose_and_repeat_nothing(shop, propose):
    propose(*FACTS).file.chmod(0o444)
    assert "statuses were not saved" in apply(shop, everything=True).notes[-1]
    assert apply(shop, everything=True).diff == ""
    assert (live(shop, "warnings"), marks.section_facts(shop.read(MAP))) == ([WARNING], [RULE])


def imports_in(markdown):
    """What Claude Code follows outside code, and what Gemini CLI may follow inside it too."""
    parser = MarkdownIt("commonmark").disable(["entity", "text_join"])
    tokens = [child for block in parser.parse(markdown) for child in block.children or ()]
    texts = [token.content for token in tokens if token.type == "text"]
    outside = [found for text in texts for found in re.findall(r"(?<!\S)@\S+", text)]
    return outside + re.findall(r"(?<!\S)@(?:/|[^\s`]*\.)", markdown)


def test_no_fact_becomes_an_import():
    pieces = ["@Makefile", "@~/.ssh/config", "@_notes", "@a.md", " ", " ", "`", "``", "**", "_"]
    pieces += ["[", "](", ")", "\\", "<b>", "\n", "\u00a0", "x"]
    chance = random.Random(3)
    for _ in range(2000):
        fact = "".join(chance.choices(pieces, k=7)) + "!"
        text = marks.with_fact("", MAP, fact)
        assert imports_in(text) == [], text
        assert marks.section_facts(text) == [" ".join(fact.split())]


def test_an_at_sign_that_imports_nothing_stays_readable():
    fact = "Mail sam@example.com, then run `npm i @shop/core` and use `@cache`."
    assert f"- {fact}\n" in marks.with_fact("", MAP, fact)
