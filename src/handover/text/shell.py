"""Splitting shell text into its simple commands. Nothing is run, and no variable is expanded.

`shlex` cannot do this: it knows no here-documents or `$(…)`, and forgets where a word stood.
Hooks import this module, so its patterns are compiled on first use.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache

_TOKEN = r"""(?x)[^\S\n]*+(?:
    (?P<ignored> \\\r?\n | \#[^\n]* | \Z )
  | (?P<redirection> \d*+ (?: <<< | <<-? | [<>]& | >[>|] | [<>](?!\() ) | &>>? )
  | (?P<operator> && | \|[|&]? | [;&()\n] )
  | (?P<plain> [^\s"'\\;&|()<>$]++ (?!["'\\$]) )
  | (?P<word>)
)"""
_PIECE = r"""(?xs)
    (?P<substitution> [$<>]\( )
  | '(?P<literal> [^']*+ )'
  | \$'(?P<with_escapes> (?:[^'\\]|\\.)*+ )'
  | (?P<quote> ["'] )
  | \\\r?\n | \\(?P<escaped> .? )
  | (?P<text> [^\s"'\\;&|()<>$]+ | \$ )
"""
_QUOTED_PIECE = r"""(?xs)
    (?P<substitution> \$\( )
  | \\\r?\n | \\(?P<escaped> ["\\$`] )
  | (?P<text> [^"\\$]+ | [\\$] )
"""
_ESCAPES = {"n": "\n", "t": "\t"}
_BEFORE_PROGRAM = frozenset(
    ("sudo", "time", "env", "exec", "command", "corepack", "if", "then", "else", "do", "!", "{")
)
_CHANGES_FOLDER = ("cd", "pushd", "popd", "set-location")
_DEEPEST_SUBSTITUTION = 20

_compiled = cache(re.compile)


class SimpleCommand:
    """A program with its arguments and redirections."""

    def __init__(self, nested: bool) -> None:
        self.words: list[str] = []
        """Without quotes and redirections. `$(cat <<EOF …)` is replaced by the text it prints."""
        self.typed = ""
        """The command as it was written, up to its first redirection."""
        self.reads: list[str] = []
        """The files after `<`."""
        self.writes: list[str] = []
        """The files after `>` and `>>`."""
        self.delimiter = ""
        """The word that ends its here-document."""
        self.input = ""
        """The text of its here-document or here-string."""
        self.operator = ""
        """What joins it to the next command: `&&`, `||`, `|`, `;`, `&` or a line break."""
        self.nested = nested
        """Whether it stands inside `$(…)`."""
        self.previous: SimpleCommand | None = None
        """The command before it, passing over those of subshells that have ended."""

    @property
    def from_program(self) -> list[str]:
        """The words without the assignments, keywords and wrappers such as `sudo` at the start."""
        for position, word in enumerate(self.words):
            if word not in _BEFORE_PROGRAM and not re.match(r"\w+=", word):
                return self.words[position:]
        return []


def simple_commands(script: str) -> list[SimpleCommand]:
    """Return the commands in the order that they run, up to any quote that is left open."""
    parser = _Parser(script)
    with suppress(_UnreadableError):
        parser.read_commands(depth=0)
    return parser.commands


def with_folders(
    commands: Iterable[SimpleCommand], start: str, enter: Callable[[str, str], str]
) -> Iterator[tuple[SimpleCommand, str]]:
    """Yield each command but `cd` with its folder. `enter` joins a folder and a `cd`'s word."""
    after: dict[SimpleCommand | None, tuple[str, str]] = {None: (start, start)}
    for command in commands:
        folder, earlier = after[command] = after[command.previous]
        program, *words = command.from_program or [""]
        if program.lower() not in _CHANGES_FOLDER:
            yield command, folder
        elif program == "popd" or words == ["-"]:
            after[command] = earlier, folder
        else:
            after[command] = enter(folder, words[-1] if words else "~"), folder


class _UnreadableError(Exception):
    """A quote never closes, or substitutions are nested too deeply."""


class _Parser:
    def __init__(self, script: str) -> None:
        self.commands: list[SimpleCommand] = []
        self._script = script
        self._position = 0
        self._previous: SimpleCommand | None = None
        # Here-documents start on the next line. Each waits here, with whether it was quoted.
        self._waiting: list[tuple[SimpleCommand, str, bool]] = []

    def read_commands(self, depth: int) -> None:
        """Read to the end of the script, or to the `)` that ends a substitution."""
        before_groups: list[SimpleCommand | None] = []
        last = None
        while self._position < len(self._script):
            command, operator = self._read_command(depth)
            if command.words:
                self.commands.append(command)
                command.previous = self._previous
                last = self._previous = command
            if operator == "(":
                before_groups.append(self._previous)
            elif operator == ")":
                if before_groups:
                    self._previous = before_groups.pop()
                elif depth:
                    return
            elif last and not last.operator:
                last.operator = "|" if operator == "|&" else operator
            if operator == "\n":
                self._read_here_documents()

    def _read_command(self, depth: int) -> tuple[SimpleCommand, str]:
        """Read one command and the operator that ends it."""
        command = SimpleCommand(nested=depth > 0)
        start = end = 0
        redirected = False
        operator = ""
        while not operator and (token := self._take(_TOKEN)):
            kind = token.lastgroup
            if kind == "operator":
                operator = token[kind]
            elif kind == "redirection":
                self._redirect(command, token[kind].lstrip("0123456789"), depth)
                redirected = bool(command.words)
            elif kind in ("plain", "word"):
                start = start if command.words else token.start(kind)
                command.words.append(token[kind] or self._read_word(depth))
                end = end if redirected else self._position
        command.typed = self._script[start:end]
        return command, operator

    def _redirect(self, command: SimpleCommand, sign: str, depth: int) -> None:
        self._take(r"[ \t]*")
        start = self._position
        target = self._read_word(depth)
        if not target:
            return
        if sign == "<<<":
            command.input = target
        elif sign.startswith("<<"):
            command.delimiter = target
            self._waiting.append((command, target, self._script[start : self._position] != target))
        elif sign == "<":
            command.reads.append(target)
        elif not sign.endswith("&"):
            command.writes.append(target)

    def _read_here_documents(self) -> None:
        for command, delimiter, quoted in self._waiting:
            # Agents indent the last line, or put the `)` of a substitution on it.
            last_line = re.compile(rf"(?m)^[ \t]*{re.escape(delimiter)}(?=[ \t\r]*(?:$|\)))|\Z")
            found = last_line.search(self._script, self._position)
            assert found
            text = self._script[self._position : found.start()]
            command.input = text if quoted else re.sub(r"\\([\\$`])", r"\1", text)
            self._position = found.end()
        self._waiting.clear()

    def _read_word(self, depth: int, pattern: str = _PIECE) -> str:
        """Read a word, or with `_QUOTED_PIECE` the inside of double quotes."""
        pieces = []
        while piece := self._take(pattern):
            kind = piece.lastgroup
            if kind == "substitution":
                pieces.append(self._read_substitution(piece.start(), depth + 1))
            elif kind == "quote":
                pieces.append(self._read_word(depth, _QUOTED_PIECE))
                if piece[kind] == "'" or not self._take('"'):
                    raise _UnreadableError
            elif kind == "with_escapes":
                pieces.append(re.sub(r"\\(.)", _unescape, piece[kind]))
            elif kind:
                pieces.append(piece[kind])
        return "".join(pieces)

    def _read_substitution(self, start: int, depth: int) -> str:
        if depth > _DEEPEST_SUBSTITUTION:
            raise _UnreadableError
        known, previous = len(self.commands), self._previous
        self.read_commands(depth)
        self._previous = previous
        inside = self.commands[known:]
        if len(inside) == 1 and inside[0].words == ["cat"] and inside[0].delimiter:
            return inside[0].input.rstrip("\n")
        return self._script[start : self._position]

    def _take(self, pattern: str) -> re.Match[str] | None:
        """Match at the present position, and move past the match."""
        if self._position == len(self._script):
            return None
        found = _compiled(pattern).match(self._script, self._position)
        if found:
            self._position = found.end()
        return found


def _unescape(escape: re.Match[str]) -> str:
    return _ESCAPES.get(escape[1], escape[1])
