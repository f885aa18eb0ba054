"""The entry point. Hooks go straight to their handler, because importing typer is slow."""

import gc
import io
import os
import sys

from handover.cli.output import tell
from handover.errors import HandoverError

INTERRUPTED = 130
BROKEN_PIPE = 141


def main() -> None:
    """Run a command, and turn an expected failure into one message and its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A command builds many small objects and frees few, so frequent collections find nothing.
    gc.set_threshold(100_000)
    try:
        code = _run(sys.argv[1:])
        sys.stdout.flush()
    except HandoverError as error:
        tell(f"handover: {error}")
        code = error.exit_code
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = BROKEN_PIPE
    except OSError as error:
        tell(f"handover: {error.filename or 'error'}: {error.strerror or error}")
        code = HandoverError.exit_code
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from handover.cli.hooks import run_hook

        return run_hook(arguments[1:])

    from handover.cli.app import app

    app(arguments, prog_name="handover")
    return 0


if __name__ == "__main__":
    main()
