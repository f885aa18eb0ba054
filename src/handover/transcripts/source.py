"""The bytes of a transcript as lines, JSON records or one JSON document, within stated limits."""

import io
import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from handover.errors import HandoverError
from handover.transcripts.fields import Record, array, mapping, mappings, messages_in

MB = 1024 * 1024
MAX_PIECE = 64 * MB
"""Of what has to be in memory at once: one line, or a transcript that is one JSON document."""

OPENING_SIZE = 64 * 1024
OPENING_LINES = 10
_OPENING_RECORDS = 200
_QUICKLY_AFTER = 4 * MB
"""Hooks read transcripts too, and loading the quicker parser pays only for a long one."""
_DOCUMENT_START = re.compile(r'\s*(?:\{\s*(?:"|\Z)|\[\s*[{\]])')
_DECODER = json.JSONDecoder(strict=False)


class Source:
    """One transcript's text. Each method reads from the start, and holds one line at a time."""

    def __init__(self, name: str, stream: IO[bytes], path: Path | None = None) -> None:
        self.name = name
        self.path = path
        """Where the file is, if all of it is being read."""
        self.characters = 0
        self.damaged = 0
        self._document_size = 0
        self._text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its ending."""
        self._text.seek(0)
        self.characters = self.damaged = number = 0
        while line := self._text.readline(MAX_PIECE + 1):
            number += 1
            if len(line) > MAX_PIECE:
                raise too_large(f"{self.name}:{number}: the line", MAX_PIECE)
            self.characters += len(line)
            yield number, line.removesuffix("\n")

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each object of JSON Lines, or of an array, with its place. The rest counts as damaged."""
        if self._is_array:
            yield from self.messages()
            return
        for number, line in self.lines():
            whole = self.characters > _QUICKLY_AFTER and _read_quickly(line)
            for record in [whole] if whole else self._records_on(number, line):
                yield f"line {number}", record

    def messages(self) -> Iterator[tuple[str, Record]]:
        """Each object in the list of messages of a one-document transcript, with its place."""
        document = self.document
        messages = document if isinstance(document, list) else messages_in(mapping(document))
        self.characters, self.damaged = self._document_size, 0
        for number, message in enumerate(array(messages), 1):
            if isinstance(message, dict):
                yield f"message {number}", message
            else:
                self.damaged += 1

    @cached_property
    def opening(self) -> str:
        """The first text of the file, to recognise its format by."""
        self._text.seek(0)
        return self._text.read(OPENING_SIZE)

    @cached_property
    def opening_records(self) -> list[Record]:
        """The first objects of JSON Lines, or of an array, to recognise the format by."""
        if self._is_array:
            return mappings(self.document)[:_OPENING_RECORDS]
        found: list[Record] = []
        prose = 0
        for number, line in islice(self.lines(), _OPENING_RECORDS):
            if line.lstrip().startswith("{"):
                found += self._records_on(number, line)
            else:
                prose += bool(line.strip())
            if found and number >= OPENING_LINES and self.characters > OPENING_SIZE:
                break
        # A chat in Markdown may quote a record or two.
        return found if len(found) >= prose else []

    @cached_property
    def document(self) -> Any:
        """The whole file as one JSON value, or None if it is JSON Lines or no JSON at all."""
        if not _DOCUMENT_START.match(self.opening) or self._is_json_lines():
            return None
        self._text.seek(0)
        text = self._text.read(MAX_PIECE + 1)
        self._document_size = len(text)
        if len(text) > MAX_PIECE:
            raise too_large(f"{self.name}: the JSON document", MAX_PIECE)
        try:
            return _DECODER.decode(text)
        except RecursionError:
            raise _too_deep(self.name) from None
        except ValueError as error:
            raise HandoverError(
                f"{self.name}:{getattr(error, 'lineno', 1)}: the JSON is broken or cut off "
                f"({getattr(error, 'msg', 'a number is too long')})",
                hint="Export the session again, or wait until the agent has finished writing it.",
            ) from None

    @property
    def _is_array(self) -> bool:
        return self.opening.lstrip().startswith("[") and isinstance(self.document, list)

    def _is_json_lines(self) -> bool:
        # Inside a document of several lines, objects are indented or followed by a comma.
        lines = [line for _, line in islice(self.lines(), OPENING_LINES) if line.strip()]
        first = lines[0].strip()
        if first == "{" or (first.startswith("[") and not first.endswith("}")):
            return False
        return len(lines) > 1 and any(line[0] == "{" and line.rstrip()[-1] == "}" for line in lines)

    def _records_on(self, number: int, line: str) -> list[Record]:
        # Two writers sometimes leave two objects on one line, and a live file ends in mid-line.
        found: list[Record] = []
        line = line.strip()
        position = 0
        while position < len(line):
            try:
                record, position = _DECODER.raw_decode(line, position)
            except RecursionError:
                raise _too_deep(f"{self.name}:{number}") from None
            except ValueError:
                record = None
            if not isinstance(record, dict):
                self.damaged += 1
                break
            found.append(record)
        return found


def _read_quickly(line: str) -> Record:
    """A flawless line's object, in half the time that `json` takes; empty for any other line."""
    import pydantic_core

    try:
        return mapping(pydantic_core.from_json(line, cache_strings="keys"))
    except ValueError:
        return {}


def too_large(what: str, limit: int) -> HandoverError:
    """The refusal of input past a limit of size."""
    return HandoverError(
        f"{what} is larger than the limit of {limit // MB:,} MB",
        hint="Pass a part of the session, such as the last lines of a JSON Lines file.",
    )


def _too_deep(place: str) -> HandoverError:
    return HandoverError(
        f"{place}: the JSON is nested more deeply than the limit of about 1,000 levels",
        hint="No agent writes that; remove the line, or check that this is a transcript.",
    )
