"""pi: `~/.pi/agent/sessions/<folder>/<time>_<id>.jsonl`."""

import re

from handover.transcripts.fields import Record, integer, joined, mapping, mappings, string
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_EXIT_CODE = re.compile(r"\s*Command exited with code (\d{1,10})$")


def recognises(source: Source) -> bool:
    """The first record is a `session` with a folder."""
    header = next(iter(source.opening_records), {})
    return header.get("type") == "session" and "cwd" in header


def read(source: Source, recorder: Recorder) -> None:
    """Read the branch that the session ended on. The oldest files have no ids, and one branch."""
    branch = _last_branch(source)
    for place, record in source.records():
        if record.get("type") == "session":
            recorder.session, recorder.cwd = string(record.get("id")), string(record.get("cwd"))
        elif not branch or string(record.get("id")) in branch:
            _message(recorder, place, mapping(record.get("message")))


def _last_branch(source: Source) -> set[str]:
    parents = {
        string(record.get("id")): string(record["parentId"])
        for _, record in source.records()
        if "parentId" in record
    }
    branch: set[str] = set()
    entry = next(reversed(parents), "")
    while entry and entry not in branch:
        if entry not in parents:
            return set()  # A damaged line broke the chain, and must not take the past with it.
        branch.add(entry)
        entry = parents[entry]
    return branch


def _message(recorder: Recorder, place: str, message: Record) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        recorder.user(place, joined(content))
    elif role == "assistant":
        recorder.assistant(place, joined(content))
        for block in mappings(content):
            if block.get("type") == "toolCall":
                name, arguments = string(block.get("name")), mapping(block.get("arguments"))
                recorder.call(place, name, arguments, string(block.get("id")))
    elif role == "toolResult":
        call, output = recorder.answered(string(message.get("toolCallId"))), joined(content)
        if not message.get("isError"):
            call.settle(0, output)
        elif failure := _EXIT_CODE.search(output[-50:]):
            call.settle(int(failure[1]), output.removesuffix(failure[0]))
        else:
            call.cancel()
    elif role == "bashExecution" and not message.get("cancelled"):
        call = recorder.call(place, "bash", message)
        call.settle(integer(message.get("exitCode")), string(message.get("output")))
