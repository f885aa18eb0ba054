"""The references in a Markdown text, each with its line."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from handover.maps.references.commands import read_commands
from handover.maps.references.diagrams import read_diagram
from handover.maps.references.model import Diagram, PathReference, Reference
from handover.maps.references.paths import MAX_LENGTH, has_extension, is_file_name, path_in
from handover.maps.references.stance import stance_at

# Inline parsing is most of the cost, and most paragraphs have nothing that could be a reference.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_MAY_REFER = re.compile(r"[`/\[@<]")
_LONG_LINE = 2000
_SHELLS = {"bash", "sh", "shell", "zsh", "fish", "console", "shell-session", "terminal"}
# An unlabelled block may be output or prose, in which "make" and "just" start sentences too.
_COMMAND = re.compile(
    r"\s*+(?:\$ |\./|(?:cd|npm|npx|pnpm|yarn|bun|node|go|cargo|uv|python3?|pytest|bash|sh) "
    r"|(?:make|just)(?!(?: [a-z]+){3}) )"
)
_PLAIN = {"", "text", "txt", "plain", "plaintext", "tree"}


class Reading(NamedTuple):
    references: list[Reference]
    diagrams: list[Diagram]


def front_matter(text: str) -> str:
    """The YAML block at the top of a text, with both of its `---` lines."""
    end = text.find("\n---", 3) if text.startswith("---\n") else -1
    return text[: end + 4] if end > 0 else ""


@lru_cache(maxsize=256)
def _parse(text: str) -> tuple[list[Token], dict[str, object]]:
    """Block tokens, and link definitions. Front matter would be taken for a heading."""
    head = front_matter(text)
    definitions: dict[str, object] = {}
    return _BLOCKS.parse("\n" * head.count("\n") + text[len(head) :], definitions), definitions


def _inline_tokens(block: Token, text: str) -> list[Token]:
    return _INLINE.parseInline(block.content, _parse(text)[1])[0].children or []


def _contents(text: str, opening: str) -> Iterator[Token]:
    return (inner for outer, inner in pairwise(_parse(text)[0]) if outer.type == opening)


def headings(text: str) -> list[str]:
    """A text's headings, without their markup."""
    parsed = (_inline_tokens(block, text) for block in _contents(text, "heading_open"))
    return [
        "".join(t.content for t in parts if t.type in ("text", "code_inline")) for parts in parsed
    ]


def statements(text: str) -> list[tuple[int, str]]:
    """A text's paragraphs and list items, each with its first line."""
    paragraphs = _contents(text, "paragraph_open")
    return [(token.map[0] + 1, token.content) for token in paragraphs if token.map]


def read_references(text: str) -> Reading:
    reading = Reading([], [])
    lines = text.split("\n")
    for token in _parse(text)[0]:
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "inline" and _MAY_REFER.search(token.content):
            found = list(_inline(_inline_tokens(token, text), start + 1))
            reading.references.extend(_pinned(reference, lines, end) for reference in found)
        elif token.type == "html_block":
            reading.references.extend(_html_links(token.content, start + 1))
        elif token.type in ("fence", "code_block"):
            found, diagrams = _block(token, start + 1 + (token.type == "fence"))
            reading.references.extend(_pinned(reference, lines, end) for reference in found)
            reading.diagrams.extend(diagrams)
    return reading


def _block(token: Token, first_line: int) -> Reading:
    language = "".join(token.info.lower().split()[:1])
    lines = token.content.split("\n")
    may_be_diagram = language in _PLAIN or (language in _SHELLS and "──" in token.content)
    if may_be_diagram and (diagram := read_diagram(lines, first_line)):
        return Reading([], [diagram])
    if not language:
        lines = [line if _COMMAND.match(line) else "" for line in lines]
    is_shell = not language or language in _SHELLS
    return Reading(list(read_commands(lines, first_line)) if is_shell else [], [])


def _inline(tokens: list[Token], line: int) -> Iterator[Reference]:
    prose = "".join(map(_prose, tokens))
    offset = 0
    in_link = struck = False
    for token in tokens:
        length = len(_prose(token))
        found = [] if in_link or struck else _in_token(token, line)
        for position, reference in found:
            yield reference._replace(stance=stance_at(prose, offset + position))
        offset += length
        line += token.type in ("softbreak", "hardbreak")
        # A link's label names what the link leads to, which may be in another repository.
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        struck = token.type == "s_open" or (struck and token.type != "s_close")


def _prose(token: Token) -> str:
    return {"text": token.content, "code_inline": "`", "softbreak": " "}.get(token.type, "")


def _in_token(token: Token, line: int) -> list[tuple[int, Reference]]:
    """References, each with its position in the token's prose."""
    match token.type:
        case "text":
            words = re.finditer(r"\S+", token.content) if re.search("[/@]", token.content) else ()
            return [(w.start(), found) for w in words if (found := _word(w[0], line))]
        case "code_inline":
            return [(0, found) for found in _span(token.content.strip(), line)]
        case "link_open" | "image":
            target = token.attrGet("href") or token.attrGet("src") or ""
            return [(0, found) for found in _link(str(target), line)]
        case "html_inline":
            return [(0, found) for found in _html_links(token.content, line)]
    return []


def _word(word: str, line: int) -> PathReference | None:
    word = word.lstrip("(\"'").rstrip(".,;:!?)\"'")
    path = path_in(word.removeprefix("@")) if "." in word else None
    if not path or not has_extension(path):
        return None
    if word.startswith("@"):
        return PathReference("import", path, line, path)
    return PathReference("prose", path, line, path) if "/" in path else None


def _span(text: str, line: int) -> Iterator[Reference]:
    if " " in text:
        yield from read_commands([text], line)
        if "/" in text.split()[0] and has_extension(text) and path_in(text.replace(" ", "_")):
            yield PathReference("span", text, line, text)
    elif (path := path_in(text)) and ("/" in path or is_file_name(path)):
        yield PathReference("span", path, line, path)


def _link(target: str, line: int) -> Iterator[PathReference]:
    address, _, anchor = target.partition("#")
    path = unquote(address.partition("?")[0])
    elsewhere = re.match(r"[A-Za-z][\w+.-]*:|//|~|www\.", path) or re.search(r"[{}<>$*…\0]", path)
    if (path or anchor) and not elsewhere and len(path) <= MAX_LENGTH:
        yield PathReference("link", path, line, path, unquote(anchor))


def _html_links(html: str, first_line: int) -> Iterator[PathReference]:
    if not html.lstrip().startswith("<!--"):
        for number, line in enumerate(html.split("\n"), first_line):
            for target in re.findall(r'\s(?:href|src)="([^"]*+)"', line):
                yield from _link(target, number)


def _pinned(reference: Reference, lines: list[str], end: int) -> Reference:
    """A span or a command may run over several lines, so look for the one with the text."""
    if len(lines[reference.line - 1]) > _LONG_LINE:
        return reference
    later = range(reference.line, min(end, reference.line + 10) + 1)
    line = next((n for n in later if reference.text in lines[n - 1]), reference.line)
    return reference._replace(line=line)
