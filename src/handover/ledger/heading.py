"""An entry's first two lines: the heading that people read, and the comment that tools do."""

import json
import re
from datetime import datetime, timedelta, timezone

from handover.ledger.escape import escape_inline, unescape_inline
from handover.model import Entry

FORMAT_VERSION = 1
EXAMPLE = "### 📝 [2026-03-09 14:05 +0100] Agent: NAME | Task: TASK"
COMMENT = re.compile(r"\s*?<!--\s*handover v([0-9]{1,9})\b([^\n]*?)-->[ \t]*\r?(?:\n|\Z)")

_HEADING = re.compile(
    r"(?i) ?#+\W+(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})[ \tT,]+"
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:\.[0-9]+)?)?"
    r"\s*+(?P<half>[ap]m)?\s*+(?P<utc>z|utc|gmt)?(?P<offset>[+-][0-9]{1,2}(?::?[0-9]{2})?)?"
    r"\W*?agent[*_ ]*+:(?:\*\*(?=\s))?(?P<agent>[^|]*)\|\W*?task[*_ ]*+:(?:\*\*(?=\s))?(?P<task>.*)"
)
_ATTRIBUTE = re.compile(r"""(?:[^\s"]|"(?:[^"\\]|\\.)*"|")+""")
_KNOWN_ATTRIBUTES = ("id=", "rev=", "by=", "session=", "ledger=", "updated=", "sec=")
_ID = re.compile(r"[0-9a-z]{1,40}")


class MalformedError(Exception):
    """An entry that cannot be read. `offset` counts lines from its heading."""

    def __init__(self, message: str, hint: str, offset: int = 0) -> None:
        super().__init__(message)
        self.message, self.hint, self.offset = message, hint, offset


def read_heading(line: str) -> tuple[datetime, bool, str, str]:
    """(time, whether it gives its zone, agent, task)."""
    found = _HEADING.match(line)
    if not found:
        raise MalformedError(_heading_fault(line), f"Write it as: {EXAMPLE}")
    date, hour, minute, second, half, utc, offset, agent, task = found.groups()
    hours = int(hour) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hour)
    try:
        zone = _zone(offset) if utc or offset else None
        year, month, day = map(int, date.split("-"))
        time = datetime(year, month, day, hours, int(minute), int(second or 0), tzinfo=zone)
        if not 1970 <= year < 9000:
            raise ValueError("year is out of range")
    except ValueError as error:
        message = f"'{date} {hour}:{minute}' is not a time: {error}"
        raise MalformedError(message, f"Write it as: {EXAMPLE}") from error
    agent, task = agent.strip(), task.strip()
    if not agent or not task:
        message = f"the heading names no {'task' if agent else 'agent'}"
        raise MalformedError(message, f"Write it as: {EXAMPLE}")
    aware = time if zone else time.astimezone()
    return aware, zone is not None, unescape_inline(agent), unescape_inline(task)


def _zone(offset: str | None) -> timezone:
    sign, digits = (offset or "+0")[0], (offset or "+0")[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))


def _heading_fault(line: str) -> str:
    if not re.search(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", line):
        return "the heading's date is not written YYYY-MM-DD"
    if not re.search(r"[0-9]:[0-9]{2}", line):
        return "the heading has no time of day"
    if zone := re.search(r":[0-9]{2} ?(?!AM|PM|UTC|GMT|AGENT)([A-Z]{2,5})\b", line):
        return f"the zone {zone[1]!r} is ambiguous; give it as an offset"
    return "the heading needs `Agent: NAME | Task: TASK` after the time"


def read_comment(comment: re.Match[str], time: datetime) -> dict[str, object]:
    """The fields of an entry that its comment line holds."""
    if int(comment[1]) != FORMAT_VERSION:
        raise MalformedError(f"the entry has format version {comment[1]}", "Upgrade handover.", 1)
    written = _ATTRIBUTE.findall(comment[2])
    known = [word.partition("=") for word in written if word.startswith(_KNOWN_ATTRIBUTES)]
    try:
        given = {
            name: json.loads(value) if value[0] == '"' else value
            for name, _, value in known
            if value
        }
        if not _ID.fullmatch(given.get("id", "")):
            raise ValueError("it needs an id of lower-case letters and digits")
        updated = datetime.fromisoformat(given["updated"]) if "updated" in given else None
        if "sec" in given:
            second, milliseconds = divmod(round(float(given["sec"]) * 1000), 1000)
            time = time.replace(second=second, microsecond=milliseconds * 1000)
        return {
            "id": given["id"],
            "rev": int(given.get("rev", 1)),
            "time": time,
            "updated": updated.astimezone() if updated and not updated.tzinfo else updated,
            "author": given.get("by", ""),
            "session": given.get("session", ""),
            "ledger": given.get("ledger", ""),
            "attributes": tuple(word for word in written if not word.startswith(_KNOWN_ATTRIBUTES)),
        }
    except (ValueError, OverflowError) as error:
        hint = "Restore the line from git history; an entry typed by hand needs none."
        raise MalformedError(f"the comment line is damaged: {error}", hint, 1) from error


def format_heading(entry: Entry) -> str:
    time = entry.time.strftime("%Y-%m-%d %H:%M %z" if entry.zoned else "%Y-%m-%d %H:%M")
    agent, task = escape_inline(entry.agent, also="|"), escape_inline(entry.task)
    return f"### 📝 [{time}] Agent: {agent} | Task: {task}"


def format_comment(entry: Entry) -> str:
    # The heading stops at the minute; `sec` orders entries that were written within one.
    seconds = entry.time.second + entry.time.microsecond // 1000 / 1000
    attributes = {
        "id": entry.id,
        "rev": str(entry.rev),
        "by": entry.author,
        "session": entry.session,
        "ledger": entry.ledger,
        "updated": entry.updated.isoformat(timespec="milliseconds") if entry.updated else "",
        "sec": f"{seconds:g}" if seconds else "",
    }
    known = (f"{name}={_quote(value)}" for name, value in attributes.items() if value)
    return f"<!-- handover v{FORMAT_VERSION} {' '.join([*known, *entry.attributes])} -->"


def _quote(value: str) -> str:
    if re.fullmatch(r"[\w./:+-]+", value, re.ASCII):
        return value
    quoted = json.dumps(value, ensure_ascii=not value.isprintable())
    return quoted.replace(">", "\\u003e").replace("<", "\\u003c")


def has_seconds(time: datetime) -> bool:
    """Whether a time is exact. One that a person typed stops at the minute."""
    return bool(time.second or time.microsecond)


def latest_instant(time: datetime) -> float:
    """Return the latest moment that an entry's time can stand for, in seconds since the epoch."""
    return time.timestamp() + (0.001 if has_seconds(time) else 60)
