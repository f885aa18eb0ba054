"""Sentences that cannot be facts, whatever they are about."""

import re
from typing import Literal

from handover.knowledge.extract.cues import Cues
from handover.knowledge.extract.terms import terms_of
from handover.transcripts.events import Message

Flaw = Literal[
    "",
    "question",
    "code",
    "offer",
    "narration",
    "chatter",
    "errand",
    "guess",
    "verdict",
    "fragment",
    "dangling",
    "lead",
    "long",
    "not chosen",
]

_QUESTION = re.compile(
    r"""(?:(?:does|did|can|could|should|would|will|is|are|was|has)(?:n't)?
        \ (?:we|you|i|it|there|this|that|they)
    |do\ (?:we|you|i|they)
    |(?:wait\ )?(?:why|what|how|where|which)(?:'s|\ (?:is|are|do|does|did|about|should|would|can))
    |i(?:'m|\ am)?\ (?:wonder|wondering|confused|curious))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(
    r"""[{};(\[]$|^[<{\[$]|^(?:import|export|const|def|class|func|//|\#|@@|at|File)\s.*["'=({]
    |^[^`]*(?:\$\(|;\ do\b)
    |^(?:git|npm|npx|pnpm|cd|sudo|curl|docker|pip)\ (?:\S+\ ){0,4}(?:--?\w|&&|\S+/)""",
    re.VERBOSE,
)
_BUSY = re.compile(
    r"""(?:Now|Next|First),?\ (?!the\ \w+\ (?:is|are)\b|steps?\b|up\b|session\b|time\b)
    |I(?:'m|\ am)\ (?:now\ |also\ |just\ )?\w+ing\b
    |(?:Check|Look|Read|Search|Explor|Inspect|Verify|Review|Gather|Proceed|Wait)ing\b""",
    re.VERBOSE,
)
_WORKING = re.compile(r"(?:Runn|Creat|Add|Updat|Implement|Start|Fix|Writ|Switch|Mov|Remov)ing\b")
_COMMITMENT = re.compile(
    r"""\bI(?:'ll|\ will|'m|\ am|'m\ going\ to)\ (?:now\ |also\ |just\ |instead\ )?
    (?:use|using|keep|go(?:ing)?\ with|stick|stay|stor|put|switch|leav|drop|pin|avoid|treat|mak)""",
    re.VERBOSE,
)
_FINITE = re.compile(r"\b(?:is|are|was|would|will|can|must|\w{3,}s (?:the|a|an|it))\b")
_CHATTER = re.compile(
    r"""(?:(?:this|that|it)(?:'s|\ is)\ (?:a\ |an\ )?(?:really\ |very\ )?
        (?:good|great|fair|valid|excellent)\ (?:catch|point|idea|question|call)
    |(?:that's|that\ is)\ (?:all|it|enough)|thanks|thank\ you|hello|hi|bye|good\ (?:work|job|night)
    |see\ you|(?:let's|we\ can|we'll)\ (?:stop|wrap|call\ it|finish)
    |(?:that|this)\ (?:works|helps)\.?$)(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_ERRAND = re.compile(
    r"""(?:now\ |let'?s\ )?(?:scan|search|look|show|explain|tell|list|find|think|audit|review|check
    |suggest|summari[sz]e|identify|investigate|continue|proceed|confirm|verify)\ """,
    re.IGNORECASE | re.VERBOSE,
)
_GUESS = re.compile(r"\b(?:might|likely|potentially|possibly|perhaps)\b")
_MATTERS = frozenset(("standing", "forbid", "caution", "hazard", "open", "choice", "reason"))
_TEACHES = frozenset(
    ("reason", "contrast", "limit", "caution", "hazard", "open", "must", "standing", "problem")
)


def flaw_of(sentence: str, cues: Cues, message: Message) -> Flaw:
    """What keeps a sentence from being part of a fact, if anything."""
    if not sentence:
        return "fragment"
    if sentence.rstrip(')"').endswith("?") or _QUESTION.match(sentence):
        return "question"
    if _CODE.search(sentence) and not sentence.endswith("."):
        return "code"
    if _CHATTER.match(sentence) and len(sentence) < 60:
        return "chatter"
    if message.speaker == "user":
        return "errand" if _ERRAND.match(sentence) and not cues & _MATTERS else ""
    return _agents_flaw(sentence, cues, message)


def _agents_flaw(sentence: str, cues: Cues, message: Message) -> Flaw:
    if {"passing", "testing"} <= cues and not cues & _TEACHES and len(sentence) < 120:
        return "verdict"
    if message.origin != "prose":
        return ""
    if "offer" in cues:
        return "offer"
    if _narrates(sentence, cues):
        return "narration"
    return "guess" if _GUESS.search(sentence) and not cues & _MATTERS else ""


def _narrates(sentence: str, cues: Cues) -> bool:
    """The agent says what it is about to do. With a reason, that can be a decision."""
    if _COMMITMENT.search(sentence):
        named = "choice" in cues and len(terms_of(sentence)) > 2
        return not (named or cues & {"reason", "contrast"})
    if _WORKING.match(sentence) and not cues & {"reason", "contrast"}:
        return not _FINITE.search(sentence) and not cues & {"hazard", "must"}
    return "intent" in cues or bool(_BUSY.match(sentence))
