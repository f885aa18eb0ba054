"""Proposals in `.handover/local/`: saving, finding, updating and showing them.

It also records which transcripts have been compacted.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from handover.errors import HandoverError
from handover.files import encode, prepare_file, read_local, write_atomically
from handover.knowledge.proposal import (
    ENTRY,
    OFFLINE,
    Choice,
    Fact,
    Proposal,
    dump_proposal,
    load_proposal,
    with_changes,
)
from handover.ledger.escape import escape
from handover.ledger.ids import derived_id
from handover.paths import LOCAL_FOLDER
from handover.project import Project
from handover.render import one_line, render
from handover.text.shapes import from_json

_PROPOSALS = "proposals"
_UNEDITED = ".unedited"
"""The suffix of a proposal's copy as it was made, which shows what has been edited since."""
_PASSES = f"{LOCAL_FOLDER}/passes.json"

PassState = Literal["none", "done", "outgrown"]


class Stored(NamedTuple):
    """A proposal, and the YAML file that holds it."""

    proposal: Proposal
    file: Path

    @property
    def markdown(self) -> Path:
        return self.file.with_suffix(".md")


class _Passes(NamedTuple):
    version: int
    sizes: dict[str, int]


def save(project: Project, proposal: Proposal) -> Stored:
    """Save a proposal. Another pass over the same sessions replaces it, but keeps the edits."""
    sessions = [source.session or source.path for source in proposal.transcripts]
    file = prepare_file(project.local(_PROPOSALS) / _file_name(sessions))
    stored = Stored(_with_edits(proposal, _edited_choices(file)), file)
    write_atomically(stored.markdown, encode(as_markdown(stored.proposal, project.root)))
    write_atomically(file, encode(dump_proposal(stored.proposal)))
    write_atomically(file.with_suffix(_UNEDITED), encode(dump_proposal(proposal)))
    _record_passes(project, [Path(source.path).expanduser() for source in proposal.transcripts])
    return stored


def read(file: Path) -> Stored:
    """Load a proposal's file."""
    try:
        return Stored(load_proposal(file.read_bytes(), shown_path(file)), file)
    except OSError as error:
        hint = "`handover compact` writes a proposal and says where."
        raise HandoverError(f"{file}: {error.strerror}", hint=hint) from error


def find(project: Project, file: Path | None = None, ids: Sequence[str] = ()) -> Stored | None:
    """Load the proposal in `file`, else the newest that has any of the ids, else the newest."""
    if file:
        return read(file)
    files = (project.root / LOCAL_FOLDER / _PROPOSALS).glob("*.yaml")
    contents = {file: data for file in files if (data := read_local(file)) is not None}
    newest_first = sorted(contents, key=_made_at, reverse=True)
    for candidate in newest_first:
        if any(encode(id) in contents[candidate] for id in ids):
            return read(candidate)
    return read(newest_first[0]) if newest_first else None


def find_for_sessions(project: Project, sessions: Sequence[str]) -> Proposal | None:
    """Load the proposal on these sessions. The one on none holds the verdicts of `verify`."""
    file = project.root / LOCAL_FOLDER / _PROPOSALS / _file_name(sessions)
    data = read_local(file)
    return None if data is None else load_proposal(data, shown_path(file))


def update(stored: Stored, changes: Mapping[str, Mapping[str, object]]) -> Stored:
    """Set keys of some ids in a proposal's file, keeping whatever else was typed there."""
    if not changes:
        return stored
    write_atomically(stored.file, encode(with_changes(stored.file.read_bytes(), changes)))
    return read(stored.file)


def pass_states(project: Project, transcripts: Sequence[Path]) -> list[PassState]:
    """Say of each transcript whether it has been compacted, and whether it has grown since."""
    passes = _passes(project)
    states: list[PassState] = []
    for path in transcripts:
        size = passes.get(str(path.resolve()))
        if size is None:
            states.append("none")
        else:
            states.append("done" if size == path.stat().st_size else "outgrown")
    return states


def shown_path(file: Path) -> str:
    """Return a path relative to the current folder, if it is inside it."""
    here = Path.cwd()
    return (file.relative_to(here) if file.is_relative_to(here) else file).as_posix()


def as_json(proposal: Proposal) -> dict[str, object]:
    """Return the proposal with every key present. A fact's `text` includes its reason."""
    facts = [fact.model_dump() | {"text": fact.statement} for fact in proposal.facts]
    return proposal.model_dump(exclude={"version"}) | {"facts": facts}


def as_markdown(proposal: Proposal, root: Path | None) -> str:
    """Lay the proposal out by destination. A template in the repository `root` overrides ours."""
    if not proposal.transcripts:
        return render("verdicts.md.j2", root, proposal=proposal, inline=_inline)
    unresolved = [fact for fact in proposal.facts if _is_unresolved(fact)]
    destinations: dict[str, list[Fact]] = {ENTRY: []}
    for fact in proposal.facts:
        if not _is_unresolved(fact):
            destinations.setdefault(fact.destination, []).append(fact)
    tokens = proposal.tokens
    return render(
        "proposal.md.j2",
        root,
        proposal=proposal,
        offline=proposal.chosen_by == OFFLINE,
        destinations={place: facts for place, facts in destinations.items() if facts},
        unresolved=unresolved,
        failing=[run for run in proposal.validation if run.result == "failed" and not run.outdated],
        share=f"{tokens.kept / max(tokens.transcript, 1):.2%}",
        inline=_inline,
    )


def _file_name(sessions: Sequence[str]) -> str:
    return f"{derived_id(*sessions)}.yaml"


def _inline(text: str) -> str:
    return escape(one_line(text))


def _is_unresolved(fact: Fact) -> bool:
    return fact.kind == "open" and fact.destination == ENTRY


def _made_at(file: Path) -> int:
    """Editing an old proposal must not make it the newest."""
    unedited = file.with_suffix(_UNEDITED)
    return (unedited if unedited.exists() else file).stat().st_mtime_ns


def _edited_choices(file: Path) -> list[Choice]:
    """Return the choices that someone decided or changed in an earlier proposal."""
    unedited = file.with_suffix(_UNEDITED)
    try:
        choices = read(file).proposal.choices if file.exists() else []
    except HandoverError as error:
        error.hint += " Or delete that earlier proposal, to start afresh."
        raise
    as_made: list[Choice] = []
    # Without a readable copy, every choice counts as edited and is kept.
    with suppress(HandoverError):
        if choices and (data := read_local(unedited)):
            as_made = load_proposal(data, unedited.name).choices
    # Being applied is no edit. The comparison with the ledger decides whether it comes up again.
    as_made += [choice.but(status="applied") for choice in as_made]
    return [choice for choice in choices if choice not in as_made]


def _with_edits(proposal: Proposal, edited: list[Choice]) -> Proposal:
    """Carry edits over into a new proposal.

    An edited fact stays even if this pass did not choose it. A run or a closing keeps its status
    only if its text is the same, since a run may have a new result.
    """
    facts = {choice.id: choice for choice in edited if isinstance(choice, Fact)}
    statuses = {(choice.id, choice.text): choice.status for choice in edited}
    chosen = [facts.pop(fact.id, fact) for fact in proposal.facts]
    candidates = [facts.pop(fact.id, fact) for fact in proposal.candidates]
    chosen += [fact for fact in facts.values() if fact.status not in ("applied", "rejected")]

    def with_status(choice: Choice) -> Choice:
        return choice.but(status=statuses.get((choice.id, choice.text), "undecided"))

    return proposal.but(
        facts=chosen,
        candidates=candidates,
        closes=[with_status(closing) for closing in proposal.closes],
        validation=[with_status(run) for run in proposal.validation],
    )


def _passes(project: Project) -> dict[str, int]:
    """Return each transcript's size at its last pass. Like any cache, it may be lost."""
    passes = from_json(_Passes, read_local(project.root / _PASSES))
    return passes.sizes if passes else {}


def _record_passes(project: Project, transcripts: Sequence[Path]) -> None:
    sizes = {
        str(path.resolve()): path.stat().st_size for path in transcripts if os.path.isfile(path)
    }
    project.write(_PASSES, json.dumps({"version": 1, "sizes": _passes(project) | sizes}))
