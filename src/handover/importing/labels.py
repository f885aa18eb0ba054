"""Recognises what people call the fields of an entry. The words are in `labels.toml`."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from handover.importing.source import BULLET, Line
from handover.model import KINDS, Field, fields_with

Kind = Field | Literal["time", "agent", "task", "files", "completed", "why", "git", "status"]

_WORDS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text(encoding="utf-8"))
_LABELS: dict[Kind, list[str]] = _WORDS["fields"]
for _field in fields_with("knowledge", "caution", "evidence"):
    _LABELS.setdefault(_field, []).extend([KINDS[_field].label, *KINDS[_field].synonyms])
_KINDS = {label.lower().removesuffix("s"): kind for kind in _LABELS for label in _LABELS[kind]}
_UNSPACED = [label for label in _KINDS if unicodedata.east_asian_width(label[0]) == "W"]
_QUALIFIERS = re.compile(
    rf"^(?:(?:{'|'.join(_WORDS['qualifiers'])}) )+| (?:(?:for|in|from) )?(?:the )?"
    r"(?:(?:this|next|future) (?:session|agent|chat|developer|iteration)s?|today)$"
)
_ENTRY_NUMBER = re.compile(
    rf"(?i)(?<![a-z])(?:{'|'.join(_WORDS['entry_words'])})[ :#-]{{0,3}}"
    r"([0-9]{1,4})(?![0-9]|[-/.][0-9]+[-/.])"
)
_PARTS = re.compile(r"[/&,|+·]| and ")
_ASIDE = re.compile(r"[(\[\uff08][^()\[\]]*[)\]\uff09]")
_INLINE = re.compile(
    r"(?:[^\w\s*]{1,4} ?)?(?:(?P<bold>\*\*|__)(?P<label>[^*\n]{1,80}?)(?P=bold)"
    r"(?: \([^()]*\))?(?P<colon> ?[:\uff1a])?|(?P<bare>[^:\uff1a*`]{1,40})(?:[:\uff1a]|$))"
)
_BARE_DATE = re.compile(r"`?[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.+Z -]{4,25})?`?")
_DUE = re.compile(r"(?i)\b(?:due|deadline|target|eta|until|expires?|next|planned)\b")
_LONGEST_LABEL = 100


class Label(NamedTuple):
    """A label at the start of a line that is no heading."""

    kind: Kind | None
    name: str
    value: str
    bullet: bool


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind | None:
    """The field that a heading or label names, whatever emoji, numbers and asides adorn it."""
    if len(label) > _LONGEST_LABEL:
        return None
    label = _ASIDE.sub(" ", unicodedata.normalize("NFC", label).lower().replace("\u2019", "'"))
    # What follows a colon or a dash is the value: `Fix: tests` is not about tests.
    name = re.split(r"[:\uff1a\u2013\u2014]| -+ ", label)[0]
    found = {_kind_of_part(part) for part in (name, *_PARTS.split(name))}
    return next((kind for kind in _LABELS if kind in found), None)


def inline_label(line: Line) -> Label | None:
    """`**Label:** value`, `- **Label**: value`, `Label: value` or `1) Label`, flush left."""
    if line.level or line.code or line.text[:1].isspace():
        return None
    text = line.text.removeprefix("> ")
    marker = BULLET.match(text)
    found = _INLINE.match(text, marker.end() if marker else 0)
    if not found:
        return None
    value = text[found.end() :].strip()
    name = found["label"] or found["bare"]
    has_colon = bool(found["colon"]) or found[0].rstrip("*_").endswith((":", "\uff1a"))
    # `**Decision.** Use uv.`
    has_colon = has_colon or bool(found["bold"] and name.endswith(".") and kind_of(name))
    numbered = bool(marker and ")" in marker[0])
    if not has_colon and (value or not (found["bold"] or numbered)):
        return None
    kind = kind_of(name)
    # Whatever it is called, as in `Verified: 2026-03-01`, a bare date says when, unless it is due.
    if _BARE_DATE.fullmatch(value) and not _DUE.search(name) and kind != "backlog":
        kind = "time"
    stands_out = found["bold"] or (name.isupper() and not value and not marker)
    if not kind and not stands_out:
        return None
    return Label(kind, name.strip(" :.\uff1a"), value, bool(marker) and not numbered)


def entry_number(text: str) -> int | None:
    """Return the 4 of `Session 4`, wherever in a heading that stands."""
    found = _ENTRY_NUMBER.search(text, 0, _LONGEST_LABEL)
    return int(found[1]) if found else None


def is_one_decision(heading: str) -> bool:
    """True for `Decision` and `Decision: use uv`, and False for `Decisions`."""
    name = re.split(r"[:\uff1a]", _ASIDE.sub("", heading[:_LONGEST_LABEL]))[0]
    return name.strip("* ").lower() in _WORDS["one_decision"]


def is_about_decisions(title: str) -> bool:
    """Whether a file's title or name says that it is a log of decisions."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))
    return any(kind_of(word) == "decisions" or word.upper() == "ADR" for word in words)


def _kind_of_part(part: str) -> Kind | None:
    words = " ".join(re.findall(r"[^\W\d_]+(?:'s)?", part))
    for candidate in (words, _QUALIFIERS.sub("", words)):
        if kind := _KINDS.get(candidate.removesuffix("s")):
            return kind
    # `Next steps on the server`. A single word says too little: `Open in a browser`.
    start = _QUALIFIERS.sub("", re.split(" (?:for|on|in|from) ", words)[0])
    if " " in start and (kind := _KINDS.get(start.removesuffix("s"))):
        return kind
    # Chinese, Japanese and Korean labels run on into the words around them.
    return next((_KINDS[label] for label in _UNSPACED if label in words and len(words) < 13), None)
