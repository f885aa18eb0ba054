"""The entry point. Hooks go straight to their handler, because importing typer is slow."""

import gc
import io
import os
import sys
from itertools import pairwise

from handover.errors import HandoverError

INTERRUPTED = 130
BROKEN_PIPE = 141
_ASKING_FOR_JSON = ("--json", "--format json", "--format=json")


def main() -> None:
    """Run a command, and turn an expected failure into one message and its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    # A command builds many small objects and frees few, so frequent collections find nothing.
    gc.set_threshold(1_000_000)
    try:
        _run(sys.argv[1:])
    except HandoverError as error:
        _complain(str(error))
        code = error.exit_code
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = BROKEN_PIPE
    except OSError as error:
        _complain(f"{error.filename or 'error'}: {error.strerror or error}")
        code = HandoverError.exit_code
    else:
        code = 0
    sys.exit(code)


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from handover.hooks.dispatch import run_hook

        code = run_hook(arguments[1:])
        # Taking the interpreter apart would add a tenth to a hook's time.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)

    from handover.cli.app import build_app
    from handover.output import use_terminal

    # JSON is for programs, even on a terminal, and an MCP server may share its agent's screen.
    wants_json = any(flag in " ".join(arguments) for flag in _ASKING_FOR_JSON)
    if not wants_json and arguments[:1] != ["mcp"]:
        use_terminal()
    build_app(arguments[0] if arguments else "")(arguments, prog_name="handover")


def _complain(message: str) -> None:
    from handover.findings import Finding
    from handover.output import FAILURE, annotation, show, tell

    tell(f"handover: {message}", FAILURE)
    if "--format=github" in sys.argv or ("--format", "github") in pairwise(sys.argv):
        # Otherwise the pull request shows only the exit code.
        show(annotation(Finding("failed", message)))


if __name__ == "__main__":
    main()
