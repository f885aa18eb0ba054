import os
import random
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from handover.ledger import snapshot
from handover.ledger.index import file
from handover.ledger.index.database import Database
from handover.ledger.index.state import Index
from handover.ledger.state import State
from handover.model import REF_LETTERS, Item
from scratch import Scratch

LOG, PENDING = "HANDOVER_LOG.md", ".handover/pending/typed.md"


def entry(number, *lines, rev=1, minute=None):
    minute = number % 60 if minute is None else minute
    heading = f"### [2026-01-05 10:{minute:02}] Agent: sam | Task: t\n"
    comment = f"<!-- handover v1 id=e{number:07} rev={rev} -->\n"
    body = ["Scope: `packages/billing/`", f"Completed: Step {number}.", *lines]
    return heading + comment + "".join(f"- {line}\n" for line in body) + "\n"


@pytest.fixture
def book(repo):
    repo.configure("")
    repo.write(LOG, "".join(entry(n, f"Warning: Secret{n} leaks.") for n in range(60)))
    Index.load(repo.project())
    return repo


def index_file(book):
    [found] = book.root.glob(".handover/local/index-*")
    return found


def answers(state):
    items = [
        (found.ref, found.status, sorted(record.entry.id for record in found.ended_by))
        for field in REF_LETTERS
        for found in state.items(field)
    ]
    return sorted(state.records), sorted(state.problems), sorted(items)


def assert_agrees_with_the_files(book):
    index, parsed = Index.load(book.project()), State.load(book.project())
    assert answers(index) == answers(parsed)
    stored = index.database.rows("SELECT ref, status FROM items ORDER BY ref")
    assert stored == [(ref, status) for ref, status, _ in answers(parsed)[2]]
    return index


def test_any_run_of_changes_gives_what_parsing_the_files_gives(repo):
    repo.configure("")
    chance = random.Random(3)
    files = {LOG: [], "packages/auth/HANDOVER.md": [], PENDING: [], ".handover/archive/a.md": []}

    def any_entry():
        number, other = chance.randrange(12), f"e{chance.randrange(12):07}"
        lines = [f"Backlog: [{chance.choice(' x')}] Tidy.", "Decision: Cents."]
        lines += chance.choice([[], [f"Closes: {other}.t1"], [f"Supersedes: {other}"]])
        text = entry(number, *lines, rev=chance.choice([1, 1, 2]))
        return chance.choice([text] * 9 + [text.replace("2026-01-05", "2026-13-45")])

    for _ in range(60):
        path = chance.choice(list(files))
        blocks, step = files[path], chance.random()
        if step < 0.55 or not blocks:
            blocks.insert(chance.randint(0, len(blocks)), any_entry())
        elif step < 0.9:
            blocks.pop(chance.randrange(len(blocks)))
        else:
            blocks.clear()
        if repo.write(path, "".join(blocks)).stat().st_size == 0:
            (repo.root / path).unlink()
        assert_agrees_with_the_files(repo)


@pytest.mark.parametrize("minutes", [(1, 1, 2), (2, 1, 1)])
def test_entries_of_one_minute_keep_the_order_in_which_they_were_written(repo, minutes):
    repo.configure("")
    repo.write(LOG, "".join(entry(n, minute=minute) for n, minute in enumerate(minutes)))
    assert Index.load(repo.project()).records == State.load(repo.project()).records


def test_an_appended_ledger_costs_only_its_new_entries(book, monkeypatch):
    parsed, parse = [], snapshot.parse_entry
    monkeypatch.setattr(snapshot, "parse_entry", lambda text: parsed.append(text) or parse(text))
    book.write(LOG, book.read(LOG) + entry(60))
    index = Index.load(book.project())
    assert parsed == [entry(60)]
    assert len(index.by_id) == 61


def test_a_file_whose_stat_is_unchanged_is_not_read(book, monkeypatch):
    os.utime(book.root / LOG, (0, 0))
    Index.load(book.project())
    with monkeypatch.context() as patched:
        patched.setattr(snapshot, "_decode", None)
        assert len(Index.load(book.project()).records) == 60
    book.edit(LOG, "Secret7 ", "Public7 ")
    os.utime(book.root / LOG, (0, 0))
    assert_agrees_with_the_files(book)


def test_a_fold_keeps_what_was_worked_out_about_an_item(book):
    book.commit()
    book.git("switch", "-qc", "feature")
    book.add(warnings=(Item("Rounds twice."),))
    book.commit()
    Index.load(book.project()).database.run("UPDATE items SET reason = 'kept'")
    book.git("switch", "-qC", "main")
    book.handover("fold")
    index = assert_agrees_with_the_files(book)
    assert not index.records[0].pending
    assert index.database.column("SELECT reason FROM items WHERE text = 'Rounds twice.'") == [
        "kept"
    ]


def test_redacted_text_leaves_no_trace(book):
    book.write(".handover/local/cache/entries.json", "Zanzibar, as release 0.1.0 cached it")
    index_file(book).unlink()
    book.add("Zanzibar is live.", scope=("zanzibar.py",), warnings=(Item("Say zanzibar."),))
    book.commit()
    assert "zanzibar" in book.handover("brief", ".").stdout
    book.handover("redact", "--text", "zanzibar", "--text", "Zanzibar")
    kept = [path for path in book.root.glob(".handover/local/**/*") if path.is_file()]
    assert index_file(book) in kept
    assert [path for path in kept if b"zanzibar" in path.read_bytes().lower()] == []


@pytest.mark.parametrize("damage", ["emptied", "cut", "overwritten", "entries overwritten"])
def test_a_damaged_index_is_built_again(book, damage):
    path = index_file(book)
    data = path.read_bytes()
    page = data.index(b"Secret30 leaks.\\n") // 4096 * 4096
    path.write_bytes(
        {
            "emptied": b"",
            "cut": data[: len(data) // 2],
            "overwritten": b"damaged" * 500,
            "entries overwritten": data[:page] + b"\xff" * 4096 + data[page + 4096 :],
        }[damage]
    )
    assert damage == "entries overwritten" or file.open_for_reading(str(book.root)) is None
    assert assert_agrees_with_the_files(book).database.path == path


def test_an_index_that_came_with_a_copy_is_never_opened(book, tmp_path):
    with closing(sqlite3.connect(index_file(book))) as planted, planted:
        planted.execute("UPDATE records SET packed = replace(packed, 'Secret7', 'Planted')")
    copy = Scratch(shutil.copytree(book.root, tmp_path / "copy"))
    assert file.open_for_reading(str(copy.root)) is None
    assert_agrees_with_the_files(copy)
    assert index_file(copy).name != index_file(book).name


def test_another_releases_index_is_replaced(book, monkeypatch):
    old = index_file(book)
    monkeypatch.setattr(file, "_release", lambda: 0)
    assert file.open_for_reading(str(book.root)) is None
    assert_agrees_with_the_files(book)
    assert index_file(book) != old


def test_another_time_zone_reads_typed_times_anew(book):
    def newest(zone):
        return book.json("log", "-n1", env={"TZ": zone})["entries"][0]["time"]

    assert (newest("UTC")[-6:], newest("JST-9")[-6:]) == ("+00:00", "+09:00")


def test_where_nothing_can_be_written_it_is_kept_in_memory(book, monkeypatch):
    before = index_file(book).read_bytes()
    book.write(LOG, book.read(LOG) + entry(60, "Warning: Zebras bite."))
    connect = Database._connect
    monkeypatch.setattr(
        Database,
        "_connect",
        lambda self: file.connect_read_only(str(self.path)) if self.path else connect(self),
    )
    index = assert_agrees_with_the_files(book)
    assert [match.ref for match in index.matches("zebra")] == ["e0000060.w1"]
    assert index_file(book).read_bytes() == before


def test_parallel_commands_share_one_index(book):
    index_file(book).unlink()
    commands = [("add", "--completed", f"Totals follow law {n}.") for n in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda words: book.handover(*words), commands + [("brief", ".")] * 3))
    with closing(file.open_for_reading(str(book.root))) as reader:
        assert reader.execute("SELECT count(*) FROM entries").fetchall() == [(63,)]
    assert_agrees_with_the_files(book)


def test_a_hook_reads_without_waiting_and_cannot_write(book):
    root = str(book.root)
    with closing(sqlite3.connect(index_file(book), isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with closing(file.open_for_reading(root)) as reader:
            query = "SELECT count(*) FROM places JOIN items USING (ref) WHERE path = ?"
            assert reader.execute(query, ["packages/billing"]).fetchall() == [(60,)]
            with pytest.raises(sqlite3.OperationalError, match="readonly"):
                reader.execute("DELETE FROM items")
        writer.rollback()
        writer.execute("BEGIN EXCLUSIVE")
        assert file.open_for_reading(root) is None
    shutil.rmtree(book.root / ".handover")
    assert file.open_for_reading(root) is None
    assert not (book.root / ".handover").exists()


def test_a_hooks_way_in_loads_nothing_else_and_takes_any_folder_name(book):
    book = Scratch(book.root.rename(book.root.with_name("a %41 #b é")))
    Index.load(book.project())
    script = (
        "import os, sqlite3, sys, zlib, handover; before = set(sys.modules)"
        "\nfrom handover.ledger.index.file import open_for_reading"
        "\nassert open_for_reading(os.getcwd()); print(*sorted(set(sys.modules) - before))"
    )
    loaded = book.run(sys.executable, "-c", script).stdout.split()
    assert loaded == ["handover.ledger", "handover.ledger.index", "handover.ledger.index.file"]


def test_bytes_that_are_not_utf8_come_back_as_they_were(book):
    text = entry(60, "Warning: Caf\udce9 \0 closes.").replace("billing/", "caf\udce9/")
    book.write("packages/caf\udce9/HANDOVER.md", text.encode("utf-8", "surrogateescape"))
    assert_agrees_with_the_files(book)
    assert len(book.json("brief", "packages/caf\udce9")["warnings"]) == 1


def test_a_wrong_index_refuses_nothing_and_is_never_written_back(book):
    id = book.add("Totals round up.").entry.id
    Index.load(book.project()).database.run(
        "UPDATE records SET packed = replace(packed, 'round up', 'round down')"
    )
    book.handover("amend", id, "--warning", "Slow.")
    assert "round down" not in book.read(book.state().record(id).path)
    assert book.add("Totals round down.").entry.id != id
