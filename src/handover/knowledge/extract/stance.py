"""What a statement stands for, and what it turns down."""

import re
from functools import lru_cache
from typing import NamedTuple

from handover.knowledge.extract.terms import Terms, terms_of

_GIVEN_UP = re.compile(
    r"""\b(?<!n't\ )(?<!not\ )(?<!dont\ )(?<!never\ )
    (?:instead\ of|rather\ than|no\ longer\ (?:need|use)s?|no\ more|get\ rid\ of|stop\ using
      |(?:do\ not|don'?t|won't|will\ not|not\ going\ to|let'?s\ not|can't|cannot)
        \ (?:use|need|want|go\ with)
      |drop(?:ped|ping)?|remove|removed|revert(?:ed|ing)?|undo|scrap(?:ped)?|scratch|ditch
      |forget(?:\ about)?|ignore|replace|replaced|renamed?
      |abandon(?:ed)?|roll(?:ed)?\ back|back(?:ed)?\ out|away\ from
      |(?:switch|mov|chang|migrat)(?:e|ed|ing)?(?:\ \S++){0,4}?\ from
      |(?:^|(?<=,\ ))not(?!\ (?:sure|yet|only|just)))
    \ ((?:[^\s,;:()]++\ ){0,5}?[^\s,;:()]{1,80}?)
    (?=[,;:()\u2014?!]|\.(?:\ |$)|$
      |\ (?:-|\u2014|with|to|for|in|on|from|and|but|because|since|so|as|after|anymore|then)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_FOUND_WANTING = re.compile(
    r"""(?:^|[,;:.]\ )((?:[^\s,;:]++\ ){1,5}?)
    (?:(?:is|was|are|were|has\ been|have\ been)\ (?:\w+ly\ |all\ |now\ )?
      (?:reverted|removed|dropped|gone|out\b(?!\ of)|wrong|incorrect|overkill|too\ \w+
        |not\ (?:correct|right|needed|an\ option)|a\ (?:mistake|bad\ idea))
    |(?:won't|doesn't|didn't|does\ not|did\ not|will\ not)\ work)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSIGNMENTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:use|using|with|chose|to) (?P<value>.{1,40}?) (?:for|as) (?P<slot>[^,;:.]{1,60})",
        r"\b(?:store|keep|put|save|run) (?P<slot>.{1,60}?) (?:in|on|as) (?P<value>[^,;:.]{1,40})",
    )
]
_DENIAL = re.compile(r"(?:\b(?:not|no|never|without|avoid|cannot)\b|n't\b)[^,;:.]{0,40}", re.I)
_REASON = re.compile(r"\b(?:because|since|so that)\b.*", re.IGNORECASE)


class Stance(NamedTuple):
    supports: Terms
    """The terms of the claim, without its reason and whatever it gives up."""
    gives_up: tuple[Terms, ...]
    denies: Terms
    """All terms that are given up or negated."""
    slot: Terms
    value: Terms
    """In "use SQLite for the cache", the slot is the cache and the value SQLite."""


@lru_cache(maxsize=4096)
def stance_of(text: str) -> Stance:
    """Reads "use SQLite instead of Redis" as for SQLite, and giving up Redis."""
    phrases = _GIVEN_UP.findall(text) + _FOUND_WANTING.findall(text)
    gives_up = tuple(filter(None, map(terms_of, phrases)))
    denies = terms_of(" ".join(_DENIAL.findall(text))).union(*gives_up)
    claim = without_reason(text)
    found = next(filter(None, (pattern.search(claim) for pattern in _ASSIGNMENTS)), None)
    slot, value = map(terms_of, found.group("slot", "value") if found else ("", ""))
    return Stance(terms_of(claim).difference(*gives_up), gives_up, denies, slot, value)


def without_reason(text: str) -> str:
    """The text up to its "because"."""
    return _REASON.sub("", text) or text
