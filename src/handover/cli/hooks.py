"""`handover hook …`, without typer: these run on every commit and every agent turn."""

import sys
from pathlib import Path

from handover.cli.output import describe, show, tell
from handover.errors import HandoverError
from handover.files import decode
from handover.findings import Finding, has_errors
from handover.project import Project


def run_hook(arguments: list[str]) -> int:
    """Run a hook, and give its exit code."""
    match arguments:
        case ["commit-msg", message_file]:
            return _commit_msg(Path(message_file))
        case ["pre-push", *_]:
            return _pre_push()
        case ["merge", base, ours, theirs, path]:
            return _merge(Path(base), Path(ours), Path(theirs), path)
        case ["ping"]:
            show("handover")
            return 0
        case [] | ["commit-msg" | "merge", *_]:
            raise HandoverError("wrong arguments for a hook", hint="See `handover hook --help`.")
    from handover.agents.hooks import run

    sys.stdout.write(run(arguments, _input()))
    return 0


def _commit_msg(message_file: Path) -> int:
    from handover.agents.caller import detect_caller
    from handover.gate.commit import check_staged
    from handover.gate.excuses import predates_handover

    project = Project.open()
    if predates_handover(project, project.repo.head):
        return 0
    message = decode(message_file.read_bytes())
    return _verdict("commit", check_staged(project, detect_caller(project), message))


def _pre_push() -> int:
    from handover.gate.push import check_push, pushed_refs

    return _verdict("push", check_push(Project.open(), pushed_refs(decode(_input()))))


def _merge(base: Path, ours: Path, theirs: Path, path: str) -> int:
    from handover.ledger.merge import merge_files

    if problem := merge_files(base, ours, theirs, path):
        tell(f"handover: {path}: {problem}")
    return int(bool(problem))


def _verdict(action: str, findings: list[Finding]) -> int:
    refused = has_errors(findings)
    if refused:
        tell(f"handover: {action} refused.")
    for finding in findings:
        tell(describe(finding))
    return int(refused)


def _input() -> bytes:
    """Hooks never wait for someone to type."""
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
