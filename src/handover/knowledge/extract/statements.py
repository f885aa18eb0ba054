"""Cutting a message into statements: a sentence, or a claim with the sentences that explain it.

A reply such as "go with option 2" gets its meaning from the options that the agent had listed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from textwrap import shorten
from typing import Literal, NamedTuple

from handover.knowledge.extract.cues import Cues, cues_of
from handover.knowledge.extract.noise import (
    Flaw,
    as_sentence,
    flaw_of,
    flaw_of_item,
    is_git_status,
    picks_unseen,
    refers_back,
    table_row,
    without_filler,
    without_markup,
)
from handover.knowledge.proposal import Fact, FactKind
from handover.text.markdown import Fences
from handover.text.words import Terms, terms_of
from handover.transcripts.events import Message

Shape = Literal["paragraph", "item", "row"]
_HEADING = re.compile(r"\s{0,3}#{1,6}\s+(.*)|\*\*([^*]{0,99}[^*.!])\*\*:?\s*$")
_ITEM = re.compile(r"(\s*)(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[\s|:*_=\u2500-]*$")
# Code spans are matched so that a full stop inside one is passed over. A clause that starts a
# new point, as in "..., and never log it", counts as a sentence, and so does an offer of help.
_BREAK = re.compile(
    r"""`[^`\n]{0,200}`
    |(?P<stop>[.!?](?<!"\.\.\.)(?<!e\.g\.)(?<!i\.e\.)(?<!\ vs\.)(?<!\ etc\.)[*_"')]{0,3})\s+
    |(?P<join>)(?:;|,\ and|,\ but|,\ also)\ (?=(?:also\ )?
      (?:(?:never|always)\ (?!\w+s\b)|(?:we|I)\ still\ |TODO|watch\ out|be\ careful|note\ that))
    |(?P<offer>)(?:[;,]|\ \u2014)\ (?=(?:but\ )?
      (?:let\ me\ know|happy\ to|say\ the\ word|tell\ me))""",
    re.VERBOSE,
)
_WRAPPED_WIDTH = 55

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

LONGEST = 400
_JOINED = 320
_LONGEST_TYPED = 1500
_OWN_POINT = frozenset(("standing", "caution", "open", "forbid", "choice"))
_NO_SUBJECT = frozenset(("recap", "intent", "offer", "self", "hedge"))
_ABOUT_THE_SESSION = re.compile(
    r"(?i)would you like (?:me )?to|want me to|should I proceed|what's next|are we done|you decide"
    r"|do you mean|are you asking"
)
"""The answer to such a question decides nothing in the project."""
_INSTEAD = re.compile(r"\binstead\b(?! of)")
_COLOURS_ITEMS = frozenset(("open", "negation", "unable"))
"""An item under "Not covered" or "Next steps" says something else without its heading."""


class Block(NamedTuple):
    """A paragraph, list item or table row."""

    start: int
    end: int
    shape: Shape
    heading: str
    lead: str
    """What introduces it: a line that ends in a colon, the outer item, or a table's header."""


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """Something that was said, worded to stand alone where that is possible."""

    text: str
    quote: str
    terms: Terms
    cues: Cues
    context: Cues
    """The cues of the heading and the line that introduce it."""
    block: Block
    message: Message
    event: int
    """The message's position among the transcript's events."""
    flaw: Flaw = ""
    """Why it cannot be a fact, though it may be evidence against one."""

    @property
    def by_user(self) -> bool:
        return self.message.speaker == "user"

    @property
    def is_typed(self) -> bool:
        """Whether it is the user's, in a message too short to have been pasted."""
        return self.by_user and len(self.message.text) <= _LONGEST_TYPED

    def as_fact(self, kind: FactKind, text: str) -> Fact:
        speaker, place = self.message.speaker, self.message.place
        return Fact.new(text, kind=kind, quote=self.quote, said_by=speaker, place=place)


class _Sentence(NamedTuple):
    start: int
    end: int
    text: str
    terms: Terms
    cues: Cues
    flaw: Flaw


class _Option(NamedTuple):
    title: str
    start: int
    end: int


def statements_of(message: Message, event: int, cwd: str) -> Iterator[Statement]:
    """A message's statements, in order."""
    if message.origin == "answer" and message.question and len(message.text) < _JOINED:
        yield _answer(message, event, cwd)
        return
    contexts: dict[tuple[str, str], Cues] = {}
    for block in _blocks_of(message.text):
        setting = block.heading, block.lead
        if setting not in contexts:
            contexts[setting] = cues_of(f"{block.heading[:200]}: {block.lead[-200:]}")
        for group in _groups(list(_sentences(message, block, cwd)), block):
            text = " ".join(as_sentence(sentence.text) for sentence in group)
            flaw = group[0].flaw or _flaw_of_whole(group, text)
            if block.shape != "paragraph" and not flaw:
                if message.speaker == "assistant":
                    flaw = flaw_of_item(text, block.lead)
                text = _introduced(text, block, cwd)
            terms = terms_of(text)
            cues = frozenset().union(*(sentence.cues for sentence in group))
            if not flaw and _is_fragment(text, terms, block, cues | contexts[setting]):
                flaw = "fragment"
            yield Statement(
                text=text,
                quote=message.text[group[0].start : group[-1].end],
                terms=terms,
                cues=cues,
                context=contexts[setting],
                block=block,
                message=message,
                event=event,
                flaw=flaw,
            )


def _answer(message: Message, event: int, cwd: str) -> Statement:
    """An answer such as "Postgres" means something only beside its question."""
    question = _asked(without_markup(message.question[-3 * LONGEST :], cwd))
    answer = without_markup(message.text.replace("(Recommended)", ""), cwd)
    text = f"{question} {as_sentence(answer)}"
    block = Block(0, len(message.text), "paragraph", "", "")
    cues = cues_of(answer) | {"choice"}
    flaw: Flaw = ""
    if answer.endswith("?") or _ABOUT_THE_SESSION.search(text):
        flaw = "question"
    elif picks_unseen(answer):
        flaw = "dangling"
    return Statement(
        text, message.text, terms_of(text), cues, frozenset(), block, message, event, flaw
    )


def _asked(text: str) -> str:
    """The fullest question in a text. A short one, as in "Which do you prefer?", has no subject."""
    spans = _sentence_spans(text, Block(0, len(text), "paragraph", "", ""))
    sentences = [text[start:end] for start, end in spans]
    questions = [sentence for sentence in sentences if sentence.endswith("?")] or sentences[-1:]
    return shorten(max(questions, key=len, default=""), LONGEST // 2, placeholder="...")


def _blocks_of(text: str) -> list[Block]:
    """The prose of a message, without code, quotations and headings."""
    blocks: list[Block] = []
    heading = lead = outer = previous = ""
    for start, line in _prose_lines(text):
        end = start + len(line)
        if _RULE.match(line):
            line = ""
        elif found := _HEADING.match(line):
            heading, lead, line = (found[1] or found[2]).strip("*: "), "", ""
        elif line.lstrip().startswith("|"):
            if previous.lstrip().startswith("|") or _under_rule(text, start):
                blocks.append(Block(start, end, "row", heading, lead))
            else:
                lead = line
        elif found := _ITEM.match(line):
            nested = len(found[1]) > 1
            blocks.append(
                Block(start + found.end(), end, "item", heading, (nested and outer) or lead)
            )
            outer = outer if nested else line[found.end() :]
        elif blocks and _continues(previous, line):
            blocks[-1] = blocks[-1]._replace(end=end)
            lead = text[blocks[-1].start : end] if line.endswith(":") else lead
        else:
            blocks.append(Block(end - len(line.lstrip()), end, "paragraph", heading, ""))
            lead, outer = line if line.rstrip("*").endswith(":") else "", ""
        previous = line
    return blocks


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. Code and quoted lines come out blank."""
    offset = 0
    fences = Fences()
    for line in text.split("\n"):
        hidden = fences.covers(line) or line.lstrip().startswith((">", "```"))
        yield offset, "" if hidden else line.rstrip()
        offset += len(line) + 1


def _under_rule(text: str, start: int) -> bool:
    return text[max(start - 6, 0) : start].rstrip("\r\n |:").endswith("-")


def _continues(previous: str, line: str) -> bool:
    """Commit messages are wrapped by hand, while in chat a new line is a new thought."""
    if not previous or previous.endswith((":", "|")):
        return False
    unfinished = len(previous) >= _WRAPPED_WIDTH and previous[-1] not in ".!?"
    return (line.lstrip()[0].islower() and previous[-1] not in ".!?") or (
        unfinished and len(previous) <= 80
    )


def _sentence_spans(text: str, block: Block) -> list[tuple[int, int]]:
    """Where each sentence of a block starts and ends."""
    spans, start = [], block.start
    if block.shape != "row":
        for found in _BREAK.finditer(text, block.start, block.end):
            if found.lastgroup:
                spans.append((start, found.end(found.lastgroup)))
                start = found.end()
    return [*spans, (start, block.end)] if start < block.end else spans


def _sentences(message: Message, block: Block, cwd: str) -> Iterator[_Sentence]:
    for start, end in _sentence_spans(message.text, block):
        said = without_markup(message.text[start : min(end, start + 3 * LONGEST)], cwd)
        text = without_filler(table_row(said) if block.shape == "row" else said)
        cues = cues_of(text)
        if text != said:
            cues |= cues_of(said) & {"reversal", "objection", "done"}
        yield _Sentence(start, end, text, terms_of(text), cues, flaw_of(text, cues, message))


def _groups(sentences: Sequence[_Sentence], block: Block) -> Iterator[list[_Sentence]]:
    group: list[_Sentence] = []
    for sentence in sentences:
        if group and not _belongs(sentence, group, block):
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group


def _belongs(sentence: _Sentence, group: list[_Sentence], block: Block) -> bool:
    last = group[-1]
    length = sentence.end - group[0].start
    if sentence.flaw or last.flaw or length > LONGEST - 10 or sentence.text.endswith(":"):
        return False
    if refers_back(sentence.text):
        return bool(last.terms)
    if length <= _JOINED and _explains(sentence, last):
        return True
    if length > _JOINED or sentence.cues & _OWN_POINT or len(last.terms) < 2:
        return False
    return block.shape == "item" or (
        "home" not in sentence.cues and bool(sentence.terms & last.terms)
    )


def _explains(sentence: _Sentence, last: _Sentence) -> bool:
    """A ban is followed by what to do instead, and a choice by its reason."""
    if "forbid" in last.cues and _INSTEAD.search(sentence.text):
        return True
    if sentence.cues & (_OWN_POINT | {"must", "home", "done", "wish"}):
        return False
    return "choice" in last.cues and bool(sentence.cues & {"reason", "would", "negation", "unable"})


def _flaw_of_whole(group: list[_Sentence], text: str) -> Flaw:
    if refers_back(group[0].text):
        return "dangling"
    last = group[-1]
    if last.text.endswith(":") and (
        len(last.terms) < 7 or "recap" in last.cues or _stops_short(last.text)
    ):
        return "fragment"
    return "fragment" if len(text) > LONGEST else ""


def _is_fragment(text: str, terms: Terms, block: Block, cues: Cues) -> bool:
    fewest_words = 3 if block.shape == "paragraph" or cues & _OWN_POINT else 5
    return len(terms) < 2 or len(text.split()) < fewest_words


def _stops_short(lead: str) -> bool:
    """It ends on a word such as "for" or "because", so the list completes the sentence."""
    return not terms_of(lead.rpartition(" ")[2])


def _introduced(text: str, block: Block, cwd: str) -> str:
    """A list item that needs it gets its subject from the line or heading above it."""
    source = block.lead if block.shape == "item" and block.lead else block.heading
    lead = without_filler(without_markup(source[-300:], cwd).rpartition(". ")[2]).rstrip(":. ")
    cues = cues_of(lead)
    if not lead or len(lead) > 80 or len(lead + text) > LONGEST - 2 or refers_back(lead):
        return text
    if cues & _NO_SUBJECT or is_git_status(lead):
        return text
    needy = len(terms_of(text)) < 10 and ": " not in text and len(terms_of(lead)) > 1
    if needy or cues & _COLOURS_ITEMS or (lead.count(" ") > 2 and _stops_short(lead)):
        return f"{as_sentence(lead)[:-1]}: {text}"
    return text


def with_options_resolved(said: Sequence[Sequence[Statement]]) -> Iterator[Statement]:
    """All the statements, given message by message, with each pick put into words."""
    for statements, following in zip_longest(said, said[1:]):
        options, pick = _pick(statements[0].message, following[0].message if following else None)
        for statement in statements:
            yield _judged(statement, options, pick) if pick else statement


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
    return without_markup(line[:300]).partition(" |")[0].partition(". ")[0].rstrip(".:| ")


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
