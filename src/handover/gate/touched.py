"""The rule `knowledge-touched`: whoever rewrites the code that an item is about is asked."""

import json
import math
import sqlite3
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from handover.findings import Finding
from handover.ledger.index.file import IN_LIST, open_for_reading

if TYPE_CHECKING:
    from handover.gate.rules import ChangeSet


def check_touched(change: "ChangeSet", refuses: bool) -> list[Finding]:
    """A warning may rest on the stored index. What `refuses` is worked out from the files alone."""
    project = change.project
    before, head = change.starts_at(), change.revision or None
    is_elsewhere = head not in (None, project.repo.head)
    if not before or not (refuses or (not is_elsewhere and _may_rest_on(change))):
        return []
    from handover.ledger.index.state import Index
    from handover.ledger.touched import questions, touched

    commit = head if is_elsewhere else None
    index = Index.load(project, commit, seconds=math.inf if refuses else 0, afresh=refuses)
    return questions(touched(index, change.paths, before, change.ends_at()))


def _may_rest_on(change: "ChangeSet") -> bool:
    """Ask the index as it is, which spares most commits from loading anything else."""
    query = f"""
        SELECT 1 FROM watched JOIN items USING (ref)
        WHERE path {IN_LIST} AND status = 'live' LIMIT 1
    """
    if index := open_for_reading(str(change.project.root)):
        with closing(index), suppress(sqlite3.Error):
            return bool(index.execute(query, [json.dumps(change.paths)]).fetchall())
    return bool(change.revision)
