"""Whether a sentence claims that what it names exists."""

import re

from handover.maps.references.model import Stance

_REACH = 120
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;] ")
_GONE = re.compile(
    r"(?i)\b(?:no longer|formerly|former|previously|used to (?:be|live|hold|have)"
    r"|the (?:old|deleted|removed)"
    r"|(?:was|were|been|now) (?:removed|deleted|renamed|moved|replaced|dropped|retired|gone)"
    r"|(?:renamed|moved|migrated) from|(?:does not|doesn't|not yet) exist|(?:is|are) gone)\b"
    r"|\((?:removed|deleted|retired|planned)\b|(?-i:\bTODO:)"
)
_FORBIDDEN = re.compile(
    r"(?i)\b(?:not|never|don't|avoid)\W{1,3}(?:re-?)?(?:creat|add|introduc|commit)\w*+"
    r"(?:,? (?:an?|the|any|new|files?|like|or|and|`)(?!\w)){0,8},? ?$"
)
_REJECTED = re.compile(
    r"(?i)(?:\b(?:not|never|don't|avoid)\W{1,3}(?:re-?)?(?:creat|add|introduc|commit|us|mak|run)"
    r"\w*+(?:,? [\w`-]++){0,8}"
    r"|\b(?:not|no|never|instead of|rather than|without|replace[sd])(?: an?| in| the| separate)?)"
    r" ?$"
)
_EXAMPLE = re.compile(r"(?i)\b(?:e\.g|like|such as|example)\b")
_TENTATIVE = re.compile(r"(?i)\b(?:creat\w+|add an?|new|writes?|if)\b")


def stance_at(prose: str, position: int) -> Stance:
    """The stance of the words around a position, in prose whose code spans are each a backtick."""
    before = _SENTENCE_END.split(prose[max(0, position - _REACH) : position])[-1]
    after = _SENTENCE_END.split(prose[position : position + _REACH])[0]
    if _FORBIDDEN.search(before):
        return "forbidden"
    if _GONE.search(before + after) or _REJECTED.search(before):
        return "disowned"
    if _EXAMPLE.search(before):
        return "example"
    return "tentative" if _TENTATIVE.search(before) else "plain"
