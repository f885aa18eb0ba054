"""A to-do as it is typed in a flag or a draft: `[high] Alert when retries run out`."""

import re
from difflib import get_close_matches

from handover.errors import HandoverError
from handover.ledger.parse import PRIORITY_WORDS
from handover.model import PRIORITIES, Item


def read_todo(typed: str) -> Item:
    """Any other word in brackets is a tag and stays, unless it looks like a misspelt priority."""
    found = re.match(r"(?i)\s*\[(\w+)([ -]priority)?\](?!\():? *", typed)
    if not found:
        return Item(typed)
    word = found[1].lower()
    if word in PRIORITY_WORDS:
        return Item(typed[found.end() :], priority=PRIORITY_WORDS[word])
    close = get_close_matches(word, PRIORITIES, cutoff=0.75)
    if found[2] or any(priority[0] == word[0] for priority in close):
        raise HandoverError(f"unknown priority {found[1]!r}", hint="Use high, normal or low.")
    return Item(typed)
