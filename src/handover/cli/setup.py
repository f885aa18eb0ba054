"""`init`, `doctor` and `uninstall`. Each joins git's part with the agents' part."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import DryRun, Json
from handover.cli.output import show, show_json

if TYPE_CHECKING:
    from handover.gate.install.outcome import Outcome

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
    from handover.agents import setup
    from handover.gate.install import whole
    from handover.project import Project

    project, names = Project.open(), agents or []
    advice = setup.next_steps(project, names) + [
        f"Have {name} brief itself and hand over: handover init --agent {name}"
        for name in ([] if names else setup.detected(project))
    ]
    edits = setup.plan_install(project, names)
    _show(whole.init(project, edits, advice, dry_run=dry_run), as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Prove that the hooks run, and name the remedy for each fault."""
    from handover.agents import health
    from handover.gate.install.doctor import diagnose
    from handover.git.repo import Repo

    checks = diagnose(Repo(), health.diagnose)
    if as_json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show("\n".join(map(str, checks)))
    raise typer.Exit(int(any(check.status == "error" for check in checks)))


@app.command()
def uninstall(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take out what `init` added, and leave the ledgers."""
    from handover.agents import setup
    from handover.gate.install import whole
    from handover.project import Project

    project = Project.open()
    _show(whole.uninstall(project, setup.plan_uninstall(project), dry_run=dry_run), as_json)


def _show(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        show_json(outcome.as_json())
    else:
        show(outcome.as_text())
