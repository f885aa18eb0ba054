"""Options that several commands share."""

from typing import Annotated, Literal

import typer

from handover.errors import HandoverError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; write nothing.")]
Format = Annotated[
    Literal["text", "json", "github"],
    typer.Option("--format", help="With github, findings annotate the pull request."),
]


def at_most_one(options: dict[str, object]) -> None:
    """Refuse options that were given together, and cannot be."""
    given = [name for name, value in options.items() if value]
    if len(given) > 1:
        raise HandoverError(f"{given[0]} cannot go with {given[1]}", hint="Choose one.")
