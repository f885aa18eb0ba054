"""A chat saved as Markdown or text, with turns opened by `## User`, `**Assistant:**` or `User:`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

from handover.text.markdown import Fences, opening_fence
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_OPENING_LINES = 10_000
_USERS = "user|human|you|me"
_AGENTS = "assistant|ai|agent|claude|chatgpt|gpt|gemini|(?:github )?copilot|codex|cursor"
_SPEAKER = re.compile(
    r"(?P<quoted>> )?(?P<heading> {0,3}#{1,6} +)?(?:\[[\d:T /-]{4,25}\] )?"
    r"(?:[^\w\s*>#`|-]{1,4} )?(?P<bold>[*_]{2,3})?"
    rf"(?:(?P<user>{_USERS})|(?P<agent>{_AGENTS})|system|developer|tool)"
    r"(?: said)?(?: \([^()]{0,80}\)| [-\u2013\u2014\u00b7] \d[\d:T /-]{3,25}$)?"
    r"(?P<end>[*_]{0,3}:[*_]{0,3}(?: +|$)|[*_]{0,3} *$)",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\A[\w-]{1,60}: (?=.*^GitHub Copilot: )", re.DOTALL | re.MULTILINE)
"""VS Code's "Copy All" names the user by their login."""
_TIMER = "<sub>\u23f1"
"""In Copilot CLI's `/share` it stands above each step, and most steps are tools."""
_TOOL_LINE = re.compile(
    r"""Ran\ terminal\ command:\ (?P<command>.+)
    |(?:Created|Edited)\ \[\]\(file://(?:/(?=\w%3A))?(?P<path>[^\s#]+)\)
    |\W{0,8}(?:(?:Using|Calling|Used)\ tool|Tool(?:\ (?:[Uu]se|[Cc]all|[Rr]esult|[Oo]utput))?)\**:
    |\*\*(?:Input|Output|Error):\*\*$|_Thinking:_$|<details>\s*<summary>\W*(?:Tool|Thinking)
    |(?:Read|Edit|Checked|Replacing\ \d+\ lines?\ with\ \d+\ lines?\ in)\ (?:\[\]\(|,|$)
    |Searched\ (?:for\ (?:files|regex|text)|text|codebase)\ |Using\ "[\w\ -]+"$
    |(?:Made\ changes\.|Summarized\ conversation\ history|(?:Created|Updated)\ \d+\ todos)$
    |(?:Starting|Completed):\ \*.+\*\ \(\d+/\d+\)$""",
    re.VERBOSE,
)


def recognises(source: Source) -> bool:
    """Both a user and an agent speak."""
    opening = islice(_lines(source), _OPENING_LINES)
    return {speaker for speaker, _, _ in _turns(opening)} >= {"user", "agent"}


def read(source: Source, recorder: Recorder) -> None:
    """Read each turn as one message, or as several where the agent used tools in between."""
    for speaker, place, lines in _turns(_lines(source)):
        if speaker == "user":
            recorder.user(place, _text(lines))
        elif speaker == "agent":
            _agent_turn(recorder, place, lines)


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    login = _LOGIN.match(source.opening)
    if not login or _SPEAKER.match(login[0]):
        return source.lines()
    name = re.compile(f"^{login[0]}")
    return ((number, name.sub("User: ", line)) for number, line in source.lines())


def _text(lines: list[str]) -> str:
    above, _, last = "\n".join(lines).strip().rpartition("\n")
    return (above if last.strip() == "---" else f"{above}\n{last}").strip()


def _agent_turn(recorder: Recorder, place: str, lines: list[str]) -> None:
    """A tool's line takes with it the rest of its paragraph, and the code blocks that follow."""
    fences = Fences()
    said: list[str] = []
    is_tool, above = False, ""
    for line in lines:
        if fences.covers(line):
            pass
        elif not above and (tool := _TOOL_LINE.match(line.strip())):
            recorder.assistant(place, _text(said))
            said, is_tool = [], True
            if tool["command"]:
                recorder.call(place, "shell", {"command": tool["command"]})
            elif tool["path"]:
                recorder.call(place, "edit", {"path": unquote(tool["path"])})
        elif line.strip() and (not above or opening_fence(above)):
            is_tool = False
        if not is_tool:
            said.append(line)
        above = line.strip()
    recorder.assistant(place, _text(said))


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
        elif line.startswith(_TIMER) and not fences.open:
            yield speaker, place, lines
            speaker, lines = "", []
        elif speaker:
            lines.append(line)
    yield speaker, place, lines


def _style(marker: re.Match[str]) -> str:
    inline = "bold" if marker["bold"] else "colon" if ":" in marker["end"] else ""
    style = "heading" if marker["heading"] else inline
    return f"quoted {style}" if style and marker["quoted"] else style
