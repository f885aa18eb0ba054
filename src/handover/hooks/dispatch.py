"""`handover hook …`, without typer: these run on every commit and every agent turn.

`handover hook start|prompt|stop --agent NAME`, which agents run with a payload on stdin.

This runs on every turn, so each event imports only what it needs.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handover.agents.base import EVENTS, Payload
from handover.agents.sessions import last_firing, note_firing
from handover.agents.table import Call, read_call
from handover.errors import HandoverError
from handover.files import decode
from handover.findings import Finding, has_errors
from handover.ledger.layout import GLOBAL_LEDGER
from handover.output import describe, show, tell
from handover.project import OUR_FOLDER, Project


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

    sys.stdout.write(run(arguments, _input()))
    return 0


def _commit_msg(message_file: Path) -> int:
    from handover.agents.sessions import detect_caller
    from handover.gate.commit import check_staged
    from handover.gate.rules import predates_handover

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


SWITCH = "HANDOVER_HOOKS"


def switched_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "false", "no")


def run(args: list[str], stdin: bytes) -> str:
    """The JSON to print. A failure of ours must never hold an agent up, so this never raises."""
    reply: Payload = {}
    with suppress(Exception):
        event, declared = args[0], args[-1].removeprefix("--agent=") if args[1:] else ""
        if event in EVENTS and not switched_off():
            reply = _reply(event, read_call(stdin, declared))
    return json.dumps(dict(reply))


def _reply(event: str, call: Call) -> Payload:
    for project in _projects(call):
        error = ""
        try:
            if reply := _handle(event, project, call):
                return reply
        except Exception as failure:
            error = f"{type(failure).__name__}: {failure}"
        finally:
            if not call.borrowed:
                note_firing(project, call.caller.agent, event, error)
    return call.dialect.go_on if event == "prompt" else {}


def _handle(event: str, project: Project, call: Call) -> Payload | None:
    if event == "stop":
        from handover.hooks.stop import stop

        reason = stop(project, call)
        return call.dialect.block(reason) if reason else None
    if event == "prompt":
        from handover.agents.sessions import begin_turn

        begin_turn(project, call)
    elif not (call.borrowed and _has_own_hooks(project, call)):
        from handover.hooks.start import start

        return call.dialect.context(start(project, call))
    return None


def _has_own_hooks(project: Project, call: Call) -> bool:
    """Whether the agent will get the brief from the hook in its own file as well."""
    file = project.root / call.dialect.file
    fired = last_firing(project.root, call.caller.agent)
    return bool(fired) and file.is_file() and b"handover hook start" in file.read_bytes()


def _projects(call: Call) -> Iterator[Project]:
    """The repositories that the session works in and that keep a ledger."""
    roots = set()
    for folder in call.folders:
        if folder in roots:
            continue
        try:
            project = Project.open(folder)
        except HandoverError:
            continue
        keeps_ledger = any((project.root / name).exists() for name in (OUR_FOLDER, GLOBAL_LEDGER))
        if keeps_ledger and project.root not in roots:
            roots.add(project.root)
            project.repo.assume_unchanging()
            yield project
