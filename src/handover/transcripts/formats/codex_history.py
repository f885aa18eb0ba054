"""After a revert or a fork, a paginated Codex thread goes on in a new file that names the old."""

import re
from collections.abc import Iterator
from pathlib import Path

from handover.transcripts.fields import Record, integer, mapping, string
from handover.transcripts.opening import open_source
from handover.transcripts.source import Source

_MOST_FILES = 50


def inherited_records(source: Source, seen: tuple[Path, ...] = ()) -> Iterator[tuple[str, Record]]:
    """The records of earlier files that this one continues, as far as those are still there."""
    header = next(iter(source.opening_records), {})
    base = mapping(mapping(header.get("payload")).get("history_base"))
    file = _find(source.path, string(base.get("thread_id"))) if source.path else None
    if not file or file in seen or len(seen) >= _MOST_FILES:
        return
    end = integer(base.get("end_ordinal_exclusive"))
    with open_source(file) as earlier:
        yield from inherited_records(earlier, (*seen, file))
        for place, record in earlier.records():
            if end is not None and (integer(record.get("ordinal")) or 0) >= end:
                break
            yield f"{place} of {file.name}", record


def _find(later: Path, rollout: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,80}", rollout):
        return None
    later = later.resolve()
    name = f"rollout-*{rollout}.jsonl*"
    files = list(later.parent.glob(name))
    for folder in later.parents[:4]:
        if folder.name in ("sessions", "archived_sessions"):
            files += folder.parent.glob(f"sessions/*/*/*/{name}")
            files += folder.parent.glob(f"archived_sessions/{name}")
    # The plain file sorts before its compressed copy.
    return min((file for file in files if file != later), default=None)
