"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.json`, or `.jsonl`."""

import re
from itertools import chain

from handover.transcripts.fields import (
    Record,
    embedded,
    first_string,
    joined,
    mapping,
    mappings,
    string,
    texts,
)
from handover.transcripts.recorder import Recorder, Step
from handover.transcripts.source import Source

_STATUS_LINE = re.compile(
    r"^(?:Exit Code|Signal|Process Group PGID|Background PIDs): (.*)\n?", re.M
)
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"[/?][\w:-]*(?:\s+|\Z)")
_SUMMARY_REPLY = "Got it. Thanks for the additional context!"

_Files = dict[str, str]
"""The text of each Markdown file that the agent wrote, by name. A plan is given only as a path."""


def recognises(source: Source) -> bool:
    """The header names a session and a project."""
    return _header(source).keys() >= {"sessionId", "projectHash"}


def read(source: Source, recorder: Recorder) -> None:
    """Read a whole document, or replay the changes that a JSON Lines file holds."""
    header = _header(source)
    recorder.session = string(header.get("sessionId"))
    recorder.subagent = header.get("kind") == "subagent"
    files: _Files = {}
    if source.document is not None:
        for place, message in source.messages():
            recorder.steps += _steps(place, message, files)
        return
    # A message is written again whenever it changes: the last copy counts, at the first's position.
    messages: dict[str, list[Step]] = {}
    for place, record in source.records():
        if "$rewindTo" in record:
            while messages and messages.popitem()[0] != record["$rewindTo"]:
                pass
        elif history := mappings(mapping(record.get("$set", record)).get("messages")):
            _replace_history(messages, place, history, files)
        elif "type" in record:
            messages[string(record.get("id")) or place] = _steps(place, record, files)
    recorder.steps += chain.from_iterable(messages.values())


def _header(source: Source) -> Record:
    return mapping(source.document) or next(iter(source.opening_records), {})


def _replace_history(
    messages: dict[str, list[Step]], place: str, history: list[Record], files: _Files
) -> None:
    """Follow the model's new history, but keep the turns that it lost only to compression."""
    current = {
        string(message.get("id")) or f"{place}.{number}": message
        for number, message in enumerate(history)
    }
    if not any("<state_snapshot>" in joined(message.get("content")) for message in history):
        while messages and next(reversed(messages)) not in current:
            messages.popitem()
    for key, message in current.items():
        if key not in messages:
            messages[key] = _steps(place, message, files)


def _steps(place: str, message: Record, files: _Files) -> list[Step]:
    recorder = Recorder()
    if message.get("type") == "user":
        text = "\n".join(texts(message.get("displayContent") or message.get("content")))
        text = text.partition("--- Content from referenced files ---")[0]
        if command := _SLASH_COMMAND.match(text):
            # `/plan add retries` carries a request, `/model flash` only a setting.
            text = request if " " in (request := text[command.end() :].strip()) else ""
        recorder.user(place, text)
    elif message.get("type") == "gemini":
        text = "".join(texts(message.get("content")))
        recorder.assistant(place, text.removeprefix(_SUMMARY_REPLY))
        for tool_call in mappings(message.get("toolCalls")):
            _call(recorder, place, tool_call, files)
    return recorder.steps


def _call(recorder: Recorder, place: str, tool_call: Record, files: _Files) -> None:
    name, arguments = string(tool_call.get("name")), mapping(tool_call.get("args"))
    path = first_string(arguments, "file_path", "plan_path", "plan_filename")
    file = path.replace("\\", "/").rpartition("/")[2]
    if name == "exit_plan_mode":
        arguments = {"plan": files.get(file)} | arguments
    elif file.endswith(".md") and tool_call.get("status") == "success":
        files[file] = _edited(files.get(file, ""), arguments)
    call = recorder.call(place, name, arguments)
    result = next(iter(mappings(tool_call.get("result"))), {})
    response = mapping(mapping(result.get("functionResponse")).get("response"))
    output = string(response.get("output"))
    if tool_call.get("status") in ("error", "cancelled"):
        call.cancel()
    elif call.questions:
        answers = mapping(embedded(output).get("answers"))
        for number, question in enumerate(call.questions):
            answer = string(answers.get(str(number)))
            recorder.user(place, answer, "answer", string(question.get("question")))
    elif call.name == "exit_plan_mode" and output.startswith("Plan rejected"):
        call.cancel()
        feedback = output.partition("User feedback:")[2].partition("\n\nThe plan is stored")[0]
        recorder.user(place, feedback, "rejection")
    elif output and call.events:
        # The exit code is written only when it is not 0.
        exit_code = int([0, *_EXIT_CODE.findall(output)][-1])
        call.settle(exit_code, _STATUS_LINE.sub("", output.removeprefix("Output: ")))


def _edited(text: str, arguments: Record) -> str:
    old, new = string(arguments.get("old_string")), string(arguments.get("new_string"))
    # The same call comes again whenever its message changes.
    is_done = not old or (old in new and new in text)
    return string(arguments.get("content")) or (text if is_done else text.replace(old, new))
