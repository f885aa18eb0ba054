"""The stop hook: sends an agent back, once, when its turn leaves work without an entry."""

import json
from pathlib import Path
from zlib import crc32

from handover.agents import markers, sessions
from handover.agents.common import SKILL
from handover.agents.markers import Marker
from handover.agents.payload import Call
from handover.agents.questions import ends_in_question
from handover.agents.wording import if_not_on_path
from handover.errors import HandoverError
from handover.findings import Finding
from handover.project import Project

# The agents' own caps cannot be relied on: Codex has none, and Gemini CLI forgets that it blocked.
MOST_IGNORED = 3
_MOST_FINDINGS = 5


def stop(project: Project, call: Call) -> str:
    """The reason to block the stop, or "" to let it through."""
    before = markers.load(project, call.caller)
    if before is None:
        # Nothing tells this session's changes from older ones, until its next turn.
        markers.save(project, sessions.new_marker(project, call))
        return ""
    marker = sessions.caught_up(project, before, own=True)._replace(
        transcript=call.transcript or before.transcript,
        phase="unknown" if before.phase == "unknown" else "waiting",
    )
    errors = _errors(project, marker) if marker.unrecorded else []
    markers.save(project, marker if errors else marker._replace(unrecorded=()))
    reminders = project.root / markers.folder_of(call.caller)
    if not errors:
        _forget_reminders(reminders)
        return ""
    if not call.may_block or not sessions.differing(before.changes, marker.changes):
        return ""
    if ends_in_question(call.last_words or _last_words(marker.transcript)):
        return ""
    return _reason(errors) if _claim_reminder(reminders, marker) else ""


def _errors(project: Project, marker: Marker) -> list[Finding]:
    # Most turns change nothing, and need not load the rules.
    from handover.gate.session import check_session

    findings = check_session(project, marker.caller, sessions.baseline_of(marker))
    return [finding for finding in findings if finding.level == "error"]


def _claim_reminder(folder: Path, marker: Marker) -> bool:
    """Each block leaves a file named for its changes: of two hooks that race, one creates it."""
    if len(list(folder.glob("*.reminded"))) >= MOST_IGNORED:
        return False
    name = crc32(json.dumps(marker.changes, sort_keys=True).encode())
    try:
        (folder / f"{name:x}.reminded").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _forget_reminders(folder: Path) -> None:
    for file in folder.glob("*.reminded"):
        file.unlink(missing_ok=True)


def _last_words(transcript: str) -> str:
    """Cursor and Copilot do not put the agent's reply in the payload."""
    if not transcript or not Path(transcript).is_file():
        return ""
    from handover.transcripts.events import Message
    from handover.transcripts.read import read_transcript

    try:
        last = read_transcript(Path(transcript)).events[-1]
    except HandoverError:
        return ""
    return last.text if isinstance(last, Message) and last.speaker == "assistant" else ""


def _reason(errors: list[Finding]) -> str:
    lines = ["handover: this session's work is not handed over yet."]
    for error in errors[:_MOST_FINDINGS]:
        lines += ["", f"{error.place}: {error.message}".removeprefix(": "), error.hint]
    lines += [
        "",
        f"After a longer task, follow the {SKILL} skill instead. "
        "`handover check` confirms it. Then give the user your final answer again.",
        if_not_on_path(),
    ]
    return "\n".join(lines)
