"""Templates, token estimates and text that is safe to print."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING

from handover.errors import HandoverError
from handover.files import shipped
from handover.model import KINDS

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment

OVERRIDES = ".handover/templates"
CHARACTERS_PER_TOKEN = 4

# Terminal escapes, direction overrides, and the stand-ins for bytes that were not UTF-8.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def estimate_tokens(text: str) -> int:
    return ceil(len(text) / CHARACTERS_PER_TOKEN)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shortened(text: str, most: int) -> str:
    """A text, or its first `most` characters and an ellipsis."""
    return text if len(text) <= most else f"{text[:most]}…"


def count(number: int, singular: str, plural: str = "") -> str:
    """`1 entry`, `2 entries`."""
    return f"{number} {singular if number == 1 else plural or singular + 's'}"


def listing(names: list[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def render(template: str, root: Path | None, /, **context: object) -> str:
    """Fill a shipped template, or the override in the repository at `root`.

    A clone can bring an override, so a template gets plain data and our helper functions, never
    an object with methods of its own. Only `.html.j2` templates escape what they are given.
    """
    environment = _environment(root)
    plain = {
        name: _as_helper(value) if isinstance(value, FunctionType) else _as_data(value)
        for name, value in context.items()
    }
    try:
        return environment.get_template(template).render(plain)
    except Exception as error:
        # An override is a user's program, and can fail in any way that Python can.
        if root is None or not (place := _override_at_fault(root, template, error)):
            raise
        raise HandoverError(
            f"{place}: {error}", hint="Fix the template, or delete it to use the shipped one."
        ) from error


def _as_helper(function: Callable[..., object]) -> Callable[..., object]:
    def helper(*arguments: object, **options: object) -> object:
        return _as_data(function(*arguments, **options))

    return helper


def _as_data(value: object) -> object:
    """Copy a value as text, numbers, lists and dicts. A record of ours becomes a dict."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Mapping):
        return {_as_data(key): _as_data(each) for key, each in value.items()}
    kind: type = type(value)
    if names := _record_attributes(kind):
        return {name: _as_data(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return [_as_data(each) for each in value]
    raise TypeError(f"a template cannot be given a {kind.__name__}")


@cache
def _record_attributes(kind: type) -> list[str]:
    """Return the fields and properties of a named tuple or a pydantic model; else nothing."""
    fields = list(getattr(kind, "_fields", None) or getattr(kind, "model_fields", ()))
    ours = [base for base in kind.__mro__ if base.__module__.startswith("handover.")]
    members = [member for base in ours for member in vars(base).items()]
    properties = [name for name, member in members if isinstance(member, property)]
    return fields + properties if fields else []


def _override_at_fault(root: Path, template: str, error: Exception) -> str | None:
    """Jinja puts each template's file and line into the traceback."""
    from traceback import extract_tb

    for frame in reversed(extract_tb(error.__traceback__)):
        if (file := Path(frame.filename)).is_relative_to(root / OVERRIDES):
            return f"{file.relative_to(root).as_posix()}:{frame.lineno}"
    if (root / OVERRIDES / template).is_file():
        return f"{OVERRIDES}/{template}"
    return OVERRIDES if any((root / OVERRIDES).glob("*.j2")) else None


def _overrides(root: Path | None) -> list[Path]:
    """The repository's folder of templates, if it has one."""
    if root is None or not (folder := root / OVERRIDES).is_dir():
        return []
    # A template is printed, so a link would let a repository read any file on the machine.
    for path in (folder, *folder.rglob("*")):
        if not Path(os.path.realpath(path)).is_relative_to(root.resolve() / OVERRIDES):
            raise HandoverError(
                f"{path.relative_to(root).as_posix()} leads outside {OVERRIDES}/",
                hint="Replace the link with a real file.",
            )
    return [folder]


@cache
def _environment(root: Path | None) -> "Environment":
    from jinja2 import FileSystemLoader, StrictUndefined, select_autoescape
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    folders = _overrides(root)
    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader([*folders, shipped("templates")], encoding="utf-8-sig"),
        autoescape=select_autoescape(["html.j2"]),
        bytecode_cache=None if folders else _compiled_templates(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(one_line=one_line, counted=count)
    environment.globals["kinds"] = [
        {"field": kind.field, "role": kind.role, "noun": kind.noun, "title": kind.title}
        for kind in KINDS.values()
    ]
    return environment


def _compiled_templates() -> "BytecodeCache":
    """Kept beside Python's own bytecode, which a user's repository cannot write to."""
    from jinja2.bccache import Bucket, FileSystemBytecodeCache

    class BestEffortCache(FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Bucket) -> None:
            with suppress(OSError):
                super().dump_bytecode(bucket)

        def get_source_checksum(self, source: str) -> str:
            # The options above change what a template compiles to.
            return super().get_source_checksum(f"{Path(__file__).stat().st_mtime_ns} {source}")

    return BestEffortCache(str(Path(__file__).with_name("__pycache__")))
