"""Which items wait to be compared with the code. Every command asks, so this loads no parser.

An item is examined once, against the commit that brought it or last confirmed it. After that it is
judged again only when a file on which its state depends has changed.
"""

import json
from collections.abc import Callable, Collection

from handover.git import changes, walk
from handover.git.repo import GitError
from handover.ledger.index.database import Database
from handover.ledger.index.file import IN_LIST, TIP, stamp_of
from handover.ledger.places import Places
from handover.model import PLACED_FIELDS

NEWEST_ENTRIES = 2000
"""The items of older entries wait until they are asked for by ref."""
_MOST_READ = 200
IS_PLACED = f"status = 'live' AND items.field IN {PLACED_FIELDS}"
"""In a query, the live items that are about code."""
NEEDS_A_LOOK = ("gone", "changed")
"""The states of an item that may no longer be true, the worst first."""


def waiting(places: Places, refs: Collection[str] | None = None) -> list[str]:
    """Return those of these items, or of the newest entries', that wait. The newest come first."""
    database = places.database
    found = _out_of_date(places)
    if refs is None:
        found.update(_new(database))
    else:
        query = f"SELECT ref FROM items WHERE ref {IN_LIST} AND NOT examined"
        found = found.intersection(refs).union(database.column(query, set(refs)))
    query = f"SELECT ref FROM items WHERE ref {IN_LIST} AND {IS_PLACED} ORDER BY time DESC"
    return database.column(query, found) if found else []


def follow_head(places: Places) -> None:
    """Make the items wait whose verdicts a move of HEAD puts in doubt. Call it while writing."""
    database, repo, tip = places.database, places.project.repo, places.tip
    if (was := database.recall(TIP)) != {"id": tip}:
        database.remember(TIP, {"id": tip})
    if not tip or was.get("id") in (None, tip):
        return
    try:
        # After a rebase or an amend, another commit has brought an item.
        left = walk.only_in(repo, was["id"], tip)
        look_for_lost(places, lambda: [c.path for c in changes.between(repo, was["id"], tip)])
    except GitError:
        left = database.column("SELECT DISTINCT origin FROM bases")
    refs = database.column(f"SELECT ref FROM bases WHERE origin {IN_LIST}", left)
    database.run(f"DELETE FROM bases WHERE ref {IN_LIST}", refs)
    database.run(f"UPDATE items SET examined = 0 WHERE ref {IN_LIST}", refs)


def look_for_lost(places: Places, changed: Callable[[], list[str]]) -> None:
    """Make the items wait whose code was nowhere, and may be in one of the `changed` files now."""
    query = f"""
        SELECT ref, lost FROM bases JOIN items USING (ref)
        WHERE {IS_PLACED} AND (state = 'gone' OR reason LIKE '% was removed') AND lost != '[]'
    """
    if rows := places.database.rows(query):
        paths = changed()
        if len(paths) <= _MOST_READ:
            from handover.code.revision import Code

            with Code(places.project) as code:
                text = "".join(file.text for file in map(code.worktree.file, paths) if file)
            rows = [(ref, lost) for ref, lost in rows if json.loads(lost)[0] in text]
        statement = f"UPDATE items SET examined = 0 WHERE ref {IN_LIST}"
        places.database.run(statement, [ref for ref, _ in rows])


def until_committed(places: Places) -> str:
    """Return the state of the clone for which the basis of an uncommitted item is valid."""
    return f"commit {places.tip}"


def until_fetched(places: Places) -> str:
    """Return the same for an item whose history the clone lacks."""
    return f"fetch {stamp_of(f'{places.project.repo.git_dir}/FETCH_HEAD')}"


def _new(database: Database) -> list[str]:
    newest = f"SELECT id FROM entries ORDER BY written DESC LIMIT {NEWEST_ENTRIES}"
    return database.column(f"""
        SELECT ref FROM items WHERE entry IN ({newest}) AND NOT examined AND {IS_PLACED}
        UNION ALL SELECT ref FROM items WHERE NOT examined AND status = 'live' AND ref IN (
            SELECT target FROM links WHERE field = 'confirms' AND entry IN ({newest})
        )
    """)


def _out_of_date(places: Places) -> set[str]:
    database, root = places.database, places.project.root
    query = "SELECT ref FROM bases WHERE origin = '' AND until NOT IN (?, ?)"
    refs = set(database.column(query, until_committed(places), until_fetched(places)))
    for path, stamp in database.rows("SELECT DISTINCT path, stamp FROM watched"):
        if stamp != stamp_of(f"{root}/{path}"):
            query = "SELECT ref FROM watched WHERE path = ? AND stamp = ?"
            refs.update(database.column(query, path, stamp))
    return refs
