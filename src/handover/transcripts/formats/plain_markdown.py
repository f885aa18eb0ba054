"""A chat saved as Markdown or text, with turns opened by `## User`, `**Assistant:**` or `User:`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from handover.text.markdown import Fences
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_OPENING_LINES = 10_000
_USERS = "user|human|you|me"
_AGENTS = "assistant|ai|agent|claude|chatgpt|gpt|gemini|(?:github )?copilot|codex|cursor"
_SPEAKER = re.compile(
    r"(?P<quoted>> )?(?P<heading>#{1,6} +)?(?:\[[\d:T /-]{4,25}\] )?"
    r"(?:[^\w\s*>#`|-]{1,4} )?(?P<bold>[*_]{2,3})?"
    rf"(?:(?P<user>{_USERS})|(?P<agent>{_AGENTS})|system|developer|tool)"
    r"(?: said)?(?: \([^()]{0,80}\)| [-\u2013\u2014\u00b7] \d[\d:T /-]{3,25}$)?"
    r"(?P<end>[*_]{0,3}:[*_]{0,3}(?: +|$)|[*_]{0,3} *$)",
    re.IGNORECASE,
)


def recognises(source: Source) -> bool:
    """Both a user and an agent speak."""
    opening = islice(source.lines(), _OPENING_LINES)
    return {speaker for speaker, _, _ in _turns(opening)} >= {"user", "agent"}


def read(source: Source, recorder: Recorder) -> None:
    """Read each turn as one message."""
    for speaker, place, lines in _turns(source.lines()):
        text = "\n".join(lines).strip().removesuffix("\n---")
        if speaker == "user":
            recorder.user(place, text)
        elif speaker == "agent":
            recorder.assistant(place, text)


def _turns(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[str, str, list[str]]]:
    fences = Fences()
    speaker = place = style = ""
    lines: list[str] = []
    for number, line in numbered:
        marker = None if fences.covers(line) else _SPEAKER.match(line)
        # A chat marks all its turns one way, so `User: alice` under `## Assistant` is just text.
        if marker and (found := _style(marker)) and (found == style or not style):
            yield speaker, place, lines
            speaker = "user" if marker["user"] else "agent" if marker["agent"] else "other"
            place, style, lines = f"line {number}", found, [line[marker.end() :]]
        elif speaker:
            lines.append(line)
    yield speaker, place, lines


def _style(marker: re.Match[str]) -> str:
    inline = "bold" if marker["bold"] else "colon" if ":" in marker["end"] else ""
    style = "heading" if marker["heading"] else inline
    return f"quoted {style}" if style and marker["quoted"] else style
