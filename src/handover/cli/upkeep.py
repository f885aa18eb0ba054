"""Commands that move, clean or bring in entries: fold, archive, redact and import."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from handover.cli.options import DryRun, Json
from handover.cli.write import module_named
from handover.errors import HandoverError
from handover.output import FINDINGS, describe, show, show_json, tell
from handover.project import Project
from handover.render import count, listing, one_line

if TYPE_CHECKING:
    from handover.importing.run import Imported


app = typer.Typer()


@app.command()
def fold(
    everything: Annotated[
        bool, typer.Option("--all", help="Also fold this branch's own entries.")
    ] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Move pending entries that reached the trunk into their ledgers.

    Also settles merge conflicts in ledgers, and entries that arrived twice. Finished plans go to
    .handover/plans/done/.
    """
    from handover.ledger.upkeep import fold
    from handover.plans.write import fold_plans

    project = Project.open()
    folded = fold(project, everything=everything, dry_run=dry_run)
    plans = fold_plans(project, everything=everything, dry_run=dry_run)
    if as_json:
        records = {name: getattr(folded, name) for name in ("moves", "dropped", "findings")}
        records["plans"] = plans
        as_objects = {name: [row._asdict() for row in rows] for name, rows in records.items()}
        show_json(folded._asdict() | as_objects)
    else:
        lines = [f"Settled the conflict in {path}" for path in folded.settled]
        lines += [f"Folded {move.id} into {move.target}" for move in folded.moves]
        lines += [f"Dropped a second copy of {m.id} from {m.source}" for m in folded.dropped]
        lines += [f"Moved plan {move.id} to {move.target}" for move in plans]
        show("\n".join(lines) or "Nothing to fold.")
        if folded.waiting:
            tell(f"Not on the trunk yet: {count(folded.waiting, 'entry', 'entries')} (see --all).")
        if lines:
            tell(_ending(dry_run))
        for finding in folded.findings:
            tell(describe(finding), FINDINGS)
    raise typer.Exit(1 if folded.findings else 0)


@app.command()
def archive(
    before: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Entries before this YYYY-MM-DD."),
    ] = None,
    module: Annotated[
        str | None, typer.Option(metavar="PATH", help="Entries of this module.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Move entries to .handover/archive/, where every reader still sees them."""
    from handover.ledger.upkeep import archive

    project = Project.open()
    moves = archive(
        project,
        before=before.date() if before else None,
        module=None if module is None else module_named(project, module),
        dry_run=dry_run,
    )
    if as_json:
        show_json({"moves": [move._asdict() for move in moves]})
    elif moves:
        show("\n".join(f"Archived {move.id} in {move.target}" for move in moves))
        tell(_ending(dry_run))
    else:
        show("Nothing to archive.")


@app.command()
def redact(
    ref: Annotated[
        str | None, typer.Argument(metavar="[REF]", help="The entry. By default, all of them.")
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(help="The text to remove. By default, whatever looks like a secret."),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Replace a secret with [REDACTED], even in a frozen entry."""
    from handover.ledger.upkeep import redact

    redacted = redact(Project.open(), ref, text or (), dry_run=dry_run)
    if as_json:
        show_json({"redacted": [one._asdict() for one in redacted]})
    else:
        lines = [f"Redacted {one.id} in {one.path}" for one in redacted]
        show("\n".join(lines) or "Found nothing to redact. Give the exact text with --text.")
    if redacted:
        tell(_ending(dry_run))
        tell("If it was ever committed, git history still has the secret: revoke it.")


def _ending(dry_run: bool) -> str:
    return "This was a dry run: nothing was written." if dry_run else "Commit the result."


@app.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="A log, a snapshot of one state, or a folder of ADRs.")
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
    split: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN",
            help="Start an entry at each line that matches this regular expression.",
        ),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Turn a handover log, a snapshot or a folder of ADRs into entries."""
    from handover.importing.run import import_entries

    if global_ and module:
        raise HandoverError("--global and --module name two ledgers", hint="Give one of them.")
    project = Project.open()
    module = "" if global_ else module and module_named(project, module)
    imported = import_entries(
        project, file, module=module, order=dates, split=split, dry_run=dry_run
    )
    for notice in imported.notices:
        tell(notice)
    if as_json:
        show_json({"dry_run": dry_run, **imported.summary()})
    else:
        show(_describe(imported, dry_run))


def _describe(imported: "Imported", dry_run: bool) -> str:
    new = [each for each in imported.entries if each.new]
    known = len(imported.entries) - len(new)
    already = f" Already imported: {count(known, 'entry', 'entries')}." if known else ""
    if not new:
        return f"Nothing new to import.{already}"
    lines = []
    for entry, *_ in new:
        lines.append(f"{entry.id}  {entry.time:%Y-%m-%d}  {one_line(entry.task)}")
        lines += [f"    open: {one_line(todo.text)}" for todo in entry.backlog if not todo.done]
    if imported.split:
        heading = imported.split
        lines.append(f"Split at lines like line {heading.number}: {one_line(heading.raw)[:100]}")
    elif imported.shape == "snapshot":
        lines.append("Not split, as no heading repeats. If it is a log, give --split PATTERN.")
    if imported.unplaced:
        labels = [f'"{one_line(label)[:40]}"' for label in imported.unplaced]
        lines.append(f"Kept as notes, which no brief shows: {listing(labels, 5)}.")
    paths = listing(list(dict.fromkeys(each.path for each in new)))
    verb = "Would import" if dry_run else "Imported"
    lines.append(f"{verb} {count(len(new), 'entry', 'entries')} into {paths}.{already}")
    return "\n".join(lines)
