"""Finds the logs that a repository kept before handover, and that nobody has imported yet.

Every brief asks this, so it loads none of the readers, and looks only in a few folders.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from handover.ledger import layout
from handover.ledger.index import records
from handover.ledger.index.state import Index
from handover.paths import join
from handover.project import Project
from handover.system import is_file_as_spelled

SESSION_PREFIX = "import:"
"""An imported entry's session is this and the path of its source."""

_FOLDERS = ("", "docs", "memory-bank")
_LOG_NAMES = frozenset(
    [
        *("handover", "handoverlog", "handoff", "handofflog", "sessionlog", "sessionnotes"),
        *("devlog", "worklog", "progress", "progresslog", "claudeprogress"),
        *("decisions", "decisionlog"),
    ]
)
_LINES_READ = 200


def logs_to_import(state: Index, modules: Iterable[str] = ()) -> list[str]:
    """Return the files named like a log, and these modules' ledgers if they hold older notes."""
    ledgers = {layout.GLOBAL_LEDGER, *map(layout.ledger_of, modules)}
    return [
        path
        for path in sorted({*ledgers, *_named_like_logs(state.project)})
        if _has_notes(state, path)
        and not records.has_session(state.database, SESSION_PREFIX + path)
    ]


def _named_like_logs(project: Project) -> Iterator[str]:
    for folder in _FOLDERS:
        with suppress(OSError):
            for name in os.listdir(project.root / folder):
                stem, _, suffix = name.lower().replace("_", "").replace("-", "").partition(".")
                if stem in _LOG_NAMES and suffix in ("md", "txt"):
                    yield join(folder, name)


def _has_notes(state: Index, path: str) -> bool:
    """Whether a file has text of its own above any entry in our format."""
    file = state.project.root / path
    if file.is_symlink() or not is_file_as_spelled(file):
        return False
    first_entry = records.first_line_in(state.database, path)
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            lines = list(islice(stream, min((first_entry or _LINES_READ) - 1, _LINES_READ)))
    except OSError:
        return False
    if layout.holds_entries(path):
        # A team may reword a ledger's header, so there only a date shows that notes follow.
        is_ours = "".join(lines).startswith(layout.new_ledger_text(path).partition("\n")[0] + "\n")
        if is_ours or first_entry:
            return any(re.match(r".{0,40}20\d\d-\d\d-\d\d", line) for line in lines)
    return any(line.strip() and not line.startswith("#") for line in lines)
