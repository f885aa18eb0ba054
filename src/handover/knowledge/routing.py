"""Where each fact belongs and who should review it, from the code that it is about."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from posixpath import commonpath

from handover.files import decode
from handover.knowledge import promote
from handover.knowledge.known import CODE, replaced_statement
from handover.knowledge.marks import statements_in
from handover.knowledge.proposal import ENTRY, Fact, is_map
from handover.knowledge.sources import relative_path
from handover.ledger import layout
from handover.maps.chain import ROOT_MAP, map_chain, nearest_map
from handover.maps.owners import owners_of
from handover.paths import name_of, parent, split_place
from handover.project import Project
from handover.secrets import redact
from handover.secrets.scrub import shorten_homes
from handover.transcripts.events import Edit, Event

_PATH = re.compile(r"(?<![\w./@-])[\w.@-]+(?:/[\w.@\[\]-]*)*")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]+(?:_[A-Za-z0-9]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z0-9]+)+)\b")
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
    """Routes facts. `events` and `cwd` are those of the session that they come from, if any."""

    def __init__(self, project: Project, events: Iterable[Event] = (), cwd: str = "") -> None:
        self._project = project
        self._subjects = _Subjects(project, events, cwd)
        self.edited = self._subjects.edited
        self._adr_folder = cache(lambda: promote.find_adr_folder(project))
        self._statements = cache(self._read_statements)

    def route(self, fact: Fact) -> Fact:
        """Give a fact the destination that its kind and subject call for."""
        fact = fact.but(about=self._subjects.places(fact.about))
        if fact.kind in ("rule", "map"):
            destination = nearest_map(self._project, self._home_of(fact))
        elif fact.kind == "decision" and self._is_architectural(fact):
            destination = self._adr_folder()
        else:
            destination = ENTRY
        return self.send(fact, destination).but(guard=_can_be_tested(fact))

    def send(self, fact: Fact, destination: str) -> Fact:
        """Give a fact this destination, with its reviewers and the line that it replaces there."""
        return fact.but(
            destination=destination,
            reviewers=[] if destination == ENTRY else owners_of(self._project, destination),
            change=self._change(fact) if is_map(destination) else "",
            replaces=redact(replaced_statement(fact, self._statements(destination))),
        )

    def map_statements(self) -> list[str]:
        """Return the statements of the maps that apply to the edited files."""
        folders = {parent(path) for path in self.edited} | {""}
        maps = {path for folder in folders for path in map_chain(self._project, folder)}
        return [statement for path in sorted(maps) for statement in self._statements(path)]

    def _paths_of(self, fact: Fact) -> list[str]:
        given = [split_place(place)[0] for place in fact.about]
        return given or self._subjects.touched(fact.statement)

    def _home_of(self, fact: Fact) -> str:
        paths = self._paths_of(fact) or self.edited
        return commonpath(paths) if paths and "." not in paths else ""

    def _is_architectural(self, fact: Fact) -> bool:
        paths = self._paths_of(fact)
        contracts = self._project.config.contracts
        modules = {self._project.module_of(path) for path in paths} - {""}
        return len(modules) > 1 or any(c.when.match(path) for c in contracts for path in paths)

    def _change(self, fact: Fact) -> str:
        """A change is mechanical when a look at the repository can confirm it."""
        locates = _LOCATION.search(fact.text) and self._subjects.named(fact.text)
        plain = fact.kind == "map" and not _JUDGEMENT.search(fact.statement)
        return "mechanical" if locates and plain else "semantic"

    def _read_statements(self, path: str) -> list[str]:
        file = self._project.root / path
        within = os.path.isfile(file) and file.resolve().is_relative_to(self._project.root)
        return statements_in(decode(file.read_bytes())) if within and is_map(path) else []


def route_without_repository(fact: Fact) -> Fact:
    """Give a fact a destination from its kind alone."""
    if fact.kind not in ("rule", "map"):
        return fact
    return fact.but(destination=ROOT_MAP, change="semantic", guard=_can_be_tested(fact))


def _can_be_tested(fact: Fact) -> bool:
    """Whether a fact is a rule that orders or forbids something that shows in the code."""
    signs = (CODE, _ORDER, _CHECKABLE)
    return fact.kind == "rule" and all(sign.search(fact.text) for sign in signs)


class _Subjects:
    """Finds the paths that a text is about, in the repository and among the session's edits."""

    def __init__(self, project: Project, events: Iterable[Event], cwd: str) -> None:
        self._project = project
        self._start = _start_folder(project, cwd)
        texts: dict[str, list[str]] = {}
        for edit in (event for event in events if isinstance(event, Edit)):
            texts.setdefault(edit.path, []).append(edit.text)
        paths = {path: self._existing(self._from_root(path, cwd)) for path in texts}
        work = set(layout.work_in(project, filter(None, paths.values())))
        self._written = {paths[p]: "\n".join(texts[p]) for p in texts if paths[p] in work}
        self.edited = sorted(work)
        """The files that the session edited and that still exist, without exempt ones."""

    def places(self, given: list[str]) -> list[str]:
        """Return those of a model's places whose path exists, spelt from the root."""
        places = []
        for place in given:
            path, name = split_place(place.strip("` "))
            if path == ".":
                places.append(".")
            elif found := self._existing(path) or self._existing(self._start + path):
                places.append(f"{found}#{name}" if name and not found.endswith("/") else found)
        return list(dict.fromkeys(places))

    def named(self, text: str) -> list[str]:
        """Return the paths and modules that a text names."""
        words = dict.fromkeys(word.rstrip(".") for word in _PATH.findall(text))
        return list(dict.fromkeys(path for word in words for path in self._meanings(word)))

    def touched(self, text: str) -> list[str]:
        """Return what a text names, and the edited files that use an identifier from it."""
        identifiers = set(_IDENTIFIER.findall(text))
        using = (p for p, new in self._written.items() if any(name in new for name in identifiers))
        return list(dict.fromkeys([*self.named(text), *using]))

    def _meanings(self, word: str) -> Iterator[str]:
        if "/" in word or "." in word:
            matching = [path for path in self.edited if path.endswith(f"/{word}")]
            if found := self._existing(self._start + word) or self._existing(word):
                yield found
            elif len(matching) == 1:
                yield matching[0]
        else:
            modules = {self._project.module_of(path) for path in self.edited}
            yield from (f"{m}/" for m in sorted(modules) if name_of(m) == word.lower())

    def _from_root(self, path: str, cwd: str) -> str:
        inside = relative_path(path, shorten_homes(str(self._project.root)))
        return inside if inside != path else self._start + relative_path(path, cwd)

    def _existing(self, path: str) -> str:
        """Return the path in its usual spelling if the repository has it, else ""."""
        path = os.path.normpath(path).replace(os.sep, "/")
        full = self._project.root / path
        if path.startswith(("/", "..")) or path == "." or not os.path.exists(full):
            return ""
        return f"{path}/" if os.path.isdir(full) else path


def _start_folder(project: Project, cwd: str) -> str:
    """Return the folder where the agent was started, with a final slash; "" for the root."""
    below = relative_path(cwd, shorten_homes(str(project.root)))
    return f"{below}/" if below != cwd and os.path.isdir(project.root / below) else ""
