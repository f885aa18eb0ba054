"""The `plan` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import Json
from handover.cli.read import print_page
from handover.errors import HandoverError
from handover.files import read_input
from handover.output import FINDINGS, describe, show, show_json, tell
from handover.project import Project
from handover.render import count

if TYPE_CHECKING:
    from handover.plans.write import Saved

app = typer.Typer(help="Write a plan, have it approved, and finish it.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="[ID]", help="By default, this branch's plan.")]


@app.command()
def new(
    goal: Annotated[
        str, typer.Argument(metavar="[GOAL]", help="What is to be true afterwards.")
    ] = "",
    files: Annotated[
        list[str] | None,
        typer.Option("--file", metavar="PATH", help="A file or folder that will change."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="FILE", help="Take this Markdown as the plan; - is stdin."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a draft, from the template or from a text.

    The live warnings, rules and decisions about the files that it names are added to it.
    """
    from handover.plans import write
    from handover.plans.file import MAX_BYTES, text_of

    project = Project.open()
    if source is None:
        paths = [project.relative(file) for file in files or ()]
        saved = write.new(project, write.template(project, goal, paths), needs_goal=False)
    elif goal or files:
        raise HandoverError("--from gives the whole plan", hint="Put the goal and files in it.")
    else:
        data, name = read_input(source, MAX_BYTES)
        saved = write.new(project, text_of(data, name), source=name)
    notes = f", with {count(len(saved.notes), 'note')} about its files" if saved.notes else ""
    _show(project, saved, f"Wrote draft {saved.plan.id} to {saved.plan.path}{notes}.", as_json)
    if not as_json:
        first = "Fill it in. Then a" if source is None else "Next, a"
        tell(f"{first} person reads it and runs: handover plan approve {saved.plan.id}")


@app.command()
def approve(id: Id = "", as_json: Json = False) -> None:
    """Approve a plan's text, for this branch. Only a person can.

    Ticking a step keeps the approval. Any other edit needs a new one.
    """
    from handover.agents.sessions import detect_caller
    from handover.plans.write import approve

    project = Project.open()
    saved = approve(project, id, detect_caller(project))
    _show(project, saved, f"Approved {saved.plan.id}: {saved.plan.outline.goal}", as_json)


@app.command("show")
def show_(
    id: Id = "",
    jobs: Annotated[
        bool, typer.Option("--jobs", help="Order the open steps by module, for specialists.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a plan, and whether it is approved."""
    from handover.plans.shelf import find_plan
    from handover.views.plans import whole_plan

    project = Project.open()
    plan = find_plan(project, id)
    if jobs:
        from handover.views.jobs import jobs_of

        print_page(project, "jobs", whole_plan(plan) | jobs_of(project, plan), as_json)
    else:
        print_page(project, "plan", whole_plan(plan), as_json)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the plans in this working tree, newest first."""
    from handover.plans.shelf import own_plans, read_plans
    from handover.views.plans import plan_data

    project = Project.open()
    plans, problems = read_plans(project)
    own = {plan.path for plan in own_plans(project).plans}
    for problem in problems:
        tell(f"Left out {problem}")
    listed = [plan_data(plan) | {"own": plan.path in own} for plan in plans]
    print_page(project, "plans", {"plans": listed}, as_json)


@app.command()
def done(id: Id = "", as_json: Json = False) -> None:
    """Finish a plan.

    Its judgement calls become decisions of this session's entry, and its unticked steps to-dos.
    """
    from handover.agents.sessions import detect_caller
    from handover.plans.write import finish

    project = Project.open()
    saved = finish(project, id, detect_caller(project))
    assert saved.entry
    outline = saved.plan.outline
    numbers = {"decision": len(outline.decisions), "to-do": sum(not s.done for s in outline.steps)}
    taken = " and ".join(count(number, noun) for noun, number in numbers.items() if number)
    entry = f"Entry {saved.entry.entry.id} in {saved.entry.path} says so"
    entry += f", and has its {taken}." if taken else "."
    _show(project, saved, f"Finished {saved.plan.id}. {entry}", as_json)
    for finding in saved.entry.findings:
        tell(describe(finding), FINDINGS)


def _show(project: Project, saved: "Saved", line: str, as_json: bool) -> None:
    from handover.ledger.private import why_not_staged
    from handover.views.plans import saved_data

    if as_json:
        show_json(saved_data(saved))
    else:
        show(line)
    if not saved.staged:
        tell(why_not_staged(project, [saved.plan.path]))
