"""Opening a transcript, and reading it as lines, JSON records or one document, within limits."""

import io
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import zstandard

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

MAX_SIZE = 1024 * MB
"""Of a whole transcript, once decompressed."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_COMPRESSED_CHUNK = 1024  # This much can grow to 32 MB.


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
                raise _too_large(f"{self.name}:{number}: the line", MAX_PIECE)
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
            raise _too_large(f"{self.name}: the JSON document", MAX_PIECE)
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


@contextmanager
def open_source(source: Path | str) -> Iterator[Source]:
    """Open a transcript file, compressed or not; `-` is standard input."""
    path = None if str(source) == "-" else Path(source)
    name = str(path or "standard input")
    with _explained(name), ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        if not stream.seekable():
            stream = stack.enter_context(_spooled(name, iter(partial(stream.read, MB), b"")))
        if _is_compressed(stream):
            stream = stack.enter_context(_spooled(name, _decompressed(stream)))
        if stream.seek(0, io.SEEK_END) > MAX_SIZE:
            raise _too_large(f"{name}: the transcript", MAX_SIZE)
        yield Source(name, stream, path)


def open_start(path: Path) -> Source:
    """The first lines of a transcript file, as a transcript of their own."""
    with _explained(str(path)), path.open("rb") as file:
        stream = file
        if _is_compressed(file):
            reader: Any = zstandard.ZstdDecompressor().stream_reader(file)
            stream = io.BufferedReader(reader)
        start = stream.read(OPENING_SIZE)
        start += b"".join(stream.readline(MB) for _ in range(OPENING_LINES))
    # A one-document transcript says what it is before its messages, so close it there.
    header, key, _ = start.partition(b'"messages"')
    if key and b"}\n{" not in header.replace(b"\r", b""):
        start = header + b'"messages": []}'
    return Source(str(path), io.BytesIO(start))


def _read_quickly(line: str) -> Record:
    """A flawless line's object, in half the time that `json` takes; empty for any other line."""
    import pydantic_core

    try:
        return mapping(pydantic_core.from_json(line, cache_strings="keys"))
    except ValueError:
        return {}


def _too_large(what: str, limit: int) -> HandoverError:
    return HandoverError(
        f"{what} is larger than the limit of {limit // MB:,} MB",
        hint="Pass a part of the session, such as the last lines of a JSON Lines file.",
    )


def _too_deep(place: str) -> HandoverError:
    return HandoverError(
        f"{place}: the JSON is nested more deeply than the limit of about 1,000 levels",
        hint="No agent writes that; remove the line, or check that this is a transcript.",
    )


def _is_compressed(stream: IO[bytes]) -> bool:
    stream.seek(0)
    magic = stream.read(len(_ZSTD_MAGIC))
    stream.seek(0)
    return magic == _ZSTD_MAGIC


def _decompressed(stream: IO[bytes]) -> Iterator[bytes]:
    # The library's stream reader takes a file that was cut off for a whole one.
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    while chunk := frame.unused_data or stream.read(_COMPRESSED_CHUNK):
        if frame.eof:
            frame = decompressor.decompressobj()
        yield frame.decompress(chunk)
    if not frame.eof:
        raise zstandard.ZstdError("it is cut off")


@contextmanager
def _spooled(name: str, chunks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    """A copy that can be read twice, and whose size is known before any of it is parsed."""
    with tempfile.TemporaryFile() as copy:
        for chunk in chunks:
            copy.write(chunk)
            if copy.tell() > MAX_SIZE:
                raise _too_large(f"{name}: the transcript", MAX_SIZE)
        yield copy


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HandoverError(
            f"{name}: cannot read the transcript: {error.strerror}",
            hint="Name a transcript file; `handover compact --list` shows this repository's.",
        ) from None
    except zstandard.ZstdError as error:
        raise HandoverError(
            f"{name}: the compressed file is damaged ({error})", hint="Copy it again."
        ) from None
