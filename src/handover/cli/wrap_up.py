"""`wrap-up`: the end of a task in one command."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import Json
from handover.files import read_input
from handover.output import FINDINGS, describe, show, show_json
from handover.project import Project
from handover.render import count, listing, one_line, shortened

if TYPE_CHECKING:
    from handover.wrap_up import WrappedUp

app = typer.Typer()
_MOST_LISTED = 4


@app.command("wrap-up")
def wrap_up(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The JSON. By default, standard input.")
    ] = "-",
    as_json: Json = False,
) -> None:
    """Record a session's facts and run the checks, in one command for an agent.

    The JSON has `completed`, `facts` (each with `kind`, `text`, and perhaps `why`, `about`,
    `priority` and `supersedes`), and the refs that it `closes` or `confirms`.
    """
    from handover import wrap_up as wrapping
    from handover.agents.sessions import detect_caller
    from handover.config.yaml import MAX_BYTES

    project = Project.open()
    account = wrapping.Account.read(*read_input(file, MAX_BYTES))
    outcome = wrapping.wrap_up(project, detect_caller(project), account)
    if as_json:
        show_json(outcome.summary())
    else:
        show("\n".join(_lines(project, outcome)), FINDINGS)
    raise typer.Exit(0 if outcome.passed else 1)


def _lines(project: Project, outcome: "WrappedUp") -> list[str]:
    from handover.ledger.private import why_not_staged
    from handover.model import LINK_FIELDS, REF_LETTERS

    lines = ["The entry says all of this already."]
    if written := outcome.written:
        lines = [f"Wrote {written.entry.id} to {written.path}."]
        for field in REF_LETTERS:
            known = len(outcome.earlier.items(field))
            for ref, item in list(written.entry.numbered(field))[known:]:
                about = f" (about {', '.join(item.about)})" if item.about else ""
                lines.append(f"  {ref} {_short(item.text, 40)}{about}")
        for field in LINK_FIELDS:
            if links := written.entry.items(field)[len(outcome.earlier.items(field)) :]:
                lines.append(f"  {field} {', '.join(link.text for link in links)}")
        if not written.staged:
            lines.append(why_not_staged(project, [written.path]))
    lines += [f"Left out, {each.reason}: {_short(each.text, 60)}" for each in outcome.repeated]
    if outcome.proposed:
        places = listing(list(dict.fromkeys(fact.destination for fact in outcome.proposed)))
        lines.append(
            f"Proposed for a person: {count(len(outcome.proposed), 'change')} to {places}."
        )
    if written and written.open_items:
        lines.append("Still open here; close what you finished:")
        lines += [f"  {t.ref} {_short(t.text, 80)}" for t in written.open_items[:_MOST_LISTED]]
    if outcome.maps:
        lines.append(f"Maps over this work: {listing(outcome.maps, _MOST_LISTED)}.")
    lines += map(describe, outcome.map_findings[:_MOST_LISTED])
    if rest := outcome.map_findings[_MOST_LISTED:]:
        lines.append(f"And {count(len(rest), 'other')}: handover map audit")
    lines += map(describe, outcome.findings)
    return [*lines, "The check passed." if outcome.passed else "The check failed."]


def _short(text: str, width: int) -> str:
    return shortened(one_line(text), width)
