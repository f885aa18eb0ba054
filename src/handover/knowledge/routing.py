"""Which parts of the repository a fact is about.

Where each fact belongs, and who should look at it.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from posixpath import commonpath

from handover.files import decode
from handover.knowledge import promote
from handover.knowledge.known import CODE, replaced_statement
from handover.knowledge.marks import statements_in
from handover.knowledge.proposal import ENTRY, ProposedFact, is_map
from handover.knowledge.sources import relative_path
from handover.ledger import layout
from handover.maps.chain import ROOT_MAP, map_chain, nearest_map
from handover.maps.owners import owners_of
from handover.project import Project
from handover.secrets import redact
from handover.secrets.scrub import shorten_homes
from handover.transcripts.events import Edit, Transcript

_PATH = re.compile(r"(?<![\w./@-])[\w.@-]+(?:/[\w.@\[\]-]*)*")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]+(?:_[A-Za-z0-9]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z0-9]+)+)\b")


class Subjects:
    """Reads a fact against the repository and what the session edited in it."""

    def __init__(self, project: Project, transcript: Transcript) -> None:
        self._project = project
        self._start = _start_folder(project, transcript.cwd)
        texts: dict[str, list[str]] = {}
        for edit in (event for event in transcript.events if isinstance(event, Edit)):
            texts.setdefault(edit.path, []).append(edit.text)
        paths = {path: self._existing(self._from_root(path, transcript.cwd)) for path in texts}
        work = set(layout.work_in(project, filter(None, paths.values())))
        self._written = {paths[p]: "\n".join(texts[p]) for p in texts if paths[p] in work}
        self.edited = sorted(work)
        """The session's work, as far as it still exists."""

    def named(self, text: str) -> list[str]:
        """The paths and modules that a text names."""
        words = dict.fromkeys(word.rstrip(".") for word in _PATH.findall(text))
        return list(dict.fromkeys(path for word in words for path in self._meanings(word)))

    def touched(self, text: str) -> list[str]:
        """What a text names, and the edited files that use an identifier from it."""
        identifiers = set(_IDENTIFIER.findall(text))
        using = (p for p, new in self._written.items() if any(name in new for name in identifiers))
        return list(dict.fromkeys([*self.named(text), *using]))

    def _meanings(self, word: str) -> Iterator[str]:
        if "/" in word or "." in word:
            matching = [path for path in self.edited if path.endswith(f"/{word}")]
            found = self._existing(self._start + word) or self._existing(word)
            yield from [found] if found else matching if len(matching) == 1 else ()
        else:
            modules = {self._project.module_of(path) for path in self.edited}
            yield from (f"{m}/" for m in sorted(modules) if m.rpartition("/")[2] == word.lower())

    def _from_root(self, path: str, cwd: str) -> str:
        inside = relative_path(path, shorten_homes(str(self._project.root)))
        return inside if inside != path else self._start + relative_path(path, cwd)

    def _existing(self, path: str) -> str:
        """The path in its usual spelling if the repository has it, else ""."""
        path = os.path.normpath(path).replace(os.sep, "/")
        full = self._project.root / path
        if path.startswith(("/", "..")) or path == "." or not os.path.exists(full):
            return ""
        return f"{path}/" if os.path.isdir(full) else path


def _start_folder(project: Project, cwd: str) -> str:
    """Where in the repository the agent was started, with a final slash; "" for the root."""
    below = relative_path(cwd, shorten_homes(str(project.root)))
    return f"{below}/" if below != cwd and os.path.isdir(project.root / below) else ""


_ORDER = re.compile(r"(?i)\b(?:never|always|must|only|do not|don.?t|no)\b")
_CHECKABLE = re.compile(
    r"(?i)\b(?:import|call|depend|edit|nam(?:e|ing)|log|return|rais|throw|go(?:es)? through"
    r"|us(?:e|ing)|stor|prefix|hard.?cod|includ|pass)"
)
_LOCATION = re.compile(
    r"(?i)\b(?:lives?|moved|renamed|located|(?:is|are)(?: now| defined| kept)? (?:in|under|at)"
    r"|entry point|run (?:with|by))\b"
)
_JUDGEMENT = re.compile(r"(?i)\b(?:because|should|must|never|owns?|responsible|so that)\b")


class Router:
    """Routes the facts of one pass."""

    def __init__(self, project: Project, subjects: Subjects) -> None:
        self._project = project
        self._subjects = subjects
        self._adr_folder = cache(lambda: promote.find_folder(project))
        self._statements = cache(self._read_statements)

    def route(self, fact: ProposedFact) -> ProposedFact:
        """The fact with the destination that its kind and subject call for."""
        if fact.kind in ("rule", "map"):
            destination = nearest_map(self._project, self._home_of(fact))
        elif fact.kind == "decision" and self._is_architectural(fact):
            destination = self._adr_folder()
        else:
            destination = ENTRY
        return self.send(fact, destination).but(guard=_can_be_tested(fact))

    def send(self, fact: ProposedFact, destination: str) -> ProposedFact:
        """The fact bound for a destination, with all that follows from it."""
        return fact.but(
            destination=destination,
            reviewers=[] if destination == ENTRY else owners_of(self._project, destination),
            change=self._change(fact) if is_map(destination) else "",
            replaces=redact(replaced_statement(fact, self._statements(destination))),
        )

    def mapped(self) -> list[str]:
        """What the maps over the session's work say already."""
        folders = {os.path.dirname(path) for path in self._subjects.edited} | {""}
        maps = {path for folder in folders for path in map_chain(self._project, folder)}
        return [statement for path in sorted(maps) for statement in self._statements(path)]

    def _home_of(self, fact: ProposedFact) -> str:
        paths = self._subjects.touched(fact.statement) or self._subjects.edited
        return commonpath(paths) if paths else ""

    def _is_architectural(self, fact: ProposedFact) -> bool:
        paths = self._subjects.touched(fact.statement)
        contracts = self._project.config.contracts
        modules = {self._project.module_of(path) for path in paths} - {""}
        return len(modules) > 1 or any(c.when.match(path) for c in contracts for path in paths)

    def _change(self, fact: ProposedFact) -> str:
        """A change is mechanical when a look at the repository can confirm it."""
        locates = _LOCATION.search(fact.text) and self._subjects.named(fact.text)
        plain = fact.kind == "map" and not _JUDGEMENT.search(fact.statement)
        return "mechanical" if locates and plain else "semantic"

    def _read_statements(self, path: str) -> list[str]:
        file = self._project.root / path
        within = os.path.isfile(file) and file.resolve().is_relative_to(self._project.root)
        return statements_in(decode(file.read_bytes())) if within and is_map(path) else []


def route_without_repository(fact: ProposedFact) -> ProposedFact:
    """All that can be said of a destination from the kind alone."""
    if fact.kind not in ("rule", "map"):
        return fact
    return fact.but(destination=ROOT_MAP, change="semantic", guard=_can_be_tested(fact))


def _can_be_tested(fact: ProposedFact) -> bool:
    """A rule is mechanical when it orders or forbids something that shows in the code."""
    signs = (CODE, _ORDER, _CHECKABLE)
    return fact.kind == "rule" and all(sign.search(fact.text) for sign in signs)
