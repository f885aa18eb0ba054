"""Finding the commit that brought an item or last confirmed it, whose code it rests on."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache, partial

from handover.code.revision import Code
from handover.git import history, settings, walk
from handover.git.repo import Repo
from handover.ledger import layout
from handover.ledger.ids import gist
from handover.ledger.snapshot import Record
from handover.ledger.state import ItemState

_CLOCK_ERROR = timedelta(days=1)
_STAMP = r"\bid=(\w+) rev=(\d+)\b"

Additions = dict[str, list[tuple[str, str]]]
"""By an entry's id or heading, each commit that added it, with all the text that it added."""


def source_of(item: ItemState) -> Record:
    """Return the entry that last vouched for an item."""
    return item.confirmed_by[-1] if item.confirmed_by else item.record


def origins(code: Code, items: Collection[ItemState], tip: str | None) -> dict[str, str]:
    """Return, by ref, the commit of each item that has one yet.

    An entry in a ledger that git ignores goes with the next commit after it.
    """
    if not tip or not items:
        return {}
    repo, committed = code.project.repo, code.at(tip)
    sources = list(map(source_of, items))
    additions = _additions(repo, tip, min(record.entry.time for record in sources) - _CLOCK_ERROR)
    # All of history is slow to search, and is needed only when a clock or a typed date was wrong.
    missing = [(_sign(r), committed.file(r.path)) for r in sources if _sign(r) not in additions]
    if any(file and sign in file.text for sign, file in missing):
        additions = _additions(repo, tip, None)
    is_private = cache(partial(settings.is_ignored, repo))
    found = {}
    for item, source in zip(items, sources, strict=True):
        commit = _first_with(item, additions.get(_sign(source), []))
        if not commit and is_private(source.path):
            commit = walk.first_after(repo, tip, source.entry.written)
        if commit:
            found[item.ref] = commit
    return found


def _additions(repo: Repo, tip: str, since: datetime | None) -> Additions:
    additions: Additions = defaultdict(list)
    for commit, text in history.text_added(repo, tip, layout.PATHSPECS, since):
        ids = (id for id, _ in re.findall(_STAMP, text))
        headings = map(str.strip, re.findall(r"(?m)^ ?#.*", text))
        for sign in {*ids, *headings}:
            additions[sign].append((commit, text))
    return additions


def _sign(record: Record) -> str:
    """Return what an entry had from its first commit. A typed one gets its id only later."""
    if record.entry.author or record.entry.rev > 1:
        return record.entry.id
    return record.block.heading


def _first_with(item: ItemState, additions: list[tuple[str, str]]) -> str | None:
    """Return the first of an entry's commits to have the item, as an amendment may add it."""
    entry = source_of(item).entry
    if entry.rev == 1:
        return additions[0][0] if additions else None
    links = [link for link in entry.confirms if link.text == item.ref]
    written = links[-1] if links else item.item
    words = gist(written.text.partition("\n")[0][:80])
    for commit, text in additions:
        is_whole = (entry.id, str(entry.rev)) in re.findall(_STAMP, text)
        lines = (line for line in text.split("\n") if written.commit in line)
        if is_whole or any(words in gist(line) for line in lines):
            return commit
    return None
