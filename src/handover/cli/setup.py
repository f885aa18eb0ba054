"""`init`, `doctor` and `uninstall`."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import DryRun, Json
from handover.output import DIFF, STATUSES, show, show_json
from handover.project import Project

if TYPE_CHECKING:
    from handover.install.plan import Outcome

app = typer.Typer()

Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="NAME",
        help="Also set up a coding agent: claude, codex, copilot, cursor, gemini or opencode. "
        "Repeatable.",
    ),
]
Ci = Annotated[
    str,
    typer.Option("--ci", metavar="NAME", help="Also write the check for CI: github or gitlab."),
]
Renew = Annotated[
    bool,
    typer.Option(
        "--renew-commands",
        help="Replace the agents' command lines from release 0.1.0 with ones that also work on "
        "Windows. Codex then asks for trust again.",
    ),
]


@app.command()
def init(
    agents: Agents = None,
    ci: Ci = "",
    renew: Renew = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Set up the config, the ledger, the git hooks and the merge driver.

    Run it once in every clone. Existing ledgers and hooks are kept, and a second run changes
    nothing.
    """
    from handover.install.init import init

    _show(init(Project.open(), agents or [], service=ci, renew=renew, dry_run=dry_run), as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Prove that the hooks run, and name the remedy for each fault."""
    from handover.git.repo import Repo
    from handover.install.doctor import diagnose

    checks = diagnose(Repo())
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show("\n".join(map(str, checks)), STATUSES)
    if any(check.status == "error" for check in checks):
        raise typer.Exit(1)


@app.command()
def uninstall(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take out what `init` added, and leave the ledgers."""
    from handover.install.init import uninstall

    _show(uninstall(Project.open(), dry_run=dry_run), as_json)


def _show(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        show_json(outcome.as_json())
    else:
        show(outcome.as_text(), DIFF if outcome.dry_run else None)
