"""The time axis and the backlog chart of the HTML page, in percentages to fit any screen."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import accumulate
from math import ceil

from handover.ledger.state import ItemState
from handover.views.data import Data

_MOST_BARS = 45
_TICKS = 6


class Axis:
    """Whole days, weeks or runs of weeks, from the first entry to the last."""

    def __init__(self, times: Sequence[datetime]) -> None:
        first, last = min(time.date() for time in times), max(time.date() for time in times)
        self.step = 1
        if (last - first).days >= _MOST_BARS:
            first -= timedelta(days=first.weekday())
            self.step = 7 * ((last - first).days // (7 * _MOST_BARS) + 1)
        self.days = [
            first + timedelta(days=n) for n in range(0, (last - first).days + 1, self.step)
        ]

    @property
    def unit(self) -> str:
        return {1: "day", 7: "week"}.get(self.step, f"{self.step // 7} weeks")

    def position(self, time: datetime) -> float:
        """Where a time lies on the axis, by the writer's own clock, as the entry shows it."""
        days = (time.date() - self.days[0]).days + (time.hour + time.minute / 60) / 24
        return round(100 * days / (self.step * len(self.days)), 2)

    def bar(self, time: datetime) -> int:
        return max(0, bisect_right(self.days, time.date()) - 1)

    def ticks(self) -> list[Data]:
        every = ceil(len(self.days) / _TICKS)
        return [
            {"label": self._label(day), "left": round(100 * n / len(self.days), 2)}
            for n, day in enumerate(self.days)
            if n % every == 0 and n / len(self.days) < 0.9
        ]

    def _label(self, day: date) -> str:
        return f"{day:%b %Y}" if self.step > 7 else f"{day:%b} {day.day}"


def backlog_chart(axis: Axis, todos: Sequence[ItemState], ids: set[str]) -> Data:
    """To-dos opened and closed by the entries with these ids, and how many of theirs stay open.

    A ticked checkbox has no date of its own, so it counts when its entry was last written.
    """
    opened, closed, own_closed = Counter[int](), Counter[int](), Counter[int]()
    for todo in todos:
        entry, own = todo.record.entry, todo.record.entry.id in ids
        if own:
            opened[axis.bar(entry.time)] += 1
        if todo.status != "live":
            ending = todo.ended_by[0].entry if todo.ended_by else entry
            bar = axis.bar(ending.time if todo.ended_by else entry.written)
            if own or ending.id in ids:
                closed[bar] += 1
            if own:
                own_closed[bar] += 1
    bars = range(len(axis.days))
    still_open = list(accumulate(opened[bar] - own_closed[bar] for bar in bars))
    return {
        "unit": axis.unit,
        "tallest": max([1, *opened.values(), *closed.values()]),
        "most_open": max(1, *still_open),
        "bars": [
            {
                "day": day.isoformat(),
                "opened": opened[n],
                "closed": closed[n],
                "open": still_open[n],
            }
            for n, day in enumerate(axis.days)
        ],
    }
