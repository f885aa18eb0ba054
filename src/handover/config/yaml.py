"""YAML that people write, validated, with errors that name the line."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, tokens
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from handover.errors import HandoverError

MAX_BYTES = 1_000_000
_MOST_UNKNOWN_KEYS = 10

Model = TypeVar("Model", bound=BaseModel)
Element = TypeVar("Element")


def _as_list(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


Listed = Annotated[list[Element], BeforeValidator(_as_list)]
"""A list that may be written as its only element, or left empty."""


class _TextConstructor(RoundTripConstructor):
    """Leaves `007`, `1.10`, `true` and dates as typed; the schema says which are not text."""


for _tag in ("int", "float", "bool", "timestamp"):
    _TextConstructor.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def load_model(model: type[Model], data: bytes, source: str, context: object = None) -> Model:
    """Parse YAML (or JSON) and validate it. `source` names the file in errors."""
    return validate_model(model, parse_yaml(data, source), source, context)


def parse_yaml(data: bytes, source: str) -> object:
    """The document, with every scalar as text and every collection knowing its lines."""
    if len(data) > MAX_BYTES:
        raise HandoverError(
            f"{source}: larger than {MAX_BYTES:,} bytes", hint="Is it the right file?"
        )
    yaml = YAML()
    yaml.Constructor = _TextConstructor
    try:
        return yaml.load(data)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        message = f"{source}:{mark.line + 1}: not valid YAML: {error.problem}"
        raise HandoverError(message, hint=_syntax_hint(data, str(error.problem))) from error
    except YAMLError as error:
        raise HandoverError(f"{source}: not UTF-8 text", hint="Save it as UTF-8.") from error
    except RecursionError as error:
        raise HandoverError(f"{source}: nested too deeply", hint="Is it the right file?") from error


def refuse_dropped_text(text: str, source: str) -> None:
    """Refuse valid YAML of prose in which `#` or `&` would silently take words away.

    A comment is taken as meant after quotes, on a line of its own, or as `value  # comment`.
    """
    text = text.replace("\r\n", "\n")
    scanned = list(YAML(typ="safe", pure=True).scan(text))
    aliases = {token.value for token in scanned if isinstance(token, tokens.AliasToken)}
    for token, following in pairwise(scanned):
        if isinstance(token, tokens.AnchorToken) and token.value not in aliases:
            problem = f"YAML takes {'&' + token.value!r} for an anchor, and drops it"
            line = token.start_mark.line + 1
        elif cut := _cut_by_comment(text, token, following):
            problem = f"YAML takes {cut[1]!r} for the start of a comment, and drops the rest"
            line = text.count("\n", 0, cut.start(1)) + 1
        else:
            continue
        hint = "Put the value in quotes. Before a real comment, put two spaces: `value  # comment`."
        raise HandoverError(problem, hint=hint, path=source, line=line)


def _cut_by_comment(text: str, token: Any, following: Any) -> re.Match[str] | None:
    """Find a `#` where an unquoted value starts, goes on, or goes on in the next line."""
    gap = r"[ \t]+(?=#\S)"
    if isinstance(token, tokens.ScalarToken) and token.plain:
        start = token.start_mark
        before = text[start.index - start.column : start.index]
        indent = len(before) - len(before.lstrip())
        gap += rf"|[ \t]|[ \t]*\n {{{indent + 1},}}(?=#\S)"
    elif not isinstance(token, tokens.ValueToken | tokens.BlockEntryToken):
        return None
    elif isinstance(following, tokens.KeyToken | tokens.BlockEndToken):
        gap += r"|[ \t]"
    return re.compile(rf"(?:{gap})(#\S*)").match(text, token.end_mark.index)


def validate_model(
    model: type[Model], document: object, source: str, context: object = None
) -> Model:
    """Validate a parsed document. A key with no value counts as absent.

    The model's validators are given the `context`.
    """
    document = {} if document is None else document
    if not isinstance(document, dict):
        raise HandoverError(
            f"{source}:1: expected `key: value` lines",
            hint=f"The keys are {', '.join(model.model_fields)}.",
        )
    given = {
        key: value
        for key, value in document.items()
        if value is not None or key not in model.model_fields
    }
    try:
        return model.model_validate(given, context=context)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        unknown = [problem for problem in error.errors() if _is_unknown_key(problem)]
        first, *others = (
            _as_error(problem, model, document, source) for problem in unknown or error.errors()[:1]
        )
        first.hint += "".join(f"\n{other}" for other in others[:_MOST_UNKNOWN_KEYS])
        raise first from error


def _is_unknown_key(problem: ErrorDetails) -> bool:
    return problem["type"] == "extra_forbidden" or problem["loc"][-1:] == ("[key]",)


def _as_error(
    problem: ErrorDetails, model: type[BaseModel], document: object, source: str
) -> HandoverError:
    message, hint = _explain(problem, list(model.model_fields))
    return HandoverError(message, hint=hint, path=source, line=_line_of(document, problem["loc"]))


def _syntax_hint(data: bytes, problem: str) -> str:
    if "duplicate key" in problem:
        return "Give each key once."
    usual_causes = {
        b"```": "Remove the Markdown fence around it.",
        b"\n\t": "Indent with spaces, not tabs.",
        ":\u00a0".encode(): "Replace the no-break space after the colon with an ordinary one.",
    }
    fitting = (hint for cause, hint in usual_causes.items() if cause in data)
    return next(
        fitting, "Check the indentation, and quote values that hold `: ` or start with a sign."
    )


def _explain(problem: ErrorDetails, keys: list[str]) -> tuple[str, str]:
    names = [part for part in problem["loc"] if isinstance(part, str) and "[" not in part]
    name = ".".join(names)
    if problem["type"] == "extra_forbidden":
        if len(names) > 1:
            return f"unknown key {name!r}", "Remove it or correct its spelling."
        close = get_close_matches(name, keys, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {', '.join(keys)}."
        return f"unknown key {name!r}", hint
    if problem["type"] == "missing" or problem["input"] is None:
        return f"{name!r} is missing", "Add it."
    value = problem["input"]
    shown = repr(str(value)[:80]) if isinstance(value, str | int | float) else "this value"
    remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return f"{name}: cannot use {shown}", f"{remedy}."


def _line_of(node: Any, location: Sequence[int | str]) -> int:
    line = 0
    for step in location:
        positions = getattr(getattr(node, "lc", None), "data", None) or {}
        if step in positions:
            line, node = positions[step][0] + 1, node[step]
    return line
