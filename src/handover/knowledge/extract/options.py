"""Giving "B" and "go with option 2" their meaning, from the options the agent had listed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from handover.knowledge.extract.statements import LONGEST, Statement
from handover.knowledge.extract.terms import terms_of
from handover.knowledge.extract.wording import as_sentence, leans_back, plain
from handover.transcripts.events import Message

_OPTION = re.compile(
    r"^[ #*|-]{0,8}(?:(?:Option|Approach) (\w)\b|\(?([A-F]|\d)(?:[).:]|\*{0,2} \|))"
    r"[ *:.)|\u2014\u2013-]*(\S.*)",
    re.MULTILINE,
)
_NAMED = re.compile(
    r"\b(?:[Oo]ption|[Aa]pproach) (\w)\b|(?<=go with )([A-F]|\d)\b(?=[.,]|$| because)"
)
_BARE = re.compile(r"(?:option )?([a-f]|\d)[.)]?(?:,? please\.?)?$", re.IGNORECASE)
_NO_PICK = re.compile(r"(?:\bnot|n't|\bdrop|\bskip)\b[^.,]{0,30}$", re.IGNORECASE)
_TURNED_DOWN = re.compile(r" (?:\w+n't|doesnt|\w+ not|cannot|is (?:too|wrong))\b", re.IGNORECASE)


class _Option(NamedTuple):
    title: str
    start: int
    end: int


def with_options_resolved(said: Sequence[Sequence[Statement]]) -> Iterator[Statement]:
    """All the statements, given message by message, with each pick put into words."""
    titles: dict[str, str] = {}
    prompts_since = 0
    for statements, following in zip_longest(said, said[1:]):
        options, pick = _pick(statements[0].message, following[0].message if following else None)
        prompts_since += statements[0].by_user
        if prompts_since > 1:
            titles = {}  # By now the same letters may name other things.
        for statement in statements:
            yield _judged(statement, options, pick) if pick else _spelled_out(statement, titles)
        if pick:
            titles, prompts_since = {label: option.title for label, option in options.items()}, 0


def _pick(offer: Message, reply: Message | None) -> tuple[dict[str, _Option], str]:
    if not reply or (offer.speaker, reply.speaker) != ("assistant", "user"):
        return {}, ""
    named = _BARE.match(reply.text.strip()) or _NAMED.search(reply.text, 0, 200)
    if not named or _NO_PICK.search(reply.text, 0, named.end()) or _asks(reply.text, named.end()):
        return {}, ""
    if _TURNED_DOWN.match(reply.text, named.end()):
        return {}, ""
    label = named[named.lastindex or 0].upper()
    rows = [
        row
        for row in _OPTION.finditer(offer.text)
        if (row[1] or row[2]).isdigit() == label.isdigit()
    ]
    ends = [row.start() for row in rows[1:]] + [row.end() for row in rows[-1:]]
    # A label that comes again, as in "Option 1 is cleaner", is a remark and no new option.
    options = {
        row[1] or row[2]: _Option(_title(row[3]), row.start(), end)
        for row, end in reversed(list(zip(rows, ends, strict=True)))
    }
    return (options, label) if label in options and len(options) > 1 else ({}, "")


def _asks(text: str, position: int) -> bool:
    """Whether the sentence that goes on at a position is a question."""
    return "?" in text[position : position + 200].partition(". ")[0]


def _title(line: str) -> str:
    return plain(line[:300]).partition(" |")[0].partition(". ")[0].rstrip(".:| ")


def _judged(statement: Statement, options: dict[str, _Option], pick: str) -> Statement:
    for label, option in options.items():
        if option.start <= statement.block.start < option.end and label != pick:
            return replace(statement, flaw="not chosen")
    option = options[pick]
    if option.start <= statement.block.start < option.end and option.title[-20:] in statement.text:
        text = f"Chosen: {as_sentence(option.title)}"
        cues = statement.cues | {"choice"}
        return replace(statement, text=text, terms=terms_of(option.title), cues=cues, flaw="")
    return statement


def _spelled_out(statement: Statement, titles: dict[str, str]) -> Statement:
    def title(found: re.Match[str]) -> str:
        label = found[found.lastindex or 0].upper()
        return f'"{titles[label]}"' if label in titles else found[0]

    text = _NAMED.sub(title, statement.text) if titles else statement.text
    if text == statement.text or len(text) > LONGEST:
        return statement
    mended = statement.flaw in ("dangling", "fragment") and not leans_back(text)
    return replace(
        statement, text=text, terms=terms_of(text), flaw="" if mended else statement.flaw
    )
