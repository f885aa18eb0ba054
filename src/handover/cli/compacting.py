"""The steps of `compact`: finding transcripts, and printing what is made of them."""

import sys
from collections.abc import Sequence
from datetime import datetime

from handover.agents.discovery import Found, default_transcript, find_transcripts
from handover.config.yaml import MAX_BYTES
from handover.errors import HandoverError
from handover.git.repo import NotARepositoryError
from handover.knowledge import sources, store
from handover.knowledge.compact import Model, agent_program, compact, running_agent
from handover.knowledge.digest import digest
from handover.output import show, show_json, tell
from handover.project import Project
from handover.render import count
from handover.secrets.scrub import shorten_homes
from handover.transcripts.events import Transcript
from handover.views.data import moment

_PASS_WORDS = {"none": "no pass yet", "done": "passed", "outgrown": "grown since"}


def project_if_any(*, required: bool) -> Project | None:
    """A transcript that is named can be compacted anywhere."""
    try:
        return Project.open()
    except NotARepositoryError as error:
        if not required:
            return None
        error.hint = "Name a transcript, as in `handover compact FILE`, or go to a repository."
        raise


def list_transcripts(since: str, as_json: bool) -> None:
    """This repository's transcripts, newest first."""
    project = Project.open()
    found = _found_since(project, since)
    states = store.pass_states(project, [transcript.path for transcript in found])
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
        return show_json({"transcripts": rows})
    for row in rows:
        time, state = row["modified"][:16].replace("T", " "), _PASS_WORDS[row["pass"]]
        show(f"{time}  {row['agent']:9}  {state:11}  {shorten_homes(row['path'])}")
    return None if rows else tell("No transcript was found. Name one: `handover compact FILE`.")


def load_transcripts(project: Project | None, files: list[str], since: str) -> list[Transcript]:
    """Those that were named, else those since a time, else the one that is meant by default."""
    if files or project is None:
        transcripts = sources.load_all(dict.fromkeys(files))
    elif since:
        paths = [found.path for found in reversed(_found_since(project, since))]
        transcripts = sources.load_readable(paths, tell)
    else:
        path = default_transcript(project).path
        tell(f"Reading {shorten_homes(str(path))}")
        transcripts = [sources.load(path)]
    for transcript in transcripts:
        if transcript.damaged:
            tell(f"{transcript.source}: skipped {count(transcript.damaged, 'damaged line')}")
    return transcripts


def show_digest(
    transcripts: Sequence[Transcript], page: str, budget: int | None, as_json: bool
) -> None:
    """One page of the digest, or all of it."""
    if page != "all" and not (page.isdecimal() and len(page) < 9):
        raise HandoverError(f"--page: cannot use {page!r}", hint="Give a number, or `all`.")
    shown = digest(transcripts, None if page == "all" else int(page), budget=budget)
    if as_json:
        return show_json({"text": shown.text, "page": shown.number, "pages": shown.pages})
    show(shown.text)
    if shown.number == shown.pages:
        tell("Hand the answer back: the same command, with `--facts FILE` in place of `--digest`.")
    return None


def model_for(
    transcripts: Sequence[Transcript], facts: str, refine: str, budget: int | None, timeout: float
) -> Model | None:
    """Who chooses the facts, if not our extractor."""
    if refine:
        model = agent_program(refine, digest(transcripts, None, budget=budget).text, timeout)
        tell(f"Sending the redacted digest to {model.name}…")
        return model
    if facts == "-":
        return running_agent(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")
    if not facts:
        return None
    with open(facts, "rb") as file:
        return running_agent(file.read(MAX_BYTES + 1), facts)


def propose(
    project: Project | None,
    transcripts: Sequence[Transcript],
    budget: int | None,
    model: Model | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Print the proposal, and keep it if there is a repository to keep it in."""
    proposal = compact(project, transcripts, budget, model)
    stored = store.save(project, proposal) if project and not dry_run else None
    proposal = stored.proposal if stored else proposal
    if as_json:
        show_json(store.as_json(proposal) | {"path": str(stored.file) if stored else None})
    else:
        show(store.as_markdown(proposal, project.root if project else None))
    if proposal.notice:
        tell(
            f"\nThe model's reply was not used, so this is the offline proposal: {proposal.notice}"
        )
        if model and model.name == "agent":
            tell("To use your own facts, correct the reply and run this again before you apply.")
    elif proposal.unquoted:
        tell(f"\nThrew out {count(proposal.unquoted, 'fact')} for want of an exact quote.")
    if stored and not as_json:
        tell(f"\nSaved as {store.shown_path(stored.file)} to edit, and as .md to read.")
        tell("Next: `handover review`, or `handover apply --accept ID…` (or --all).")
    elif project is None and not dry_run:
        tell("\nThis is no git repository, so the proposal was not saved.")


def _found_since(project: Project, since: str) -> list[Found]:
    start = moment(since, "--since").timestamp() if since else 0
    return [found for found in find_transcripts(project) if found.modified >= start]
