"""The stop hook: sends an agent back, once, when its turn leaves work without an entry.

A turn that ends in a question to the user is let through, as the work is not finished.
"""

import json
import re
from pathlib import Path
from zlib import crc32

from handover.agents import sessions
from handover.agents.base import SKILL
from handover.agents.sessions import Marker
from handover.errors import HandoverError
from handover.files import create_once, remove_tree
from handover.findings import Finding
from handover.gate.baseline import WorkingTree
from handover.heard import Heard, folder_of
from handover.hooks.call import Answer, Call
from handover.hooks.messages import if_not_on_path
from handover.project import Project
from handover.render import printable

# The agents' own caps cannot be relied on: Codex has none, and Gemini CLI forgets that it blocked.
MOST_IGNORED = 3
_MOST_FINDINGS = 5

# These are compiled on first use, which most turns never reach.
_QUESTION_MARK = r"[?\uff1f\u061f]"
_QUESTION_END = rf"{_QUESTION_MARK}[^\w`]{{0,8}}\Z"
_SENTENCE_BREAK = r"(?<=[.!?])[*_\"')]{0,3} +(?=[A-Z(*])"
_OPTION = r"[ \t]{2}|\W{0,4}(?:[-*•]|\d{1,2}[.)]|[A-Za-z][.)]|Option \w+\b:?)\W{0,2} "
_REQUEST_TO_ANSWER = (
    r"(?i)\W{0,4}(?:\(|(?:please|just|let me know|tell me|reply|say|otherwise|once you"
    r"|if (?:so|not|yes|you))\b)"
)
_TO_THE_USER = r"(?i)\b(?:your?|(?:should|shall|may) (?:I|we)|want me)\b"
_LAST_CHARACTERS = 4000


def handle(root: Path, call: Call) -> Answer:
    """Check the session's work, and block the stop if that finds an error."""
    project = Project.open(root)
    tree = WorkingTree(project)
    before = sessions.load(project, call.caller) or _entered_this_turn(tree, call)
    if before is None:
        # Nothing tells this session's changes from older ones, until its next turn.
        sessions.save(project, Marker.begin(tree, call.caller, call.transcript))
        return Answer()
    marker = before.caught_up(tree, own=True)._replace(
        transcript=call.transcript or before.transcript,
        phase="unknown" if before.phase == "unknown" else "waiting",
        loops=call.loops,
    )
    findings = _findings(tree, marker) if marker.unrecorded else []
    errors = [finding for finding in findings if finding.level == "error"]
    sessions.save(project, marker if errors else marker._replace(unrecorded=()))
    reminders = root / folder_of(call.caller)
    if not errors:
        _forget_reminders(reminders)
        return Answer()
    if not call.may_block or call.loops > before.loops or not before.differing(marker.changes):
        return Answer()
    if ends_in_question(call.last_words or _last_words(marker.transcript)):
        return Answer()
    if not _claim_reminder(reminders, marker):
        return Answer()
    # Questions come only within a block that the agent gets anyway.
    warnings = (finding for finding in findings if finding.level != "error")
    questions = Heard(root, call.caller).not_yet_asked(warnings)
    return Answer(block=_reason([*errors[:_MOST_FINDINGS], *questions]))


def _entered_this_turn(tree: WorkingTree, call: Call) -> Marker | None:
    """Return a marker for a session whose turn began in another of the repository's trees."""
    elsewhere = sessions.load_from_other_trees(tree.project, call.caller)
    if elsewhere is None:
        return None
    return elsewhere._replace(
        baseline=tree.baseline_at(elsewhere.seen), changes={}, unrecorded=(), inherited=None
    )


def _findings(tree: WorkingTree, marker: Marker) -> list[Finding]:
    # Most turns change nothing, and need not load the rules.
    from handover.gate.commit import check_session

    return check_session(tree.project, marker.caller, marker.baseline, tree)


def _claim_reminder(folder: Path, marker: Marker) -> bool:
    """Each block leaves a file named for its changes: of two hooks that race, one creates it."""
    if len(list(folder.glob("*.reminded"))) >= MOST_IGNORED:
        return False
    name = crc32(json.dumps(marker.changes, sort_keys=True).encode())
    return create_once(folder / f"{name:x}.reminded")


def _forget_reminders(folder: Path) -> None:
    for file in folder.glob("*.reminded"):
        remove_tree(file)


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


def _reason(findings: list[Finding]) -> str:
    lines = ["handover: this session's work is not handed over yet."]
    for finding in findings:
        place = f"{finding.place}: " if finding.place else ""
        lines += ["", printable(f"{place}{finding.message}"), finding.hint]
    lines += [
        "",
        f"After a longer task, follow the {SKILL} skill instead. "
        "`handover check` confirms it. Then give the user your final answer again.",
        if_not_on_path(),
    ]
    return "\n".join(lines)


def ends_in_question(text: str) -> bool:
    """Whether a turn's last words are a question, or options and a request to answer after one."""
    ending = text[-_LAST_CHARACTERS:]
    if not re.search(_QUESTION_MARK, ending):
        return False
    lines = [line for line in ending.splitlines() if line.strip()]
    for line in reversed(lines):
        sentences = re.split(_SENTENCE_BREAK, line.strip())
        if any(re.search(_QUESTION_END, s) and re.search(_TO_THE_USER, s) for s in sentences[:-1]):
            return True
        for sentence in reversed(sentences):
            if re.search(_QUESTION_END, sentence):
                # A heading such as "What changed?" is answered by the list under it.
                return line is lines[-1] or not line.startswith("#")
            if not re.match(_REQUEST_TO_ANSWER, sentence) and not re.match(_OPTION, line):
                return False
    return False
