"""Opening a transcript: a file or standard input, compressed or not."""

import io
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import zstandard

from handover.errors import HandoverError
from handover.transcripts.source import MB, OPENING_LINES, OPENING_SIZE, Source, too_large

MAX_SIZE = 1024 * MB
"""Of a whole transcript, once decompressed."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_COMPRESSED_CHUNK = 1024  # This much can grow to 32 MB.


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
            raise too_large(f"{name}: the transcript", MAX_SIZE)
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
                raise too_large(f"{name}: the transcript", MAX_SIZE)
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
