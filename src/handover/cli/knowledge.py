"""The knowledge pass: compact, review and apply."""

from pathlib import Path
from typing import Annotated

import typer

from handover.cli.options import DryRun, Json
from handover.errors import HandoverError
from handover.output import show_json
from handover.project import Project

app = typer.Typer()
MAX_BUDGET = 50_000

ProposalFile = Annotated[
    Path | None,
    typer.Option("--proposal", metavar="FILE", help="The proposal's YAML. By default, the newest."),
]
Completed = Annotated[
    str, typer.Option(metavar="TEXT", help="What was done. Starts the session's entry if need be.")
]


@app.command()
def compact(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TRANSCRIPT",
            help="Oldest first; - is standard input. By default, this session's or the newest.",
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_BUDGET,
            metavar="TOKENS",
            help="How much the facts may take. By default, 1000 for each transcript.",
        ),
    ] = None,
    list_them: Annotated[
        bool, typer.Option("--list", help="List the transcripts, and which have had no pass.")
    ] = False,
    since: Annotated[
        str, typer.Option(metavar="WHEN", help="Take all transcripts since 7d, 12h or a date.")
    ] = "",
    digest: Annotated[
        bool, typer.Option("--digest", help="Print the conversation for an agent to choose from.")
    ] = False,
    page: Annotated[str, typer.Option(metavar="N|all", help="The page of the digest.")] = "",
    facts: Annotated[
        str, typer.Option(metavar="FILE|-", help="Use an agent's answer to the digest.")
    ] = "",
    refine: Annotated[
        str,
        typer.Option(
            metavar="claude|codex|gemini|COMMAND",
            help="Send the redacted digest to this program, and use its answer.",
        ),
    ] = "",
    timeout: Annotated[
        float,
        typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="How long --refine may take."),
    ] = 300,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Turn a transcript into a proposal of the facts that are still true.

    Nothing becomes knowledge until `review` or `apply` accepts it.
    """
    from handover.cli import compacting

    files = files or []
    _at_most_one({"--list": list_them, "--digest": digest, "--facts": facts, "--refine": refine})
    _at_most_one({"a TRANSCRIPT": files, "--list" if list_them else "--since": list_them or since})
    _at_most_one({"a TRANSCRIPT on standard input": "-" in files, "--facts -": facts == "-"})
    if page and not digest:
        raise HandoverError("--page goes with --digest", hint=f"Use `--digest --page {page}`.")
    if list_them:
        return compacting.list_transcripts(since, as_json)
    project = compacting.project_if_any(required=not files)
    transcripts = compacting.load_transcripts(project, files, since)
    if digest:
        return compacting.show_digest(transcripts, page or "1", budget, as_json)
    model = compacting.model_for(transcripts, facts, refine, budget, timeout)
    return compacting.propose(project, transcripts, budget, model, dry_run, as_json)


@app.command()
def review(proposal: ProposalFile = None, completed: Completed = "") -> None:
    """Accept, reject, edit or redirect each proposed fact, and then apply them.

    Covers the newest proposal, and the ledger's Proposed items from any clone.
    """
    from handover.cli.review import run_review

    run_review(Project.open(), proposal, completed)


@app.command()
def apply(
    more: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="More ids to accept.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID...", help="Accept these facts, or these Proposed items by ref."),
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Reject these, joined by commas.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Accept all that is undecided.")
    ] = False,
    propose: Annotated[
        bool,
        typer.Option(
            "--propose",
            help="Leave map and ADR changes to a person, as Proposed items in the entry.",
        ),
    ] = False,
    proposal: ProposalFile = None,
    completed: Completed = "",
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Write the accepted facts to the session's entry, to maps and to ADRs.

    Facts are accepted here, in `review`, or by their `status` in the proposal's YAML.
    """
    from handover.agents.sessions import detect_caller
    from handover.cli.review import show_applied
    from handover.knowledge import apply as applying
    from handover.knowledge.review import Selection

    named = next((Path(word) for word in more or () if word.endswith((".yaml", ".yml"))), None)
    ids = [word for word in more or () if Path(word) != named]
    if ids and reject:
        hint = "Join ids with commas, as in `--accept a,b --reject c,d`."
        raise HandoverError(f"is {ids[0]!r} to be accepted or rejected?", hint=hint)
    selection = Selection(
        [*(accept or ()), *ids], reject or (), everything, propose, proposal or named
    )
    project = Project.open()
    applied = applying.apply(
        project, detect_caller(project), selection, completed=completed, dry_run=dry_run
    )
    if as_json:
        show_json(applied.summary())
    else:
        show_applied(applied, dry_run)


def _at_most_one(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value]
    if len(given) > 1:
        raise HandoverError(f"{given[0]} cannot go with {given[1]}", hint="Choose one.")
