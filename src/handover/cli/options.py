"""Options that several commands share."""

from typing import Annotated, Literal

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; write nothing.")]
Format = Annotated[
    Literal["text", "json", "github"],
    typer.Option("--format", help="With github, findings annotate the pull request."),
]
