"""Putting any text into Markdown so that it stays text and comes back unchanged.

Both devices are Markdown's own, so the file still renders as it was typed: a backslash before
what would open a block or a tag, and a numeric entity for what a backslash cannot protect.
"""

import re

LABELS = r"\*\*(?:why|at)(?::\*\*|\*\*:)"
"""What separates an item's text from its reason or its commit."""
NOTHING = re.compile(r"(?i)[*_(]*(?:none|n/a|nothing|-|\u2014)[*_).]*")
"""What people type in a field that they mean to leave empty."""

_NEEDS_ENTITY = (
    r"&(?=#[0-9]+;)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
    # Editors and parsers strip white space at the edges.
    r"|\A\s|\s\Z|[^\S\n](?=\n)"
    r"|(?i:(?<=\*\*why):|(?<=\*\*at):|(?<=\*\*why\*\*):|(?<=\*\*at\*\*):)"
    r"|(?i:(?<=\*\*about):|(?<=\*\*about\*\*):)"
)
_OPENS_BLOCK = (
    r"(?m)^([^\S\n]*+(?:[0-9]{1,9}(?=\\*+[.)](?:\s|$)))?+)(\\*+)"
    r"(?=[.)](?:\s|$)|[-*+](?:\s|$)|#+(?:\s|$)|>|```|~~|[-=*_][-=*_ \t]*+$|\[[^\]\n]*+\](?!\())"
)
_OPENS_TAG = r"(?<!\\)()(\\*+)(?=<[A-Za-z/!?])"
_CODE_SPAN = r"(`[^`\n]*`)"
# An import may follow a space, or any markup: emphasis, a link, a code span or an escape.
_IMPORT = r"(?:(?<![A-Za-z0-9])|(?<=\\.))@(?=\S)"
# Some releases of Gemini CLI overlook the code spans in a list, and follow what looks like a path.
_IMPORT_IN_CODE = r"(?<=\s)@(?=[~/]|[^\s.]*+\.)"


def escape(text: str, also: str = "") -> str:
    """For a field's value, whose later lines still need indenting under their list item.

    `also` holds more characters that must not appear as they are.
    """
    escaped = re.sub(_OPENS_BLOCK, _add_backslash, _escape_tags(_add_entities(text, also)))
    return entity(escaped[0]) + escaped[1:] if NOTHING.fullmatch(escaped) else escaped


def unescape(text: str) -> str:
    if "\\" in text:
        text = re.sub(_OPENS_BLOCK, _remove_backslash, text)
    return unescape_inline(text)


def escape_inline(text: str, also: str = "") -> str:
    """For text that must stay within one line."""
    return _escape_tags(_add_entities(text, f"\n{also}"))


def unescape_inline(text: str) -> str:
    return remove_entities(_escape_tags(text, undo=True) if "\\<" in text else text)


def escape_code(text: str) -> str:
    """For the inside of a code span, where backslashes and tags mean nothing."""
    return _add_entities(text, "`\n")


def escape_imports(markdown: str) -> str:
    """For a map, where Claude Code and Gemini CLI take `@path` for an order to load that file."""
    lines = []
    for line in markdown.split("\n"):
        # A link's target can swallow a backtick, and then the spans are not where they seem.
        parts = [line] if "](" in line else _split_at_spans(line)
        parts[::2] = [re.sub(_IMPORT, entity("@"), prose) for prose in parts[::2]]
        parts[1::2] = [re.sub(_IMPORT_IN_CODE, entity("@"), code) for code in parts[1::2]]
        lines.append("".join(parts))
    return "\n".join(lines)


def entity(character: str) -> str:
    return f"&#{ord(character)};"


def remove_entities(text: str) -> str:
    if "&#" not in text:
        return text
    return re.sub(r"&#([0-9]{1,6});", lambda found: chr(int(found[1])), text)


def _add_entities(text: str, also: str) -> str:
    escaped = re.sub(_NEEDS_ENTITY, lambda found: entity(found[0]), text)
    return escaped.translate({ord(character): entity(character) for character in also})


def _split_at_spans(text: str) -> list[str]:
    """Split into prose and code spans, in turn. All is prose if it is doubtful where spans end."""
    plain_spans = not re.search(r"[\\`]`", text) and "`" not in re.sub(_CODE_SPAN, "", text)
    return re.split(_CODE_SPAN, text) if plain_spans else [text]


def _escape_tags(text: str, *, undo: bool = False) -> str:
    parts = _split_at_spans(text)
    change = _remove_backslash if undo else _add_backslash
    parts[::2] = [re.sub(_OPENS_TAG, change, part) for part in parts[::2]]
    return "".join(parts)


def _add_backslash(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2] * 2}\\"


def _remove_backslash(found: re.Match[str]) -> str:
    pairs, odd = divmod(len(found[2]), 2)
    return found[1] + "\\" * pairs if odd else found[0]
