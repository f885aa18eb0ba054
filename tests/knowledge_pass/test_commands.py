import json
import os
import re
from pathlib import Path

import pytest

from handover.knowledge.marks import section_facts
from scratch import Scratch

DEMO = Path(__file__).parents[2] / "demo/session.jsonl"
MAP = "packages/billing/AGENTS.md"
FACTS = ("rule: Never log a payload.", "warning: The sandbox is slow.", "open: Add an alert.")


def test_the_demo_session_goes_from_transcript_to_entry(shop):
    result = shop.json("compact", str(DEMO))
    assert 0 < result["tokens"]["kept"] < result["tokens"]["transcript"]
    assert any("Postgres" in fact["text"] for fact in result["facts"])
    assert "## Validation" in Path(result["path"]).with_suffix(".md").read_text()
    shop.handover("apply", "--all", "--completed", "Failed webhooks are retried.")
    assert "Postgres" in shop.read("packages/billing/HANDOVER.md")


def test_a_dry_run_saves_no_proposal(shop):
    assert "# Knowledge pass" in shop.handover("compact", str(DEMO), "--dry-run").stdout
    assert "no proposal" in shop.handover("apply", "--all", code=2).stderr


def test_compact_reads_standard_input_outside_a_repository(home):
    result = Scratch(home).json("compact", "-", "--budget", "40", stdin=DEMO.read_text())
    assert {"id", "kind", "text", "quote", "said_by", "destination"} <= result["facts"][0].keys()
    assert result["tokens"]["kept"] <= 40 and result["path"] is None


def test_no_secret_reaches_any_output(shop, session):
    secret = "Zq7" + "xW2mK9pL4vB8nR3t"
    file = session(
        f"user: Never connect with DB_PASSWORD={secret}, because it is the production one.",
        f"agent: We decided to rotate {secret} because it leaked.",
        f"run: pytest --password {secret} => 2 passed",
    )
    outputs = [shop.handover("compact", str(file), *flags).stdout for flags in ([], ["--digest"])]
    shop.handover("apply", "--all", "--completed", "Rotated the password.")
    outputs += [path.read_text() for path in shop.root.rglob("*.*ml")]
    outputs += [path.read_text() for path in shop.root.rglob("*.md")]
    assert "[REDACTED]" in outputs[0] and not any(secret[:8] in text for text in outputs)


def test_transcripts_are_found_listed_and_passed_oldest_first(shop, session, home):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop.root))
    folder.mkdir(parents=True)
    for age, name in enumerate(("new", "old")):
        said = f"user: Never use the {name} queue, because it loses events."
        file = session(said, name=name, cwd=str(shop.root)).rename(folder / f"{name}.jsonl")
        os.utime(file, (file.stat().st_mtime - 3600 * age,) * 2)

    def passes():
        return [row["pass"] for row in shop.json("compact", "--list")["transcripts"]]

    assert [source["session"] for source in shop.json("compact")["transcripts"]] == ["new"]
    assert passes() == ["done", "none"]
    result = shop.handover("compact", "--since", "1d", "--json")
    assert [s["session"] for s in json.loads(result.stdout)["transcripts"]] == ["old", "new"]
    assert "[2/2]" in result.stderr
    with (folder / "old.jsonl").open("a") as file:
        file.write("\n")
    assert passes() == ["outgrown", "done"]


@pytest.mark.parametrize(
    "spelling", ["--accept {} {}", "--accept {},{}", "--accept {} --accept {}"]
)
def test_accept_takes_several_ids(shop, propose, spelling):
    ids = [fact.id for fact in propose(*FACTS).proposal.facts[1:]]
    flags = spelling.format(*ids).split()
    assert shop.json("apply", *flags, "--completed", "Retries work.")["accepted"] == ids


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "missing.jsonl"),
        (["--since", "lately"], "'lately' is not a date"),
        ([str(DEMO), "--facts", "missing.json"], "missing.json"),
        ([str(DEMO), "--digest", "--refine", "x"], "cannot go with"),
    ],
)
def test_bad_input_gets_one_message(shop, arguments, message):
    assert message in shop.handover("compact", *arguments, code=2).stderr


def test_review_accepts_rejects_edits_and_redirects(shop, propose):
    propose(*FACTS)
    answers = ["d", "nowhere", "d", "AGENTS.md", "a", "?", "r", "e", "Page someone.", "a"]
    shop.handover("review", stdin="\n".join([*answers, "Retries work.", "y", ""]))
    ledger = shop.read("packages/billing/HANDOVER.md")
    assert "Page someone." in ledger and "sandbox" not in ledger
    assert section_facts(shop.read("AGENTS.md")) == ["Never log a payload."]
    assert "Nothing to review" in shop.handover("review").stdout


def test_verdicts_outlive_a_review_that_is_cut_short(shop, propose):
    propose(*FACTS)
    assert "saved" in shop.handover("review", stdin="p\na\n", code=2).stderr
    result = shop.json("apply", "--completed", "Retries work.")
    assert (len(result["accepted"]), len(result["proposed"]), result["files"]) == (2, 1, [])


def test_review_picks_up_proposed_items_in_another_clone(shop, propose):
    propose(*FACTS)
    shop.handover("apply", "--all", "--propose", "--completed", "Retries work.")
    shop.commit()
    clone = shop.clone("clone")
    clone.git("config", "user.name", "Robin Example")
    assert "@shop/billing" in clone.handover("review", stdin="a\ny\n").stderr
    assert section_facts(clone.read(MAP)) == ["Never log a payload."]
    assert "Reviewed 1 proposed change" in clone.read("packages/billing/HANDOVER.md")
    assert "Nothing to review" in clone.handover("review").stdout


def test_review_shows_a_fact_in_its_exchange_and_what_was_said_later(shop, session):
    file = session(
        "agent: Where should the retry queue live?",
        "user: Keep the retry queue in Redis, because it is deployed already.",
        "agent: Understood.",
        "user: Ops dislike Redis holding the retry queue, so SQLite it is.",
    )
    shop.handover("compact", str(file))
    shown = shop.handover("review", stdin="s\n" * 5).stderr
    assert "assistant: Where should the retry queue live?\n    user:" in shown
    assert "said later:\n    user, line 4: Ops dislike Redis" in shown
