"""Finds commit messages and pull-request text in a shell command, without running anything."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby, pairwise

_MAX_COMMAND = 50_000
_PUBLISHES = re.compile(
    r"git (?:-[cC] \S{1,300} |--\S{1,50} ){0,9}commit\b"
    r"|gh (?:pr|issue) (?:create|edit|comment|review)\b"
    r"|gh api \S{0,300}/(?:comments|replies)\b"
    r"|glab mr (?:create|update|note)\b"
)
_HEREDOC = re.compile(r"(\$\(\s*cat\s*)?(?<!<)<<-?[ \t]*\\?(['\"]?)(\w++)\2([^\n]*+)\n?")
_STAND_IN = re.compile(r"\0(\d{1,5})\0")
_SEPARATORS = "();|&\n"
_TEXT_FLAG = re.compile(r"-[aqsnv]*m|--message|-[tb]|--title|--body|--description")
_GLUED_TEXT = re.compile(r"(?:--message|--title|--body|--description|body)=(.*)", re.DOTALL)
_FILE_FLAGS = ("-F", "--file", "--body-file")
_TRAILER = re.compile(
    r"(?:[\w-]+-by|change-id|entire-\w+|handover-skip|made-with): |\W*generated with ", re.I
)
_BLOCK_START = re.compile(r"\s*(?:[-*+>|] |#|\d+[.)] |```)")


def published_texts(command: str) -> list[str]:
    """The text of each commit, pull request and review reply that a command makes, unwrapped."""
    if len(command) > _MAX_COMMAND or not _PUBLISHES.search(command):
        return []
    script, heredocs = _lift_heredocs(command.replace("\0", "").replace("\\\n", " "))
    commands = list(_simple_commands(script))
    files = {
        target: next(_stand_ins(words), "")
        for words in commands
        for sign, target in pairwise(words)
        if sign == ">"
    }
    found = []
    for words in commands:
        if _PUBLISHES.search(" ".join(word for word in words if " " not in word)):
            text = "\n\n".join(map(_unescape, _text_arguments(words, files)))
            found.append(unwrap(_STAND_IN.sub(lambda number: heredocs[int(number[1])], text)))
    return [text for text in found if text]


def unwrap(text: str) -> str:
    """Join hard-wrapped lines, so that sentences are whole, and leave out trailers."""
    blocks: list[list[str]] = []
    continues = fenced = False
    for line in text.strip().split("\n"):
        words = line.strip()
        if _TRAILER.match(words):
            continue
        if continues and words and not _BLOCK_START.match(line):
            blocks[-1].append(words)
        else:
            blocks.append([line.rstrip()])
        fenced ^= words.startswith("```")
        continues = bool(words) and not fenced and not words.startswith(("#", "|", "```"))
    return "\n".join(" ".join(block) for block in blocks).strip()


def _lift_heredocs(command: str) -> tuple[str, list[str]]:
    """Swap each here-document for a numbered stand-in, since its quotes are not the shell's."""
    script: list[str] = []
    bodies: list[str] = []
    position = 0
    while start := _HEREDOC.search(command, position):
        substituted, quoted, word, rest_of_line = start.groups()
        closing = rf"^[ \t]*{word}\b\s*\)" if substituted else rf"^[ \t]*{word}$"
        end = re.compile(closing, re.MULTILINE).search(command, start.end())
        if not end:
            break
        stand_in = f"\0{len(bodies)}\0"
        script.append(command[position : start.start()])
        script.append(stand_in if substituted else f" {stand_in} {rest_of_line}")
        body = command[start.end() : end.start()]
        bodies.append(body if quoted else body.replace("\\`", "`"))
        position = end.end()
    return "".join([*script, command[position:]]), bodies


def _simple_commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:  # An open quote: the shell refused it too.
        return
    for separates, group in groupby(words, lambda word: bool(word) and not word.strip(_SEPARATORS)):
        if not separates:
            yield list(group)


def _stand_ins(words: list[str]) -> Iterator[str]:
    return filter(_STAND_IN.fullmatch, words)


def _text_arguments(words: list[str], files: dict[str, str]) -> Iterator[str]:
    for flag, value in pairwise(words):
        if _TEXT_FLAG.fullmatch(flag):
            yield value
        elif glued := _GLUED_TEXT.match(value):
            yield glued[1]
        elif flag in _FILE_FLAGS:
            yield files.get(value) or next(_stand_ins(words), "")


def _unescape(argument: str) -> str:
    if argument.startswith("$") and "\\n" not in argument:
        return ""  # A variable or a substitution, whose value the transcript lacks.
    if "\n" not in argument:
        argument = argument.removeprefix("$").replace("\\n", "\n")
    return argument.replace("\\`", "`").replace("\\$", "$")
