"""The command that adopts existing logs, snapshots and ADRs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from handover.cli.options import DryRun, Json
from handover.cli.output import show, show_json, tell
from handover.errors import HandoverError
from handover.project import Project
from handover.render import count, listing, one_line

if TYPE_CHECKING:
    from handover.ledger.importing.adopt import Imported

app = typer.Typer()


@app.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="A dated log, a snapshot of one state, or a folder of ADRs.")
    ],
    module: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Use this module's ledger. By default, the file's own."),
    ] = None,
    global_: Annotated[bool, typer.Option("--global", help="Use the global ledger.")] = False,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How to read a date such as 01/02/2026."),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Turn a handover log, a snapshot or a folder of ADRs into entries."""
    from handover.ledger.importing.adopt import import_entries

    if global_ and module:
        raise HandoverError("--global and --module name two ledgers", hint="Give one of them.")
    project = Project.open()
    if module is not None or global_:
        module = project.relative(module).rstrip("/") if module else "."
        module = "" if module == "." else module
    imported = import_entries(project, file, module=module, order=dates, dry_run=dry_run)
    for notice in imported.notices:
        tell(notice)
    if as_json:
        show_json({"dry_run": dry_run, **imported.summary()})
    else:
        show(_describe(imported, dry_run))


def _describe(imported: "Imported", dry_run: bool) -> str:
    new = [adopted for adopted in imported.entries if adopted.new]
    known = len(imported.entries) - len(new)
    already = f" Already imported: {count(known, 'entry', 'entries')}." if known else ""
    if not new:
        return f"Nothing new to import.{already}"
    lines = []
    for entry, *_ in new:
        lines.append(f"{entry.id}  {entry.time:%Y-%m-%d}  {one_line(entry.task)}")
        lines += [f"    open: {one_line(todo.text)}" for todo in entry.backlog if not todo.done]
    paths = listing(list(dict.fromkeys(adopted.path for adopted in new)))
    verb = "Would import" if dry_run else "Imported"
    lines.append(f"{verb} {count(len(new), 'entry', 'entries')} into {paths}.{already}")
    return "\n".join(lines)
