"""`handover run`: a command runs as it would alone, and its result is kept for the entry."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from handover.agents.sessions import detect_caller
from handover.errors import HandoverError
from handover.knowledge.observing import observe, with_outputs
from handover.ledger.fingerprint import Code
from handover.output import tell
from handover.project import Project
from handover.system import find_program

_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT")


class NotFoundError(HandoverError):
    """As in a shell."""

    exit_code = 127


class NotRunnableError(HandoverError):
    """As in a shell."""

    exit_code = 126


def run(project: Project, command: Sequence[str]) -> int:
    """Run a command and keep its result. Return its status, which for a signal is negative."""
    caller, folder, before = detect_caller(project), Path.cwd(), Code.on_disk(project)
    status = _run_attached(command)
    try:
        code = with_outputs(before, Code.on_disk(Project.open(project.root)))
        observe(project, caller, folder, shlex.join(command), status, code)
    except (HandoverError, OSError) as error:
        tell(f"handover: the result was not recorded: {error}")
    return status


def end_like(status: int) -> None:
    """End as the command did. A shell stops a script at Ctrl-C only if the signal ended us too."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def _run_attached(command: Sequence[str]) -> int:
    """Run a command with our streams, terminal and process group, and pass signals on to it."""
    child: subprocess.Popen[bytes] | None = None
    too_early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if child is None:
            too_early.append(number)
        elif signal.Signals(number).name not in _FROM_THE_KEYBOARD or not _shares_the_keyboard():
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    # What is ignored, as under `nohup`, must stay so for the command to inherit that.
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, pass_on) for number in heeded}
    try:
        child = _start(command)
        if too_early:
            child.send_signal(too_early[0])
        return child.wait()
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _start(command: Sequence[str]) -> "subprocess.Popen[bytes]":
    program, *arguments = command
    try:
        return subprocess.Popen([find_program(program), *arguments], close_fds=False)
    except FileNotFoundError as error:
        hint = "Give a program and its arguments. For shell syntax: handover run -- sh -c '…'"
        raise NotFoundError(f"{program}: command not found", hint=hint) from error
    except OSError as error:
        hint = "A script must be executable, and start with a `#!` line."
        raise NotRunnableError(f"{program}: {error.strerror}", hint=hint) from error


def _shares_the_keyboard() -> bool:
    """Whether the command gets Ctrl-C from the terminal itself, so that ours would be a second."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
