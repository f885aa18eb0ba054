"""Every kind of item reaches every door and view. A new row in `KINDS` is tested by itself."""

import asyncio
import json
import sys
from pathlib import Path
from typing import get_args

import pytest
from mcp import Client

from handover.ledger.drafts import add_from_editor, draft_from_data
from handover.ledger.parse import parse_entry, read_todo
from handover.mcp import build_server
from handover.model import KINDS, PRIORITY_WORDS, REF_LETTERS, Entry, Field, Item
from scratch import PERSON

HEADING = "### [2026-03-09 14:05] Agent: kim | Task: vat\n- Scope: a\n- Completed: VAT is due.\n"
EDITOR = "import shutil, sys; shutil.copy(sys.argv[1], 'offered.md'); sys.exit(1)"


@pytest.fixture
def texts(repo):
    """A text for each kind. That of a link is the ref of an earlier to-do."""
    earlier = repo.add(backlog=tuple(Item(f"Earlier {field}.") for field in KINDS)).entry
    refs = [ref for ref, _ in earlier.numbered("backlog")]
    return {
        field: ref if kind.role == "link" else f"Zebra{kind.letter} matters."
        for (field, kind), ref in zip(KINDS.items(), refs, strict=True)
    }


def flags(texts):
    return [word for field, text in texts.items() for word in (f"--{KINDS[field].flag}", text)]


def newest_items(repo):
    entry = repo.state().records[0].entry
    return {field: " ".join(item.text for item in entry.items(field)) for field in KINDS}


def test_the_table_fits_the_entry():
    item_fields = {name for name, type in Entry.__annotations__.items() if Item in get_args(type)}
    assert set(KINDS) == set(get_args(Field)) == item_fields
    assert len(set(REF_LETTERS.values())) == len(REF_LETTERS)
    for kind in KINDS.values():
        assert kind.role == "link" or (kind.letter and kind.noun and kind.title)


@pytest.mark.parametrize("field", KINDS)
def test_every_label_and_draft_key_is_read(field):
    kind = KINDS[field]
    for label in (kind.label, *kind.synonyms):
        assert parse_entry(f"{HEADING}- {label}: One.\n").entry.items(field) == (Item("One."),)
    for key in kind.keys:
        assert draft_from_data({key: "One."}).items(field) == (Item("One."),)


@pytest.mark.parametrize("command", ["add", "amend"])
@pytest.mark.parametrize("door", ["flags", "from", "mcp"])
def test_every_kind_can_be_written(repo, texts, command, door, monkeypatch):
    if command == "amend":
        repo.add(agent="mcp")
    if door == "flags":
        repo.handover(command, "--completed", "VAT is due.", *flags(texts))
    elif door == "from":
        repo.handover(
            command, "--from", "-", stdin=json.dumps(texts | {"completed": "VAT is due."})
        )
    else:
        monkeypatch.chdir(repo.root)
        arguments = {KINDS[field].argument: [text] for field, text in texts.items()}

        async def call():
            async with Client(build_server()) as client:
                await client.call_tool(command, arguments | {"completed": "VAT is due."})

        asyncio.run(call())
    assert newest_items(repo) == texts


def test_the_editor_offers_what_a_person_writes(repo):
    repo.git("config", "core.editor", f'"{sys.executable}" -c "{EDITOR}"')
    with pytest.raises(Exception, match="the editor failed"):
        add_from_editor(repo.project(), PERSON)
    offered = {field for field, kind in KINDS.items() if kind.label in repo.read("offered.md")}
    assert offered == {f for f, kind in KINDS.items() if kind.role not in ("proposal", "link")}


def test_every_kind_is_shown(repo, texts):
    repo.git("switch", "-qc", "topic")
    repo.work()
    id = repo.json("add", "--completed", "VAT is due.", *flags(texts))["id"]
    repo.commit()
    repo.handover("report", "--html", "page.html")
    shown = repo.handover("show", id).stdout
    entry = repo.json("show", id)["entry"]
    brief = repo.handover("brief", "--all").stdout
    found = repo.handover("search", "matters").stdout
    report = repo.handover("report").stdout
    for field, kind in KINDS.items():
        text = texts[field]
        assert text in shown
        assert text in json.dumps(entry[field])
        if kind.role != "link":
            assert text in found
            assert text in report
            assert text in repo.read("page.html")
            assert text in brief or kind.role == "proposal"


def test_the_manual_lists_every_kind():
    manual = (Path(__file__).parents[1] / "docs/ledger.md").read_text(encoding="utf-8")
    assert [kind.flag for kind in KINDS.values() if f"`--{kind.flag}" not in manual] == []


@pytest.mark.parametrize("word", [word for word in PRIORITY_WORDS if " " not in word])
def test_a_priority_word_means_the_same_everywhere(word):
    todo = Item("Ship it.", priority=PRIORITY_WORDS[word])
    assert read_todo(f"[{word.upper()}] Ship it.") == todo
    assert parse_entry(f"{HEADING}- Todo: [{word}] Ship it.\n").entry.backlog == (todo,)
    assert draft_from_data({"todo": {"text": "Ship it.", "priority": word}}).backlog == (todo,)
