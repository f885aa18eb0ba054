"""What a sentence cites: paths, names of the code, and values.

The prompt hook imports this, so it loads no parser and asks git nothing.
"""

import re
from typing import NamedTuple

# Web frameworks route by names such as `(shop)/[id]/+page.svelte` and `$id.tsx`.
_FOLDER = r"(?:[+$]?[\w.@\[\]-]+|\([\w.-]+\))/"
_PATH = (
    rf"(?<![\w/:.@~-])(?:\./)?((?:{_FOLDER})*[+$]?[\w.@\[\]-]*\.[A-Za-z]\w*|(?:{_FOLDER})+[\w.-]*)"
)
_NAME = r"(?<![\w$-])[A-Za-z_$][\w$]*+(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*+)*+(?![\w-])"
_AFTER_PATH = r"\.(?!md|html)[a-z]{1,4}(?:#(?!L[0-9])|::)([A-Za-z_]\w*(?:(?:\.|::)\w+)*)"
_NO_ORDINARY_WORD = r"[A-Za-z0-9]_|_[A-Za-z]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w\w\.\w\w"
_VALUE = r"(?<![\w.-])(?:--[a-z][\w-]+|[0-9][0-9_,]*(?:\.[0-9]+)?(?![\w]))"
_MOST = 8


class Cited(NamedTuple):
    paths: list[str]
    """What may be a path. `os.path` and `and/or` are among them, until a revision is asked."""
    names: list[str]
    """With dots between their parts, as in `Session.read`."""
    values: list[str]
    """Numbers, flags, and code spans that are neither a name nor a path."""


def cited_in(text: str) -> Cited:
    """Outside backticks a name counts only if it is no ordinary word, or is called."""
    text = re.sub(r"\w+://\S+", " ", text)
    spans = [span.strip() for span in re.findall(r"`([^`\n]+)`", text)]
    paths = [path.rstrip(".") for path in re.findall(_PATH, text)]
    names = []
    for found in re.finditer(_NAME, re.sub(r"\S*/[^\s#]*#?", " ", text)):
        name = re.sub(r"::|#|->", ".", found[0])
        is_marked = found[0] in spans or found.string.startswith("(", found.end())
        if is_marked or re.search(_NO_ORDINARY_WORD, name):
            names.append(name)
    names += [name.replace("::", ".") for name in re.findall(_AFTER_PATH, text)]
    values = [number.rstrip(",").replace(",", "") for number in re.findall(_VALUE, text)]
    values += [span for span in spans if not re.fullmatch(rf"{_NAME}(\(.*\))?|\S*/\S*", span)]
    # `Makefile` and `my docs/a b.py` are paths only by their backticks.
    paths += [span for span in spans if re.fullmatch(r"[\w.-]+|[^=]+(?:/|\.\w{1,5})", span)]
    return Cited(*(list(dict.fromkeys(found))[:_MOST] for found in (paths, names, values)))


def is_ordinary(name: str) -> bool:
    """Whether a name, such as `read`, is also a word that any code may use for anything."""
    return not re.search(_NO_ORDINARY_WORD, name)
