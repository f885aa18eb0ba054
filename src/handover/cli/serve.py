"""The command that serves the ledger to agents: mcp."""

import typer

from handover.errors import HandoverError

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve the ledger to an agent over MCP, on stdin and stdout.

    Its tools read and write as the commands do. `init --agent` registers it with the agent.
    """
    try:
        from handover.mcp import build_server
    except ImportError as error:
        raise HandoverError(
            f"the MCP server needs version 2 of the MCP SDK ({error})",
            hint="Install handover-ledger[mcp]: in its clone, `pipx install --force '.[mcp]'`.",
        ) from error
    build_server().run("stdio")
