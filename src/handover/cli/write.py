"""The flags that `add` and `amend` share, and the draft that they spell.

Commands that write entries: add, amend and close.
"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from handover.cli.options import DryRun, Json
from handover.errors import HandoverError
from handover.model import LIST_FIELDS, Entry, Field, Item
from handover.output import describe, show, show_json, tell
from handover.project import Project
from handover.render import count, one_line

if TYPE_CHECKING:
    from handover.ledger.write import Written


Texts = list[str] | None


def _flag(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Completed = Annotated[Texts, _flag("What is true now that was not before.")]
Scope = Annotated[Texts, _flag("What the work touched. By default, what changed.", "PATH")]
Decision = Annotated[Texts, _flag("A choice that was made.")]
Why = Annotated[Texts, _flag("The reason for the --decision before it.")]
Todo = Annotated[Texts, _flag("Unfinished work. It may start with [high] or [low].")]
Warning_ = Annotated[Texts, _flag("What will bite the next session.")]
Rule = Annotated[Texts, _flag("What must stay true.")]
Validated = Annotated[Texts, _flag("A command that was run, and its result.")]
Unverified = Annotated[Texts, _flag("What was not checked.")]
Proposed = Annotated[Texts, _flag("A change to a map or an ADR that waits for a person.")]
Closes = Annotated[Texts, _flag("An item that this work finishes.", "REF")]
Supersedes = Annotated[Texts, _flag("An item that this entry replaces.", "REF")]
From = Annotated[
    str | None,
    typer.Option("--from", metavar="FILE", help="Read YAML, JSON or a Markdown entry; - is stdin."),
]

_PLAIN_FLAGS: dict[str, Field] = {
    "warning": "warnings",
    "rule": "rules",
    "validated": "validation",
    "unverified": "unverified",
    "proposed": "proposed",
    "closes": "closes",
    "supersedes": "supersedes",
}


class KeepsOrder(TyperCommand):
    """Remembers the order of the flags, which says whose reason each --why is."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["order"] = [parameter.name for parameter in order]
        return super().parse_args(ctx, args)


def draft_from(context: typer.Context, project: Project) -> Entry:
    """The --from file, if any, with the flags added to it."""
    from handover.ledger.parse import read_todo

    given = context.params
    draft = Entry()
    if given["source"] is not None:
        from handover.ledger.drafts import read_draft

        draft = read_draft(given["source"])
    flagged = {field: list(map(Item, given[flag] or ())) for flag, field in _PLAIN_FLAGS.items()}
    flagged["backlog"] = list(map(read_todo, given["todo"] or ()))
    flagged["decisions"] = _decisions(context)
    for field in LIST_FIELDS:
        draft = draft.with_items(field, (*draft.items(field), *flagged[field]))
    paths = [*draft.scope, *(given["scope"] or ())]
    return draft._replace(
        completed="\n".join(filter(None, [draft.completed, *(given["completed"] or ())])),
        task=given.get("task") or draft.task,
        agent=given.get("agent") or draft.agent,
        scope=tuple(dict.fromkeys(map(project.relative, paths))),
    )


def _decisions(context: typer.Context) -> list[Item]:
    texts, reasons = (list(context.params[name] or ()) for name in ("decision", "why"))
    if len(texts) == len(reasons):
        return list(map(Item, texts, reasons))
    decisions: list[Item] = []
    for name in context.meta["order"]:
        if name == "decision":
            decisions.append(Item(texts.pop(0)))
        elif name == "why":
            if not decisions or decisions[-1].why:
                raise HandoverError(
                    f"--why {reasons[0][:40]!r} has no decision",
                    hint="Put each --why right after its --decision.",
                )
            decisions[-1] = decisions[-1]._replace(why=reasons.pop(0))
    return decisions


app = typer.Typer()
MOST_OPEN_ITEMS = 8


@app.command(cls=KeepsOrder)
def add(
    context: typer.Context,
    completed: Completed = None,
    task: Annotated[str, typer.Option(help="The task. By default, the branch.")] = "",
    agent: Annotated[str, typer.Option(help="Who did the work. By default, the caller.")] = "",
    scope: Scope = None,
    decision: Decision = None,
    why: Why = None,
    todo: Todo = None,
    warning: Warning_ = None,
    rule: Rule = None,
    validated: Validated = None,
    unverified: Unverified = None,
    proposed: Proposed = None,
    closes: Closes = None,
    supersedes: Supersedes = None,
    to_global: Annotated[bool, typer.Option("--global", help="Use the global ledger.")] = False,
    module: Annotated[
        str | None, typer.Option(metavar="PATH", help="Use this folder's ledger.")
    ] = None,
    source: From = None,
    dry_run: DryRun = False,
    as_json: Json = False,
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
    draft, caller = draft_from(context, project), detect_caller(project)
    if draft == Entry() and source is None and sys.stdin.isatty():
        from handover.ledger.drafts import add_from_editor

        written = add_from_editor(project, caller, module=folder, dry_run=dry_run)
    else:
        written = add(project, draft, caller, module=folder, dry_run=dry_run)
    _show(written, dry_run, as_json)


@app.command(cls=KeepsOrder)
def amend(
    context: typer.Context,
    ref: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, this session's entry.")
    ] = None,
    completed: Completed = None,
    scope: Scope = None,
    decision: Decision = None,
    why: Why = None,
    todo: Todo = None,
    warning: Warning_ = None,
    rule: Rule = None,
    validated: Validated = None,
    unverified: Unverified = None,
    proposed: Proposed = None,
    closes: Closes = None,
    supersedes: Supersedes = None,
    strike: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="Strike an item through.")
    ] = None,
    source: From = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add to an entry, or strike its items through.

    An entry that is frozen, because it is on the trunk, gets a follow-up entry instead.
    """
    from handover.agents.sessions import detect_caller
    from handover.ledger.write import amend

    project = Project.open()
    additions, caller = draft_from(context, project), detect_caller(project)
    written = amend(project, additions, caller, ref=ref, strike=strike or (), dry_run=dry_run)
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


def module_named(project: Project, typed: str) -> str:
    """The module for a folder as typed; "" for the root."""
    path = project.relative(typed)
    return "" if path == "." else path.rstrip("/")


def _show(written: "Written", dry_run: bool, as_json: bool) -> None:
    from handover.ledger.format import format_entry

    if as_json:
        show_json(written.summary())
    else:
        bound = "" if written.ledger == written.path else f", for {written.ledger}"
        verb = "Would write" if dry_run else "Wrote"
        show(f"{verb} {written.entry.id} to {written.path}{bound} ({written.reason}).")
        if dry_run:
            show(f"\n{format_entry(written.entry)}")
    if not written.staged and not dry_run:
        tell(f"Git did not let us stage it. Before you commit, run: git add {written.path}")
    for finding in written.findings:
        tell(describe(finding))
    if written.open_items and not as_json:
        tell("\nStill open in this scope. If you finished one, run `handover close REF`:")
        for todo in written.open_items[:MOST_OPEN_ITEMS]:
            priority = "" if todo.item.priority == "normal" else f"[{todo.item.priority}] "
            tell(f"  {todo.ref}  {priority}{one_line(todo.item.text)}")
        if rest := written.open_items[MOST_OPEN_ITEMS:]:
            tell(f"  and {count(len(rest), 'other')}: handover backlog")
