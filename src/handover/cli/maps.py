"""`handover map`: audit, draft, route, symbols and packet."""

from typing import Annotated

import typer

from handover.cli.options import DryRun, Format, Json
from handover.errors import HandoverError
from handover.findings import has_errors
from handover.output import show, show_findings, show_json, tell
from handover.project import Project
from handover.render import count, listing, render

app = typer.Typer(no_args_is_help=True, help="Audit, draft and route with AGENTS.md maps.")


@app.command()
def audit(
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Also report structure that changed since this branch."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Rewrite paths that clearly moved.")] = False,
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Also check this Markdown file, or this folder's."),
    ] = None,
    style: Format = "text",
    as_json: Json = False,
) -> None:
    """Check maps, skills and the docs they name against the repository.

    None of their commands is run. Exits 1 on an error.
    """
    from handover.maps.audit import run

    project = Project.open()
    fixes = run.fix_moved_paths(project, also or ()) if fix else []
    findings, documents = run.audit(project, base, also or ())
    if as_json or style == "json":
        records = {
            "findings": [f._asdict() for f in findings],
            "fixed": [f._asdict() for f in fixes],
        }
        show_json({**records, "documents": documents})
        raise typer.Exit(int(has_errors(findings)))
    for made in fixes:
        show(f"{made.path}:{made.line}: fixed: {made.old} is now {made.new}")
    code = show_findings(findings, style)
    levels = [finding.level for finding in findings]
    totals = [count(levels.count(level), level) for level in dict.fromkeys(levels)]
    (tell if findings else show)(
        f"Checked {count(len(documents), 'file')}: {', '.join(totals) or 'no findings'}."
    )
    raise typer.Exit(code)


@app.command()
def draft(
    specialists: Annotated[
        bool, typer.Option("--specialists", help="Also define a subagent for each module.")
    ] = False,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Define them for this agent, not the configured ones."),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Write a root map and a map for each module, where there is none."""
    from handover.agents.base import Subagent
    from handover.agents.table import agent_named, agents_in
    from handover.maps.draft import Draft

    project = Project.open()
    agents = [agent_named(name) for name in agent or ()]
    if specialists and not (agents := agents or agents_in(project.root)):
        raise HandoverError(
            "no agent is set up in this repository",
            hint="Name one with `--agent claude`, or run `handover init --agent claude` first.",
        )
    plan = Draft(project)
    subagents = [Subagent(*specialist) for specialist in plan.specialists()] if agents else []
    definitions = dict(each.subagent_file(subagent) for each in agents for subagent in subagents)
    drafted = plan.write(definitions, dry_run=dry_run)
    if as_json:
        show_json(drafted._asdict())
    else:
        show(
            render(
                "maps/drafted.txt.j2",
                project.root,
                **drafted._asdict(),
                dry_run=dry_run,
                listing=listing,
            )
        )


@app.command()
def route(
    task: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS|PATH]...", help="A task, or paths.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Route what changed since this branch.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Name the module that owns a task, the maps to read and what to validate."""
    from handover.maps.route import route

    project = Project.open()
    found = route(project, task or (), base)
    data = found._asdict() | {
        "modules": [owner._asdict() for owner in found.modules],
        "validation": [step._asdict() for step in found.validation],
    }
    if as_json:
        show_json(data)
    else:
        show(render("maps/route.txt.j2", project.root, **data, base=base))


@app.command()
def symbols(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Show these paths, and what they use."),
    ] = None,
    task: Annotated[str, typer.Option(metavar="WORDS", help="Rank by fit to this task.")] = "",
    budget: Annotated[
        int, typer.Option(min=1, metavar="TOKENS", help="The most tokens, by estimate.")
    ] = 1000,
    as_json: Json = False,
) -> None:
    """Print the signatures that matter most, by file, without their bodies."""
    from handover.views.skeleton import skeleton

    made = skeleton(Project.open(), paths or (), task, budget)
    if as_json:
        show_json(made.data)
    else:
        show(made.text)


@app.command()
def packet(
    module: Annotated[str, typer.Argument(help="Its folder or package name, or . for the root.")],
    task: Annotated[str, typer.Option(metavar="TEXT", help="What the specialist is to achieve.")],
    budget: Annotated[
        int, typer.Option(min=1, metavar="TOKENS", help="The most tokens, by estimate.")
    ] = 2000,
    as_json: Json = False,
) -> None:
    """Print what a specialist needs to do a task in one module."""
    from handover.ledger.index.state import Index
    from handover.views.packet import packet

    project = Project.open()
    made = packet(project, Index.load(project), module, task, budget)
    if as_json:
        show_json(made.data)
    else:
        show(made.text)
