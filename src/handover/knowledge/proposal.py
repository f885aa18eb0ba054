"""The records of a knowledge pass, and the proposal that holds them, as data and as YAML.

A fact is durable when losing it would change what the next session should do. The extractor, a
model's reply, the stored proposal and `--json` all use the same records.
"""

import re
from collections import Counter
from collections.abc import Mapping
from io import StringIO
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML

from handover.config.yaml import Listed, parse_yaml, validate_model
from handover.errors import HandoverError
from handover.ledger.ids import derived_id
from handover.maps.chain import MAP_NAMES
from handover.model import Priority
from handover.paths import name_of

FactKind = Literal["decision", "rule", "warning", "open", "map", "validation", "unverified", "note"]
SaidBy = Literal["user", "assistant", "tool"]
Outcome = Literal["confirm", "close", "reword"]
Result = Literal["passed", "failed", "unknown"]

VERSION = 1
ENTRY = "entry"
OFFLINE = "offline"
AT_THE_END = "When the session ended, "

_BUDGET_EACH = 1000
_BUDGET_IN_ALL = 12_000
"""In tokens. One entry holds this many, even when half of them are also `Proposed`."""

_HEADER = """\
# A knowledge pass. Nothing here is knowledge until you accept it and run `handover apply`.
# Edit any of:
#   status       undecided, accepted, rejected, or proposed (accepted for the entry, with the
#                change to a map or the ADR left to someone else)
#   kind         decision, rule, warning, open, map, unverified, validation or note
#   text, why    the words to be written
#   destination  entry, the path of an AGENTS.md, or an ADR folder ending in a slash
"""
WORD = re.compile(r"[^\W_]+")
_TO_MAP = "Add to"
_TO_ADR = "Record as an ADR in"
_REPLACES = " (replaces: "
_PROPOSED = re.compile(
    rf"(?P<lead>{_TO_MAP}|{_TO_ADR}) `(?P<path>[^`\n]+)`"
    r"(?: \((?P<change>mechanical|semantic)?(?:; )?(?:reviewer (?P<reviewers>[^()]+))?\))?"
    r": (?P<text>.+)",
    re.DOTALL,
)
_CHOICE_LISTS = ("facts", "candidates", "closes", "verdicts", "validation")
_VERBS = {"accept": "accepted", "reject": "rejected", "propose": "proposed"}

Status = Literal["undecided", "accepted", "rejected", "proposed", "applied"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def default_budget(transcripts: int) -> int:
    """Return the tokens that the facts may take, unless the user says otherwise."""
    return min(_BUDGET_EACH * transcripts, _BUDGET_IN_ALL)


def is_map(path: str) -> bool:
    return name_of(path) in MAP_NAMES


def short_id(*parts: str) -> str:
    """Derive an id from content, so that an id from one pass cannot accept a different fact."""
    return derived_id(*parts)[:6]


def _as_status(typed: object) -> object:
    """People type `Accept` for `accepted`."""
    if not isinstance(typed, str):
        return typed
    return _VERBS.get(typed.lower(), typed.lower())


def without_nulls(given: object) -> object:
    """A model writes `null` where it has nothing to say, and a person deletes a key's value."""
    if isinstance(given, dict):
        return {key: value for key, value in given.items() if value is not None}
    return given


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    _without_nulls = model_validator(mode="before")(without_nulls)

    def but(self, **changes: object) -> Self:
        """Return a copy with some values changed."""
        return self.model_copy(update=changes)


class _Choice(_Record):
    """Anything that can be accepted by its id."""

    id: Text
    status: Annotated[Status, BeforeValidator(_as_status)] = "undecided"


class Fact(_Choice):
    """Something that the next session should know, with its evidence and its destination."""

    kind: FactKind
    text: Text
    why: str = ""
    priority: Priority = "normal"
    about: Listed[str] = []
    """Up to three places in the code."""
    supersedes: str = ""
    """The ref of the ledger's item that the fact replaces."""
    destination: str = ENTRY
    change: Literal["", "mechanical", "semantic"] = ""
    replaces: str = ""
    """The line of the map that the fact makes out of date."""
    reviewers: Listed[str] = []
    guard: bool = False
    """Whether a rule also gets a to-do to enforce it with a test."""
    quote: str = ""
    """The words of the conversation that the fact comes from."""
    said_by: SaidBy = "user"
    place: str = ""

    @classmethod
    def new(cls, text: str, **values: object) -> Self:
        """Make a fact whose id comes from its text."""
        return cls.model_validate({"id": short_id(text), "text": text, **values})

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
        return WORD.findall(self.text.lower()) == WORD.findall(self.quote.lower())

    @property
    def in_entry(self) -> bool:
        """Whether the entry gets the fact. It does unless it is a `map` fact going to a map."""
        return self.kind != "map" or self.destination == ENTRY

    @property
    def is_note(self) -> bool:
        """How the work stood is no to-do: committing, pushing or merging the entry ends it."""
        return self.kind == "note" or (self.said_by == "tool" and self.text.startswith(AT_THE_END))

    @property
    def is_promoted(self) -> bool:
        """Whether accepting the fact changes a map or writes an ADR."""
        return self.destination != ENTRY

    @property
    def is_adr(self) -> bool:
        return self.destination.endswith("/")


class Closing(_Choice):
    """A live item of the ledger that the session seems to have finished."""

    ref: Text
    text: str = ""
    quote: str = ""
    place: str = ""

    @classmethod
    def new(cls, ref: str, **values: object) -> Self:
        """Make a closing whose id comes from its ref."""
        return cls.model_validate({"id": short_id("close", ref), "ref": ref, **values})


class Verdict(_Choice):
    """Whether a live item of the ledger is still true, as a model or a person judged it."""

    ref: Text
    outcome: Outcome
    text: str = ""
    """What the item says."""
    rewording: str = ""
    why: str = ""
    quote: str = ""
    """The line of code that shows it."""
    place: str = ""

    @classmethod
    def new(cls, ref: str, outcome: Outcome, **values: str) -> Self:
        """Make a verdict whose id comes from what accepting it would write."""
        id = short_id(outcome, ref, values.get("rewording", ""))
        # Not validated: a ledger may hold bytes that are not UTF-8, which pydantic refuses.
        return cls.model_construct(None, id=id, ref=ref, outcome=outcome, **values)

    @model_validator(mode="after")
    def _has_its_wording(self) -> Self:
        if self.outcome == "reword" and not self.rewording.strip():
            raise ValueError("To reword an item, give its `rewording`")
        return self


class Run(_Choice):
    """The last run of a test, lint or build command."""

    command: Text
    result: Result
    summary: str = ""
    """The runner's own counts, such as `3 failed, 40 passed`, if it printed any."""
    outdated: bool = False
    """Whether code was edited after the run."""
    place: str = ""
    quote: str = Field(default="", exclude=True)
    """The first check as it was typed, for a fact to quote. It is not stored."""

    @property
    def is_conclusive(self) -> bool:
        """Whether the result says anything about the code as the session left it."""
        return self.result != "unknown" and not self.outdated

    @property
    def text(self) -> str:
        result = "result not known" if self.result == "unknown" else self.result
        summary = f" ({self.summary})" if self.summary else ""
        caveat = "; code changed afterwards" if self.outdated else ""
        return f"`{self.command}`: {result}{summary}{caveat}"


Choice = Fact | Closing | Verdict | Run


class Discard(_Record):
    """A statement that looked durable and was dropped, with the reason."""

    text: str
    reason: str
    place: str = ""

    @classmethod
    def of(cls, fact: Fact, reason: str) -> Self:
        return cls(text=fact.text, reason=reason, place=fact.place)


class Extraction(NamedTuple):
    """What the extractor or a model found in a conversation."""

    facts: tuple[Fact, ...]
    """Most important first. None has been given a destination yet."""
    discarded: tuple[Discard, ...] = ()
    goal: str = ""
    closes: tuple[Closing, ...] | None = None
    """None if the chooser did not look at the ledger's items."""
    candidates: tuple[Fact, ...] = ()


class Source(_Record):
    path: str
    format: str = ""
    session: str = ""
    damaged: int = 0


class RepositoryState(_Record):
    branch: str = ""
    head: Annotated[str, StringConstraints(pattern="^[0-9a-f]*$")] = ""
    uncommitted: Listed[str] = []
    """The first few paths."""
    uncommitted_count: int = 0


class Tokens(_Record):
    transcript: int = 0
    kept: int = 0


class Proposal(_Record):
    """The result of a knowledge pass. The order of the fields is the order in the YAML."""

    version: int
    goal: str = ""
    chosen_by: str = OFFLINE
    """`offline`, `agent`, or the program that `--refine` ran."""
    notice: str = ""
    """Why a model's reply was not used."""
    english: bool = True
    """False if the extractor was given another language, in which it finds little."""
    facts: Listed[Fact] = []
    candidates: Listed[Fact] = []
    """The extractor's less likely facts. Only their id or their status accepts them."""
    closes: Listed[Closing] = []
    verdicts: Listed[Verdict] = []
    validation: Listed[Run] = []
    scope: Listed[str] = []
    """What the session edited: the entry's scope when git shows no unrecorded work."""
    transcripts: Listed[Source] = []
    repository: RepositoryState | None = None
    tokens: Tokens = Tokens()
    unquoted: int = 0
    """How many of a model's facts were thrown out for a quote that is not in the conversation."""
    discarded_count: int = 0
    discarded: Listed[Discard] = []
    """The first few."""

    @property
    def choices(self) -> list[Choice]:
        return [*self.facts, *self.candidates, *self.closes, *self.verdicts, *self.validation]

    @property
    def undecided(self) -> list[Choice]:
        """What `review` asks about and `--all` accepts.

        Inconclusive runs are offered only when there is no conclusive one.
        """
        runs = [run for run in self.validation if run.is_conclusive] or self.validation[-2:]
        offered: list[Choice] = [*self.facts, *self.closes, *self.verdicts, *runs]
        return [choice for choice in offered if choice.status == "undecided"]


def format_proposed(fact: Fact) -> str:
    """Word a fact as a `Proposed` item of the ledger. The item carries the reason itself."""
    details: list[str] = [fact.change] if fact.change and not fact.is_adr else []
    if fact.reviewers:
        details.append(f"reviewer {', '.join(fact.reviewers)}")
    text = f"{_TO_ADR if fact.is_adr else _TO_MAP} `{fact.destination}`"
    if details:
        text += f" ({'; '.join(details)})"
    text += f": {fact.text}"
    if fact.replaces and not fact.is_adr:
        text += f"{_REPLACES}{fact.replaces})"
    return text


def parse_proposed(item: str) -> Fact | None:
    """Read the fact back from a `Proposed` item. Return None if someone worded it otherwise."""
    found = _PROPOSED.fullmatch(item)
    if not found:
        return None
    is_adr, path, text, replaces = found["lead"] == _TO_ADR, found["path"], found["text"], ""
    if not is_adr and not is_map(path):
        return None
    if _REPLACES in text and text.endswith(")"):
        text, _, replaces = text[:-1].partition(_REPLACES)
    # Not validated: a ledger may hold bytes that are not UTF-8, which pydantic refuses.
    return Fact.model_construct(
        id=short_id(text),
        kind="decision" if is_adr else "map",
        text=text,
        destination=f"{path.rstrip('/')}/" if is_adr else path,
        change=found["change"] or "",
        replaces=replaces,
        reviewers=(found["reviewers"] or "").replace(",", " ").split(),
    )


def dump_proposal(proposal: Proposal) -> str:
    """Return the YAML. Default values are left out, except those that people will want to edit."""
    document = proposal.model_dump(exclude_defaults=True)
    for key in _CHOICE_LISTS:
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
    for id, times in Counter(choice.id for choice in proposal.choices).items():
        if times > 1:
            raise HandoverError(f"{source}: id {id!r} is used twice", hint="Give each its own id.")
    return proposal


def with_changes(data: bytes, changes: Mapping[str, Mapping[str, object]]) -> str:
    """Return a valid proposal's YAML with new values for some ids. Its comments are kept."""
    document = _yaml().load(data)
    for key in _CHOICE_LISTS:
        listed = document.get(key) or []
        if not isinstance(listed, list):
            listed = [listed]
        for choice in listed:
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
