"""GitHub Copilot CLI: `~/.copilot/session-state/<session>/events.jsonl`."""

import re

from handover.transcripts.fields import Record, mapping, string
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source
from handover.transcripts.tools import Call

_EXIT_CODE = re.compile(r"<(?:exited|shellId: \S+ completed) with exit code (-?\d{1,10})>\s*\Z")
_STILL_RUNNING = re.compile(r"<command (?:with (?:shell)?[iI]d: |started .*?shellId: )([\w-]+)")
_ANSWER = re.compile(r"User (?:responded|selected): ")
_TRAILER_SIZE = 400


def recognises(source: Source) -> bool:
    """Events have dotted types and their content under `data`."""
    return any(
        record.get("type") in ("session.start", "user.message", "assistant.message")
        and "data" in record
        for record in source.opening_records
    )


def read(source: Source, recorder: Recorder) -> None:
    """Read the main agent's events; those of its sub-agents are in the same file."""
    shells: dict[str, Call] = {}
    for place, record in source.records():
        kind, data = string(record.get("type")), mapping(record.get("data"))
        recorder.checkpoint(string(record.get("id")) or place)
        if kind == "tool.execution_start":
            _start(recorder, shells, place, data)
        elif kind == "tool.execution_complete":
            _complete(recorder, shells, place, data)
        elif data.get("parentToolCallId") or record.get("agentId"):
            continue
        elif kind == "user.message":
            if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
                recorder.user(place, string(data.get("content")))
        elif kind == "assistant.message":
            recorder.assistant(place, string(data.get("content")))
        else:
            _session_event(recorder, place, kind, data)


def _session_event(recorder: Recorder, place: str, kind: str, data: Record) -> None:
    if kind in ("session.start", "session.context_changed"):
        context = mapping(data.get("context")) or data
        recorder.session = recorder.session or string(data.get("sessionId"))
        recorder.cwd = recorder.cwd or string(context.get("cwd"))
    elif kind == "session.task_complete":
        recorder.assistant(place, string(data.get("summary")))
    elif kind == "session.snapshot_rewind":
        recorder.rewind(string(data.get("upToEventId")))


def _start(recorder: Recorder, shells: dict[str, Call], place: str, data: Record) -> None:
    name, call_id = string(data.get("toolName")), string(data.get("toolCallId"))
    arguments = mapping(data.get("arguments")) or {"input": data.get("arguments")}
    if name in ("read_bash", "read_powershell"):
        recorder.expect(call_id, shells.get(str(arguments.get("shellId")), Call()))
    else:
        recorder.call(place, name, arguments, call_id)


def _complete(recorder: Recorder, shells: dict[str, Call], place: str, data: Record) -> None:
    call = recorder.answered(string(data.get("toolCallId")))
    output = string(mapping(data.get("result")).get("content"))
    trailer = max(0, len(output) - _TRAILER_SIZE)
    if status := _EXIT_CODE.search(output, trailer):
        call.settle(int(status[1]), output[: status.start()])
    elif data.get("success") is False:
        call.cancel()
        error = string(mapping(data.get("error")).get("message"))
        if error.startswith("The user rejected"):
            recorder.user(place, error.partition("eedback:")[2], "rejection")
    elif call.questions and (answer := _ANSWER.match(output)):
        question = string(call.questions[0].get("question"))
        recorder.user(place, output[answer.end() :], "answer", question)
    elif shell := _STILL_RUNNING.search(output, trailer):
        shells[shell[1]] = call
        call.settle(None, output[: shell.start()])
    else:
        call.settle(None, output)
