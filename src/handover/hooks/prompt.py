"""The prompt hook: notes the working tree, so that edits between turns are not the agent's."""

from pathlib import Path

from handover.agents import sessions
from handover.agents.sessions import Marker
from handover.gate.baseline import WorkingTree
from handover.hooks.call import Answer, Call
from handover.project import Project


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
    return Answer()
