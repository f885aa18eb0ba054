"""Architecture decision records (ADRs): their folders, numbers and statuses, and our mark.

It knows the layouts of Nygard, MADR and log4brains. `import` reads records, `apply` writes them,
and `map audit` checks the ones that a map cites.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from handover.text.markdown import Fences, without_comments

DEFAULT_FOLDER = "docs/adr/"
FOLDER_NAMES = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
"""What a folder of records is called, in any letter case."""
MARK = "<!-- handover:adr -->"
"""The last line of a record that `apply` wrote."""
NOT_A_RECORD = re.compile(r"(?i)(?:readme|index|(?:[\w-]*[-_])?template)$")
"""The stems of the other files that such a folder holds."""

# A name that starts with a date is not numbered.
_NUMBERED_NAME = re.compile(r"(?i)((?:adr[-_ ]?)?)(?!\d{4}-\d\d-\d\d)(\d{1,5})[-_. ]")
_WITHDRAWN = re.compile(
    r"(?i)\b(?:super[sc]ee?ded|deprecated|rejected|obsolete|withdrawn|replaced|reverted|abandoned"
    r"|retired|declined)\b"
)
_IN_PART = re.compile(r"(?i)\b(?:part(?:ial)?ly|in part)\b")
_UNSETTLED = re.compile(r"(?i)\W*(?:propos|draft|pending|on hold|open|in review|under |deferred)")
_SUPERSEDED_BY = re.compile(r"(?i)[\W_]*+super[sc]ee?ded[ -]by\W*+(?!none|n/a|null)\w")
_PROSE_HEADING = re.compile(r"(?i)##.*(?:context|decision$)")


class Number(NamedTuple):
    """The start of a record's file name, such as `ADR-` and `007`."""

    prefix: str
    digits: str

    @property
    def value(self) -> int:
        return int(self.digits)


class Field(NamedTuple):
    line: int
    value: str


def number_of(file_name: str) -> Number | None:
    """Return the number that a record's file name starts with."""
    found = _NUMBERED_NAME.match(file_name)
    return Number(found[1], found[2]) if found else None


def next_number(file_names: Iterable[str]) -> Number:
    """Return the number after the highest of these records, written in the same style."""
    numbers = filter(None, map(number_of, file_names))
    last = max(numbers, key=lambda number: number.value, default=Number("", "0000"))
    return Number(last.prefix, str(last.value + 1).zfill(len(last.digits)))


def has_mark(record: str) -> bool:
    """Whether `apply` wrote the record. One that only quotes the mark in a sentence is not ours."""
    return any(line.strip() == MARK for line in record.split("\n"))


def field(record: str, name: str) -> Field | None:
    """Find `Name: value` above the record's prose, or the text under a `Name` heading."""
    labelled = re.compile(rf"(?i)[\W_]*+{name}[*_ ]*+[:|][*_ \"']*+(.+)")
    lines = _prose_lines(record)
    in_prose = False
    for number, line in enumerate(lines, 1):
        is_alone = re.sub(r"[\W\d_]", "", line).lower() == name
        if is_alone and (line.startswith("#") or not in_prose):
            return Field(number, _section_text(lines[number:]))
        if not in_prose and (found := labelled.match(line)):
            return Field(number, found[1].strip(" |\"'"))
        in_prose = in_prose or bool(_PROSE_HEADING.match(line))
    return None


def status_of(record: str) -> str:
    """Return a record's status as it is written, or "" if it has none."""
    found = field(record, "status")
    return found.value if found else ""


def is_withdrawn(record: str) -> bool:
    """Whether a record says, in its status or a `Superseded by` line, that it no longer applies."""
    notices = [line for line in _prose_lines(record) if _SUPERSEDED_BY.match(line)]
    return any(says_withdrawn(text) for text in [status_of(record), *notices])


def says_withdrawn(status: str) -> bool:
    """Whether a status says that none of the decision applies any more."""
    return bool(_WITHDRAWN.search(status)) and not says_in_part(status)


def says_in_part(text: str) -> bool:
    """Whether a decision is superseded only in part, so that the rest of it still applies."""
    return bool(_IN_PART.search(text))


def says_unsettled(status: str) -> bool:
    """Whether a status says that the decision has not been taken yet."""
    return bool(_UNSETTLED.match(status))


def is_record(path: str) -> bool:
    """Whether a file lies in a folder of records, and is not that folder's index or template."""
    *folders, name = path.lower().split("/")
    stem, _, suffix = name.rpartition(".")
    is_prose = suffix in ("md", "mdx", "rst", "adoc") and not NOT_A_RECORD.match(stem)
    return is_prose and any(folder in FOLDER_NAMES for folder in folders)


def _prose_lines(record: str) -> list[str]:
    """The lines, with code and comments left blank: templates list every status in a comment."""
    fences = Fences()
    lines = ["" if fences.covers(line) else line.rstrip() for line in record.split("\n")]
    return without_comments("\n".join(lines)).split("\n")


def _section_text(lines: list[str]) -> str:
    """Join the lines up to the next heading, be it marked with `#` or underlined."""
    words: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.startswith("#") or (words and re.fullmatch(r"[-=]{4,}", following)):
            break
        if text := line.strip("-=* \t"):
            words.append(text)
    return " ".join(words)
