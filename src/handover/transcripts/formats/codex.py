"""Codex: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, or `.jsonl.zst`.

Each text is stored two or three times. Only `response_item` records are written in every
history mode, so the conversation is read from those. After a revert or a fork, a paginated
thread goes on in a new file that names the old one.
"""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from handover.transcripts.fields import (
    Record,
    embedded,
    first_string,
    integer,
    joined,
    mapping,
    string,
    texts,
)
from handover.transcripts.recorder import Recorder, user_messages
from handover.transcripts.source import Source, open_source
from handover.transcripts.tools import Call

_MOST_FILES = 50

_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_NEVER_RAN = re.compile(
    r"aborted|rejected|failed in sandbox|execution error|verification failed|failed to parse"
    r"|exec_command failed",
    re.IGNORECASE,
)
_JS_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SCRIPTED = re.compile(rf'\bcmd"?: ?({_JS_STRING})|((?<!\\)(?="\*\*\* Begin Patch){_JS_STRING})')
_HEADER_SIZE = 400


def recognises(source: Source) -> bool:
    """Records are `{type, payload}` envelopes; the earliest releases wrote bare items."""
    return any(
        (record.get("type") in ("session_meta", "response_item") and "payload" in record)
        or record.get("record_type") == "state"
        or record.keys() >= {"id", "timestamp", "instructions"}
        for record in source.opening_records
    )


def read(source: Source, recorder: Recorder) -> None:
    """Read the items sent to and from the model, and apply rollbacks."""
    session = _Session(recorder)
    _describe(recorder, source.opening_records[0])
    for place, record in chain(_inherited_records(source), source.records()):
        kind, payload = record.get("type"), mapping(record.get("payload"))
        if kind == "response_item":
            session.item(place, payload)
        elif kind == "event_msg":
            session.event(payload)
        elif not payload:
            session.item(place, record)


def _describe(recorder: Recorder, header: Record) -> None:
    meta = mapping(header.get("payload")) or header
    recorder.session = string(meta.get("id"))
    recorder.cwd = string(meta.get("cwd"))
    recorder.subagent = "subagent" in mapping(meta.get("source"))


def _inherited_records(source: Source, seen: tuple[Path, ...] = ()) -> Iterator[tuple[str, Record]]:
    """The records of earlier files that this one continues, as far as those are still there."""
    header = next(iter(source.opening_records), {})
    base = mapping(mapping(header.get("payload")).get("history_base"))
    file = _earlier_file(source.path, string(base.get("thread_id"))) if source.path else None
    if not file or file in seen or len(seen) >= _MOST_FILES:
        return
    end = integer(base.get("end_ordinal_exclusive"))
    with open_source(file) as earlier:
        yield from _inherited_records(earlier, (*seen, file))
        for place, record in earlier.records():
            if end is not None and (integer(record.get("ordinal")) or 0) >= end:
                break
            yield f"{place} of {file.name}", record


def _earlier_file(later: Path, rollout: str) -> Path | None:
    if not re.fullmatch(r"[\w-]{1,80}", rollout):
        return None
    later = later.resolve()
    name = f"rollout-*{rollout}.jsonl*"
    files = list(later.parent.glob(name))
    for folder in later.parents[:4]:
        if folder.name in ("sessions", "archived_sessions"):
            files += folder.parent.glob(f"sessions/*/*/*/{name}")
            files += folder.parent.glob(f"archived_sessions/{name}")
    # The plain file sorts before its compressed copy.
    return min((file for file in files if file != later), default=None)


class _Session:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.turns: list[str] = []
        self.running: dict[str, Call] = {}

    def item(self, place: str, item: Record) -> None:
        kind, call_id = item.get("type"), string(item.get("call_id"))
        if kind == "message":
            self._message(place, item)
        elif kind == "function_call":
            self._call(place, string(item.get("name")), embedded(item.get("arguments")), call_id)
        elif kind == "custom_tool_call":
            self._call(place, string(item.get("name")), {"input": item.get("input")}, call_id)
        elif kind == "local_shell_call":
            self._call(place, "shell", mapping(item.get("action")), call_id)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._result(place, self.recorder.answered(call_id), joined(item.get("output")))

    def event(self, event: Record) -> None:
        if event.get("type") == "thread_rolled_back":
            count = integer(event.get("num_turns")) or 0
            if count > 0 and self.turns:
                self.recorder.rewind(self.turns[-count:][0])
                del self.turns[-count:]

    def _message(self, place: str, item: Record) -> None:
        parts = texts(item.get("content"))
        if item.get("role") == "assistant":
            self.recorder.assistant(place, "\n".join(parts))
        elif item.get("role") == "user":
            typed = [message for part in parts for message in user_messages(place, part)]
            # A custom prompt without arguments is a turn too, though none of it was typed.
            if typed or any("## User Input" in part for part in parts):
                self.turns.append(place)
                self.recorder.checkpoint(place)
            self.recorder.steps += typed

    def _call(self, place: str, name: str, arguments: Record, call_id: str) -> None:
        if name == "write_stdin":
            self.recorder.expect(
                call_id, self.running.get(str(arguments.get("session_id")), Call())
            )
        elif name == "exec":
            self._script(place, first_string(arguments, "input"), call_id)
        else:
            self.recorder.call(place, name, arguments, call_id)

    def _script(self, place: str, script: str, call_id: str) -> None:
        """`exec` runs JavaScript that calls the other tools. Its status says nothing of theirs."""
        calls = [
            self.recorder.call(
                place,
                "exec_command" if command else "apply_patch",
                embedded(f'{{"cmd": {command}}}' if command else f'{{"input": {patch}}}'),
            )
            for command, patch in _SCRIPTED.findall(script)
        ]
        if len(calls) == 1:  # With more, nothing says which output is whose.
            calls[0].name = "exec"
            self.recorder.expect(call_id, calls[0])

    def _result(self, place: str, call: Call, output: str) -> None:
        if call.questions:
            answers = mapping(embedded(output).get("answers"))
            for question in call.questions:
                chosen = texts(mapping(answers.get(string(question.get("id")))).get("answers"))
                answer = "\n".join(text.removeprefix("user_note: ") for text in chosen)
                self.recorder.user(place, answer, "answer", string(question.get("question")))
        elif call.name == "exec":
            call.settle(None, output)
        elif call.events:
            self._outcome(call, output)

    def _outcome(self, call: Call, output: str) -> None:
        header, _, body = output.partition("Output:\n")
        exit_code = None
        if wrapped := output.startswith('{"') and embedded(output):
            exit_code = integer(mapping(wrapped.get("metadata")).get("exit_code"))
            body = string(wrapped.get("output"))
        elif status := _EXIT_CODE.search(header, 0, _HEADER_SIZE):
            exit_code = int(status[1])
        elif process := _STILL_RUNNING.search(header, 0, _HEADER_SIZE):
            self.running[process[1]] = call
        elif _NEVER_RAN.search(header.partition("\n")[0], 0, _HEADER_SIZE):
            call.cancel()
        else:
            body = body or output
        if exit_code and call.name == "apply_patch":
            call.cancel()
        call.settle(exit_code, body)
