"""Turning words from a conversation into a line that reads well alone."""

import re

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
_LEANS_BACK = re.compile(
    r"""(?:I\ (?:think|believe|guess|agree)\ (?=(?:it|this|that)(?:'s|\ is|\ was)))?
    (?:it|its|they|their|them|these|those|this(?!\ (?:repo|project|codebase|package|app)\b)|that
    |for\ (?:example|instance)|I\ mean|you\ (?:wrote|said)
    |(?:both|either|neither)\ (?:of|is|are|have|has|can|will|now|were)|such|otherwise|which
    |because(?![^,]{0,120},)|so\ that|if\ (?:so|not)|in\ (?:that|this)\ case|instead,|same|or
    |the\ (?:former|latter|same|other|rest|reason)
    |(?:reason|why|rationale|pros|cons|recommendation)(?=:)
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
_LABEL = re.compile(r"(?:Impact|Status|Note|Result|Effect|Details|Purpose): ")
_PLAIN_WORD = re.compile(r"[a-z']+[ ,]")


def plain(text: str, cwd: str = "") -> str:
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


def without_label(text: str) -> str:
    """A sentence without a label, such as `Impact:`, that names no subject."""
    return text[found.end() :] if (found := _LABEL.match(text)) else text


def leans_back(text: str) -> bool:
    """Whether a sentence needs the one before it to make sense."""
    return bool(_LEANS_BACK.match(text) or _POINTS_AWAY.search(text)) or picks_unseen(text)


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
    return ": ".join(filter(None, (*cells[:1], "; ".join(cell.rstrip(".") for cell in cells[1:]))))
