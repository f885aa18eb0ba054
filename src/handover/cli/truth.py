"""Commands that keep items true: verify, with or without a model, and promote."""

from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.knowledge import (
    MAX_BUDGET,
    DigestPage,
    Facts,
    Refine,
    Timeout,
    page_number,
    show_digest,
)
from handover.cli.options import DryRun, Json, at_most_one
from handover.cli.read import Paths, note_missing, print_page, read_index, relative_paths
from handover.output import MARKDOWN, show, show_json, tell
from handover.project import Project
from handover.render import count

if TYPE_CHECKING:
    from collections.abc import Iterable

    from handover.ledger.index.state import Index
    from handover.truth.judging import Case

app = typer.Typer()


@app.command()
def verify(
    paths: Paths = None,
    everything: Annotated[bool, typer.Option("--all", help="List every live item.")] = False,
    digest: Annotated[
        bool, typer.Option("--digest", help="Print the items and their code for an agent to judge.")
    ] = False,
    page: DigestPage = "",
    facts: Facts = "",
    refine: Refine = "",
    budget: Annotated[
        int, typer.Option(min=50, max=MAX_BUDGET, metavar="TOKENS", help="For one item's code.")
    ] = 900,
    timeout: Timeout = 300,
    as_json: Json = False,
) -> None:
    """List the live items whose code has changed or gone.

    Each is compared with the code as it was when the item was written or last confirmed. A model
    can judge them. Its verdicts become a proposal, for `review` or `apply` to accept.
    """
    from handover.views.verify import checked_data, conflicts_data, count_without_history, verify

    at_most_one({"--digest": digest, "--facts": facts, "--refine": refine})
    number = page_number(page, digest)
    project = Project.open()
    index = read_index(project)
    within = relative_paths(project, paths)
    note_missing(index, within)
    checked = verify(index, within, everything=everything)
    if lacking := count_without_history(index):
        tell(f"warning: this clone lacks the history to check {count(lacking, 'item')}.")
        tell("  Fetch it, as with `git fetch --unshallow`.")
    if not (digest or facts or refine):
        items = [checked_data(index, one) for one in checked]
        data: dict[str, object] = {"items": items, "conflicts": conflicts_data(index, within)}
        data |= {"without_history": lacking}
        print_page(project, "verify", data, as_json)
        return

    from handover.knowledge.compact import Answer
    from handover.truth import judging

    cases = judging.cases_of(index, checked)
    if digest and (cases or as_json):
        show_digest(judging.digest(cases, number, budget), as_json)
    elif not cases and not as_json:
        show("No item needs judging." if not checked else "No item has any code to judge it by.")
    elif facts:
        answer = Answer.read(facts)
        _propose(index, cases, [answer.reply], answer.name, answer.source, as_json)
    else:
        from handover.knowledge.asking import Program

        program = Program(refine, timeout)
        replies = judging.ask_program(cases, refine, budget, timeout, tell) if cases else []
        _propose(index, cases, replies, program.name, program.source, as_json)


@app.command()
def promote(
    ref: Annotated[str, typer.Argument(metavar="REF", help="A decision, rule or warning.")],
    to: Annotated[
        str,
        typer.Option(metavar="adr|MAP|FOLDER", help="By default, the map nearest to its code."),
    ] = "",
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Copy an item into a map or a new ADR, and record that in the ledger."""
    from handover.agents.sessions import detect_caller
    from handover.cli.review import show_applied
    from handover.knowledge.apply import apply_decisions
    from handover.truth.tidying import Tidying
    from handover.views.ageing import marks

    project = Project.open()
    index = read_index(project)
    tidying = Tidying(index)
    item = index.item(ref)
    tidying.promote(item, to)
    for mark in marks(index, [item])[item.ref]:
        tell(f"warning: promoting {item.ref} confirms it, but it is marked: {mark}")
    caller = detect_caller(project)
    applied = apply_decisions(project, caller, tidying.decisions, "", dry_run=dry_run)
    if as_json:
        show_json(applied.summary())
    else:
        show_applied(applied, dry_run)


def _propose(
    index: "Index",
    cases: list["Case"],
    replies: "Iterable[bytes]",
    name: str,
    source: str,
    as_json: bool,
) -> None:
    from handover.knowledge import store
    from handover.truth.judging import propose

    proposal, file = propose(index, cases, replies, name, source)
    if as_json:
        said = proposal.model_dump(include={"chosen_by", "verdicts", "discarded"})
        show_json(said | {"path": str(file)})
        return
    show(store.as_markdown(proposal, index.project.root), MARKDOWN)
    if proposal.verdicts:
        tell(f"\nNothing has changed yet. Saved as {store.shown_path(file)}.")
        tell("Next: `handover review`, or `handover apply --accept ID…` (or --all).")
