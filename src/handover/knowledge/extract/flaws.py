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
_UNMARKED_QUESTION = re.compile(
    r"""^(?:does|is|are|would|could)\ (?!not\b|be\b)|^wondering\b|\bdoes(?:n't)?\ that\ mean\b
    |,\ (?:what|how|why)\ (?!we\b|you\b|I\b)[^,]{0,99}$""",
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
    |I'm\ on\b|I've\ moved\ on\b|The\ user\ (?:is\ \w+ing|wants|asked|said|says)\b
    |(?:Check|Look|Read|Search|Explor|Inspect|Verify|Review|Gather|Proceed|Wait)ing\b""",
    re.VERBOSE,
)
_MEANWHILE = re.compile(r"\bI(?:'m| am) (?:now |also |just )?\w+ing\b|\bI .{1,200} and will \w")
_OWN_TOOLS = re.compile(r"\bI(?:'m| am|'ll) (?:re)?us\w+ the .{1,50}? (?:skill|workflow)s?\b")
_GIT_STATUS = re.compile(
    r"""\b(?:commit|committed|pushed|pulled|amended)\b[^.]{0,40}?\b(?=[a-f]{0,9}\d)[0-9a-f]{7,40}\b
    |^(?:pushed|force-pushed|opened|rebased)\b.{0,30}\b(?:branch|PR)\b
    |\bwork(?:ing\ )?tree\b.{0,70}\bclean|^switched\ to\ (?:branch|`?(?:main|master)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFERS_CHOICE = re.compile(r"\b(?:options|alternatives|either|you mean)\b[^.]{0,30}$", re.I)
_WORKING = re.compile(r"(?:Runn|Creat|Add|Updat|Implement|Start|Fix|Writ|Switch|Mov|Remov)ing\b")
_COMMITMENT = re.compile(
    r"""\bI(?:'ll|\ will|'m|\ am|'m\ going\ to)\ (?:now\ |also\ |just\ |instead\ )?
    (?:use|using|keep|go(?:ing)?\ with|stick|stay|stor|put|switch|leav|drop|pin|avoid|treat)""",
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
    r"""(?:now\ |let'?s\ )?(?:please\ )?(?:address|ask|scan|search|look|show|explain|tell|list
    |find|think|audit|review|check|suggest|summari[sz]e|identify|investigate|continue|proceed
    |confirm|verify)\ """,
    re.IGNORECASE | re.VERBOSE,
)
_ONLY_A_NAME = re.compile(r"(?:`[^` ]+`|\S+/\S+)\.?")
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
        if _UNMARKED_QUESTION.search(sentence):
            return "question"
        return "errand" if _ERRAND.match(sentence) and not cues & _MATTERS else ""
    return _agents_flaw(sentence, cues, message)


def flaw_of_item(text: str, lead: str, context: Cues) -> Flaw:
    """What keeps an item of the agent's list from being a fact, given the line above the list."""
    if _OFFERS_CHOICE.search(lead[-200:]):
        return "not chosen"
    ticked_off = "passing" in context and text.count(" ") < 8
    return "fragment" if ticked_off or _ONLY_A_NAME.fullmatch(text) else ""


def is_git_status(sentence: str) -> bool:
    """Whether it tells what was committed or pushed, which git itself knows better."""
    return bool(_GIT_STATUS.search(sentence))


def _agents_flaw(sentence: str, cues: Cues, message: Message) -> Flaw:
    if {"passing", "testing"} <= cues and not cues & _TEACHES and len(sentence) < 120:
        return "verdict"
    if message.origin != "prose":
        return ""
    if "offer" in cues:
        return "offer"
    if is_git_status(sentence) and not cues & _MATTERS:
        return "chatter"
    if _OWN_TOOLS.search(sentence) or _narrates(sentence, cues):
        return "narration"
    return "guess" if _GUESS.search(sentence) and not cues & _MATTERS else ""


def _narrates(sentence: str, cues: Cues) -> bool:
    """The agent says what it is about to do. With a reason, that can be a decision."""
    if _COMMITMENT.search(sentence):
        named = "choice" in cues and len(terms_of(sentence)) > 2
        return not (named or cues & {"reason", "contrast"})
    if _WORKING.match(sentence) and not cues & {"reason", "contrast"}:
        return not _FINITE.search(sentence) and not cues & {"hazard", "must"}
    return "intent" in cues or bool(_BUSY.match(sentence) or _MEANWHILE.search(sentence))
