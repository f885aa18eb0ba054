"""The words of items and entries, as the full-text table holds them and as a query gives them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from handover.ledger.index import records
from handover.ledger.index.database import Database
from handover.ledger.snapshot import Record
from handover.model import REF_LETTERS
from handover.text import words

_MOST_TERMS = 40


def add(database: Database, ids: list[str]) -> None:
    """Make these entries and their items searchable."""
    for record in records.load(database, ids):
        id = record.entry.id
        for ref, *texts in _documents(record):
            names = names_in(" ".join(texts))
            document = database.run("INSERT INTO documents (ref, entry) VALUES (?, ?)", ref, id)
            insert = "INSERT INTO texts (rowid, text, why, context, names) VALUES (?, ?, ?, ?, ?)"
            database.run(insert, document, *map(indexed, [*texts, names]))
        database.run("UPDATE entries SET searchable = 1 WHERE id = ?", id)


def _documents(record: Record) -> Iterator[tuple[str, str, str, str]]:
    """(ref, text, why, context) for an entry and for each of its items."""
    entry = record.entry
    context = " ".join([entry.task, *entry.scope])
    yield (
        entry.id,
        entry.completed,
        f"{entry.notes} {entry.unknown} {entry.remarks}",
        f"{context} {entry.id} {entry.agent}",
    )
    for field in REF_LETTERS:
        for ref, item in entry.numbered(field):
            yield ref, item.text, item.why, context


def names_in(text: str) -> str:
    """Return a text's camel-case names as single words, so that `getuser` finds `getUser`."""
    return " ".join(words.camel_case_names(text)).lower()


def indexed(text: str) -> str:
    """Return a text's stems. In a script without spaces, each character counts as a word."""
    return " ".join(filter(None, map(_indexed_chunk, text.split())))


@lru_cache(maxsize=1 << 16)
def _indexed_chunk(chunk: str) -> str:
    spaced = " ".join(words.words_of(chunk))
    if not spaced.isascii():
        spaced = re.sub(f"({words.UNSPACED})", r" \1 ", spaced)
    return " ".join(map(words.stem, spaced.split()))


def query_terms(typed: str) -> list[str]:
    """Return an FTS5 expression for each word. Punctuation is dropped, so it is never syntax."""
    # The pattern takes as long to compile as the rest of a query takes to run.
    if not typed.isascii():
        typed = re.sub(f"({words.UNSPACED}+)", r" \1 ", unicodedata.normalize("NFKC", typed))
    pieces = [piece for run in typed.split() for piece in _pairs(run) if indexed(piece)]
    telling = [piece for piece in pieces if piece.lower() not in words.FILLER_WORDS]
    return list(dict.fromkeys(map(_query_term, telling or pieces)))[:_MOST_TERMS]


def _pairs(run: str) -> list[str]:
    """Cut text without spaces into overlapping pairs of characters."""
    if len(run) > 2 and not run.isascii() and re.match(words.UNSPACED, run):
        return [run[start : start + 2] for start in range(len(run) - 1)]
    return [run]


def _query_term(piece: str) -> str:
    """Match a name both taken apart and whole, and a word also as the start of a longer one."""
    phrases = dict.fromkeys([indexed(piece), indexed(piece.lower())])
    ending = "*" if len(piece) >= 3 and piece[-1].isalpha() else ""
    return "(" + " OR ".join(f'"{phrase}"{ending}' for phrase in phrases) + ")"
