"""Role and content JSON, as model APIs take it: an array, `{"messages": [...]}` or JSON Lines."""

from collections.abc import Iterator

from handover.transcripts.fields import (
    Record,
    embedded,
    joined,
    mapping,
    mappings,
    messages_in,
    string,
    texts,
)
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_USER_ROLES = ("user", "human")
_AGENT_ROLES = ("assistant", "ai", "model", "agent")


def recognises(source: Source) -> bool:
    """Some message has a `role`, or the list of messages is there and empty."""
    document = source.document
    if document == [] or mapping(document).get("messages") == []:
        return True
    records = mappings(document) or [mapping(document), *source.opening_records]
    return any(
        "role" in message and message.keys() & {"content", "parts", "text"}
        for record in records
        for message in mappings(messages_in(record)) or [record]
    )


def read(source: Source, recorder: Recorder) -> None:
    """Read text, and tool calls in the shapes of the OpenAI and Anthropic APIs."""
    for place, message in _messages(source):
        role = string(message.get("role")).lower()
        content = message.get("content") or message.get("parts") or message.get("text")
        if role == "tool":
            recorder.answered(string(message.get("tool_call_id"))).settle(None, joined(content))
        elif role in _USER_ROLES:
            for text in texts(content):
                recorder.user(place, text)
        elif role in _AGENT_ROLES:
            recorder.assistant(place, joined(content))
        for block in mappings(content) + mappings(message.get("tool_calls")):
            _tool_block(recorder, place, block)


def _messages(source: Source) -> Iterator[tuple[str, Record]]:
    if source.document is not None and "role" not in mapping(source.document):
        yield from source.messages()
        return
    for place, record in source.records():
        for message in mappings(messages_in(record)) or [record]:
            yield place, message


def _tool_block(recorder: Recorder, place: str, block: Record) -> None:
    if block.get("type") == "tool_result":
        recorder.answered(string(block.get("tool_use_id"))).settle(
            None, joined(block.get("content"))
        )
    elif block.get("type") == "tool_use" or "function" in block:
        function = mapping(block.get("function")) or block
        arguments = embedded(function.get("arguments") or function.get("input"))
        recorder.call(place, string(function.get("name")), arguments, string(block.get("id")))
