import re
from textwrap import dedent

import pytest

from handover.transcripts.events import Command, Edit, Message, Todo, Transcript

_EVENTS = {
    "user": lambda place, text: Message(place, "user", text),
    "agent": lambda place, text: Message(place, "assistant", text),
    "commit": lambda place, text: Message(place, "assistant", text, "commit"),
    "answer": lambda place, text: Message(place, "user", *_answer(text)),
    "edit": Edit,
    "run": lambda place, text: Command(place, text, 0),
    "todo": lambda place, text: Todo(place, text, False),
    "ticked": lambda place, text: Todo(place, text, True),
}


def _answer(text):
    question, answer = text.split(" => ")
    return answer, "answer", question


@pytest.fixture
def session():
    """Builds a transcript from events, or from lines such as `user> ...` and `edit> path`."""

    def build(*parts, cwd=""):
        events = []
        for part in parts:
            if not isinstance(part, str):
                events.append(part)
                continue
            pieces = re.split(rf"^({'|'.join(_EVENTS)})> ", dedent(part), flags=re.MULTILINE)
            for who, text in zip(pieces[1::2], pieces[2::2], strict=True):
                events.append(_EVENTS[who](f"line {len(events) + 1}", text.strip()))
        return Transcript("chat", "json", tuple(events), characters=0, cwd=cwd)

    return build
