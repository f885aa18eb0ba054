"""`handover hook start|prompt|stop --agent NAME`, which agents run with a payload on stdin.

This runs on every turn, so each event imports only what it needs.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from handover.agents.firing import last_firing, note_firing
from handover.agents.payload import Call, read_call
from handover.agents.protocol import EVENTS, Payload
from handover.errors import HandoverError
from handover.ledger.layout import GLOBAL_LEDGER
from handover.project import OUR_FOLDER, Project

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
        from handover.agents.stop import stop

        reason = stop(project, call)
        return call.dialect.block(reason) if reason else None
    if event == "prompt":
        from handover.agents.sessions import begin_turn

        begin_turn(project, call)
    elif not (call.borrowed and _has_own_hooks(project, call)):
        from handover.agents.start import start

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
