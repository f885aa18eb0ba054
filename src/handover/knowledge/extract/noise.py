"""Removing the noise of a conversation: markup, filler, and sentences that cannot be facts."""

import re
from typing import Literal

from handover.knowledge.extract.cues import Cues
from handover.text.words import terms_of
from handover.transcripts.events import Message

_LINK = re.compile(r"!?\[([^\[\]\n]{1,200})\]\([^()\s]{1,400}\)")
_CODE_OR_MARKUP = re.compile(
    r"""(`[^`\n]{0,200}`)|(?<!\w)_([a-z]{2,20})_(?!\w)
    |(?<![\w/*])\*{1,2}(?=[\w`"(\#\u201c\u00a7])|(?<=[^\s/*])\*\*|(?<=[\w`")])\*(?![\w*/]|\.\w)
    |[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f]|^\[[\ xX]\]\ """,
    re.VERBOSE,
)
_FILLER = re.compile(
    r"""(?:(?:ok(?:ay)?|yes|yeah|yep|no|nope|right|sure|good|great|perfect|cool|nice|fine|thanks
    |thank\ you|done|agreed|understood|noted|got\ it|will\ do|i\ see|i\ agree|interesting|hmm+|ah|oh
    |wait|well|alright|good\ (?:point|catch|call|question)|you(?:'re|\ are)\ (?:absolutely\ )?right
    |sounds\ good|makes\ sense|btw|by\ the\ way|fyi|however|finally|first|second|again|in\ short
    |in\ summary|short\ answer|bottom\ line|scratch\ that|change\ of\ plans?|on\ second\ thoughts?
    |one\ more\ thing|looks\ (?:good|great|perfect)|quick\ (?:check|note)|key\ insight|exactly
    |to\ answer\ (?:directly|your\ questions?)
    |i(?:'ve)?\ changed\ my\ mind|found\ it|confirmed|sorry)\s*(?:[,.!:;\u2014\u2013]+|-\s)
    |(?:ok(?:ay)?|so(?!\ far|\ that)|and|but|also|actually|please|pls|then|oh|yeah|btw)
        \b(?:\s?[,:])?\s
    |(?:[A-D]|\d{1,2})[.)]\s|(?:lines?\ |\#)?\d[\d\ &/\#+-]{0,12}(?:[\u2014:]|\ -)\s
    |(?:feat|fix|chore|docs|refactor|perf|style)(?:\([\w/ -]{1,30}\))?!?:\s)\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_REFERS_BACK = re.compile(
    r"""(?:I\ (?:think|believe|guess|agree)\ (?=(?:it|this|that)(?:'s|\ is|\ was)))?
    (?:it|its|they|their|them|these|those|this(?!\ (?:repo|project|codebase|package|app)\b)|that
    |for\ (?:example|instance)|I\ mean|you\ (?:wrote|said)
    |(?:both|either|neither)\ (?:of|is|are|have|has|can|will|now|were)|such|otherwise|which
    |because(?![^,]{0,120},)|so\ that|if\ (?:so|not)|in\ (?:that|this)\ case|instead,|same|or
    |the\ (?:former|latter|same|other|rest|reason)
    |(?:reason|why|rationale|pros|cons|recommendation|impact|effect)(?=:)
    |(?:should|must)\ (?:not\ )?be|without\ (?:this|it|that)
    |there(?!\ is|\ are|\ was|\ were|'s))(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_AWAY = re.compile(
    r"""^(?:[a-z']+\ ){1,2}(?:it|them)\b
    |^(?:[a-z']+\ ){1,6}(?:this|that|these|those)(?:[.,!]|$|\ (?:as|to|in|for|with|one)\b)
    |\b(?:the|see|as)\ (?:above|below)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PICK = re.compile(
    r"""\b(?:option|approach|alternative|solution)s?\ (?:(?-i:[A-D])|\d)\b(?!\s*[:(\u2014-])
    |\b(?:do|say|go\ with|pick|prefer|mix\ of)\ \d(?:[,.](?!\d)|$|\ (?:\+|and|but|as|because)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN_WORD = re.compile(r"[a-z']+[ ,]")

Flaw = Literal[
    "", "question", "code", "offer", "narration", "chatter", "fragment", "dangling", "not chosen"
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
    r"""(?:Now|First|Next(?=,)),?\ (?!the\ \w+\ (?:is|are)\b|you\b)
    |The\ user\ (?:is\ \w+ing|wants|asked|said|says)\b
    |(?:Check|Look|Read|Search|Explor|Inspect|Verify|Review|Gather|Wait)ing\b""",
    re.VERBOSE,
)
_MEANWHILE = re.compile(r"\bI(?:'m| am) (?:now |also |just )?\w+ing\b|\bI .{1,200} and will \w")
_GIT_STATUS = re.compile(
    r"""\b(?:commit|committed|pushed|pulled|amended)\b[^.]{0,40}?\b(?=[a-f]{0,9}\d)[0-9a-f]{7,40}\b
    |^(?:pushed|force-pushed|opened|rebased)\b.{0,30}\b(?:branch|PR)\b
    |\bwork(?:ing\ )?tree\b.{0,70}\bclean|^switched\ to\ (?:branch|`?(?:main|master)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFERS_CHOICE = re.compile(r"\b(?:options|alternatives|either|you mean)\b[^.]{0,30}$", re.I)
_COMMITMENT = re.compile(
    r"""\bI(?:'ll|\ will|'m|\ am|'m\ going\ to)\ (?:now\ |also\ |just\ |instead\ )?
    (?:use|using|keep|go(?:ing)?\ with|stick|stay|stor|put|switch|leav|drop|pin|avoid|treat)""",
    re.VERBOSE,
)
_CHATTER = re.compile(
    r"""(?:(?:that's|that\ is)\ (?:all|it|enough)|thanks|thank\ you|hello|hi|bye
    |good\ (?:work|job|night)|see\ you|(?:let's|we\ can|we'll)\ (?:stop|wrap|call\ it|finish)
    |(?:that|this)\ (?:works|helps)\.?$)(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_SWEARING = re.compile(r"(?i)fuck|\b(?:shit\w*|damn\w*|stupid|idiot\w*|wtf|ffs|crap)\b")
_ONLY_A_NAME = re.compile(r"(?:`[^` ]+`|\S+/\S+)\.?")


def without_markup(text: str, cwd: str = "") -> str:
    """One line without emphasis, links or emoji, and with paths relative to the repository."""
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if len(root := cwd.rstrip("/\\")) > 1:
        text = text.replace(f"{root}/", "").replace(f"{root}\\", "")
    text = _CODE_OR_MARKUP.sub(lambda found: found[1] or found[2] or "", text)
    return " ".join(text.replace("\u2019", "'").split())


def without_filler(text: str) -> str:
    """A sentence without the "OK, so" that tied it to the conversation."""
    while found := _FILLER.match(text):
        text = text[found.end() :]
    return text


def refers_back(text: str) -> bool:
    """Whether a sentence needs the one before it to make sense."""
    return bool(_REFERS_BACK.match(text) or _POINTS_AWAY.search(text)) or picks_unseen(text)


def picks_unseen(text: str) -> bool:
    """Whether it names a choice only by its letter or number, as in "let's do 2"."""
    return bool(_PICK.search(text))


def as_sentence(text: str) -> str:
    """With a capital, unless it starts with a name from the code, and a full stop."""
    text = text.rstrip(" :;,")
    if _PLAIN_WORD.match(text):
        text = text[0].upper() + text[1:]
    return text if text.rstrip("\"')\u201d").endswith((".", "!", "?")) else f"{text}."


def table_row(row: str) -> str:
    """A table's row as `first cell: the others`."""
    cells = [cell for cell in map(str.strip, row.split("|")) if cell.strip("\u2014-")]
    if cells and len(cells[0].strip("#")) < 3:
        del cells[0]
    first = cells[0] if cells else ""
    others = "; ".join(cell.rstrip(".") for cell in cells[1:])
    return f"{first}: {others}" if others else first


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
        return "chatter" if _SWEARING.search(sentence) else ""
    return _agents_flaw(sentence, cues, message)


def flaw_of_item(text: str, lead: str) -> Flaw:
    """What keeps an item of the agent's list from being a fact, given the line above the list."""
    if _OFFERS_CHOICE.search(lead[-200:]):
        return "not chosen"
    return "fragment" if _ONLY_A_NAME.fullmatch(text) else ""


def is_git_status(sentence: str) -> bool:
    """Whether it tells what was committed or pushed, which git itself knows better."""
    return bool(_GIT_STATUS.search(sentence))


def _agents_flaw(sentence: str, cues: Cues, message: Message) -> Flaw:
    if message.origin != "prose":
        return ""
    if "offer" in cues:
        return "offer"
    if is_git_status(sentence) and "open" not in cues:
        return "chatter"
    return "narration" if _narrates(sentence, cues) else ""


def _narrates(sentence: str, cues: Cues) -> bool:
    """The agent says what it is about to do. With a reason, that can be a decision."""
    if _COMMITMENT.search(sentence):
        named = "choice" in cues and len(terms_of(sentence)) > 2
        return not (named or cues & {"reason", "contrast"})
    return "intent" in cues or bool(_BUSY.match(sentence) or _MEANWHILE.search(sentence))
