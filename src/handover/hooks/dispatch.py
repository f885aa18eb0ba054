"""`handover hook …`, without typer: git's hooks are here, and agents' events are passed on.

These run on every commit and every turn, so each function imports what only it needs.
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from handover.errors import HandoverError
from handover.files import decode

if TYPE_CHECKING:
    from handover.findings import Finding

PROBE = "HANDOVER_PROBE"
"""The variable in which `doctor` names a file. A git hook writes `handover` there, and fails."""


def run_hook(arguments: list[str]) -> int:
    """Run a hook, and return its exit code."""
    match arguments:
        case ["commit-msg" | "pre-push", *_] if answer := os.environ.get(PROBE):
            # It fails, so that it is no way around the check.
            from handover.files import write_atomically

            write_atomically(Path(answer), b"handover", sync=False)
            return 1
        case ["commit-msg", message_file]:
            return _commit_msg(Path(message_file))
        case ["commit-msg"]:
            return _commit_msg(None)
        case ["pre-push", *_]:
            return _pre_push()
        case ["merge", base, ours, theirs, path]:
            return _merge(Path(base), Path(ours), Path(theirs), path)
        case ["ping"]:
            print("handover")
            return 0
        case [] | ["commit-msg" | "merge", *_]:
            raise HandoverError("wrong arguments for a hook", hint="See `handover hook --help`.")
    from handover.hooks.events import run_event

    sys.stdout.write(run_event(arguments, _input()))
    return 0


def usage() -> str:
    """Return a line of help for each hook."""
    from handover.hooks.events import EVENTS

    hooks = {
        "commit-msg FILE": "checks the next commit",
        "pre-push REMOTE URL": "checks the refs on stdin",
        "merge BASE OURS THEIRS PATH": "the merge driver for ledgers",
        **{f"{name} --agent NAME": event.summary for name, event in EVENTS.items()},
        "ping": 'prints "handover", for `doctor`',
    }
    return "\n".join(f"{command:30}{summary}" for command, summary in hooks.items())


def _commit_msg(message_file: Path | None) -> int:
    from handover.agents.sessions import detect_caller
    from handover.gate.commit import check_staged, predates_handover
    from handover.project import Project

    project = Project.open()
    if predates_handover(project, project.repo.head):
        return 0
    message_file = message_file or _latest_message(project.repo.git_dir)
    message = decode(message_file.read_bytes()) if message_file else ""
    return _report("commit", check_staged(project, detect_caller(project), message, quickly=True))


def _latest_message(git_dir: Path) -> Path | None:
    """Return the message being committed. A `files:` in pre-commit's config withholds its name."""
    files = filter(Path.exists, [git_dir / "COMMIT_EDITMSG", git_dir / "MERGE_MSG"])
    return max(files, key=lambda file: file.stat().st_mtime_ns, default=None)


def _pre_push() -> int:
    from handover.gate.push import check_push, pushed_refs
    from handover.project import Project

    return _report("push", check_push(Project.open(), pushed_refs(decode(_input()))))


def _merge(base: Path, ours: Path, theirs: Path, path: str) -> int:
    from handover.ledger.merge import merge_files
    from handover.output import tell

    if problem := merge_files(base, ours, theirs, path):
        tell(f"handover: {path}: {problem}")
        return 1
    return 0


def _report(action: str, findings: "list[Finding]") -> int:
    from handover.findings import has_errors
    from handover.output import describe, tell

    refused = has_errors(findings)
    if refused:
        tell(f"handover: {action} refused.")
    for finding in findings:
        tell(describe(finding))
    return 1 if refused else 0


def _input() -> bytes:
    """Hooks never wait for someone to type."""
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
