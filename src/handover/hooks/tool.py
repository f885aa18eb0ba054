"""The tool hook: gives the notes about the files that a tool reads or edits."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from handover.delivery import is_on
from handover.delivery.files import Edit, Touch, for_files
from handover.heard import Heard
from handover.hooks.call import Answer, Call
from handover.ledger.index.file import open_for_reading


def handle(root: Path, call: Call) -> Answer:
    touches = _touches(root, call)
    if touches and is_on(root, "tool") and (index := open_for_reading(str(root))):
        with closing(index), suppress(sqlite3.Error):
            heard = Heard(root, call.caller, call.payload.get("agent_id", ""))
            return Answer(context=for_files(root, index, heard, touches, "CLAUDE.md"))
    return Answer()


def _touches(root: Path, call: Call) -> list[Touch]:
    given = call.payload.get("tool_input", {})
    file = Path(given.get("file_path", "")).resolve()
    if not file.is_file() or not file.is_relative_to(root):
        return []
    edits = [Edit(given["old_string"], given["new_string"])] if "old_string" in given else []
    return [Touch(file.relative_to(root).as_posix(), edits)]
