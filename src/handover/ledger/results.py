"""The results of commands that were seen to run. Each waits here until an entry takes it."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import read_local, remove_file
from handover.ledger.ids import derived_id
from handover.model import Caller, Entry, Item
from handover.paths import LOCAL_FOLDER
from handover.project import Project
from handover.text.shapes import from_json

_FOLDER = f"{LOCAL_FOLDER}/results"
_KEPT_SECONDS = 7 * 24 * 3600
_MOST_TAKEN = 20
"""A session that hunts a fault runs many commands once each."""
_WORDING = r"(?s)`(.+)`: (passed|failed)(?: \([^()]*\))?"


class Outcome(NamedTuple):
    command: str
    """A command line for the repository's root."""
    passed: bool


class Result(NamedTuple):
    command: str
    ending: str
    unasked: bool
    """Whether a hook saw it, and nobody chose to record it."""
    fingerprint: list[str]
    head: str
    branch: str
    agent: str
    session: str
    time: float

    @property
    def text(self) -> str:
        return f"`{self.command}`: {self.ending}"

    def item(self) -> Item:
        # The first release shows twelve characters of what follows `At`.
        fingerprint = tuple(self.fingerprint)
        return Item(self.text, commit=self.head[:12], observed=True, fingerprint=fingerprint)


Waiting = dict[Path, Result]


def outcome_of(item: Item) -> Outcome | None:
    """Return what a validation was observed to do. A claim has no outcome, whatever it says."""
    found = re.fullmatch(_WORDING, item.text) if item.observed and not item.struck else None
    return Outcome(" ".join(found[1].split()), found[2] == "passed") if found else None


def keep(
    project: Project,
    caller: Caller,
    command: str,
    status: int,
    fingerprint: tuple[str, ...],
    *,
    unasked: bool = False,
) -> None:
    """Keep a result in place of the session's last of this command. A signal's is negative."""
    cause = f"signal {-status}" if status < 0 else f"exit {status}"
    ending = f"failed ({cause})" if status else "passed"
    head, branch = project.repo.head or "", project.repo.branch or ""
    result = Result(command, ending, unasked, list(fingerprint), head, branch, *caller, time.time())
    name = derived_id(*caller, branch, command.encode(errors="replace").hex())
    project.write(f"{_FOLDER}/{name}.json", json.dumps(result._asdict()), sync=False)
    forget({file: old for file, old in _all(project).items() if _age(old) > _KEPT_SECONDS})


def waiting(project: Project, caller: Caller) -> Waiting:
    """Return the results that belong in the caller's entry, oldest first."""
    own = [(f, r) for f, r in _all(project).items() if _is_for(project, caller, r)]
    return dict(sorted(own, key=lambda pair: pair[1].time))


def forget(results: Waiting) -> None:
    for file in results:
        # The entry is written by now, and taking a result twice adds nothing.
        with suppress(OSError, HandoverError):
            remove_file(file)


def with_results(draft: Entry, results: Waiting) -> Entry:
    """Return a draft with the last result of each command ahead of its own, failures first."""
    items = (result.item() for result in results.values())
    last = {outcome.command: item for item in items if (outcome := outcome_of(item))}
    newest_first = reversed(last.values())
    taken = sorted(newest_first, key=lambda item: item.text.endswith(": passed"))
    # A transcript may show the same runs, and knows less about the code.
    rest = (item for item in draft.validation if _command_of(item) not in last)
    return draft._replace(validation=(*taken[:_MOST_TAKEN], *rest))


def without_known(entry: Entry, additions: Entry) -> Entry:
    """Drop the results that an entry has for the same code, and a transcript's view of them."""
    known = {_command_of(item): item for item in entry.validation if item.fingerprint}

    def is_known(item: Item) -> bool:
        old = known.get(command) if (command := _command_of(item)) else None
        return bool(old and old.text == item.text and item.fingerprint in ((), old.fingerprint))

    return additions._replace(validation=tuple(i for i in additions.validation if not is_known(i)))


def replaced_refs(entry: Entry, additions: Entry) -> list[str]:
    """Return the refs of an entry's results whose commands were seen to run again."""
    again = {_command_of(item) for item in additions.validation if item.fingerprint} - {""}
    return [ref for ref, item in entry.numbered("validation") if _command_of(item) in again]


def _command_of(item: Item) -> str:
    return outcome.command if (outcome := outcome_of(item)) else ""


def _all(project: Project) -> Waiting:
    files = (project.root / _FOLDER).glob("*.json")
    found = {file: result for file in files if (result := from_json(Result, read_local(file)))}
    return {file: result for file, result in found.items() if _is_well_formed(result)}


def _is_well_formed(result: Result) -> bool:
    """A clone may have brought the file, and these words go into a ledger unescaped."""
    words = [result.head, *result.fingerprint]
    return all(re.fullmatch(r"[\w./@+-]*", word) for word in words)


def _age(result: Result) -> float:
    return time.time() - result.time


def _is_for(project: Project, caller: Caller, result: Result) -> bool:
    """A person and an agent may finish each other's work, but two sessions of agents are apart."""
    if result.session and caller.session:
        is_own = result.session == caller.session
    else:
        same_agent = not (result.agent and caller.agent) or result.agent == caller.agent
        is_own = same_agent and _age(result) <= project.config.session_hours * 3600
    repo = project.repo
    if not is_own or result.branch == (repo.branch or ""):
        return is_own
    # Work often gets its branch only after the first run.
    return not result.head or repo.merge_base(result.head, "HEAD") == result.head
