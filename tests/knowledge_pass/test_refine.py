"""The program that a person has chosen, what it is shown of the ledger, and long histories."""

import json
import shlex
import sys

import pytest

from handover.knowledge import asking
from handover.knowledge.asking import Program
from handover.knowledge.compact import compact
from handover.knowledge.sources import load_all

RULE = "Never log card numbers in billing."
MODEL = r"""
import json, pathlib, re, sys
here, prompt = pathlib.Path(__file__).parent, sys.stdin.read()
if (here / "fail").exists() and (here / "fail").read_text() in prompt:
    sys.exit("Rate limited")
with (here / "calls").open("a") as calls:
    print(json.dumps(prompt), file=calls)
facts = [{"kind": "warning", "text": s, "quote": s} for s in re.findall(r"\] (Fact .*)", prompt)]
ended = re.findall(r"(\w+) \(warning\): Fact alpha", prompt) if "is fixed" in prompt else []
closes = [{"ref": ref, "quote": "The alpha queue is fixed"} for ref in ended]
print(json.dumps({"facts": facts, "closes": closes}))
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return shlex.join([sys.executable, str(tmp_path / "model.py")])


def calls(tmp_path):
    return (tmp_path / "calls").read_text().splitlines() if (tmp_path / "calls").exists() else []


def test_plain_compact_uses_the_chosen_program_and_offline_does_not(shop, session, model, tmp_path):
    file = str(session("user: Fact one is that staging forgets uploads."))
    shop.git("config", "handover.refine", model)
    assert shop.json("compact", file, "--offline")["chosen_by"] == "offline"
    assert calls(tmp_path) == []
    [fact] = shop.json("compact", file)["facts"]
    assert fact["text"] == "Fact one is that staging forgets uploads."


def test_a_tracked_file_cannot_choose_the_program(shop, model, tmp_path):
    shop.git("config", "--file", "shared.gitconfig", "handover.refine", model)
    shop.commit()
    shop.git("config", "include.path", "../shared.gitconfig")
    shop.git("worktree", "add", "--quiet", str(tmp_path / "other"))
    assert asking.chosen_program(shop.project()) == ""
    assert asking.chosen_program(shop.project().open(tmp_path / "other")) == ""
    shop.git("config", "--global", "handover.refine", "mine")
    assert asking.chosen_program(shop.project()) == "mine"


def test_an_installed_agent_is_suggested_until_one_is_chosen(shop, monkeypatch):
    monkeypatch.setattr(asking.shutil, "which", lambda name: name == "codex")
    assert asking.suggestion(shop.project()) == "git config handover.refine codex"
    shop.git("config", "handover.refine", "mine")
    assert asking.suggestion(shop.project()) == ""


def test_a_long_history_goes_in_parts_and_resumes(shop, session, model, tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "PART_CHARACTERS", 120)
    said = ["Fact alpha queue drops jobs.", "Fact beta cache is cold.", "The alpha queue is fixed."]
    transcripts = load_all(session(f"user: {text}", name=f"s{n}") for n, text in enumerate(said))
    progress = []
    program = Program(model, 60, shop.project(), resumable=True, progress=progress.append)

    (tmp_path / "fail").write_text("is fixed.")
    failed = compact(shop.project(), transcripts, model=program)
    assert failed.facts == [] and "after the 2 parts answered" in failed.notice

    (tmp_path / "fail").unlink()
    proposal = compact(shop.project(), transcripts, model=program)
    assert [fact.text for fact in proposal.facts] == ["Fact beta cache is cold."]
    assert proposal.facts[0].place == "session 2, line 1"
    assert len(calls(tmp_path)) == 3
    assert progress[-2] == "[2/3] Answered in an earlier run."


def test_a_model_supersedes_closes_and_places_what_it_is_shown(shop, session):
    shop.handover(
        *("add", "--completed", "Webhooks are queued.", "--todo", "Retry failed webhooks."),
        *("--decision", "Webhook retries wait 5 seconds.", "--about", "packages/billing/"),
        *("--warning", "Tax rounding differs in Norway.", "--about", "schema.sql"),
    )
    id = shop.state().records[0].entry.id
    said = "Webhook retries wait 60 seconds."
    file = str(session(f"user: {said}", "agent: Failed webhooks are retried. I tested nothing."))
    digest = shop.handover("compact", file, "--digest").stdout
    assert f"{id}.d1 (decision)" in digest and f"{id}.t1 (to-do)" in digest
    assert "Norway" not in digest

    about = ["packages/billing/retries.py#PAUSES", "no/such.py"]
    facts = [
        {"kind": "decision", "text": said, "quote": said, "about": about, "supersedes": f"{id}.d1"},
        {"kind": "unverified", "text": "No retry was seen.", "quote": "I tested nothing"},
        {"kind": "warning", "text": "Mind the pause.", "quote": said, "supersedes": "nosuch.w1"},
    ]
    closes = [{"ref": f"{id}.t1", "quote": "Failed webhooks are retried"}]
    closes += [{"ref": f"{id}.w1", "quote": "Norway was never mentioned"}]
    reply = json.dumps({"facts": facts, "closes": closes})
    shop.handover("compact", file, "--facts", "-", stdin=reply)
    shop.handover("apply", "--all")
    state = shop.state()
    assert [(d.item.text, d.item.about) for d in state.live("decisions")] == [(said, (about[0],))]
    assert [found.item.text for found in state.live("unverified")] == ["No retry was seen."]
    assert (state.backlog(), len(state.live("warnings"))) == ([], 2)


def test_after_a_bad_reply_only_an_id_accepts_the_extractors_guess(shop, session):
    file = str(session(f"user: {RULE}"))
    shop.handover("compact", file)
    [guess] = shop.json("compact", file, "--facts", "-", stdin='{"facts": [{')["candidates"]
    shop.handover("apply", "--all", "--completed", "Webhooks are retried.")
    assert shop.state().live("rules") == []
    shop.handover("apply", "--accept", guess["id"])
    assert [found.item.text for found in shop.state().live("rules")] == [RULE]
