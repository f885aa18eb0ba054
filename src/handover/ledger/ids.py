"""Entry ids, and refs to entries and their items."""

import os
import re

from handover.model import REF_LETTERS, Entry, Field, Item

# No i, l, o or u, which are misread; and a letter first, so that YAML never sees a number.
_LETTERS = "abcdefghjkmnpqrstvwxyz"
_ALPHABET = f"0123456789{_LETTERS}"
_ITEM_REF = rf"\b[0-9a-z]{{4,40}}\.[{''.join(REF_LETTERS.values())}][0-9]+\b"
_ONE_REF = re.compile(rf"[0-9a-z]{{8}}|{_ITEM_REF}")


def random_id() -> str:
    """Never sequential and never a commit hash: those collide across clones or die in a rebase."""
    return _spell(os.urandom(8))


def derived_id(*parts: str) -> str:
    """The same id wherever the same words are read, however a formatter wrapped them."""
    from hashlib import sha256

    return _spell(sha256("\0".join(map(gist, parts)).encode("utf-8", "replace")).digest())


def without_link_marks(text: str) -> str:
    """Return a text with `<address>` and `[address](address)` as the bare address."""
    text = re.sub(r"\[([^\s\[\]]+)\]\((?:mailto:|https?://)?\1\)", r"\1", text)
    return re.sub(r"<((?=[^\s<>]*?(?:@|://|www\.))[^\s<>]+)>", r"\1", text)


def former_id(entry: Entry) -> str | None:
    """Return the id that a typed entry had before a formatter marked the addresses in it."""
    if "<" not in (words := entry.task + entry.completed) and "](" not in words:
        return None
    parts = f"{entry.time:%Y-%m-%d %H:%M}", entry.agent, entry.task, entry.completed
    former = derived_id(*map(without_link_marks, parts))
    return former if former != entry.id == derived_id(*parts) else None


def gist(text: str) -> str:
    """Text without what a Markdown formatter may change: spacing, markers and escapes."""
    unmarked = re.sub(r"(?m)^[ \t]*+(?:[-*+]|[0-9]+[.)])[ \t]", "", text)
    return "".join(unmarked.replace("\\", "").replace("_", "*").split())


def refs_in(link: Item) -> list[str]:
    """What an item under Closes or Supersedes points at: items, or whole entries."""
    if link.struck:
        return []
    text = link.text.lower()
    if _ONE_REF.fullmatch(text):
        return [text]
    words = re.findall(r"[^\s,;`]+", text)
    if all(map(_ONE_REF.fullmatch, words)):
        return words
    return re.findall(_ITEM_REF, text)


def refs_linked_by(entry: Entry, *fields: Field) -> list[str]:
    """What an entry's links of these kinds point at."""
    return [ref for field in fields for link in entry.items(field) for ref in refs_in(link)]


def _spell(data: bytes) -> str:
    return _LETTERS[data[0] % len(_LETTERS)] + "".join(_ALPHABET[byte % 32] for byte in data[1:8])
