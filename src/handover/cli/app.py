"""The command tree. Each group of commands has a module of its own."""

from typing import Annotated

import typer

from handover.cli import enforce, importing, knowledge, maps, read, serve, setup, upkeep, write
from handover.cli.output import show

app = typer.Typer(
    name="handover",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain text, so that help keeps `[high]` and errors stay one message that agents can read.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (setup, importing, write, upkeep, read, enforce, knowledge, serve):
    app.add_typer(group.app)
app.add_typer(maps.app, name="map")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"handover {version('handover-ledger')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Keep what git cannot: why, what is unfinished, and what will bite.

    Start with `handover init`. Then `brief` before the work and `add` after it.
    """
