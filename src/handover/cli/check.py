"""Commands that check: validate, check and hook."""

from pathlib import Path
from typing import Annotated

import typer

from handover.cli.options import Format, Json
from handover.errors import HandoverError
from handover.files import decode_saved
from handover.git.repo import Repo
from handover.hooks.dispatch import run_hook, usage
from handover.output import show_findings
from handover.paths import CONFIG_PATH
from handover.project import Project

app = typer.Typer()


@app.command()
def validate(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="By default, every ledger.")
    ] = None,
    style: Format = "text",
    as_json: Json = False,
) -> None:
    """Check that the config and every entry and plan are well formed."""
    from handover.config.schema import check_config
    from handover.gate.plans import validate_plans
    from handover.gate.rules import LEVELS
    from handover.ledger.validate import validate

    repo = Repo()
    if (config := repo.root / CONFIG_PATH).is_file():
        check_config(config.read_bytes(), LEVELS)
    project = Project(repo)
    findings = validate(project, files or ()) + validate_plans(project, files or ())
    raise typer.Exit(show_findings(findings, "json" if as_json else style, clean="All valid."))


@app.command()
def check(
    staged: Annotated[bool, typer.Option("--staged", help="Check the next commit.")] = False,
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Check the commits that REF lacks, as CI does."),
    ] = None,
    description: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="With --base, the pull request's description, which may hold a skip. "
            "On GitHub and GitLab it is found without this.",
        ),
    ] = None,
    style: Format = "text",
    as_json: Json = False,
) -> None:
    """Check that work has an entry. By default, all that this session has changed."""
    from handover.agents.sessions import detect_caller
    from handover.ledger.index.state import Index

    if staged and base is not None:
        raise HandoverError("--staged and --base check different things", hint="Give one.")
    project = Project.open()
    # The rule that asks about changed code reads the index.
    index = Index.load(project)
    if base is not None:
        from handover.gate.push import check_base

        text = decode_saved(description.read_bytes()) if description else None
        findings = check_base(project, base, text)
        if style == "github" and not as_json:
            from handover.views.report.standing import with_annotations

            findings = with_annotations(index, base, findings)
    elif staged:
        from handover.gate.commit import check_staged

        findings = check_staged(project, detect_caller(project))
    else:
        from handover.agents.sessions import current_baseline
        from handover.gate.commit import check_session

        caller = detect_caller(project)
        findings = check_session(project, caller, current_baseline(project, caller))
    raise typer.Exit(
        show_findings(findings, "json" if as_json else style, clean="The check passed.")
    )


@app.command(help=f"Run a hook. Git and the agents call this.\n\n\b\n{usage()}")
def hook(arguments: Annotated[list[str], typer.Argument(metavar="EVENT [ARGUMENT]...")]) -> None:
    raise typer.Exit(run_hook(arguments))
