"""What a document can refer to, and how a path is told from other words with dots or slashes."""

import re
from typing import Literal, NamedTuple

from handover.code.languages import language_of
from handover.code.revision import is_prose
from handover.maps.runners import Runner

Form = Literal["span", "prose", "argument", "diagram", "link", "import"]
PathClaim = Literal["plain", "tentative", "example", "disowned", "forbidden"]
"""What a sentence says about the existence of what it names.

`plain`: it exists. `tentative`: it may be yet to be made. `example`: it may be made up.
`forbidden`: it must not be made. `disowned`: words nearby say that something is gone, planned or
not to be used, though they may be about something else.
"""

MAX_LENGTH = 300

_PATH = re.compile(r"[\w.*+@\[\](),{}/$-]+")
_LOCATION = re.compile(r"(?::\d[\d:,-]*|::.*|:[A-Za-z_][\w.()]*|#.*)$")
_PLACEHOLDER = re.compile(r"(?:^|/)path/to/|\.\.\./|\.\.\.$|\{[^,{}]*\}|^[@$-]|\$[{(A-Z]")
_MADE_UP = re.compile(
    r"(?i)(?:^|[/_.:-])(?:foo|bar|baz|xxx+|your|my|some|yyyy|nnn+)(?:[/_.:-]|$)"
    r"|(?:^|/)(?:test_)?(?:(?:my|new|example)[\w-]*|path|file|module|name|feature|[xy])"
    r"(?:_test)?(?:[./]|$)|\[|(?-i:[a-z]N\b|[A-Z]{3,}_[A-Z]+/)"
)
_DOMAIN = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai|app|sh|in|co|land)/")
_TOOL_FILE = re.compile(
    r"(?:Docker|Container|Make|[Jj]ust|Proc|Gem|Rake|Jenkins|Vagrant|Caddy)file"
)
_CODE_NAME = re.compile(
    r"(?:new |await |[@&.])?([A-Za-z_]\w*+(?:(?:\.|::|#|->)[A-Za-z_]\w*+)*+)!?(?:<.*>)?(\(.*\))?"
)
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_ALTERNATIVES = 64


class WorkingFolder(NamedTuple):
    """Where a command runs, as far as the document says."""

    steps: tuple[str, ...] = ()
    """The arguments of each `cd` so far."""
    certain: bool = False
    """False when the `cd` belongs to an earlier command, which the reader may not have run."""


class PathReference(NamedTuple):
    form: Form
    text: str
    """The path as it is written, without a line number or an anchor."""
    line: int
    path: str
    """The path to look for. In a diagram, it starts at the diagram's top."""
    anchor: str = ""
    place: WorkingFolder = WorkingFolder()
    claim: PathClaim = "plain"


class TargetReference(NamedTuple):
    runner: Runner
    text: str
    """The command, as far as the target."""
    line: int
    target: str
    place: WorkingFolder = WorkingFolder()
    package: str = ""
    """The workspace package that the command selects; `*` for any."""
    maybe_program: bool = False
    """`pnpm vitest` runs a script if there is one, else an installed program."""
    claim: PathClaim = "plain"


class NameReference(NamedTuple):
    text: str
    """The code span, such as `Session.read()`."""
    line: int
    name: str
    """One of its parts."""
    claim: PathClaim = "plain"


class Diagram(NamedTuple):
    entries: list[PathReference]


Reference = PathReference | TargetReference | NameReference


def path_in(word: str) -> str | None:
    """The path that a word may be, without `:12`, `::test` or `#part`."""
    if len(word) > MAX_LENGTH:
        return None
    path = _LOCATION.sub("", word).removesuffix("/...")
    shaped = _PATH.fullmatch(path) and re.search(r"\w", path) and "//" not in path
    return path if shaped and not _PLACEHOLDER.search(path) and not _DOMAIN.match(path) else None


def names_in(span: str) -> list[str]:
    """Return the parts of a code span that may name definitions. A bare `read` is only a word."""
    found = _CODE_NAME.fullmatch(span) if len(span) <= MAX_LENGTH else None
    if not found or language_of(span) or is_prose(span):
        return []
    parts = re.findall(r"\w+", found[1])
    called = parts[-1] if found[2] else ""
    return [p for p in parts if len(p) > 2 and (p == called or "_" in p or not p.islower())]


def sounds_made_up(name: str) -> bool:
    """Whether a name is of the kind that examples use. Only history can say that it was real."""
    return bool(_MADE_UP.search(name))


def has_extension(path: str) -> bool:
    """True of `a/b.py`, `*.py` and `.env.test`; not of `.snap` or `1.2`."""
    return bool(re.search(r"[^/.]\.[A-Za-z]\w{0,9}\}?$|\.\{[\w,]+\}$", path))


def is_file_name(word: str) -> bool:
    return has_extension(word) or bool(_TOOL_FILE.fullmatch(word))


def is_glob(path: str) -> bool:
    return "*" in path


def alternatives(path: str) -> list[str]:
    """`a.{js,ts}` as `a.js` and `a.ts`."""
    paths = [path]
    while (found := _BRACES.search(paths[0])) and len(paths) < _MOST_ALTERNATIVES:
        paths = [p.replace(found[0], choice, 1) for p in paths for choice in found[1].split(",")]
    return paths
