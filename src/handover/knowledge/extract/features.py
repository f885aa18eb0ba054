"""What can be measured of a statement: its words, its place, and what the session made of it."""

import math
import re

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.kinds import stated_kind
from handover.knowledge.extract.statements import Statement

Features = dict[str, float]

_NAME = re.compile(r"`[^`]+`|\b[a-z]+[A-Z]\w|\b[A-Z][a-z]+[A-Z]|\w_\w|\w/\w|[a-z]\.[a-z]{2}")


def features_of(statement: Statement, conversation: Conversation) -> Features:
    """The statement's features by name. Those left out are zero."""
    return _words(statement) | _place(statement, conversation) | _echoes(statement, conversation)


def _words(statement: Statement) -> Features:
    names = len(_NAME.findall(statement.text))
    features = {f"cue:{cue}": 1.0 for cue in statement.cues}
    features |= {
        f"under:{cue}": 1.0
        for cue in statement.context
        & {"caution", "open", "done", "hedge", "reason", "choice", "problem"}
    }
    if statement.message.speaker == "user":
        features["user insists"] = float(
            bool(
                statement.cues
                & {
                    "standing",
                    "must",
                    "forbid",
                    "should",
                    "wish",
                    "choice",
                    "reason",
                    "objection",
                    "negation",
                }
            )
        )
    features[f"kind:{stated_kind(statement)}"] = 1.0
    return features | {
        "length": math.log(len(statement.terms) / 8),
        "names": min(names, 2) / 2,
        "many names": float(names > 4),
        "number": float(any(c.isdigit() for c in statement.text)),
        "bold": float("**" in statement.quote[3:] and not statement.quote.startswith("**")),
        "label": float(statement.quote.startswith("**")),
        "colon": float(statement.quote.endswith(":")),
    }


def _place(statement: Statement, conversation: Conversation) -> Features:
    message, event = statement.message, statement.event
    turns_left = len(conversation.prompts) - conversation.turn(event)
    end = conversation.next_prompt(event)
    user = message.speaker == "user"
    siblings = conversation.by_event[event]
    turn = conversation.turn(event)
    start = conversation.prompts[turn - 1] if turn else 0
    return {
        "user": float(user),
        f"origin:{message.origin}": 1.0,
        f"shape:{statement.block.shape}": 1.0,
        "reply": float(event in conversation.replies),
        "last turn": float(turns_left == 0),
        "progress": event / len(conversation.events),
        "crowd": math.log(len(siblings)) / 2,
        "user crowd": user * math.log(len(siblings)) / 2,
        "session": math.log(min(max(len(conversation.statements), 80), 1000) / 200) / 2,
        "late in message": statement.block.start / len(message.text),
        "first": float(statement in siblings[:2]),
        "edits follow": float(conversation.edits_between(event, end) > 0),
        "edits before": float(conversation.edits_between(start, event) > 0),
        "last open": float(
            turns_left <= 1
            and bool((statement.cues | statement.context) & {"open", "provisional", "unable"})
        ),
    }


def _echoes(statement: Statement, conversation: Conversation) -> Features:
    features: Features = {}
    messages = set()
    turn = conversation.turn(statement.event)
    for other, likeness in conversation.related(statement):
        side = "later" if other.event > statement.event else "earlier"
        who = "commit" if other.message.origin == "commit" else other.message.speaker
        same = conversation.turn(other.event) == turn
        names = [f"echo:{who}:{side}", f"echo:{side}:{'same' if same else 'other'} turn"]
        if same and other.message.speaker != statement.message.speaker:
            names.append(f"echo:exchange:{statement.message.speaker}")
        for cue in other.cues & {
            "reason",
            "contrast",
            "choice",
            "standing",
            "must",
            "caution",
            "open",
        }:
            names.append("echo:durable")
        for name in names:
            features[name] = max(features.get(name, 0.0), min(likeness, 0.6) * 2)
        if likeness > 0.25:
            messages.add(other.event)
    features["echoes"] = math.log1p(len(messages)) / 2
    return features
