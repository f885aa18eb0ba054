"""The flags that `add` and `amend` share, and the draft that they spell."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from handover.errors import HandoverError
from handover.model import LIST_FIELDS, Entry, Field, Item
from handover.project import Project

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
    from handover.ledger.todo import read_todo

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
