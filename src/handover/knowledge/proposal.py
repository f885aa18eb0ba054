"""A durable fact: something whose loss would change what the next session should do.

The proposal: what a knowledge pass found, as data and as the YAML that people edit.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from io import StringIO
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML

from handover.config.yaml import Listed, parse_yaml, validate_model
from handover.errors import HandoverError
from handover.knowledge.marks import ProposedChange
from handover.ledger.ids import derived_id
from handover.maps.chain import MAP_NAMES
from handover.model import Priority

FactKind = Literal["decision", "rule", "warning", "open", "map", "validation"]
SaidBy = Literal["user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Fact:
    kind: FactKind
    text: str
    """Reads well alone, and includes the reason if one was given."""
    quote: str
    """Verbatim from the conversation."""
    said_by: SaidBy
    place: str


@dataclass(frozen=True, slots=True)
class Discard:
    """A statement that looked durable and was dropped, and why."""

    text: str
    reason: str
    place: str


@dataclass(frozen=True, slots=True)
class Extraction:
    facts: tuple[Fact, ...]
    """Most important first."""
    discarded: tuple[Discard, ...] = ()


@dataclass(frozen=True, slots=True)
class Run:
    """The last run of a test, lint or build command."""

    command: str
    result: Literal["passed", "failed", "unknown"]
    summary: str
    """The runner's own verdict, such as `3 failed, 40 passed`, if it printed one."""
    quote: str
    """The check as it was typed, verbatim."""
    place: str
    outdated: bool
    """Code was edited after it."""


@dataclass(frozen=True, slots=True)
class Finished:
    """Evidence that the session finished an open backlog item."""

    todo: str
    quote: str
    place: str


VERSION = 1
ENTRY = "entry"
OFFLINE = "offline"
BUDGET = 1000
"""Tokens for each transcript's facts, unless the user says otherwise."""

_HEADER = """\
# A knowledge pass. Nothing here is knowledge until you accept it and run `handover apply`.
# Edit any of:
#   status       undecided, accepted, rejected, or proposed (accepted for the entry, with the
#                change to a map or the ADR left to someone else)
#   kind         decision, rule, warning, open, map or validation
#   text, why    the words to be written
#   destination  entry, the path of an AGENTS.md, or an ADR folder ending in a slash
"""
_VERBS = {"accept": "accepted", "reject": "rejected", "propose": "proposed"}

Status = Literal["undecided", "accepted", "rejected", "proposed", "applied"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def is_map(path: str) -> bool:
    return path.rpartition("/")[2] in MAP_NAMES


def short_id(*parts: str) -> str:
    """From the content, so that an id copied from one run never accepts another run's fact."""
    return derived_id(*parts)[:6]


def _as_status(typed: object) -> object:
    return _VERBS.get(typed.lower(), typed.lower()) if isinstance(typed, str) else typed


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        """A key whose value was deleted counts as absent."""
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given

    def but(self, **changes: object) -> Self:
        """A copy with some values changed."""
        return self.model_copy(update=changes)


class _Choice(_Part):
    """Anything that can be accepted by its id."""

    id: Text
    status: Annotated[Status, BeforeValidator(_as_status)] = "undecided"


class ProposedFact(_Choice):
    kind: FactKind
    text: Text
    why: str = ""
    priority: Priority = "normal"
    destination: str = ENTRY
    change: Literal["", "mechanical", "semantic"] = ""
    replaces: str = ""
    """The line of the map that the fact makes out of date."""
    reviewers: Listed[str] = []
    guard: bool = False
    """Whether a rule also gets a to-do to enforce it with a test."""
    quote: str = ""
    said_by: SaidBy = "user"
    place: str = ""

    @field_validator("destination")
    @classmethod
    def _known_destination(cls, typed: str) -> str:
        if typed == ENTRY or typed.endswith("/") or is_map(typed):
            return typed.removeprefix("./") or typed
        raise ValueError("Use `entry`, the path of an AGENTS.md, or an ADR folder ending in `/`")

    @property
    def statement(self) -> str:
        """The fact with its reason."""
        return f"{self.text} Why: {self.why}" if self.why else self.text

    @property
    def is_verbatim(self) -> bool:
        """Whether the quote would only repeat the text."""
        return re.findall(r"[^\W_]+", self.text.lower()) == re.findall(
            r"[^\W_]+", self.quote.lower()
        )

    @property
    def in_entry(self) -> bool:
        """The entry gets every fact but those that only describe the code for a map."""
        return self.kind != "map" or self.destination == ENTRY

    @property
    def promotion(self) -> ProposedChange | None:
        """The change to a map or the ADR that accepting the fact makes."""
        if self.destination == ENTRY:
            return None
        reviewers = tuple(self.reviewers)
        if self.destination.endswith("/"):
            return ProposedChange("adr", self.destination, self.text, "", reviewers, "", self.why)
        return ProposedChange(
            "map", self.destination, self.text, self.change, reviewers, self.replaces, self.why
        )


class Closing(_Choice):
    """An open backlog item that the session seems to have finished."""

    ref: Text
    text: str = ""
    quote: str = ""
    place: str = ""


class ValidationRun(_Choice):
    command: Text
    result: Literal["passed", "failed", "unknown"]
    summary: str = ""
    outdated: bool = False
    place: str = ""

    @property
    def is_conclusive(self) -> bool:
        """Whether the result says anything about the code as the session left it."""
        return self.result != "unknown" and not self.outdated

    @property
    def text(self) -> str:
        result = "result not known" if self.result == "unknown" else self.result
        summary = f" ({self.summary})" if self.summary else ""
        return f"`{self.command}`: {result}{summary}" + "; code changed afterwards" * self.outdated


Choice = ProposedFact | Closing | ValidationRun


class Discarded(_Part):
    text: str
    reason: str
    place: str = ""


class Source(_Part):
    path: str
    format: str = ""
    session: str = ""
    damaged: int = 0


class RepositoryState(_Part):
    branch: str = ""
    head: Annotated[str, StringConstraints(pattern="^[0-9a-f]*$")] = ""
    uncommitted: Listed[str] = []
    """The first few paths."""
    uncommitted_count: int = 0


class Tokens(_Part):
    transcript: int = 0
    kept: int = 0


class Proposal(_Part):
    version: int
    goal: str = ""
    chosen_by: str = OFFLINE
    """`offline`, `agent`, or the program that `--refine` ran."""
    notice: str = ""
    """Why a model's reply was not used."""
    facts: Listed[ProposedFact] = []
    closes: Listed[Closing] = []
    validation: Listed[ValidationRun] = []
    scope: Listed[str] = []
    """What the session edited: the entry's scope when git shows no unrecorded work."""
    transcripts: Listed[Source] = []
    repository: RepositoryState | None = None
    tokens: Tokens = Tokens()
    unquoted: int = 0
    """A model's facts that were thrown out because their quote is not in the conversation."""
    discarded_count: int = 0
    discarded: Listed[Discarded] = []
    """The first few."""

    @property
    def choices(self) -> list[Choice]:
        return [*self.facts, *self.closes, *self.validation]

    @property
    def undecided(self) -> list[Choice]:
        """What `review` asks about and `--all` takes. Inconclusive runs are a last resort."""
        runs = [run for run in self.validation if run.is_conclusive] or self.validation[-2:]
        offered: list[Choice] = [*self.facts, *self.closes, *runs]
        return [choice for choice in offered if choice.status == "undecided"]


def dump_proposal(proposal: Proposal) -> str:
    """YAML with only the keys that say something, and those that people will want to edit."""
    document = proposal.model_dump(exclude_defaults=True)
    for key in ("facts", "closes", "validation"):
        for at, choice in enumerate(getattr(proposal, key)):
            shown = {*document[key][at], "status", "destination", "said_by"}
            document[key][at] = choice.model_dump(include=shown)
    return _HEADER + _dump(document)


def load_proposal(data: bytes, source: str) -> Proposal:
    """Read a proposal as someone may have edited it."""
    document = parse_yaml(data, source)
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, str) and version.isdecimal() and int(version[:9]) > VERSION:
        raise HandoverError(
            f"{source}: a version {version} proposal is newer than this handover",
            hint="Upgrade handover, or run `handover compact` again.",
        )
    proposal = validate_model(Proposal, document, source)
    for id, times in Counter(choice.id for choice in proposal.choices).most_common(1):
        if times > 1:
            raise HandoverError(f"{source}: id {id!r} is used twice", hint="Give each its own id.")
    return proposal


def with_changes(data: bytes, changes: Mapping[str, Mapping[str, object]]) -> str:
    """A valid proposal's YAML with some keys of some ids set, and its comments kept."""
    document = _yaml().load(data)
    for key in ("facts", "closes", "validation"):
        listed = document.get(key) or []
        for choice in listed if isinstance(listed, list) else [listed]:
            choice.update(changes.get(str(choice["id"]), {}))
    return _dump(document)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(document: object) -> str:
    stream = StringIO()
    _yaml().dump(document, stream)
    return stream.getvalue()
