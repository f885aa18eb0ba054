"""OpenCode: the document that `opencode export` writes."""

from handover.transcripts.fields import Record, array, integer, mapping, mappings, string, texts
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source


def recognises(source: Source) -> bool:
    """One document with `info` and `messages`."""
    document = mapping(source.document)
    return "id" in mapping(document.get("info")) and "messages" in document


def read(source: Source, recorder: Recorder) -> None:
    """Read the messages up to the first that was undone, without compaction summaries."""
    session = source.document["info"]
    recorder.session = string(session.get("id"))
    recorder.cwd = string(session.get("directory"))
    recorder.subagent = bool(session.get("parentID"))
    first_undone = mapping(session.get("revert")).get("messageID")
    for place, message in source.messages():
        info = mapping(message.get("info"))
        if first_undone and info.get("id") == first_undone:
            break
        if info.get("summary") is True:  # On a user's message `summary` is an object of diffs.
            continue
        say = recorder.user if info.get("role") == "user" else recorder.assistant
        for part in mappings(message.get("parts")):
            if part.get("type") == "tool":
                _call(recorder, place, string(part.get("tool")), mapping(part.get("state")))
            elif part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
                say(place, string(part.get("text")))


def _call(recorder: Recorder, place: str, name: str, state: Record) -> None:
    call = recorder.call(place, name, mapping(state.get("input")))
    metadata = mapping(state.get("metadata"))
    if state.get("status") == "error":
        call.cancel()
        error = string(state.get("error"))
        recorder.user(place, error.partition("with the following feedback:")[2], "rejection")
        return
    call.settle(integer(metadata.get("exit")), string(state.get("output")))
    for question, chosen in zip(call.questions, array(metadata.get("answers")), strict=False):
        recorder.user(place, ", ".join(texts(chosen)), "answer", string(question.get("question")))
