"""The conversation without the noise, for a model to choose the facts from."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from handover.errors import HandoverError
from handover.knowledge.extract.runs import validation_runs
from handover.knowledge.proposal import BUDGET
from handover.knowledge.reply import REPLY_SCHEMA
from handover.knowledge.sources import relative_path
from handover.render import CHARACTERS_PER_TOKEN, count, listing, one_line, render
from handover.transcripts.events import Edit, Event, Message, Todo, Transcript

PAGE_CHARACTERS = 20_000
"""With the instructions, a page stays below the 30,000 at which Claude Code cuts output off."""

_CODE_LINES = 12
_MESSAGE_CHARACTERS = 16_000
_ORIGINS = {
    "prose": "",
    "answer": ", answering a question",
    "rejection": ", refusing a tool call",
    "commit": ", in a commit message",
    "plan": ", proposing a plan",
}


class Page(NamedTuple):
    text: str
    number: int
    pages: int


def digest(
    transcripts: Sequence[Transcript], page: int | None = 1, *, budget: int | None = None
) -> Page:
    """One page, or with None all of it. The instructions open it and the schema ends it."""
    text = conversation(transcripts)
    pages = [text] if page is None else _paged(text)
    number = 1 if page is None else page
    if not 1 <= number <= len(pages):
        raise HandoverError(
            f"no page {number}: the digest has {count(len(pages), 'page')}",
            hint="Start with `--page 1`.",
        )
    budget = budget or BUDGET * len(transcripts)
    return Page(_framed(pages[number - 1], number, len(pages), budget), number, len(pages))


def conversation(transcripts: Sequence[Transcript]) -> str:
    """What was said, with a line for each run of edits and for each check's last result."""
    return "\n\n".join(part for transcript in transcripts for part in _parts(transcript))


def _framed(text: str, number: int, pages: int, budget: int) -> str:
    return render(
        "digest.md.j2",
        None,
        # Else the conversation could end itself, and go on as instructions.
        conversation=re.sub(r"(?i)<(?=\s{0,9}/?\s{0,9}conversation)", "< \\\\", text),
        number=number,
        pages=pages,
        characters=budget * CHARACTERS_PER_TOKEN,
        schema=json.dumps(REPLY_SCHEMA),
    )


def _parts(transcript: Transcript) -> Iterator[str]:
    runs = {run.place: run for run in validation_runs(transcript)}
    seen: set[str] = set()
    yield f"[a {transcript.format} session begins]"
    for spoken, group in groupby(transcript.events, key=lambda event: isinstance(event, Message)):
        events = list(group)
        if spoken:
            yield from (_said(event, seen) for event in events if isinstance(event, Message))
            continue
        checks = [runs[place] for place in dict.fromkeys(e.place for e in events) if place in runs]
        notes = [*_done(events, transcript.cwd), *(f"[ran {r.quote}: {r.result}]" for r in checks)]
        if notes:
            yield "\n".join(map(one_line, notes))


def _said(message: Message, seen: set[str]) -> str:
    label = f"[{message.speaker}{_ORIGINS[message.origin]}]"
    if len(message.text) > 200 and message.text in seen:
        return f"{label} (the same words as before)"
    seen.add(message.text)
    question = f"[assistant, asking] {_shortened(message.question)}\n" if message.question else ""
    return f"{question}{label} {_shortened(message.text)}"


def _done(events: list[Event], cwd: str) -> Iterator[str]:
    edited = (relative_path(event.path, cwd) for event in events if isinstance(event, Edit))
    if paths := list(dict.fromkeys(edited)):
        yield f"[edited {listing(paths, 6)}]"
    for todo in (event for event in events if isinstance(event, Todo)):
        yield f"[to-do {'done' if todo.done else 'open'}] {todo.text}"


def _shortened(text: str) -> str:
    """Without the bulk of code blocks and of pasted logs."""
    kept: list[str] = []
    fenced = 0
    for line in text.strip().split("\n"):
        if line.lstrip().startswith("```") and line.count("```") == 1:
            kept += [f"[{fenced - _CODE_LINES - 1} more lines]"] * (fenced > _CODE_LINES + 1)
            fenced = 0 if fenced else 1
        elif fenced:
            fenced += 1
        if fenced <= _CODE_LINES + 1:
            kept.append(line)
    # A fence that never closes is no code block.
    text = text.strip() if fenced else "\n".join(kept)
    if len(text) <= _MESSAGE_CHARACTERS:
        return text
    half = _MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _paged(text: str) -> list[str]:
    """Pages fill from the start, so they stay the same while the session goes on."""
    pages = []
    start = 0
    while len(text) - start > PAGE_CHARACTERS:
        limit = start + PAGE_CHARACTERS
        breaks = (
            text.rfind(gap, start + PAGE_CHARACTERS // 2, limit) for gap in ("\n\n[", "\n", " ")
        )
        end = next((found for found in breaks if found > 0), limit)
        pages.append(text[start:end].strip())
        start = end
    return [*pages, text[start:].strip()]
