"""Finding the commit that brought an entry, whose code is what its notes were written about."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache, partial

from handover.code.revision import Code
from handover.git import history, settings, walk
from handover.git.repo import Repo
from handover.ledger import layout
from handover.ledger.snapshot import Record

_CLOCK_ERROR = timedelta(days=1)
_SIGN_LINE = rb" ?#|\s*<!--\s*handover"
_STAMP = r"\bid=\w+ rev=\d+\b"


def origins(code: Code, records: Collection[Record], tip: str | None) -> dict[str, str]:
    """Return, by id, the first commit to have each entry as it is now, if there is one yet.

    An entry in a ledger that git ignores goes with the next commit after it.
    """
    if not tip or not records:
        return {}
    repo, committed = code.project.repo, code.at(tip)
    since = min(record.entry.written for record in records) - _CLOCK_ERROR
    first = _first_commits(repo, tip, since)
    missing = [record for record in records if _sign(record) not in first]
    # All of history is slow to search, and is needed only when a clock or a typed date was wrong.
    files = ((record, committed.file(record.path)) for record in missing)
    if any(file and (not file.text or _sign(record) in file.text) for record, file in files):
        first = _first_commits(repo, tip, None)
    is_private = cache(partial(settings.is_ignored, repo))
    found = {}
    for record in records:
        commit = first.get(_sign(record))
        if not commit and is_private(record.path):
            commit = walk.first_after(repo, tip, record.entry.written)
        if commit:
            found[record.entry.id] = commit
    return found


def _first_commits(repo: Repo, tip: str, since: datetime | None) -> dict[str, str]:
    first: dict[str, str] = {}
    for commit, line in history.lines_added(repo, tip, _SIGN_LINE, layout.PATHSPECS, since):
        stamp = re.search(_STAMP, line)
        first.setdefault(stamp[0] if stamp else line.strip(), commit)
    return first


def _sign(record: Record) -> str:
    """Return what an entry had from its first commit. A typed one gets its id only later."""
    stamp = re.search(_STAMP, record.block.text)
    if stamp and (record.entry.author or record.entry.rev > 1):
        return stamp[0]
    return record.block.text.partition("\n")[0].strip("\ufeff\r ")
