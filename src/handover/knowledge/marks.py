"""What `apply` leaves in a repository, and how to read it back from git alone."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from handover.errors import HandoverError
from handover.files import newline_of
from handover.ledger.escape import escape, unescape
from handover.render import one_line

SECTION_START = "<!-- handover:knowledge start -->"
SECTION_END = "<!-- handover:knowledge end -->"
SECTION_HEADING = "## Learned in earlier sessions"
ADR_MARK = "<!-- handover:adr -->"

_LEADS = {"map": "Add to", "adr": "Record as an ADR in"}
_PROPOSED = re.compile(
    r"(?P<lead>Add to|Record as an ADR in) `(?P<path>[^`\n]+)`"
    r"(?: \((?P<change>mechanical|semantic)?(?:; )?(?:reviewer (?P<reviewers>[^()]+))?\))?"
    r": (?P<text>.+)",
    re.DOTALL,
)
_REPLACES = " (replaces: "
_BULLET = re.compile(r"[-*+] +(?=\S)")


class ProposedChange(NamedTuple):
    """A change to a map, or a new ADR."""

    target: Literal["map", "adr"]
    path: str
    """The map, or the ADR folder."""
    text: str
    change: str = ""
    """For a map, `mechanical` or `semantic`."""
    reviewers: tuple[str, ...] = ()
    replaces: str = ""
    why: str = ""


def format_proposed(change: ProposedChange) -> str:
    """The text of a `Proposed` item. The item carries `why` itself."""
    reviewers = f"reviewer {', '.join(change.reviewers)}" if change.reviewers else ""
    details = "; ".join(filter(None, [change.change, reviewers]))
    lead = f"{_LEADS[change.target]} `{change.path}`" + (f" ({details})" if details else "")
    return f"{lead}: {change.text}" + (f"{_REPLACES}{change.replaces})" if change.replaces else "")


def parse_proposed(text: str) -> ProposedChange | None:
    """The change that a `Proposed` item asks for; None if someone worded it otherwise."""
    found = _PROPOSED.fullmatch(text)
    if not found:
        return None
    fact, replaces = found["text"], ""
    if _REPLACES in fact and fact.endswith(")"):
        fact, _, replaces = fact[:-1].partition(_REPLACES)
    return ProposedChange(
        target="map" if found["lead"] == _LEADS["map"] else "adr",
        path=found["path"],
        text=fact,
        change=found["change"] or "",
        reviewers=tuple((found["reviewers"] or "").replace(",", " ").split()),
        replaces=replaces,
    )


def adr_title(text: str) -> str | None:
    """The title of an ADR that `apply` wrote; None for any other text."""
    if ADR_MARK not in map(str.strip, text.split("\n")):
        return None
    heading = re.search(r"(?m)^\ufeff?# +(?:\d+\. +)?(.+)", text)
    return unescape(heading[1].strip()) if heading else ""


def section_facts(text: str) -> list[str]:
    """The facts in a map's marked section."""
    lines = text.split("\n")
    start, end = _marker(lines, SECTION_START), _marker(lines, SECTION_END)
    return [] if start is None or end is None else list(_bullets(lines, start, end).values())


def statements_in(text: str) -> list[str]:
    """A map's paragraphs and list items, each as one line."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").disable("inline").parse(text.removeprefix("\ufeff"))
    paragraphs = (inner for outer, inner in pairwise(tokens) if outer.type == "paragraph_open")
    return [unescape(one_line(paragraph.content)) for paragraph in paragraphs]


def with_fact(text: str, path: str, fact: str, replaces: str = "") -> str:
    """A map's text with a fact in its marked section. Nothing outside the section changes."""
    newline = newline_of(text)
    if _marker(text.split("\n"), SECTION_START) is None:
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        text += gap + newline.join([SECTION_START, "", SECTION_HEADING, "", "", SECTION_END, ""])
    lines = text.split("\n")
    start, end = _marker(lines, SECTION_START) or 0, _marker(lines, SECTION_END)
    if end is None or end < start:
        raise HandoverError(
            f"{path}:{start + 1}: the marked section has no end",
            hint=f"Put the line `{SECTION_END}` back after it.",
        )
    bullets = _bullets(lines, start, end)
    if one_line(fact) in bullets.values():
        return text
    last = end - 1 if not lines[end - 1].strip() else end
    place = next((at for at, old in bullets.items() if old == replaces), range(last, last))
    lines[place.start : place.stop] = [f"- {as_markdown(fact)}{newline[:-1]}"]
    return "\n".join(lines)


def as_markdown(text: str) -> str:
    """Text as one line of Markdown that stays text."""
    # Claude Code and Gemini CLI take `@path` for an order to load that file.
    parts = escape(one_line(text)).split("`")
    parts[::2] = [re.sub(r"(?<!\S)@(?=[~./]|[\w/-]+\.\w)", "&#64;", part) for part in parts[::2]]
    return "`".join(parts)


def _marker(lines: list[str], marker: str) -> int | None:
    return next((at for at, line in enumerate(lines) if line.strip("\ufeff \r") == marker), None)


def _bullets(lines: list[str], start: int, end: int) -> dict[range, str]:
    """Each bullet's text by the lines that it takes, since a formatter may have wrapped it."""
    bullets = {}
    for first in range(start + 1, end):
        if marker := _BULLET.match(lines[first]):
            stop = next(at for at in range(first + 1, end + 1) if at == end or lines[at][:1] != " ")
            text = " ".join(lines[first:stop])[marker.end() :]
            bullets[range(first, stop)] = unescape(one_line(text))
    return bullets
