"""`init`, `doctor` and `uninstall`. Each joins git's part with the agents' part."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import DryRun, Json
from handover.output import show, show_json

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


@app.command()
def init(agents: Agents = None, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Set up the config, the ledger, the git hooks and the merge driver.

    Run it once in every clone. Existing ledgers and hooks are kept, and a second run changes
    nothing.
    """
    from handover.install.agents import detected, next_steps, plan_install
    from handover.install.init import init
    from handover.project import Project

    project, names = Project.open(), agents or []
    advice = next_steps(project, names) + [
        f"Have {name} brief itself and hand over: handover init --agent {name}"
        for name in ([] if names else detected(project))
    ]
    edits = plan_install(project, names)
    _show(init(project, edits, advice, dry_run=dry_run), as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Prove that the hooks run, and name the remedy for each fault."""
    from handover.git.repo import Repo
    from handover.install.doctor import diagnose, diagnose_agents

    checks = diagnose(Repo(), diagnose_agents)
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show("\n".join(map(str, checks)))
    raise typer.Exit(int(any(check.status == "error" for check in checks)))


@app.command()
def uninstall(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take out what `init` added, and leave the ledgers."""
    from handover.install.agents import plan_uninstall
    from handover.install.init import uninstall
    from handover.project import Project

    project = Project.open()
    _show(uninstall(project, plan_uninstall(project), dry_run=dry_run), as_json)


def _show(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        show_json(outcome.as_json())
    else:
        show(outcome.as_text())
