"""Tells whether an agent ended its turn by asking the user something."""

import re

_QUESTION_END = re.compile(r"[?\uff1f\u061f][^\w`]{0,8}\Z")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])[*_\"')]{0,3} +(?=[A-Z(*])")
_OPTION = re.compile(r"[ \t]{2}|\W{0,4}(?:[-*•]|\d{1,2}[.)]|[A-Za-z][.)]|Option \w+\b:?)\W{0,2} ")
_PLEA = re.compile(
    r"(?i)\W{0,4}(?:\(|(?:please|just|let me know|tell me|reply|say|otherwise|once you"
    r"|if (?:so|not|yes|you))\b)"
)
_TO_THE_USER = re.compile(r"(?i)\b(?:your?|(?:should|shall|may) (?:I|we)|want me)\b")
_LAST_CHARACTERS = 4000


def ends_in_question(text: str) -> bool:
    """True also if only options, a plea to answer, or the rest of its line follow the question."""
    lines = [line for line in text[-_LAST_CHARACTERS:].splitlines() if line.strip()]
    for line in reversed(lines):
        sentences = _SENTENCE_BREAK.split(line.strip())
        if any(_QUESTION_END.search(s) and _TO_THE_USER.search(s) for s in sentences[:-1]):
            return True
        for sentence in reversed(sentences):
            if _QUESTION_END.search(sentence):
                # A heading such as "What changed?" is answered by the list under it.
                return line is lines[-1] or not line.startswith("#")
            if not _PLEA.match(sentence) and not _OPTION.match(line):
                return False
    return False
