"""VS Code's Copilot Chat: the JSON document that "Chat: Export Chat" writes."""

import re
from itertools import groupby

from handover.transcripts.fields import (
    Record,
    array,
    first_string,
    integer,
    mapping,
    mappings,
    string,
    texts,
)
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_PROSE = (None, "markdownContent", "inlineReference")
_REFUSED = (False, {"type": 0}, {"type": 5})
"""The values of `isConfirmed` for a call that the user denied or skipped."""
_EDIT_FENCE = re.compile(r"\A\s*`{3,}\w*\s*\Z")
"""An edit is drawn inside a code block, whose two fences are parts of their own."""
_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def recognises(source: Source) -> bool:
    """One document with `requests`, and the name of who answered them."""
    return mapping(source.document).keys() >= {"requests", "responderUsername"}


def read(source: Source, recorder: Recorder) -> None:
    """Read each request and its response. A click on "Continue" is stored as a request too."""
    recorder.session = string(source.document.get("sessionId"))
    for place, request in source.messages():
        if not (request.get("confirmation") or request.get("isSystemInitiated")):
            recorder.user(place, string(mapping(request.get("message")).get("text")))
        parts = mappings(request.get("response"))
        for is_prose, run in groupby(parts, key=lambda part: part.get("kind") in _PROSE):
            if is_prose:
                recorder.assistant(place, "".join(map(_prose, run)))
            else:
                for part in run:
                    _action(recorder, place, part)


def _prose(part: Record) -> str:
    if target := mapping(part.get("inlineReference")):
        path = _path(target.get("uri") or target)
        return f"`{string(part.get('name') or target.get('name')) or path.rpartition('/')[2]}`"
    return _EDIT_FENCE.sub("\n", string((mapping(part.get("content")) or part).get("value")))


def _action(recorder: Recorder, place: str, part: Record) -> None:
    data = mapping(part.get("toolSpecificData"))
    if part.get("kind") in ("textEditGroup", "notebookEditGroup"):
        edits = (edit for group in array(part.get("edits")) for edit in mappings(group))
        text = "".join(string(edit.get("text")) for edit in edits)
        recorder.call(place, "edit", {"path": _path(part.get("uri")), "content": text})
    elif part.get("kind") == "questionCarousel":
        for question in mappings(part.get("questions")):
            answer = mapping(part.get("data")).get(string(question.get("id")))
            chosen = [text for each in mapping(answer).values() for text in texts(each)]
            asked = first_string(question, "message", "title")
            recorder.user(place, ", ".join(chosen or texts(answer)), "answer", asked)
    elif data.get("kind") == "terminal" and part.get("isConfirmed") not in _REFUSED:
        command = first_string(mapping(data.get("commandLine")), "userEdited", "original")
        call = recorder.call(place, "shell", {"command": command or data.get("command")})
        exit_code = integer(mapping(data.get("terminalCommandState")).get("exitCode"))
        call.settle(exit_code, string(mapping(data.get("terminalCommandOutput")).get("text")))
    elif todos := mappings(data.get("todoList")):
        recorder.call(place, "todowrite", {"todos": todos})


def _path(uri: object) -> str:
    return _DRIVE.sub("", string(mapping(uri).get("path")))
