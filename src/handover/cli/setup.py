"""`init`, `doctor` and `uninstall`."""

from typing import TYPE_CHECKING

import typer

from handover.cli.options import DryRun, Json
from handover.cli.output import show, show_json

if TYPE_CHECKING:
    from handover.gate.install.outcome import Outcome

app = typer.Typer()


@app.command()
def init(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Set up the config, the ledger, the git hooks and the merge driver.

    Run it once in every clone. Existing ledgers and hooks are kept, and a second run changes
    nothing.
    """
    from handover.gate.install import whole
    from handover.project import Project

    _show(whole.init(Project.open(), dry_run=dry_run), as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Prove that the hooks run, and name the remedy for each fault."""
    from handover.gate.install.doctor import diagnose
    from handover.project import Project

    checks = diagnose(Project.open())
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show("\n".join(map(str, checks)))
    raise typer.Exit(int(any(check.status == "error" for check in checks)))


@app.command()
def uninstall(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take out what `init` added, and leave the ledgers."""
    from handover.gate.install import whole
    from handover.project import Project

    _show(whole.uninstall(Project.open(), dry_run=dry_run), as_json)


def _show(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        show_json(outcome.as_json())
    else:
        show(outcome.as_text())
