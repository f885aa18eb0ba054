"""Loading transcripts so that nothing later in the pass can see a secret."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from handover.errors import HandoverError
from handover.output import tell, with_progress, working
from handover.secrets.scrub import scrub_all, shorten_homes
from handover.transcripts.events import Command, Edit, Event, Message, Todo, Transcript
from handover.transcripts.read import read_transcript

# What a fact can quote. Output and edited text are only weighed as evidence, and never shown.
_QUOTABLE: dict[type, tuple[str, ...]] = {
    Message: ("question", "text"),
    Command: ("command",),
    Todo: ("text",),
    Edit: (),
}

_READING = "Reading transcripts"


def load(source: Path | str) -> Transcript:
    """Read a transcript, `-` being standard input, and scrub it before any text is cut."""
    return _scrubbed([read_transcript(source)])[0]


def load_all(sources: Iterable[Path | str]) -> list[Transcript]:
    """Load several transcripts. A secret found in one of them is removed from them all."""
    return _scrubbed(list(map(read_transcript, with_progress(list(sources), _READING))))


def load_readable(paths: Sequence[Path]) -> list[Transcript]:
    """Load transcripts that were found rather than named, so an empty one is no error."""
    transcripts = []
    for number, path in enumerate(with_progress(paths, _READING), 1):
        # Nobody has named these, so a log too must say which were read.
        tell(f"[{number}/{len(paths)}] {shorten_homes(str(path))}")
        try:
            transcripts.append(read_transcript(path))
        except HandoverError as error:
            tell(f"  skipped: {error.message}")
    if not transcripts:
        hint = "`handover compact --list` shows this repository's transcripts."
        raise HandoverError("no transcript with messages in that time", hint=hint)
    return _scrubbed(transcripts)


def with_distinct_places(transcripts: Sequence[Transcript]) -> list[Transcript]:
    """Among several transcripts, `line 12` becomes `session 2, line 12`."""
    if len(transcripts) == 1:
        return list(transcripts)
    return [
        replace(transcript, events=_placed(transcript.events, f"session {number}"))
        for number, transcript in enumerate(transcripts, 1)
    ]


def joined(transcripts: Sequence[Transcript]) -> Transcript:
    """Join several sessions, oldest first, into one transcript."""
    events = tuple(event for transcript in transcripts for event in transcript.events)
    characters = sum(transcript.characters for transcript in transcripts)
    return replace(transcripts[-1], events=events, characters=characters)


def relative_path(path: str, cwd: str) -> str:
    """Make a path that the agent edited relative to the folder that it worked in."""
    path, cwd = path.replace("\\", "/"), cwd.replace("\\", "/")
    start = f"{cwd.rstrip('/')}/"
    # On Windows, one program writes `c:/work` where another writes `C:/Work`.
    is_inside = (
        path.lower().startswith(start.lower()) if cwd[1:2] == ":" else path.startswith(start)
    )
    return path[len(start) :] if cwd and is_inside else path


def _placed(events: Iterable[Event], session: str) -> tuple[Event, ...]:
    return tuple(replace(event, place=f"{session}, {event.place}") for event in events)


@working("Taking out secrets")
def _scrubbed(transcripts: list[Transcript]) -> list[Transcript]:
    events = [event for transcript in transcripts for event in transcript.events]
    said = (getattr(event, name) for event in events for name in _QUOTABLE[type(event)])
    secrets: set[str] = set()
    clean = scrub_all(said, secrets)
    return [
        replace(
            transcript,
            events=tuple(_cleaned(event, clean) for event in transcript.events),
            cwd=shorten_homes(transcript.cwd),
            secrets=frozenset(secrets),
        )
        for transcript in transcripts
    ]


def _cleaned(event: Event, clean: dict[str, str]) -> Event:
    if isinstance(event, Edit):
        return Edit(event.place, shorten_homes(event.path), event.text)
    for name in _QUOTABLE[type(event)]:
        text = getattr(event, name)
        if clean[text] != text:
            event = replace(event, **{name: clean[text]})  # type: ignore[arg-type]
    return event
