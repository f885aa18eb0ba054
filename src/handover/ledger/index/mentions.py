"""The places that items and entries name, and where those are now.

The view `places` joins the two, so a rename changes one row of `whereabouts` and none of the items.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from handover.ledger.index.database import Database, storable
from handover.ledger.places import Places, scope_path
from handover.ledger.snapshot import Record
from handover.paths import split_place

Source = Literal["about", "inferred", "scope"]


def add_scope(database: Database, ref: str, record: Record) -> None:
    """Place an entry, or an item that has no places of its own, in the entry's scope."""
    for written in dict.fromkeys(record.entry.scope):
        _add(database, ref, written, record.ledger, "", "scope")


def replace(database: Database, ref: str, places: Iterable[str], source: Source) -> None:
    """Give an item these places, such as `src/pay.py#charge`, instead of those that it has."""
    database.run("DELETE FROM mentions WHERE ref = ?", ref)
    for place in dict.fromkeys(places):
        written, name = split_place(place)
        _add(database, ref, written, "", name, source)


def _add(
    database: Database, ref: str, written: str, ledger: str, name: str, source: Source
) -> None:
    row = ref, ref.partition(".")[0], written, ledger, name, source
    database.run("INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)", *row)
    statement = """
        INSERT INTO whereabouts SELECT ?1, ?2, ?3
        WHERE NOT EXISTS (SELECT 1 FROM whereabouts WHERE written = ?1 AND ledger = ?2)
    """
    database.run(statement, written, ledger, scope_path(written))


def forget_unused(database: Database) -> None:
    database.run("""
        DELETE FROM whereabouts WHERE NOT EXISTS (
            SELECT 1 FROM mentions
            WHERE written = whereabouts.written AND ledger = whereabouts.ledger
        )
    """)


def follow(database: Database, places: Places) -> None:
    """Bring `whereabouts` up to date with the files that have moved, gone or come back."""
    known: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for written, ledger, path in database.rows("SELECT written, ledger, path FROM whereabouts"):
        known[written, ledger].add(path)
    root = places.project.root
    doubtful = [
        (written, ledger)
        for (written, ledger), paths in known.items()
        if places.commit or paths != {written} or not os.path.isfile(f"{root}/{written}")
    ]
    # One question about all the paths is much quicker than one about each.
    places.now([written for written, _ in doubtful])
    for written, ledger in doubtful:
        meant = places.meant(written, ledger) if ledger else written
        paths = set(map(storable, places.now([meant]) or [scope_path(meant)]))
        if paths != known[written, ledger]:
            key = written, ledger
            database.run("DELETE FROM whereabouts WHERE written = ? AND ledger = ?", *key)
            rows = [(*key, path) for path in paths]
            database.run_for_each("INSERT INTO whereabouts VALUES (?, ?, ?)", rows)
