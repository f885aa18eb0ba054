"""Cursor: `~/.cursor/projects/<slug>/agent-transcripts/<id>/<id>.jsonl`. It has no tool results."""

import re

from handover.transcripts.fields import Record, mapping, mappings, string, texts
from handover.transcripts.recorder import Recorder
from handover.transcripts.source import Source

_BACKGROUND_PROMPT = "Briefly inform the user about the task result"
_PROJECT_SLUG = re.compile(r"\.cursor[/\\]projects[/\\]([\w-]{1,300})")
# Reasoning is glued on after the answer, and only its third person gives it away.
_REASONING = re.compile(r"^The user (?:wants|wanted|asked|asks|said|is \w+ing)\b", re.MULTILINE)


def recognises(source: Source) -> bool:
    """Records have a `role` beside a `message`."""
    return any(
        "role" in record and isinstance(record.get("message"), dict)
        for record in source.opening_records
    )


def read(source: Source, recorder: Recorder) -> None:
    """Read the conversation, without the replies to Cursor's own prompts about finished jobs."""
    about_old_job = False
    paths = [source.name]
    for place, record in source.records():
        content = mapping(record.get("message")).get("content")
        if record.get("role") == "user":
            about_old_job = any(_BACKGROUND_PROMPT in text for text in texts(content))
            for text in texts(content):
                recorder.user(place, _query(text))
        elif record.get("role") == "assistant":
            for text in [] if about_old_job else texts(content):
                answer = _REASONING.split(text, maxsplit=1)[0]
                recorder.assistant(place, answer.rstrip().removesuffix("[REDACTED]"))
            for block in mappings(content):
                if block.get("type") == "tool_use":
                    paths.append(_call(recorder, place, block))
    recorder.cwd = _project_folder(paths) or recorder.cwd


def _query(text: str) -> str:
    _, tag, rest = text.partition("<user_query>")
    return rest.partition("</user_query>")[0] if tag else text


def _call(recorder: Recorder, place: str, block: Record) -> str:
    """Record a tool call, and give the path that it names."""
    arguments = mapping(block.get("input")) or {"input": block.get("input")}
    recorder.cwd = recorder.cwd or string(arguments.get("working_directory"))
    recorder.call(place, string(block.get("name")), arguments)
    return string(arguments.get("path"))


def _project_folder(paths: list[str]) -> str:
    """The folder whose slug names the project's folder under `~/.cursor`. No record gives it."""
    slug = next((found[1] for path in paths if (found := _PROJECT_SLUG.search(path))), "")
    words = r"[\W_]+".join(re.findall(r"[^\W_]+", slug))
    folder = re.compile(rf"\W?{words}(?=[/\\])", re.IGNORECASE)
    return next((found[0] for path in paths if words and (found := folder.match(path))), "")
