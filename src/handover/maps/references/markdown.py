"""References a Markdown text: its references, tree diagrams, headings and statements."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from handover.maps.references.commands import read_commands
from handover.maps.references.model import (
    MAX_LENGTH,
    Diagram,
    NameReference,
    PathClaim,
    PathReference,
    Reference,
    has_extension,
    is_file_name,
    names_in,
    path_in,
)

# Site generators add headings from these, and only they know which.
_GENERATED = r"(?m)^(?:::: |--8<--|\{\{[#<%]|\{% ?include|import .* from )"

_REACH = 120
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;] ")
_GONE = re.compile(
    r"(?i)\b(?:no longer|formerly|former|previously|used to (?:be|live|hold|have)"
    r"|the (?:old|deleted|removed)"
    r"|(?:was|were|been|now) (?:removed|deleted|renamed|moved|replaced|dropped|retired|gone)"
    r"|(?:renamed|moved|migrated) from|(?:does not|doesn't|not yet) exist|(?:is|are) gone)\b"
    r"|\b(?:removed|deleted|dropped|retired)[ :(]{1,3}`|` (?:removed|deleted)\b"
    r"|\((?:removed|deleted|retired|planned)\b|(?-i:\bTODO:)"
)
_FORBIDDEN = re.compile(
    r"(?i)\b(?:not|never|don't|avoid)\W{1,3}(?:re-?)?(?:creat|add|introduc|commit)\w*+"
    r"(?:,? (?:an?|the|any|new|files?|like|or|and|`)(?!\w)){0,8},? ?$"
)
_REJECTED = re.compile(
    r"(?i)(?:\b(?:not|never|don't|avoid)\W{1,3}(?:re-?)?(?:creat|add|introduc|commit|us|mak|run)"
    r"\w*+(?:,? [\w`-]++){0,8}"
    r"|\b(?:not|no|never|(?:instead of|rather than)(?: \w+ing)?|without|replace[sd])"
    r"(?: an?| in| the| separate)?) ?$"
)
_EXAMPLE = re.compile(r"(?i)\b(?:e\.g|like|such as|example)\b")
_TENTATIVE = re.compile(r"(?i)\b(?:creat\w+|add an?|new|writes?|if)\b")

_BRANCH = re.compile(r"[├└┣┗╰][─━]|[|`+\\]--")
_DRAWING = re.compile(r"[\s│├└─┃┣┗━╰|`+\\-]*+(?:[^\w\s.<*{\[(@$~/#…]{1,2} )?")
_REMARK = re.compile(r"$|\s*+[#(<←→—–:]|\s++(?://|-)|\s\s|\t")  # noqa: RUF001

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


class References(NamedTuple):
    references: list[Reference]
    diagrams: list[Diagram]


def read_references(text: str) -> References:
    reading = References([], [])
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
            first_line = start + 2 if token.type == "fence" else start + 1
            found, diagrams = _block(token, first_line)
            reading.references.extend(_pinned(reference, lines, end) for reference in found)
            reading.diagrams.extend(diagrams)
    return reading


def front_matter(text: str) -> str:
    """The YAML block at the top of a text, with both of its `---` lines."""
    end = text.find("\n---", 3) if text.startswith("---\n") else -1
    return text[: end + 4] if end > 0 else ""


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


def has_anchor(text: str, anchor: str) -> bool:
    """Forges and site generators differ on punctuation, so only letters and digits count."""
    if re.fullmatch(r"L\d+(?:C\d+)?(?:-L\d+(?:C\d+)?)?|top|readme|", anchor):
        return True
    known = {_letters(found) for found in _anchors(text)}
    if _letters(anchor.removeprefix("user-content-")) in known:
        return True
    return bool(re.search(_GENERATED, text))


def closest_anchor(text: str, anchor: str) -> str | None:
    return next(iter(get_close_matches(anchor, _anchors(text), 1)), None)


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


def _block(token: Token, first_line: int) -> References:
    language = "".join(token.info.lower().split()[:1])
    lines = token.content.split("\n")
    may_be_diagram = language in _PLAIN or (language in _SHELLS and "──" in token.content)
    if may_be_diagram and (diagram := _diagram(lines, first_line)):
        return References([], [diagram])
    if not language:
        lines = [line if _COMMAND.match(line) else "" for line in lines]
    is_shell = not language or language in _SHELLS
    return References(list(read_commands(lines, first_line)) if is_shell else [], [])


def _inline(tokens: list[Token], line: int) -> Iterator[Reference]:
    prose = "".join(map(_prose, tokens))
    offset = 0
    in_link = struck = False
    for token in tokens:
        length = len(_prose(token))
        found = [] if in_link or struck else _in_token(token, line)
        for position, reference in found:
            yield reference._replace(claim=_claim_at(prose, offset + position))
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
    yield from (NameReference(text, line, name) for name in names_in(text))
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


def _claim_at(prose: str, position: int) -> PathClaim:
    """Return what the words around a position claim. Each code span is one backtick here."""
    before = _SENTENCE_END.split(prose[max(0, position - _REACH) : position])[-1]
    after = _SENTENCE_END.split(prose[position : position + _REACH])[0]
    if _FORBIDDEN.search(before):
        return "forbidden"
    if _GONE.search(before + after) or _REJECTED.search(before):
        return "disowned"
    if _EXAMPLE.search(before):
        return "example"
    return "tentative" if _TENTATIVE.search(before) else "plain"


def _diagram(lines: list[str], first_line: int) -> Diagram | None:
    """The entries of a code block, if it is a diagram."""
    rows = [(number, *_diagram_row(line)) for number, line in enumerate(lines, first_line)]
    rows = [row for row in rows if row[2] and not row[2].startswith(("#", "//"))]
    names = [name for _, _, name, rest in rows if _REMARK.match(rest)]
    drawn = any(_BRANCH.search(line) for line in lines)
    pathlike = sum("/" in name or has_extension(name) for name in names)
    if not pathlike or not (drawn or pathlike >= max(2, len(rows) / 2)):
        return None
    if drawn:
        # A deeply indented row without a branch continues the remark above it.
        rows = [row for row in rows if row[1] < 8 or _BRANCH.search(lines[row[0] - first_line])]
    entries = []
    above: list[tuple[int, str | None]] = []
    for number, column, name, rest in rows:
        while above and above[-1][0] >= column:
            above.pop()
        folder = above[-1][1] if above else ""
        path = None
        # What stands under a placeholder or a remark cannot be placed either.
        if folder is not None and (
            name.endswith("/") or has_extension(name) or _REMARK.match(rest)
        ):
            path = _diagram_path(folder, name)
        if path:
            entries.append(PathReference("diagram", name, number, path))
        above.append((column, path))
    return Diagram(entries)


def _diagram_row(line: str) -> tuple[int, str, str]:
    """The column of a line's name, the name, and the rest."""
    drawing = _DRAWING.match(line)
    column = drawing.end() if drawing else 0
    name = "".join(line[column:].split(maxsplit=1)[:1])
    return len(line[:column].expandtabs(4)), name.rstrip(",:"), line[column + len(name) :].rstrip()


def _diagram_path(folder: str, name: str) -> str | None:
    if name in (".", "./", "/"):
        return folder
    # A row under a file describes its content.
    if not path_in(name) or (has_extension(folder) and not folder.endswith("/")):
        return None
    return f"{folder.rstrip('/')}/{name.lstrip('/')}".lstrip("/")


@lru_cache(maxsize=64)
def _anchors(text: str) -> list[str]:
    found = re.findall(r"""\b(?:id|name)=["']([^"'\n]++)""", text)
    found += re.findall(r"\{:? ?#([\w.:-]++)", text)
    repeats: dict[str, int] = {}
    for heading in headings(text):
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.append(f"{slug}-{repeats[slug]}" if slug in repeats else slug)
        repeats[slug] = repeats.get(slug, 0) + 1
    return found


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
