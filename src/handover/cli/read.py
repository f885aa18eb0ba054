"""Commands that read the ledger: the brief, looking things up, and the report."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handover import output
from handover.cli.options import Json
from handover.project import Project

if TYPE_CHECKING:
    from handover.ledger.index.state import Index

app = typer.Typer()

Paths = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PATH]...", help="Only what is about these files or folders."),
]
PathOptions = Annotated[
    list[str] | None,
    typer.Option("--path", metavar="PATH", help="Only what is about this file or folder."),
]
Limit = Annotated[
    int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="Show at most this many.")
]
_WIDEST = 100
_MOST_PROBLEMS = 5


@app.command()
def brief(
    paths: Paths = None,
    task: Annotated[
        str, typer.Option(metavar="WORDS", help="What you are about to do, in your own words.")
    ] = "",
    budget: Annotated[
        int, typer.Option(min=1, metavar="TOKENS", help="The most estimated tokens to print.")
    ] = 2000,
    everything: Annotated[bool, typer.Option("--all", help="Leave nothing out.")] = False,
    at: Annotated[
        str | None, typer.Option(metavar="REV", help="The brief as of this commit.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Tell the next session what is true now.

    Warnings, the ranked backlog, standing decisions and the latest entry, for some paths, for a
    task, or by default for what this branch has changed.
    """
    from handover.views.brief.build import brief

    project = Project.open()
    commit = None if at is None else project.repo.commit(at)
    wanted = relative_paths(project, paths)
    state = read_index(project, commit)
    note_missing(state, wanted, at)
    tokens = None if everything else budget
    made = brief(project, state, wanted, task=task, budget=tokens, fetched=True)
    if as_json:
        output.show_json(made.data)
    else:
        output.show(made.text, output.MARKDOWN)


@app.command()
def log(
    paths: Paths = None,
    more_paths: PathOptions = None,
    agent: Annotated[str, typer.Option(metavar="NAME", help="Only this agent's entries.")] = "",
    task: Annotated[str, typer.Option(metavar="TEXT", help="Only tasks named like this.")] = "",
    since: Annotated[
        str, typer.Option(metavar="DATE", help="From this date, or a span back such as 7d.")
    ] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="Up to and with this date.")] = "",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List entries, newest first."""
    from handover.views.data import entry_data, moment
    from handover.views.lookup import Filter, select

    project = Project.open()
    first = moment(since, "--since") if since else None
    last = moment(until, "--until", end_of_day=True) if until else None
    wanted = Filter(relative_paths(project, paths, more_paths), agent, task, first, last)
    state = read_index(project)
    entries = [entry_data(state, record) for record in select(state, wanted)[:limit]]
    print_page(project, "log", {"entries": entries}, as_json)


@app.command()
def show(
    ref: Annotated[
        str, typer.Argument(help="An entry's id, an item's ref such as k3x9q2mf.d1, or a commit.")
    ],
    as_json: Json = False,
) -> None:
    """Show an entry or an item with its commits, or a commit with its entries."""
    from handover.views.lookup import show

    project = Project.open()
    shown = show(project, read_index(project), ref)
    print_page(project, "show" if shown["entry"] else "commit", shown, as_json)


@app.command()
def why(
    place: Annotated[
        str, typer.Argument(metavar="PATH[:LINE|#NAME]", help="Such as src/pay.py:40-45.")
    ],
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most items, and commits.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """Explain why some code is as it is.

    The items about it, then the commits that wrote it, each with its entry or else its message.
    """
    from handover.views.why import why

    project = Project.open()
    print_page(project, "why", why(project, read_index(project), place, limit), as_json)


@app.command()
def backlog(
    paths: Paths = None, more_paths: PathOptions = None, limit: Limit = None, as_json: Json = False
) -> None:
    """List the open to-dos, most urgent first, with their age."""
    from handover.views.lookup import backlog

    project = Project.open()
    state, wanted = read_index(project), relative_paths(project, paths, more_paths)
    note_missing(state, wanted)
    items = backlog(state, wanted)
    print_page(project, "backlog", {"items": items[:limit]}, as_json)


# A word such as `--force` is something to look for, not a mistaken option.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def search(
    words: Annotated[list[str], typer.Argument(help="Words, identifiers or paths.")],
    paths: PathOptions = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Show at most this many.")] = 20,
    as_json: Json = False,
) -> None:
    """Search entries, maps and ADRs, best first, and say what still stands."""
    from handover.views.search import search_everywhere

    project = Project.open()
    if dashed := [word for word in words if word.startswith("-")]:
        output.tell(f"note: {dashed[0]} is no option of search, so it is looked for")
    index, wanted = read_index(project), relative_paths(project, paths)
    found = search_everywhere(project, index, " ".join(words), wanted, limit)
    print_page(project, "search", found, as_json)


@app.command()
def report(
    task: Annotated[str, typer.Option(metavar="TEXT", help="Report on this task.")] = "",
    since: Annotated[
        str, typer.Option(metavar="DATE|REV", help="Report on all since a date, 7d or a commit.")
    ] = "",
    base: Annotated[
        str, typer.Option(metavar="REF", help="Report on what this branch has that REF lacks.")
    ] = "",
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one HTML page; by default, of the whole ledger."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the end-of-task knowledge report.

    Markdown for a pull request's description: what this branch did and decided, how that was
    validated, and what is still open.
    """
    from handover.agents.sessions import detect_caller
    from handover.ledger import results
    from handover.plans.shelf import own_plans
    from handover.render import count
    from handover.views.report.build import as_markdown, report
    from handover.views.report.html import write_html
    from handover.views.report.span import find_span

    project = Project.open()
    state = read_index(project)
    if html:
        narrowed = base or since or task
        span = find_span(project, state, base=base, since=since, task=task) if narrowed else None
        write_html(project, state, span, html)
        if as_json:
            output.show_json({"path": str(html)})
        else:
            output.tell(f"Wrote {html}")
        return
    span = find_span(project, state, base=base, since=since, task=task)
    data = report(project, state, span, one_task=bool(task))
    if as_json:
        output.show_json(data)
    else:
        output.show(as_markdown(project, data), output.MARKDOWN)
    for problem in own_plans(project).problems:
        output.tell(f"Left out {problem}")
    if waiting := results.waiting(project, detect_caller(project)):
        failed = sum(result.ending != "passed" for result in waiting.values())
        output.tell(
            f"\nThis leaves out {count(len(waiting), 'observed result')} in no entry yet"
            f"{f' ({failed} failed)' if failed else ''}. Run `handover add` or `handover amend`."
        )


def read_index(project: Project, commit: str | None = None) -> "Index":
    """The entries that can be read, after a warning of those that cannot."""
    from handover.ledger.index.state import Index

    state = Index.load(project, commit)
    for problem in state.problems[:_MOST_PROBLEMS]:
        output.tell(output.describe(problem._replace(level="warning")), output.FINDINGS)
    if rest := state.problems[_MOST_PROBLEMS:]:
        output.tell(f"warning: and {len(rest)} more, which `handover validate` lists")
    return state


def relative_paths(project: Project, *typed: list[str] | None) -> list[str]:
    return [project.read_place(path).path for paths in typed for path in paths or ()]


def note_missing(state: "Index", paths: list[str], at: str | None = None) -> None:
    """A mistyped path finds nothing, which would pass for good news."""
    present = state.places.existing(paths)
    for path in paths:
        if path not in present and path != ".":
            output.tell(f"note: {path} does not exist in {at or 'this working tree'}")


def print_page(project: Project, name: str, data: dict[str, Any], as_json: bool) -> None:
    from shutil import get_terminal_size

    from handover.views.lookup import page

    if as_json:
        output.show_json(data)
        return
    terminal = sys.stdout.isatty()
    colour = output.has_colour(sys.stdout)
    width = min(get_terminal_size().columns, _WIDEST) if terminal else None
    sys.stdout.write(page(project, name, data, colour=colour, width=width))
