"""The start hook: gives the agent the brief, and records the session's baseline.

If an earlier session left work without an entry, the brief opens with how to recover it.
"""

import shlex
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from handover.agents import sessions
from handover.agents.sessions import Leftover, Marker
from handover.agents.table import AGENTS
from handover.errors import HandoverError
from handover.gate.baseline import WorkingTree
from handover.heard import Heard
from handover.hooks.call import Answer, Call
from handover.hooks.firing import last_firing, worked_last_time
from handover.hooks.messages import code, if_not_on_path, some_paths
from handover.ledger.heading import latest_instant
from handover.ledger.index.state import Index
from handover.model import PLACED_FIELDS, Caller
from handover.project import Project
from handover.views.brief.build import DEFAULT_BUDGET, SHORT_BUDGET, brief

# Claude Code and Codex cut a hook's context at about 10,000.
MAX_BYTES = 8_900
_TOOL_HOOK_UNHEARD = ("cursor",)
"""The agents that run the tool hook, but are not known to pass its text to the model."""
_MOST_SESSIONS = 5
_LONGEST_COMMAND_SECONDS = 600
_TYPED_TIME_SECONDS = 60
"""A typed time stops at the minute."""


def handle(root: Path, call: Call) -> Answer:
    """Return the context for a session that starts, resumes, or has been compacted."""
    heard = Heard(root, call.caller, call.subagent)
    if call.payload.get("source") in ("compact", "clear"):
        heard.forget()
    if call.borrowed and _has_own_hook(root, call):
        return Answer()
    project = Project.open(root)
    # The brief asks git some of the questions that the baseline does.
    project.repo.assume_unchanging()
    state = Index.load(project, seconds=2)
    notes = [if_not_on_path()]
    # A checkout that cannot be written to still has a brief.
    with suppress(HandoverError, OSError):
        if leftover := _record_start(WorkingTree(project), call, state):
            notes.insert(0, _recovery_note(project, leftover))
    added = "".join(f"\n{note}\n" for note in notes if note)
    short = "tool" in project.config.delivery and _hears_tool_hook(root, call)
    room = MAX_BYTES - len(added.encode())
    budget = SHORT_BUDGET if short else DEFAULT_BUDGET
    text, data = brief(project, state, budget=budget, max_bytes=room, short=short)
    # A full brief may not reach the model, so only a short one counts as having told its notes.
    for field in PLACED_FIELDS if short else ():
        for item in data[field]:
            heard.claim(item["ref"])
    # Transcript readers know the brief by its first line.
    title, _, rest = text.partition("\n")
    return Answer(context=f"{title}\n{added}{rest}")


def _has_own_hook(root: Path, call: Call) -> bool:
    """Whether the agent will get the brief from the hook in its own file as well."""
    return bool(last_firing(root, call.caller.agent)) and _is_installed(root, call, "start")


def _hears_tool_hook(root: Path, call: Call) -> bool:
    """Whether the agent will be told of a file's items when it opens the file.

    Being installed is not enough, as Codex skips a hook that is not trusted, and says nothing.
    """
    agent = call.caller.agent
    if agent in _TOOL_HOOK_UNHEARD or not worked_last_time(root, agent, "tool"):
        return False
    return _is_installed(root, call, "tool")


def _is_installed(root: Path, call: Call, event: str) -> bool:
    file = root / call.dialect.file
    return file.is_file() and f"handover hook {event}".encode() in file.read_bytes()


def _record_start(tree: WorkingTree, call: Call, state: Index) -> Leftover | None:
    """Save the session's marker, and return what an earlier session left unrecorded."""
    project = tree.project
    marker = sessions.load(project, call.caller) or Marker.begin(tree, call.caller, call.transcript)
    if marker.started:
        leftover = _inherited(tree, marker, state)
    else:
        leftover = _left_by_others(tree, call.caller, state)
    # At a resume, Gemini CLI gives the path of a temporary transcript.
    transcript = marker.transcript or call.transcript
    sessions.save(project, marker._replace(started=True, inherited=leftover, transcript=transcript))
    sessions.forget_old(project)
    return leftover


def _left_by_others(tree: WorkingTree, caller: Caller, state: Index) -> Leftover | None:
    """Return the latest unrecorded work of a session other than the caller's."""
    others = (marker for marker in sessions.newest_first(tree.project) if marker.caller != caller)
    examined_until = 0.0
    for marker in islice(others, _MOST_SESSIONS):
        if marker.seen < examined_until:
            break
        if leftover := _left_by(tree, marker, state) or _inherited(tree, marker, state):
            return leftover
        # That session examined the ones before it, at a time when the tree showed more of them.
        if marker.started:
            examined_until = max(examined_until, marker.baseline.time)
    return None


def _left_by(tree: WorkingTree, marker: Marker, state: Index) -> Leftover | None:
    if marker.phase == "waiting" and not marker.unrecorded:
        return None
    # A crash or a usage limit ends a turn without a stop hook.
    now = marker.caught_up(tree, own=marker.phase != "waiting")
    paths = [
        path
        for path in now.unrecorded
        if path in marker.unrecorded or not _changed_after(marker, tree.project.root / path)
    ]
    leftover = Leftover(marker.agent, marker.session, paths, now.worked)
    return leftover if paths and not _is_recorded(tree.project, leftover, state) else None


def _inherited(tree: WorkingTree, marker: Marker, state: Index) -> Leftover | None:
    """Return what is still left of the work that a session found unrecorded when it began."""
    leftover = marker.inherited
    if not leftover or _is_recorded(tree.project, leftover, state):
        return None
    owner = sessions.load(tree.project, leftover.caller)
    changes = tree.work_since(owner.baseline) if owner else {}
    paths = [path for path in leftover.paths if path in changes]
    return leftover._replace(paths=paths) if paths else None


def _changed_after(marker: Marker, file: Path) -> bool:
    """Whether someone else must have changed a file, as the session had long been silent."""
    with suppress(OSError):
        if marker.transcript:
            last_sign = max(marker.seen, Path(marker.transcript).stat().st_mtime)
            return file.lstat().st_mtime > last_sign + _LONGEST_COMMAND_SECONDS
    return False


def _is_recorded(project: Project, leftover: Leftover, state: Index) -> bool:
    """Whether this author has written an entry since. One that was typed names no author."""
    return any(
        latest_instant(record.entry.written) >= leftover.since
        and record.entry.author in ("", project.repo.author)
        for record in state.written_since(leftover.since - _TYPED_TIME_SECONDS)
    )


def _recovery_note(project: Project, leftover: Leftover) -> str:
    owner = sessions.load(project, leftover.caller)
    if owner is None:
        return ""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(owner.seen))
    # With no file named, `compact` would read the new session's own transcript.
    if owner.transcript:
        command = code(f"handover compact {shlex.quote(owner.transcript)}")
    else:
        command = "`handover compact TRANSCRIPT` (`handover compact --list` finds the file)"
    return (
        f"**Unrecorded work.** The last session to change files ({AGENTS[owner.agent].TITLE}, "
        f"{when}) left no entry, unless it is still running. It changed "
        f"{some_paths(leftover.paths)}. {command} recovers what it decided and left open, and "
        '`handover apply --accept ID… --propose --completed "…"` records the facts that hold.'
    )
