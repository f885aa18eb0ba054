"""The command that says which items may no longer be true."""

from typing import Annotated

import typer

from handover.cli.options import Json
from handover.cli.read import Paths, print_page, read_index, relative_paths

app = typer.Typer()


@app.command()
def verify(
    paths: Paths = None,
    everything: Annotated[bool, typer.Option("--all", help="List every live item.")] = False,
    as_json: Json = False,
) -> None:
    """List the live items whose code has changed or gone since they were written or confirmed."""
    from handover.project import Project
    from handover.views.verify import checked_data, conflicts_data, verify

    project = Project.open()
    index = read_index(project)
    within = relative_paths(project, paths)
    items = [checked_data(index, one) for one in verify(index, within, everything=everything)]
    data = {"items": items, "conflicts": conflicts_data(index, within)}
    print_page(project, "verify", data, as_json)
