"""Commands that look things up."""

from typing import Annotated

import typer

from handover.cli.output import show_json

app = typer.Typer()


@app.command()
def log(as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """List entries, newest first."""
    from handover.ledger.state import State
    from handover.project import Project
    from handover.views.data import entry_data

    state = State.of(Project.open())
    show_json({"entries": [entry_data(state, record) for record in state.records]})


@app.command()
def backlog(as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """List the open to-dos, most urgent first."""
    from handover.ledger.state import State
    from handover.project import Project
    from handover.views.data import placed_item_data

    show_json({"items": list(map(placed_item_data, State.of(Project.open()).backlog()))})


@app.command()
def show(ref: str, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show an entry or one of its items."""
    from handover.ledger.state import State
    from handover.project import Project
    from handover.views.data import entry_data, placed_item_data

    state = State.of(Project.open())
    item = placed_item_data(state.item(ref)) if "." in ref else None
    show_json({"item": item, "entry": entry_data(state, state.record(ref))})
