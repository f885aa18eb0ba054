"""The command tree. Each group of commands has a module of its own."""

from importlib import import_module
from typing import Annotated

import typer

from handover.cli.help import ByJob
from handover.output import show

GROUPS = {
    "setup": ("init", "doctor", "uninstall"),
    "write": ("add", "amend", "close", "confirm"),
    "upkeep": ("import", "fold", "archive", "redact"),
    "read": ("brief", "log", "show", "why", "backlog", "search", "report"),
    "truth": ("verify", "promote"),
    "check": ("validate", "check", "hook"),
    "knowledge": ("compact", "review", "apply"),
    "wrap_up": ("wrap-up",),
    "run": ("run",),
    "serve": ("mcp",),
    "maps": ("map",),
    "plans": ("plan",),
}
"""Each module's commands, so that running one need not load and build the others."""


def build_app(command: str = "") -> typer.Typer:
    """The command line, with just the group of a known command or else with all of them."""
    app = typer.Typer(
        name="handover",
        cls=ByJob,
        callback=_main,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Plain text, so that help keeps `[high]` and errors stay one message that agents can read.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group in [group for group in GROUPS if command in GROUPS[group]] or GROUPS:
        commands = import_module(f"handover.cli.{group}").app
        app.add_typer(commands, name={"maps": "map", "plans": "plan"}.get(group), cls=ByJob)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"handover {version('handover-ledger')}")
        raise typer.Exit


def _main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Keep what git cannot: why, what is unfinished, and what will bite.

    Start with `handover init`. Then `brief` before the work and `add` after it.

    A session leaves an entry in the ledger. Its decisions, rules, warnings and to-dos are items. A
    map is an AGENTS.md. docs/concepts.md explains the other words.
    """
