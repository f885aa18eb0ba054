"""The prompt hook: gives the notes that clearly fit the prompt.

It also notes the working tree, so that edits between turns are not taken for the agent's.
"""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from handover.agents import sessions
from handover.agents.sessions import Marker
from handover.delivery.prompts import for_prompt
from handover.gate.baseline import WorkingTree
from handover.heard import Heard
from handover.hooks.call import Answer, Call
from handover.ledger.index.file import TIP, open_for_delivery, open_for_reading
from handover.project import Project

_SECONDS = 0.5


def handle(root: Path, call: Call) -> Answer:
    project = Project.open(root)
    tree = WorkingTree(project)
    if marker := sessions.load(project, call.caller):
        # A turn that the user interrupts ends without a stop hook.
        marker = marker.caught_up(tree, own=marker.phase == "working")
    else:
        marker = Marker.begin(tree, call.caller, call.transcript)
    transcript = call.transcript or marker.transcript
    sessions.save(project, marker._replace(phase="working", transcript=transcript))
    if project.config.delivery and _has_head_moved(project):
        from handover.ledger.index.state import Index

        Index.load(project, seconds=_SECONDS)
    if "prompt" in project.config.delivery and (index := open_for_delivery(str(root))):
        with closing(index), suppress(sqlite3.Error):
            prompt = str(call.payload.get("prompt", ""))
            heard = Heard(root, call.caller, call.subagent)
            return Answer(context=for_prompt(root, index, heard, prompt, give=call.is_heard))
    return Answer()


def _has_head_moved(project: Project) -> bool:
    """Whether the index is of another commit. After a pull or a switch it has the wrong notes."""
    if index := open_for_reading(str(project.root)):
        with closing(index), suppress(sqlite3.Error):
            rows = index.execute("SELECT answer FROM answers WHERE question = ?", [TIP])
            return any(json.loads(answer)["id"] != project.repo.head for (answer,) in rows)
    return False
