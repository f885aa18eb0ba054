"""The start hook: records the session's baseline, and gives the agent the brief."""

from contextlib import suppress

from handover.agents import leftovers, markers, sessions
from handover.agents.payload import Call
from handover.agents.wording import if_not_on_path
from handover.errors import HandoverError
from handover.ledger.reading import read_state
from handover.ledger.state import State
from handover.project import Project
from handover.views.brief import brief

# Claude Code and Codex cut a hook's context at about 10,000.
MAX_BYTES = 8_900


def start(project: Project, call: Call) -> str:
    """The context for a session that starts, resumes, or has been compacted."""
    state = read_state(project)
    notes = [if_not_on_path()]
    # A checkout that cannot be written to still has a brief.
    with suppress(HandoverError, OSError):
        if leftover := _record_start(project, call, state):
            notes.insert(0, leftovers.recovery_note(project, leftover))
    added = "".join(f"\n{note}\n" for note in notes if note)
    text = brief(project, state, max_bytes=MAX_BYTES - len(added.encode())).text
    # Transcript readers know the brief by its first line.
    title, _, rest = text.partition("\n")
    return f"{title}\n{added}{rest}"


def _record_start(project: Project, call: Call, state: State) -> leftovers.Leftover | None:
    """Save the session's marker, and give what an earlier session left unrecorded."""
    marker = markers.load(project, call.caller) or sessions.new_marker(project, call)
    if marker.started:
        leftover = leftovers.inherited(project, marker, state)
    else:
        leftover = leftovers.left_before(project, call.caller, state)
    # At a resume, Gemini CLI gives the path of a temporary transcript.
    transcript = marker.transcript or call.transcript
    markers.save(project, marker._replace(started=True, inherited=leftover, transcript=transcript))
    markers.forget_old(project)
    return leftover
