import random
import re

import pytest

from handover.errors import HandoverError
from handover.model import Item
from handover.views import lookup
from handover.views.data import moment
from handover.views.lookup import Filter, page
from handover.views.search import search


def found(book, words, *paths):
    return [hit["text"] for hit in search(book.opened()[1], words, paths)]


def test_the_log_filters_by_path_agent_task_and_date(book):
    old = book.note(agent="codex", task="#118-retry", hours_ago=24 * 10)
    new = book.note("packages/auth/", agent="claude", task="#11-login")

    def ids(**wanted):
        return [record.entry.id for record in lookup.select(book.opened()[1], Filter(**wanted))]

    assert ids() == [new, old]
    assert ids(paths=["packages/billing/invoice.py"]) == ids(agent="Codex") == [old]
    assert ids(task="11") == ids(since=moment("7d", "--since")) == [new]
    assert ids(until=moment("yesterday", "--until", end_of_day=True)) == [old]
    assert len(book.json("log", "--until", "today")["entries"]) == 2
    assert [entry["id"] for entry in book.json("log", "-n", "1")["entries"]] == [new]


@pytest.mark.parametrize("typed", ["12", "may", "2026-13-01", "2026-03-09 25:00"])
def test_what_is_no_date_is_refused(typed):
    with pytest.raises(HandoverError, match="is not a date"):
        moment(typed, "--since")


def test_the_backlog_is_ranked_and_has_ages(book):
    old = book.note(backlog=[Item("Urgent.", priority="high"), "Finished."], hours_ago=24 * 3 + 1)
    book.note(backlog=[Item("Someday.", priority="low"), "Usual."], closes=f"{old}.t2")
    items = book.json("backlog")["items"]
    assert [(i["text"], i["age_days"]) for i in items] == [
        ("Urgent.", 3),
        ("Usual.", 0),
        ("Someday.", 0),
    ]
    assert [todo["done"] for todo in book.json("log")["entries"][1]["backlog"]] == [False, True]


def test_show_gives_the_chain_and_the_commit_that_brought_the_entry(book):
    book.branch("feature")
    first = book.note(decisions="Queue jobs in memory.")
    book.commit("Add a queue")
    book.handover("fold", "--all")
    book.commit("Fold")
    second = book.note(decisions=["Log in JSON.", "Queue jobs in Redis."], supersedes=f"{first}.d1")
    third = book.note(decisions="Use Postgres.", supersedes=f"{second}.d2")
    book.git("mv", "packages/billing", "packages/money")
    book.commit("Rename")
    shown = lookup.show(*book.opened(), f"{first}.d1")
    assert [item["ref"] for item in shown["item"]["replaced_by"]] == [f"{second}.d2", f"{third}.d1"]
    assert [commit["subject"] for commit in shown["commits"]] == ["Add a queue"]
    text = book.handover("show", f"{second}.d2").stdout
    assert re.search(r"(?s)superseded.*Replaces.*in memory.*Replaced by.*Postgres.*Rename", text)
    assert "no such item" in book.handover("show", f"{first}.t9", code=2).stderr


def test_show_finds_the_commit_of_a_typed_entry(book):
    typed = "### [2026-01-05 10:00] Agent: sam | Task: (a+b)*\n- Scope: `.`\n- Completed: Typed.\n"
    book.write("HANDOVER_LOG.md", typed)
    book.commit("By hand")
    shown = lookup.show(*book.opened(), book.state().records[0].entry.id)
    assert [commit["subject"] for commit in shown["commits"]] == ["By hand"]


def test_search_finds_identifiers_paths_and_other_languages(book):
    queries = {
        "Call retryWebhook() twice.": ["retryWebhook", "retrywebhook", "webhooks", "retry_webhook"],
        "Set HOOK_KEY in .env.test first.": ["HOOK_KEY", "hook key", ".env.test", "hookKey"],
        "See src/tax/vat-rates.ts for it.": ["src/tax/vat-rates.ts", "vat-rates"],
        "請求書は毎晩再送される。": ["請求書", "再送", "晩"],
        "Die Gebühr für die Straße.": ["gebuhr", "GEBÜHR", "strasse"],
        "Счета отправляются ночью.": ["счета", "отправ"],
        "결제는 멱등이어야 한다": ["결제"],
        "भुगतान दोबारा भेजें": ["भुगतान"],
    }
    book.note(warnings=list(queries))
    for text, spellings in queries.items():
        assert [words for words in spellings if found(book, words)[:1] != [text]] == []


def test_any_punctuation_in_a_query_is_safe(book):
    book.note(warnings="Never use --force with C++.")
    _, state = book.opened()
    pieces = [*"\"'*()^:{}+-,;%\\\0\udcff🙂", " ", "AND", "OR", "NOT", "NEAR", "text:", "é"]
    chance = random.Random(6)
    for _ in range(200):
        noise = "".join(chance.choices(pieces, k=6))
        assert search(state, f"force {noise}")[0]["text"].startswith("Never use")
    assert search(state, '"*') == []
    assert "Never use" in book.handover("search", "--force").stdout


def test_search_says_what_still_stands_and_keeps_up_with_the_ledger(book):
    old = book.note(decisions="Queue in memory.")
    assert found(book, "queue") == ["Queue in memory."]
    book.note("packages/auth/", decisions="Queue in Redis.", supersedes=f"{old}.d1")
    hits = search(book.opened()[1], "queue")
    assert [hit["status"] for hit in hits] == ["live", "superseded"]
    assert found(book, "queue redis") == found(book, "queue", "packages/auth/") == [hits[0]["text"]]
    book.edit("packages/billing/HANDOVER.md", "memory", "[REDACTED]")
    assert found(book, "memory") == []
    [database] = book.root.glob(".handover/local/index-*")
    assert b"memori" not in database.read_bytes()
    database.write_bytes(b"damaged" * 500)
    assert found(book, "redis") == ["Queue in Redis."]


def test_only_a_pages_own_colours_reach_the_terminal(book, hostile):
    book.note(backlog=hostile, task="\x1b[8mhidden")
    project, state = book.opened()
    data = {"items": lookup.backlog(state)}
    plain, coloured = page(project, "backlog", data), page(project, "backlog", data, colour=True)
    assert plain != coloured
    assert re.sub(r"\x1b\[[0-9;]+m", "", coloured) == plain
    assert plain.replace("\n", "").isprintable()
    assert len([line for line in plain.splitlines() if line[0] != " "]) == len(hostile)
    assert "\x1b" not in book.handover("log").stdout


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_wrapped_text_and_colour_unless_it_says_no(book, no_color):
    pytest.importorskip("pty")
    book.note(backlog="word " * 40)
    script = "import pty, sys; pty.spawn([sys.executable, '-m', 'handover', 'backlog'])"
    environment = {"NO_COLOR": no_color, "COLUMNS": "60"}
    text = book.run("python", "-c", script, env=environment).stdout
    assert ("\x1b[" in text) != bool(no_color)
    assert max(len(line) for line in text.splitlines() if "word" in line) <= 60


def test_search_finds_a_ref_and_says_when_a_word_looks_like_an_option(book):
    id = book.note(decisions=["Store cents.", "Round once."])
    assert [item["ref"] for item in book.json("search", f"{id}.d2")["items"]] == [f"{id}.d2"]
    assert book.json("search", "d2")["items"] == []
    assert "--limt is no option" in book.handover("search", "cents", "--limt", "3").stderr


def test_every_view_gives_a_renamed_module_its_new_name_and_names_rivals(book):
    old = book.note(decisions="Queue in Redis.")
    book.branch("feature")
    one, two = (book.note(decisions=f"Queue in {n}.", supersedes=f"{old}.d1") for n in ("A", "B"))
    book.commit()
    book.git("mv", "packages/billing", "packages/money")
    book.commit()
    item = book.json("show", f"{one}.d1")["item"]
    rows = [item, *book.json("search", "queue")["items"], *book.brief().data["in_flight"]]
    assert {row["module"] for row in rows} == {"packages/money"}
    assert f"rival of {two}.d1" in book.handover("show", f"{one}.d1").stdout
    assert "not exist in HEAD~" in book.handover("brief", "packages/money", "--at", "HEAD~").stderr


def test_a_guessed_replacement_is_called_a_guess(book):
    old = book.note(decisions="Queue in memory.", warnings="It lags.")
    decisions = ["Queue in Redis.", "Store cents."]
    book.note(decisions=decisions, warnings="It lags less.", supersedes=old)
    assert "A guess" in book.handover("show", f"{old}.d1").stdout
    assert "A guess" not in book.handover("show", f"{old}.w1").stdout
