"""Dates as people write them in headings. One that can be read two ways is never guessed."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Literal, NamedTuple

from handover.errors import HandoverError

DateOrder = Literal["day-first", "month-first"]

# English, German, French, Spanish and Portuguese, whatever the locale.
_MONTHS = (
    "jan(?:uary?|vier|eiro)?|enero",
    "feb(?:ruary?|rero)?|février|fevereiro",
    "mar(?:ch|s|zo|ço)?|märz",
    "apr(?:il)?|avril|abril",
    "ma[yi]o?",
    "jun[ei]?|juin|junio|junho",
    "jul[yi]?|juillet|julio|julho",
    "aug(?:ust)?|août|agosto",
    "sept?(?:ember|embre|iembre)?|setembro",
    "o[ck]t(?:ober|obre|ubre)?|outubro",
    "nov(?:ember|embre|iembre|embro)?",
    "de[cz](?:ember|embro)?|décembre|diciembre",
)
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})\b\.?"
_YEAR = r"(?P<year>(?:19[7-9]|20[0-9])[0-9])(?![0-9])"
_DAY = r"(?P<day>[0-9]{1,2})(?![0-9])(?:st|nd|rd|th)?"
_TO_DAY = r"(?: ?[-\u2013/] ?(?P<last>[0-9]{1,2})(?:st|nd|rd|th)?)?"
_START = r"(?<![0-9A-Za-z./])(?<![A-Za-z][-_])"
_SHAPES = [
    re.compile(_START + shape, re.IGNORECASE)
    for shape in (
        rf"{_YEAR} ?[-\u2010-\u2013/.年년] ?(?P<month>[0-9]{{1,2}}) ?[-\u2010-\u2013/.月월] ?{_DAY}"
        r"[日일]?(?:[/\u2013~](?P<last>[0-9]{2})(?![0-9:]))?",
        rf"{_DAY}{_TO_DAY}\.?[- ](?:of |de )?{_MONTH},?[- ](?:de )?{_YEAR}",
        rf"{_MONTH} {_DAY}{_TO_DAY},? {_YEAR}",
        rf"{_MONTH} +{_DAY} [0-9:]{{8}} (?:[A-Z]M )?(?:[A-Z+0-9-]{{2,5}} )?{_YEAR}",
        rf"{_YEAR}[- ]{_MONTH}[- ]{_DAY}",
        r"(?P<year>20[0-9]{2})(?P<month>0[1-9]|1[0-2])(?P<day>0[1-9]|[12][0-9]|3[01])\b",
        rf"(?P<one>[0-9]{{1,2}})[-/.](?P<other>[0-9]{{1,2}})[-/.]{_YEAR}",
        r"(?P<one>[0-9]{1,2})/(?P<other>[0-9]{1,2})/(?P<year>[0-9]{2})(?![0-9/])",
    )
]
_YEARLESS = re.compile(
    rf"\W*(?:\w+day,? )?(?:(?:{'|'.join(_MONTHS)})\.? [0-9]{{1,2}}"
    rf"|[0-9]{{1,2}} (?:{'|'.join(_MONTHS)})|[0-9]{{2}}/[0-9]{{2}})\b",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:/|to|~|→|\.\.|[-\u2013\u2014]) ?")
_CLOCK = re.compile(
    r"(?:(?P<iso>T)|[ _,·@(\[|~\u2013\u2014-]{1,4}(?:at )?)"
    r"(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:\.[0-9]+)?)?(?: ?(?P<half>[AaPp])[Mm]\b)?"
    r"(?: ?(?P<utc>Z|UTC|GMT)(?![A-Za-z]))?"
    # After a bare time, `-11:30` is more often the end of a span than an offset.
    r"(?:(?P<sign> ?\+| -(?=[0-9]{4})|(?(iso)-|(?(second)-|(?(utc)-|(?!)))))"
    r"(?P<hours>1[0-4]|0?[0-9]):?(?P<minutes>[0-5][0-9])?(?![0-9]))?"
    r"(?: ?[-\u2013~] ?[0-9]{1,2}:[0-9]{2})?"
    # A zone's name is skipped, as several zones share one: CST is American and Chinese.
    r"(?: [A-Z]{2,3}T(?=$|[)\]]| \W))?"
)
_WEEKDAY = re.compile(r"(?i)[\W_]*+(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*\W*)?")
_LONGEST_HEADING = 300


class Stamp(NamedTuple):
    """A date found in a line."""

    time: datetime
    """Without a zone where the line gives none."""
    has_clock: bool
    before: str
    after: str

    @property
    def leads(self) -> bool:
        """Whether the line starts with the date, or with its weekday."""
        return bool(_WEEKDAY.fullmatch(self.before))


class Dates:
    """Reads the dates of one source, all with day and month in the same order."""

    def __init__(self, name: str, texts: Iterable[str], order: DateOrder | None) -> None:
        self.name = name
        shown = {_order_shown_by(found) for text in texts if (found := _search(text))} - {None}
        self.order = order or (shown.pop() if len(shown) == 1 else None)

    def find(self, text: str, line: int) -> Stamp | None:
        """The first date in a line; of a range, its last day."""
        first = _search(text)
        if not first:
            return None
        joint = _RANGE.match(text, first.end())
        last = _search(text[joint.end() :]) if joint else None
        found = last if last and last.start() == 0 else first
        time = self._day(found, line)
        after = found.string[found.end() :]
        if clock := _CLOCK.match(after):
            time, after = _at(time, clock), after[clock.end() :]
        return Stamp(time, bool(clock), text[: first.start()], after)

    def _day(self, found: re.Match[str], line: int) -> datetime:
        parts = found.groupdict()
        if "one" in parts:
            day, month = self._day_and_month(found, line)
        else:
            day = max(int(parts["day"]), int(parts.get("last") or 0))
            month = int(parts["month"]) if "month" in parts else _month_number(parts["name"])
        year = int(parts["year"])
        try:
            return datetime(year if year > 99 else 2000 + year, month, day)
        except ValueError as error:
            message = f"{self.name}:{line}: {found[0]!r} is not a date: {error}"
            raise HandoverError(message, hint="Write it as YYYY-MM-DD.") from None

    def _day_and_month(self, found: re.Match[str], line: int) -> tuple[int, int]:
        one, other = int(found["one"]), int(found["other"])
        order = self.order or _order_shown_by(found)
        if not order and one != other:
            raise HandoverError(
                f"{self.name}:{line}: the date {found[0]!r} is ambiguous",
                hint="Say how to read it: --dates day-first or --dates month-first.",
            )
        return (other, one) if order == "month-first" else (one, other)


def has_date(text: str) -> bool:
    """Whether `Dates.find` would find something, or complain."""
    return _search(text) is not None


def starts_with_date(text: str) -> bool:
    """Whether a line starts with a date, or with the date's weekday."""
    found = _search(text)
    return bool(found and _WEEKDAY.fullmatch(text[: found.start()]))


def mask_date(text: str, mask: str) -> str:
    """Put a mask in the place of a line's first date."""
    found = _search(text)
    return f"{text[: found.start()]} {mask} {text[found.end() :]}" if found else text


def lacks_year(text: str) -> bool:
    """Whether a line starts with a day and a month, and has no whole date."""
    return bool(_YEARLESS.match(text[:_LONGEST_HEADING])) and not has_date(text)


@lru_cache(maxsize=65536)
def _search(text: str) -> re.Match[str] | None:
    found = filter(None, (shape.search(text, 0, _LONGEST_HEADING) for shape in _SHAPES))
    return min(found, key=lambda match: match.start(), default=None)


def _order_shown_by(found: re.Match[str]) -> DateOrder | None:
    if "one" not in found.groupdict():
        return None
    if int(found["one"]) > 12:
        return "day-first"
    return "month-first" if int(found["other"]) > 12 else None


def _month_number(name: str) -> int:
    return next(n for n, month in enumerate(_MONTHS, 1) if re.fullmatch(month, name, re.IGNORECASE))


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "Pp" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    zone = timezone(-offset if "-" in (clock["sign"] or "") else offset)
    return day.replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        tzinfo=zone if clock["utc"] or clock["sign"] else None,
    )
