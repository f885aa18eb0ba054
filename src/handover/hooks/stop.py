"""The stop hook: sends an agent back, once, when its turn leaves work without an entry.

Tells whether an agent ended its turn by asking the user something.

Pieces of what the hooks tell an agent.
"""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from handover.agents import sessions
from handover.agents.base import SKILL
from handover.agents.sessions import Marker
from handover.agents.table import Call
from handover.errors import HandoverError
from handover.findings import Finding
from handover.project import Project
from handover.render import listing, one_line, printable

# The agents' own caps cannot be relied on: Codex has none, and Gemini CLI forgets that it blocked.
MOST_IGNORED = 3
_MOST_FINDINGS = 5


def stop(project: Project, call: Call) -> str:
    """The reason to block the stop, or "" to let it through."""
    before = sessions.load(project, call.caller)
    if before is None:
        # Nothing tells this session's changes from older ones, until its next turn.
        sessions.save(project, sessions.new_marker(project, call))
        return ""
    marker = sessions.caught_up(project, before, own=True)._replace(
        transcript=call.transcript or before.transcript,
        phase="unknown" if before.phase == "unknown" else "waiting",
    )
    errors = _errors(project, marker) if marker.unrecorded else []
    sessions.save(project, marker if errors else marker._replace(unrecorded=()))
    reminders = project.root / sessions.folder_of(call.caller)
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
    from handover.gate.commit import check_session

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


_QUESTION_END = re.compile(r"[?\uff1f\u061f][^\w`]{0,8}\Z")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])[*_\"')]{0,3} +(?=[A-Z(*])")
_OPTION = re.compile(r"[ \t]{2}|\W{0,4}(?:[-*•]|\d{1,2}[.)]|[A-Za-z][.)]|Option \w+\b:?)\W{0,2} ")
_PLEA = re.compile(
    r"(?i)\W{0,4}(?:\(|(?:please|just|let me know|tell me|reply|say|otherwise|once you"
    r"|if (?:so|not|yes|you))\b)"
)
_TO_THE_USER = re.compile(r"(?i)\b(?:your?|(?:should|shall|may) (?:I|we)|want me)\b")
_LAST_CHARACTERS = 4000


def ends_in_question(text: str) -> bool:
    """True also if only options, a plea to answer, or the rest of its line follow the question."""
    lines = [line for line in text[-_LAST_CHARACTERS:].splitlines() if line.strip()]
    for line in reversed(lines):
        sentences = _SENTENCE_BREAK.split(line.strip())
        if any(_QUESTION_END.search(s) and _TO_THE_USER.search(s) for s in sentences[:-1]):
            return True
        for sentence in reversed(sentences):
            if _QUESTION_END.search(sentence):
                # A heading such as "What changed?" is answered by the list under it.
                return line is lines[-1] or not line.startswith("#")
            if not _PLEA.match(sentence) and not _OPTION.match(line):
                return False
    return False


_LONGEST_PATH = 160


def code(text: str) -> str:
    """Text as one Markdown code span, which a file's name cannot break out of."""
    return f"`{printable(one_line(text)).replace('`', chr(39))}`"


def some_paths(paths: Sequence[str]) -> str:
    return listing([code(path[-_LONGEST_PATH:]) for path in paths], most=5)


def if_not_on_path() -> str:
    """Codex runs commands in a login shell, which can lose the PATH that its hooks have."""
    command = shlex.join([sys.executable, "-P", "-m", "handover"])
    return f"Where `handover` is not on PATH, {code(command)} is the same command."
