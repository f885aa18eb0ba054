"""Commands that write entries: add, amend, close, confirm. Item flags come from `KINDS`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from handover.cli.options import DryRun, Json
from handover.errors import HandoverError
from handover.model import KINDS, LINK_FIELDS, PLACED_FIELDS, Entry, Item, Kind, takes_items
from handover.output import FINDINGS, describe, show, show_json, tell
from handover.paths import bare
from handover.project import Project
from handover.render import count, one_line
from handover.system import is_terminal

if TYPE_CHECKING:
    from handover.ledger.write import Written

app = typer.Typer()
MOST_OPEN_ITEMS = 8

Texts = list[str] | None


def _flag(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Completed = Annotated[Texts, _flag("What is true now that was not before.")]
Scope = Annotated[Texts, _flag("What the work touched. By default, what changed.", "PATH")]
Why = Annotated[Texts, _flag("The reason for the --decision before it.")]
About = Annotated[
    Texts, _flag("A file, folder or FILE#NAME that the item before it is about.", "PLACE")
]
From = Annotated[
    str | None,
    typer.Option("--from", metavar="FILE", help="Read YAML, JSON or a Markdown entry; - is stdin."),
]


def _item_flag(kind: Kind) -> tuple[str, object, None]:
    metavar = "REF" if kind.role == "link" else "TEXT"
    return kind.flag, Annotated[Texts, _flag(kind.help, metavar)], None


class KeepsOrder(TyperCommand):
    """Remembers the order of the flags, which says whose each --why and --about is."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["order"] = [parameter.name for parameter in order]
        return super().parse_args(ctx, args)


@app.command(cls=KeepsOrder)
@takes_items(_item_flag)
def add(
    context: typer.Context,
    completed: Completed = None,
    task: Annotated[str, typer.Option(help="The task. By default, the branch.")] = "",
    agent: Annotated[str, typer.Option(help="Who did the work. By default, the caller.")] = "",
    scope: Scope = None,
    why: Why = None,
    about: About = None,
    to_global: Annotated[bool, typer.Option("--global", help="Use the global ledger.")] = False,
    module: Annotated[
        str | None, typer.Option(metavar="PATH", help="Use this folder's ledger.")
    ] = None,
    source: From = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    **flagged: Texts,
) -> None:
    """Write an entry for the work just done.

    Time, agent, task and scope are inferred, so --completed is enough. On a terminal and with no
    content given, this opens your editor.
    """
    from handover.agents.sessions import detect_caller
    from handover.ledger.write import add

    project = Project.open()
    if to_global and module is not None:
        raise HandoverError("--global and --module both choose the ledger", hint="Give one.")
    folder = "" if to_global else module and module_named(project, module)
    items = _flagged_items(flagged, why, about, context.meta["order"])
    draft = _draft(project, source, completed, scope, items)
    draft = draft._replace(task=task or draft.task, agent=agent or draft.agent)
    caller = detect_caller(project)
    if draft == Entry() and source is None and is_terminal(sys.stdin.fileno()):
        from handover.ledger.drafts import add_from_editor

        written = add_from_editor(project, caller, module=folder, dry_run=dry_run)
    else:
        written = add(project, draft, caller, module=folder, dry_run=dry_run)
    _show(written, dry_run, as_json)


@app.command(cls=KeepsOrder)
@takes_items(_item_flag)
def amend(
    context: typer.Context,
    ref: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, this session's entry.")
    ] = None,
    completed: Completed = None,
    scope: Scope = None,
    why: Why = None,
    about: About = None,
    strike: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="Strike an item through.")
    ] = None,
    still_true: Annotated[
        bool,
        typer.Option("--still-true", help="The entry also describes what has changed since."),
    ] = False,
    source: From = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    **flagged: Texts,
) -> None:
    """Add to an entry, or strike its items through.

    An entry that is frozen, because it is on the trunk, gets a follow-up entry instead.
    """
    from handover.agents.sessions import detect_caller
    from handover.ledger.write import amend

    project = Project.open()
    items = _flagged_items(flagged, why, about, context.meta["order"])
    additions = _draft(project, source, completed, scope, items)
    caller = detect_caller(project)
    written = amend(
        project,
        additions,
        caller,
        ref=ref,
        strike=strike or (),
        still_true=still_true,
        dry_run=dry_run,
    )
    _show(written, dry_run, as_json)


@app.command()
def close(
    refs: Annotated[list[str], typer.Argument(metavar="REF...", help="Such as k3x9q2mf.t2.")],
    why: Annotated[str, typer.Option("--why", "--reason", help="How it ended.")] = "",
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Close to-dos, or warnings that no longer apply."""
    from handover.agents.sessions import detect_caller
    from handover.ledger.write import close

    project = Project.open()
    _show(close(project, refs, detect_caller(project), why, dry_run=dry_run), dry_run, as_json)


@app.command()
def confirm(
    refs: Annotated[list[str], typer.Argument(metavar="REF...", help="Such as k3x9q2mf.w1.")],
    about: Annotated[
        Texts, _flag("The file, folder or FILE#NAME that they are about.", "PLACE")
    ] = None,
    why: Annotated[str, typer.Option("--why", "--reason", help="How you know.")] = "",
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Record that items are still true, or correct which code they are about."""
    from handover.agents.sessions import detect_caller
    from handover.ledger.write import confirm

    project = Project.open()
    written = confirm(project, refs, detect_caller(project), why, about or (), dry_run=dry_run)
    _show(written, dry_run, as_json)


def module_named(project: Project, typed: str) -> str:
    """The module for a folder as typed; "" for the root."""
    return bare(project.relative(typed))


def _draft(
    project: Project, source: str | None, completed: Texts, scope: Texts, items: Entry
) -> Entry:
    """Return the draft in the --from file, if there is one, with what the flags add to it."""
    draft = Entry()
    if source is not None:
        from handover.ledger.drafts import read_draft

        draft = read_draft(source)
    for field in KINDS:
        draft = draft.with_items(field, draft.items(field) + items.items(field))
    paths = [*draft.scope, *(scope or ())]
    return draft._replace(
        completed="\n".join(filter(None, [draft.completed, *(completed or ())])),
        scope=tuple(dict.fromkeys(map(project.relative, paths))),
    )


def _flagged_items(
    flagged: dict[str, Texts], reasons: Texts, places: Texts, order: list[str]
) -> Entry:
    """Return an entry that holds just the items given as flags."""
    from handover.ledger.parse import read_todo

    items, about = Entry(), _places_by_item(places or [], order)
    for field, kind in KINDS.items():
        read = read_todo if field == "backlog" else Item
        texts = enumerate(flagged[kind.flag] or ())
        listed = (read(text)._replace(about=about.get((kind.flag, n), ())) for n, text in texts)
        items = items.with_items(field, tuple(listed))
    return items._replace(decisions=_with_reasons(items.decisions, reasons or [], order))


def _places_by_item(places: list[str], order: list[str]) -> dict[tuple[str, int], tuple[str, ...]]:
    """Give each --about to the item before it, which is known by its flag and its position."""
    item_flags = {kind.flag for kind in KINDS.values()}
    about: dict[tuple[str, int], tuple[str, ...]] = {}
    positions = (at for at, flag in enumerate(order) if flag == "about")
    for at, place in zip(positions, places, strict=True):
        earlier = [flag for flag in order[:at] if flag in item_flags]
        if not earlier:
            raise HandoverError(
                f"--about {place[:40]!r} has no item",
                hint="Put each --about after its --decision, --rule, --warning or --todo.",
            )
        item = earlier[-1], earlier.count(earlier[-1]) - 1
        about[item] = (*about.get(item, ()), place)
    return about


def _with_reasons(
    decisions: tuple[Item, ...], reasons: list[str], order: list[str]
) -> tuple[Item, ...]:
    """Give each --why to the --decision before it. In equal numbers, they pair off in turn."""
    paired = list(decisions)
    owners = [order[:at].count("decision") - 1 for at, flag in enumerate(order) if flag == "why"]
    if len(decisions) == len(reasons):
        owners = list(range(len(reasons)))
    for owner, reason in zip(owners, reasons, strict=True):
        if owner < 0 or paired[owner].why:
            raise HandoverError(
                f"--why {reason[:40]!r} has no decision",
                hint="Put each --why right after its --decision.",
            )
        paired[owner] = paired[owner]._replace(why=reason)
    return tuple(paired)


def _show(written: "Written", dry_run: bool, as_json: bool) -> None:
    from handover.ledger.format import format_entry
    from handover.ledger.write import NOTED_HERE, UNCHANGED

    if as_json:
        show_json(written.summary())
    elif written.reason in (UNCHANGED, NOTED_HERE):
        show(f"Left {written.entry.id} in {written.path} as it is: {written.reason}.")
    else:
        bound = "" if written.ledger == written.path else f", for {written.ledger}"
        verb = "Would write" if dry_run else "Wrote"
        show(f"{verb} {written.entry.id} to {written.path}{bound} ({written.reason}).")
        for line in _what_is_new(written):
            show(f"  {line}")
        if dry_run:
            show(f"\n{format_entry(written.entry)}")
    if not written.staged and not dry_run:
        from handover.ledger.private import why_not_staged

        tell(why_not_staged(Project.open(), [written.path]))
    for finding in written.findings:
        tell(describe(finding), FINDINGS)
    asked = {finding.message.partition(" ")[0] for finding in written.findings}
    if (todos := [todo for todo in written.open_items if todo.ref not in asked]) and not as_json:
        tell("\nStill open in this scope. If you finished one, run `handover close REF`:")
        for todo in todos[:MOST_OPEN_ITEMS]:
            priority = "" if todo.priority == "normal" else f"[{todo.priority}] "
            tell(f"  {todo.ref}  {priority}{one_line(todo.text)}")
        if rest := todos[MOST_OPEN_ITEMS:]:
            tell(f"  and {count(len(rest), 'other')}: handover backlog")


def _what_is_new(written: "Written") -> list[str]:
    """Return a line for each new item's places, observed result, and link to an item."""
    numbered = (found for field in PLACED_FIELDS for found in written.entry.numbered(field))
    old = {ref for field in PLACED_FIELDS for ref, _ in written.earlier.numbered(field)}
    items = [(ref, item) for ref, item in numbered if ref not in old]
    lines = [f"{ref} is about {', '.join(item.about)}" for ref, item in items if item.about]
    if unplaced := [ref for ref, item in items if not item.about]:
        verb = "are" if unplaced[1:] else "is"
        lines.append(f"{', '.join(unplaced)} {verb} about the entry's scope")
    runs = list(written.entry.numbered("validation"))[len(written.earlier.validation) :]
    lines += [f"{ref} was observed: {run.text}" for ref, run in runs if run.observed]
    for field in LINK_FIELDS:
        for link in written.entry.items(field)[len(written.earlier.items(field)) :]:
            places = f", about {', '.join(link.about)}" if link.about else ""
            lines.append(f"{field} {link.text}{places}")
    return lines
