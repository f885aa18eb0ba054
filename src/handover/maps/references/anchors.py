"""Whether a `#fragment` leads anywhere in a Markdown text."""

import re
from difflib import get_close_matches
from functools import lru_cache

from handover.maps.references.markdown import headings

# Site generators add headings from these, and only they know which.
_GENERATED = r"(?m)^(?:::: |--8<--|\{\{[#<%]|\{% ?include|import .* from )"


def has_anchor(text: str, anchor: str) -> bool:
    """Forges and site generators differ on punctuation, so only letters and digits count."""
    if re.fullmatch(r"L\d+(?:C\d+)?(?:-L\d+(?:C\d+)?)?|top|readme|", anchor):
        return True
    known = {_letters(found) for found in _anchors(text)}
    return _letters(anchor.removeprefix("user-content-")) in known or bool(
        re.search(_GENERATED, text)
    )


def closest_anchor(text: str, anchor: str) -> str | None:
    return next(iter(get_close_matches(anchor, _anchors(text), 1)), None)


@lru_cache(maxsize=64)
def _anchors(text: str) -> list[str]:
    found = re.findall(r"""\b(?:id|name)=["']([^"'\n]++)""", text)
    found += re.findall(r"\{:? ?#([\w.:-]++)", text)
    repeats: dict[str, int] = {}
    for heading in headings(text):
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.append(f"{slug}-{repeats[slug]}" if slug in repeats else slug)
        repeats[slug] = repeats.get(slug, 0) + 1
    return found


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
