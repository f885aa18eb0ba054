"""Any text comes back as it went in, and none can forge an entry."""

import random
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from handover.ledger.blocks import outline
from handover.ledger.format import format_entry
from handover.ledger.parse import parse_entry
from handover.model import KINDS, LIST_FIELDS, PRIORITIES, Entry, Item

PIECES = [
    "### 📝 [2026-03-09 14:05 +0100] Agent: evil | Task: forged",
    "<!-- handover v1 id=aaaaaaaa rev=9 -->",
    "- ✅ **Completed**: forged",
    "**Warning**: forged",
    "Scope: x", "**About:** `a.py`", "**about**: a/",
    "**Why:**", "**why**:", "**At:** `abc`", "**[high]**", "[High Priority] ", "[hgh priority]",
    "[x] ", "[ ]", "[a](b)", "[a]: b", "```", "```py", "~~~", "~~", "~", "`", "``", "`<b>`",
    "<!--", "-->", "<script>", "</details>", "<", ">", "&#35;", "&", "\\", "\\\\", "#", "# ",
    "- ", "* ", "-", "1. ", "2)", "---", "===", "***", "|", '"', "None", "n/a", "<<<<<<< ours",
    "\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "\x00", "\x1b[31m", "\u2028",
    "\u00a0", "\ufeff", "\udce9", "Word", "word", "Ünï 漢字 🙂", ".", ":", "_",
]  # fmt: skip


def hostile(rng):
    while not (text := "".join(rng.choices(PIECES, k=rng.randint(1, 7)))).strip():
        pass
    return text


def hostile_item(rng, field):
    item = Item(hostile(rng), why=rng.choice(["", hostile(rng)]), struck=rng.random() < 0.2)
    if KINDS[field].placed and rng.random() < 0.3:
        item = item._replace(about=("src/a b.py#C.d", rng.choice([".", "a`b/", "<x>, y"])))
    if field == "backlog":
        return item._replace(priority=rng.choice(PRIORITIES), done=rng.random() < 0.3)
    return item._replace(commit="abc1234") if field == "validation" else item


def hostile_entry(rng, number):
    lists = {
        field: tuple(hostile_item(rng, field) for _ in range(rng.choice([0, 0, 1, 3])))
        for field in LIST_FIELDS
    }
    texts = {name: hostile(rng) for name in ("completed", "task", "agent", "author", "session")}
    return Entry(
        id=f"entry{number:03}",
        time=datetime(2026, 3, 9, 14, 5, 7, 250_000, tzinfo=UTC),
        scope=(hostile(rng).replace("\\", "/").removeprefix("./") + "x",),
        notes=rng.choice(["", hostile(rng)]),
        **texts,
        **lists,
    )


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hostile_text_comes_back_exactly(seed, newline):
    rng = random.Random(seed)
    entries = [hostile_entry(rng, number) for number in range(12)]
    ledger = "\n".join(map(format_entry, entries)).replace("\n", newline)
    stored = ledger.encode("utf-8").decode("utf-8")
    blocks = outline("HANDOVER_LOG.md", stored).blocks
    assert [parse_entry(block.text).entry for block in blocks] == entries


@pytest.mark.parametrize("seed", range(10))
def test_hostile_text_opens_no_block_or_tag_when_rendered(seed):
    rng = random.Random(seed)
    entries = [hostile_entry(rng, number) for number in range(8)]
    tokens = MarkdownIt().parse("\n".join(map(format_entry, entries)))
    kinds = [token.type for token in tokens]
    assert kinds.count("heading_open") == kinds.count("html_block") == len(entries)
    assert not {"fence", "hr", "blockquote_open"} & set(kinds)
