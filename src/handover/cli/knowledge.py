"""The knowledge pass: compact, review and apply.

`handover --help` loads this file, so each function imports the heavy modules that it needs.
"""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handover.cli.options import DryRun, Json, at_most_one
from handover.errors import HandoverError
from handover.git.repo import NotARepositoryError
from handover.model import Caller
from handover.output import MARKDOWN, show, show_json, tell
from handover.project import Project
from handover.render import count

if TYPE_CHECKING:
    from handover.agents.discovery import Found
    from handover.knowledge.digest import Page
    from handover.knowledge.proposal import Proposal
    from handover.transcripts.events import Transcript

app = typer.Typer()
MAX_BUDGET = 50_000
_PASS_WORDS = {"none": "not compacted", "done": "compacted", "outgrown": "grown since"}

ProposalFile = Annotated[
    Path | None,
    typer.Option("--proposal", metavar="FILE", help="The proposal's YAML. By default, the newest."),
]
DigestPage = Annotated[str, typer.Option(metavar="N|all", help="The page of the digest.")]
Facts = Annotated[str, typer.Option(metavar="FILE|-", help="Use an agent's answer to the digest.")]
Refine = Annotated[
    str,
    typer.Option(
        metavar="claude|codex|gemini|COMMAND",
        help="Send the redacted digest to this program, and use its answer.",
    ),
]
Timeout = Annotated[
    float, typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="How long one call may take.")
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
            help="How much the facts may take. By default, 1000 a transcript, up to 12000.",
        ),
    ] = None,
    list_them: Annotated[
        bool, typer.Option("--list", help="List the transcripts, and which have been compacted.")
    ] = False,
    since: Annotated[
        str, typer.Option(metavar="WHEN", help="Take all transcripts since 7d, 12h or a date.")
    ] = "",
    digest: Annotated[
        bool, typer.Option("--digest", help="Print the conversation for an agent to choose from.")
    ] = False,
    page: DigestPage = "",
    facts: Facts = "",
    refine: Refine = "",
    offline: Annotated[
        bool, typer.Option("--offline", help="Use no model, even if handover.refine is set.")
    ] = False,
    timeout: Timeout = 300,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Turn a transcript into a proposal of the facts that are still true.

    A model chooses best: `git config handover.refine claude` sets the default for --refine.
    Nothing becomes knowledge until `review` or `apply` accepts it.
    """
    files = files or []
    at_most_one({"--list": list_them, "--digest": digest, "--facts": facts, "--refine": refine})
    at_most_one({"--offline": offline, "--facts": facts, "--refine": refine})
    at_most_one({"a TRANSCRIPT": files, "--list": list_them})
    at_most_one({"a TRANSCRIPT": files, "--since": since})
    at_most_one({"a TRANSCRIPT on standard input": "-" in files, "--facts -": facts == "-"})
    number = page_number(page, digest)
    if list_them:
        _list_transcripts(Project.open(), since, as_json)
        return
    project = _open_project(required=not files)
    transcripts = _load_transcripts(project, files, since)
    if digest:
        from handover.knowledge.digest import digest as make_digest

        show_digest(make_digest(transcripts, number, budget=budget, project=project), as_json)
        return

    from handover.agents.sessions import detect_caller
    from handover.knowledge.asking import Program, chosen_program
    from handover.knowledge.compact import Answer, Model, compact_and_save

    model: Model | None = None
    if facts:
        model = Answer.read(facts)
    elif not offline and (command := refine or chosen_program(project)):
        model = Program(command, timeout, project, budget, resumable=not dry_run, progress=tell)
    caller = detect_caller(project) if project else Caller()
    ongoing = bool(caller.agent) and (not files or caller.session == transcripts[-1].session)
    proposal, file = compact_and_save(
        project, transcripts, budget, model, ongoing=ongoing, dry_run=dry_run
    )
    _show_proposal(project, proposal, file, as_json, own_facts=bool(facts))
    if project is None and not dry_run:
        tell("\nThis is not a git repository, so the proposal was not saved.")


@app.command()
def review(
    proposal: ProposalFile = None,
    ledger: Annotated[
        bool, typer.Option("--ledger", help="Go through the ledger's items that need a look.")
    ] = False,
    completed: Completed = "",
) -> None:
    """Accept, reject, edit or redirect each proposed fact, and then apply them.

    Covers the newest proposal, and the ledger's Proposed items from any clone.
    """
    from handover.cli.review import run_ledger_review, run_review

    at_most_one({"--ledger": ledger, "--proposal": proposal})
    if ledger:
        run_ledger_review(Project.open(), completed)
    else:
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


def _open_project(*, required: bool) -> Project | None:
    """A transcript that is named can be compacted outside a repository too."""
    try:
        return Project.open()
    except NotARepositoryError as error:
        if not required:
            return None
        error.hint = "Name a transcript, as in `handover compact FILE`, or go to a repository."
        raise


def _found_since(project: Project, since: str) -> list["Found"]:
    from handover.agents.discovery import find_transcripts
    from handover.views.data import moment

    start = moment(since, "--since").timestamp() if since else 0
    return [found for found in find_transcripts(project) if found.modified >= start]


def _load_transcripts(project: Project | None, files: list[str], since: str) -> list["Transcript"]:
    """Load the named transcripts, else those since a time, else the default one."""
    from handover.agents.discovery import default_transcript
    from handover.knowledge import sources
    from handover.secrets.scrub import shorten_homes

    if files or project is None:
        transcripts = sources.load_all(dict.fromkeys(files))
    elif since:
        paths = [found.path for found in reversed(_found_since(project, since))]
        transcripts = sources.load_readable(paths)
    else:
        path = default_transcript(project).path
        tell(f"Reading {shorten_homes(str(path))}")
        transcripts = [sources.load(path)]
    for transcript in transcripts:
        if transcript.damaged:
            tell(f"{transcript.source}: skipped {count(transcript.damaged, 'damaged line')}")
    return transcripts


def _list_transcripts(project: Project, since: str, as_json: bool) -> None:
    from handover.knowledge.store import pass_states
    from handover.secrets.scrub import shorten_homes

    found = _found_since(project, since)
    states = pass_states(project, [transcript.path for transcript in found])
    rows = [
        {
            "path": str(transcript.path),
            "agent": transcript.agent,
            "session": transcript.session,
            "modified": datetime.fromtimestamp(transcript.modified).astimezone().isoformat(),
            "pass": state,
        }
        for transcript, state in zip(found, states, strict=True)
    ]
    if as_json:
        show_json({"transcripts": rows})
        return
    for row in rows:
        time, state = row["modified"][:16].replace("T", " "), _PASS_WORDS[row["pass"]]
        show(f"{time}  {row['agent']:9}  {state:13}  {shorten_homes(row['path'])}")
    if not rows:
        tell("No transcript was found. Name one: `handover compact FILE`.")


def page_number(typed: str, digest: bool) -> int | None:
    """Read the value of --page. None stands for all."""
    if not typed:
        return 1
    if not digest:
        raise HandoverError("--page goes with --digest", hint=f"Use `--digest --page {typed}`.")
    if typed != "all" and not (typed.isdecimal() and len(typed) < 9):
        raise HandoverError(f"--page: cannot use {typed!r}", hint="Give a number, or `all`.")
    return None if typed == "all" else int(typed)


def show_digest(shown: "Page", as_json: bool) -> None:
    if as_json:
        show_json({"text": shown.text, "page": shown.number, "pages": shown.pages})
        return
    show(shown.text)
    if shown.number == shown.pages:
        tell("Hand the answer back: the same command, with `--facts FILE` in place of `--digest`.")


def _show_proposal(
    project: Project | None,
    proposal: "Proposal",
    file: Path | None,
    as_json: bool,
    *,
    own_facts: bool,
) -> None:
    from handover.knowledge import store
    from handover.knowledge.asking import suggestion
    from handover.knowledge.proposal import OFFLINE

    if as_json:
        show_json(store.as_json(proposal) | {"path": str(file) if file else None})
    else:
        show(store.as_markdown(proposal, project.root if project else None), MARKDOWN)
    if proposal.notice:
        tell(f"\nThe model's reply was not used, so there are only candidates: {proposal.notice}")
        if own_facts:
            tell("To use your own facts, correct the reply and run this again before you apply.")
    elif proposal.unquoted:
        thrown_out = count(proposal.unquoted, "fact")
        tell(f"\nThrew out {thrown_out} whose quote is not in the conversation.")
    elif proposal.chosen_by == OFFLINE and not as_json and (command := suggestion(project)):
        tell(f"\nA model chooses better. To send it the redacted digest from now on: {command}")
    if as_json and not proposal.english:
        tell("The offline extractor reads only English. Let a model choose: --refine or --digest.")
    if file and not as_json:
        tell(f"\nSaved as {store.shown_path(file)} to edit, and as .md to read.")
        tell("Next: `handover review`, or `handover apply --accept ID…` (or --all).")
