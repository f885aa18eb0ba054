"""Fitting whole lines into a budget, most important first."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from handover.files import encode

T = TypeVar("T")
_MOST_SKIPS = 4


class Budget(NamedTuple):
    """The most that a text may hold. None is no limit."""

    characters: int | None = None
    utf8_bytes: int | None = None

    def allows(self, text: str) -> bool:
        sizes = zip((len(text), len(encode(text))), self, strict=True)
        return all(limit is None or size <= limit for size, limit in sizes)


def shortlist(ranked: Sequence[T], least_size: Callable[[T], int], budget: Budget) -> list[T]:
    """Return the lines that may fit, judged cheaply. A long one blocks no shorter one."""
    room = min((limit for limit in budget if limit is not None), default=None)
    if room is None:
        return list(ranked)
    kept = []
    for line in ranked:
        if (size := least_size(line)) <= room:
            kept.append(line)
            room -= size
    return kept


def fit(ranked: Sequence[T], show: Callable[[list[T]], str], budget: Budget) -> list[T]:
    """Return the lines whose text fits. Only rendering can tell, as templates may differ."""
    kept: list[T] = []
    waiting = list(ranked)
    for _ in range(_MOST_SKIPS):
        if budget.allows(show(kept + waiting)):
            return kept + waiting
        taken = _how_many_fit(kept, waiting, show, budget)
        kept, waiting = kept + waiting[:taken], waiting[taken + 1 :]
        if not waiting or not budget.allows(show(kept) + " " * 200):
            break
    return kept


def _how_many_fit(
    kept: list[T], waiting: list[T], show: Callable[[list[T]], str], budget: Budget
) -> int:
    def overflows(last: int) -> bool:
        return not budget.allows(show(kept + waiting[: last + 1]))

    return bisect_left(range(len(waiting)), True, key=overflows)
