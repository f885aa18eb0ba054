"""The command that runs a check and records its result."""

from typing import Annotated

import typer

from handover.project import Project

app = typer.Typer()


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="A program and its arguments.")
    ],
) -> None:
    """Run a check, and record its result as observed.

    Its input, output and exit code are untouched, and no output is stored. The last result of each
    command goes into this session's entry at the next `add`, `amend`, `wrap-up` or `apply`.

    Allowing an agent to use `handover run` allows it to run any command.
    """
    from handover.run import end_like, run

    end_like(run(Project.open(), command))
