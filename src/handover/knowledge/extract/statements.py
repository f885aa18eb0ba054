"""Cutting a message into statements: a sentence, or a claim with those that go with it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple

from handover.knowledge.extract.cues import Cues, cues_of
from handover.knowledge.extract.flaws import Flaw, flaw_of, flaw_of_item, is_git_status
from handover.knowledge.extract.sentences import Block, blocks_of, sentence_spans
from handover.knowledge.extract.terms import Terms, terms_of
from handover.knowledge.extract.wording import (
    as_sentence,
    leans_back,
    picks_unseen,
    plain,
    table_row,
    without_filler,
    without_label,
)
from handover.transcripts.events import Message

LONGEST = 400
_JOINED = 320
_OWN_POINT = frozenset(("standing", "caution", "open", "forbid", "choice"))
_NO_SUBJECT = frozenset(("recap", "intent", "offer", "self", "hedge"))
_REPLYING = re.compile(r"\byour questions?$")
_INSTEAD = re.compile(r"\binstead\b(?! of)")
_COLOURS_ITEMS = frozenset(("open", "negation", "unable"))
"""An item under "Not covered" or "Next steps" says something else without its heading."""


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


class _Sentence(NamedTuple):
    start: int
    end: int
    text: str
    terms: Terms
    cues: Cues
    flaw: Flaw


def statements_of(message: Message, event: int, cwd: str) -> Iterator[Statement]:
    """A message's statements, in order."""
    if message.origin == "answer" and message.question and len(message.text) < _JOINED:
        yield _answer(message, event, cwd)
        return
    contexts: dict[tuple[str, str], Cues] = {}
    for block in blocks_of(message.text):
        setting = block.heading, block.lead
        if setting not in contexts:
            contexts[setting] = cues_of(f"{block.heading[:200]}: {block.lead[-200:]}")
        for group in _groups(list(_sentences(message, block, cwd)), block, message):
            text = " ".join(as_sentence(sentence.text) for sentence in group)
            flaw = group[0].flaw or _flaw_of_whole(group, text)
            if block.shape != "paragraph" and not flaw:
                if message.speaker == "assistant":
                    flaw = flaw_of_item(text, block.lead, contexts[setting])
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
    question = _asked(plain(message.question[-3 * LONGEST :], cwd))
    answer = plain(message.text.replace("(Recommended)", ""), cwd)
    text = f"{question} {as_sentence(answer)}"
    block = Block(0, len(message.text), "paragraph", "", "")
    # "How much should I check in?" is about the session, and decides nothing in the project.
    cues = cues_of(answer) | {"choice"} | (cues_of(question) & {"self", "process"})
    flaw: Flaw = "question" if answer.endswith("?") else "dangling" if picks_unseen(answer) else ""
    return Statement(
        text, message.text, terms_of(text), cues, frozenset(), block, message, event, flaw
    )


def _asked(text: str) -> str:
    """The fullest question in a text. A short one, as in "Which do you prefer?", has no subject."""
    spans = sentence_spans(text, Block(0, len(text), "paragraph", "", ""))
    sentences = [text[start:end] for start, end in spans]
    questions = [sentence for sentence in sentences if sentence.endswith("?")] or sentences[-1:]
    return shorten(max(questions, key=len, default=""), LONGEST // 2, placeholder="...")


def _sentences(message: Message, block: Block, cwd: str) -> Iterator[_Sentence]:
    for start, end in sentence_spans(message.text, block):
        said = plain(message.text[start : min(end, start + 3 * LONGEST)], cwd)
        text = without_filler(table_row(said) if block.shape == "row" else said)
        cues = cues_of(text)
        if text != said:
            cues |= cues_of(said) & {"reversal", "objection", "assent", "done"}
        yield _Sentence(start, end, text, terms_of(text), cues, flaw_of(text, cues, message))


def _groups(
    sentences: Sequence[_Sentence], block: Block, message: Message
) -> Iterator[list[_Sentence]]:
    group: list[_Sentence] = []
    for sentence in sentences:
        if group and not _belongs(sentence, group, block, message):
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group


def _belongs(sentence: _Sentence, group: list[_Sentence], block: Block, message: Message) -> bool:
    last = group[-1]
    length = sentence.end - group[0].start
    if sentence.flaw or last.flaw or length > LONGEST - 10 or sentence.text.endswith(":"):
        return False
    if leans_back(without_label(sentence.text)):
        return bool(last.terms)
    if length <= _JOINED and _explains(sentence, last):
        return True
    if length > _JOINED or sentence.cues & _OWN_POINT or len(last.terms) < 2:
        return False
    if block.shape == "item":
        return True
    if "home" in sentence.cues:
        return False
    return len(sentence.terms & last.terms) >= (2 if message.speaker == "user" else 1)


def _explains(sentence: _Sentence, last: _Sentence) -> bool:
    """A failed attempt is followed by what was done instead, and a choice by its reason."""
    if "forbid" in last.cues and _INSTEAD.search(sentence.text):
        return True
    if "attempt" in last.cues:
        return bool(sentence.cues & {"choice", "contrast", "reason", "reversal"})
    if sentence.cues & (_OWN_POINT | {"must", "home", "done", "wish"}):
        return False
    return "choice" in last.cues and bool(sentence.cues & {"reason", "would", "negation", "unable"})


def _flaw_of_whole(group: list[_Sentence], text: str) -> Flaw:
    if leans_back(without_label(group[0].text)):
        return "dangling"
    last = group[-1]
    if last.text.endswith(":") and (
        len(last.terms) < 7 or "recap" in last.cues or _stops_short(last.text)
    ):
        return "lead"
    return "long" if len(text) > LONGEST else ""


def _is_fragment(text: str, terms: Terms, block: Block, cues: Cues) -> bool:
    fewest_words = 3 if block.shape == "paragraph" or cues & _OWN_POINT else 5
    return len(terms) < 2 or len(text.split()) < fewest_words


def _stops_short(lead: str) -> bool:
    """It ends on a word such as "for" or "because", so the list completes the sentence."""
    return not terms_of(lead.rpartition(" ")[2])


def _introduced(text: str, block: Block, cwd: str) -> str:
    """A list item that needs it gets its subject from the line or heading above it."""
    source = block.lead if block.shape == "item" and block.lead else block.heading
    lead = without_filler(plain(source[-300:], cwd).rpartition(". ")[2]).rstrip(":. ")
    cues = cues_of(lead)
    if not lead or len(lead) > 80 or len(lead + text) > LONGEST - 2 or leans_back(lead):
        return text
    if cues & _NO_SUBJECT or _REPLYING.search(lead) or is_git_status(lead):
        return text
    needy = len(terms_of(text)) < 10 and ": " not in text and len(terms_of(lead)) > 1
    if needy or cues & _COLOURS_ITEMS or (lead.count(" ") > 2 and _stops_short(lead)):
        return f"{as_sentence(lead)[:-1]}: {text}"
    return text
