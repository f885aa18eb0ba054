"""What can be measured of a statement: its words, its place, and what the session made of it."""

import math
import re

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import is_chore, stated_kind
from handover.knowledge.extract.statements import Statement

Features = dict[str, float]

_NAME = re.compile(r"`[^`]+`|\b[a-z]+[A-Z]\w|\b[A-Z][a-z]+[A-Z]|\w_\w|\w/\w|[a-z]\.[a-z]{2}")
_LINE_NUMBER = re.compile(r"[Ll]ines? \d|\w:\d\d|#\d")
_RECAP = re.compile(r"(?:I |I've |I have )?\w+ed\b")
_DURABLE = frozenset(("reason", "contrast", "choice", "standing", "must", "caution", "open"))
_INSISTENT = frozenset(
    ("standing", "must", "forbid", "should", "wish", "choice", "reason", "objection", "negation")
)
_LEFT_OVER = frozenset(("open", "provisional", "unable"))


def features_of(statement: Statement, conversation: Conversation) -> Features:
    """The statement's features by name. Those left out are zero."""
    return {
        **_cues(statement),
        **_form(statement),
        **_place(statement, conversation),
        **_reception(statement, conversation),
        **_echoes(statement, conversation),
    }


def _cues(statement: Statement) -> Features:
    return {
        **{f"cue:{cue}": 1.0 for cue in statement.cues},
        f"kind:{stated_kind(statement) or 'unstated'}": 1.0,
        "chore": is_chore(statement),
        "user": statement.by_user,
        "user insists": statement.by_user and bool(statement.cues & _INSISTENT),
    }


def _form(statement: Statement) -> Features:
    text, quote = statement.text, statement.quote
    names = len(_NAME.findall(text))
    length = math.log(len(statement.terms) / 8)
    return {
        "length": length,
        "user length": statement.by_user * length,
        "density": min(len(statement.terms) / (text.count(" ") + 1), 1.0),
        "sentences": ". " in text,
        "names": min(names, 2) / 2,
        "many names": names > 4,
        "line number": bool(_LINE_NUMBER.search(text)),
        "past tense": bool(_RECAP.match(text)),
        "bold": "**" in quote and not quote.startswith("**"),
        "colon": quote.endswith(":"),
        f"shape:{statement.block.shape}": 1.0,
    }


def _place(statement: Statement, conversation: Conversation) -> Features:
    message, event = statement.message, statement.event
    turns_left = len(conversation.prompts) - conversation.turn(event)
    siblings = conversation.by_event[event]
    crowd = math.log(len(siblings)) / 2
    left_over = bool((statement.cues | statement.context) & _LEFT_OVER)
    return {
        f"origin:{message.origin}": 1.0,
        "ends a turn": event in conversation.replies,
        "last turn": turns_left == 0,
        "left over at the end": turns_left <= 1 and left_over,
        "progress": event / len(conversation.events),
        "opens its message": statement in siblings[:2],
        "late in its message": statement.block.start / len(message.text),
        "long message": crowd,
        "long prompt": statement.by_user * crowd,
        "long session": math.log(min(max(len(conversation.statements), 80), 1000) / 200) / 2,
    }


def _reception(statement: Statement, conversation: Conversation) -> Features:
    event = statement.event
    end = conversation.next_prompt(event)
    answer = [] if statement.by_user else conversation.by_event.get(end, [])[:1]
    return {
        "edits before": conversation.edits_between(conversation.last_prompt(event), event) > 0,
        "edits follow": conversation.edits_between(event, end) > 0,
        "user objects": any(first.cues & {"objection", "reversal"} for first in answer),
        "user agrees": any("assent" in first.cues for first in answer),
    }


def _echoes(statement: Statement, conversation: Conversation) -> Features:
    """How closely others come back to it: who, when, and in what tone."""
    features: Features = {}
    messages = set()
    turn = conversation.turn(statement.event)
    for other, likeness in conversation.related(statement):
        side = "later" if other.event > statement.event else "earlier"
        who = "commit" if other.message.origin == "commit" else other.message.speaker
        same_turn = conversation.turn(other.event) == turn
        names = [f"echo:{side} {who}", f"echo:{side} {'in turn' if same_turn else 'turn'}"]
        if same_turn and other.by_user != statement.by_user:
            names.append(f"echo:exchange {who}")
        if other.cues & _DURABLE:
            names.append("echo:durable")
        for name in names:
            features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
        if likeness > 0.25:
            messages.add(other.event)
    features["echoes"] = math.log1p(len(messages)) / 2
    return features
