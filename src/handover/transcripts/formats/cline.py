"""Cline and Roo Code: a task's `api_conversation_history.json`, or its export as Markdown.

Nearly all that stands in the user's name is the harness's. What was typed is inside a few tags.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from handover.transcripts.fields import Record, first_string, joined, mapping, mappings, string
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source
from handover.transcripts.tools import Call

_OPENING = re.compile(r"\s*<(?:task|user_message)>")
_ROLES = {"**User:**": "user", "**Assistant:**": "assistant"}
_ENVIRONMENT = "<environment_details>"
_FOLDER = re.compile(r"# Current Work\w+ Directory \((.{1,500})\) Files")
# A file that was read may hold the same tags, so they count only after the harness's own words.
_TYPED = re.compile(
    r"""(?:\A|feedback:|again\.|continuation:|parameter\):|message:|\]\ Result:(?:\ Done)?|\.\])
    \s{0,9}<(task|user_message|feedback|answer)>(.*?)(?:</\1>|\Z)""",
    re.DOTALL | re.VERBOSE,
)
_MENTION = re.compile(r" \(see below for [\w ]{1,30}\)")
_TOOL = re.compile(
    r"<(\w+_\w+)>\s*(<\w+>.*?)(?:</\1>|\Z)|^\[Tool Use: (\w+)\]\n(.*?)(?=^\[Tool Use: |\Z)",
    re.DOTALL | re.MULTILINE,
)
_ARGUMENT = re.compile(r"<(?!args>|file>)(\w+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_LISTED_ARGUMENT = re.compile(
    r"^(Path|AbsolutePath|Content|Diff|Command|Cwd|Requires_approval|Result|Response|Question"
    r"|Options|Follow_up|Todos|Task_progress): ",
    re.MULTILINE,
)
_RESULT = re.compile(r"^\[\w+(?: for '(?s:.{0,5000}?))?\] Result:|^\[Tool(?: \(Error\))?\]$", re.M)
_NOT_DONE = ("The user denied", "The tool execution failed", "Skipping tool", '{"status":"denied"')
_EXIT_CODE = re.compile(r"Command (?:executed|failed).{0,500}?[Ee]xit code:? (\d{1,10})")
_BEFORE_OUTPUT = re.compile(r"\ACommand (?:executed|failed).*\n?(?:Output:\n?)?")
_CHECKBOX = re.compile(r"^[ *-]{0,12}\[([ xX-])\] (.+)", re.MULTILINE)
_INTERRUPTION = re.compile(r"\[Response interrupted by [^\]]{1,300}\]")
_TOOL_FENCE = re.compile(r"```(?:tool_\w+|xml)\s*(?:```|\Z)")
_SPEAKING_TOOLS = ("attempt_completion", "ask_followup_question", "plan_mode_", "act_mode_")


def recognises(source: Source) -> bool:
    """The first message is a task in tags, and the editor's state comes with it."""
    if not (source.opening.startswith("**User:**") or source.opening.lstrip().startswith("[")):
        return False
    _, first = next(_messages(source), ("", {}))
    text = joined(first.get("content"))
    return bool(_OPENING.match(text)) and _ENVIRONMENT in text


def read(source: Source, recorder: Recorder) -> None:
    """Read the conversation. A user's message holds the results of the calls just before it."""
    calls: list[Call] = []
    for place, message in _messages(source):
        if message.get("role") == "user":
            _user(recorder, place, message.get("content"), calls)
            calls = []
        elif not message.get("isSummary"):
            calls = _assistant(recorder, place, message.get("content"))


def _messages(source: Source) -> Iterator[tuple[str, Record]]:
    if source.document is not None:
        yield from source.messages()
        return
    place = role = ""
    for is_marker, lines in groupby(source.lines(), key=lambda line: line[1] in _ROLES):
        if is_marker:
            number, marker = list(lines)[-1]
            place, role = f"line {number}", _ROLES[marker]
        else:
            text = "\n".join(line for _, line in lines).strip().removesuffix("---")
            yield place, {"role": role, "content": text}


def _user(recorder: Recorder, place: str, content: object, calls: list[Call]) -> None:
    results = [joined(b.get("content")) for b in mappings(content) if "tool_use_id" in b]
    text, _, environment = joined(content).partition(_ENVIRONMENT)
    if folder := _FOLDER.search(environment):
        recorder.cwd = folder[1]
    for call, result in zip(calls, results or _RESULT.split(text)[1:], strict=False):
        output = _RESULT.split(result, maxsplit=1)[-1].strip()
        status = _EXIT_CODE.match(output)
        if output.startswith(_NOT_DONE):
            call.cancel()
        else:
            call.settle(int(status[1]) if status else None, _BEFORE_OUTPUT.sub("", output))
    for part in [*results, text]:
        for _, typed in _TYPED.findall(part):
            recorder.user(place, _MENTION.sub("", typed))


def _assistant(recorder: Recorder, place: str, content: object) -> list[Call]:
    """Tools are blocks, XML in the text, or in an export `[Tool Use: name]` above a list."""
    text = _INTERRUPTION.sub("", joined(content).partition(_ENVIRONMENT)[0])
    recorder.assistant(place, _TOOL_FENCE.sub("", _TOOL.sub("", text)))
    tools = [
        (tag or name, _arguments(xml, listed)) for tag, xml, name, listed in _TOOL.findall(text)
    ]
    tools += [
        (string(b["name"]), mapping(b.get("input"))) for b in mappings(content) if "name" in b
    ]
    return [_call(recorder, place, name, arguments) for name, arguments in tools]


def _arguments(xml: str, listed: str) -> Record:
    _, *parts = _LISTED_ARGUMENT.split(listed)
    pairs = _ARGUMENT.findall(xml) or zip(parts[::2], parts[1::2], strict=True)
    return {key[0].lower() + key[1:]: value.strip() for key, value in pairs}


def _call(recorder: Recorder, place: str, name: str, arguments: Record) -> Call:
    if boxes := _CHECKBOX.findall(first_string(arguments, "task_progress", "todos")):
        todos = [{"content": text, "status": tick in "xX" and "completed"} for tick, text in boxes]
        recorder.call(place, "todowrite", {"todos": todos})
    if name.startswith(_SPEAKING_TOOLS):
        recorder.assistant(place, first_string(arguments, "result", "response", "question"))
    return recorder.call(place, name, arguments)
