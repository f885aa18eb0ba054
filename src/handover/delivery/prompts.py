"""Choosing the few notes that clearly fit a prompt's words, paths and names. Usually none."""

import sqlite3
from collections import defaultdict
from math import log, sqrt
from pathlib import Path

from handover.code.cited import cited_in
from handover.delivery import notes
from handover.delivery.notes import IS_DELIVERED
from handover.heard import Heard
from handover.paths import name_of
from handover.text.words import Terms, subject_of, terms_of

_CLEAR_FIT = 2.2
"""A word that only one note has counts 1, so this takes three words, or two of its place's name."""
_IN_PLACE_NAME = 1.25
_MOST_GIVEN = 2
_LONGEST_PROMPT = 4000
_USUAL_TERMS, _MOST_TERMS = 20, 60
_MOST_MATCHES = 500
"""A word that more notes have says too little to be worth reading them all."""
_MOST_CANDIDATES = 50


def for_prompt(
    root: Path, index: sqlite3.Connection, heard: Heard, prompt: str, *, give: bool = True
) -> str:
    """Return what to tell an agent at this prompt, or "".

    The fits are kept for the tool hook, also where the agent takes no text here and `give` is off.
    """
    # A pasted traceback has absolute paths.
    prompt = prompt[:_LONGEST_PROMPT].replace("\\", "/").replace(f"{root.as_posix()}/", "")
    terms = subject_of(prompt)
    # A long prompt shares some words with any note.
    damping = sqrt(max(1, len(terms) / _USUAL_TERMS))
    fits = {ref: fit / damping for ref, fit in _by_words(index, terms).items()}
    for ref in _by_citation(index, prompt):
        fits[ref] = fits.get(ref, 0) + _CLEAR_FIT
    heard.add_fits(fits)
    if not give:
        return ""
    clear = notes.load(index, (ref for ref, fit in fits.items() if fit >= _CLEAR_FIT))
    clear = [note for note in clear if note.state != "gone"]
    clear.sort(key=lambda note: (fits[note.ref] + note.urgency, note.time), reverse=True)
    given = [note for note in clear[:_MOST_GIVEN] if heard.claim(note.ref)]
    return "\n".join(notes.as_text(root, index, "that fit this request", given)) if given else ""


def _by_words(index: sqlite3.Connection, terms: Terms) -> dict[str, float]:
    """Return, by ref, the summed rarity of the words that each note shares with the prompt."""
    if not terms:
        return {}
    [total] = index.execute(f"SELECT count(*) FROM items WHERE {IS_DELIVERED}").fetchone()
    query = f"""
        SELECT ref FROM texts JOIN documents ON document = texts.rowid JOIN items USING (ref)
        WHERE texts MATCH ? AND {IS_DELIVERED} LIMIT {_MOST_MATCHES}
    """
    weights: dict[str, float] = {}
    shared: defaultdict[str, set[str]] = defaultdict(set)
    for term in sorted(terms, key=lambda term: (-len(term), term))[:_MOST_TERMS]:
        refs = [ref for (ref,) in index.execute(query, [f'{{text why}}: "{term}"'])]
        if len(refs) < _MOST_MATCHES and total:
            weights[term] = log(1 + total / max(len(refs), 1)) / log(1 + total)
            for ref in refs:
                shared[ref].add(term)
    fits = {ref: sum(weights[term] for term in sorted(found)) for ref, found in shared.items()}
    for ref in sorted(fits, key=lambda ref: -fits[ref])[:_MOST_CANDIDATES]:
        places = notes.places_of(index, ref)
        names = (f"{name_of(path).partition('.')[0]} {name}" for path, name in places)
        for term in sorted(terms_of(" ".join(names)) & weights.keys()):
            fits[ref] += weights[term] * (_IN_PLACE_NAME - 1 if term in shared[ref] else 1)
    return fits


def _by_citation(index: sqlite3.Connection, prompt: str) -> set[str]:
    """Return the notes about the files and definitions that the prompt names."""
    # Agents' clients attach a file that is named as `@path`, and no tool hook fires for it.
    cited = cited_in(prompt.replace("@", " "))
    refs: set[str] = set()
    for name in cited.names:
        query = "SELECT ref FROM spans WHERE short_name = ?"
        refs.update(ref for (ref,) in index.execute(query, [name.rpartition(".")[2]]))
    for path in (path for path in cited.paths if "." in name_of(path)):
        query = """
            SELECT ref FROM places WHERE path IN (
                SELECT path FROM whereabouts WHERE substr('/' || path, -length(?1) - 1) = '/' || ?1
            )
        """
        refs.update(ref for (ref,) in index.execute(query, [path]) if "." in ref)
    return refs
