"""Functions, types, constants and variables that a map cites and the code has lost.

A name is reported only if no code has it now and an earlier commit defined it. That leaves out the
names of dependencies, of examples and of prose, which the repository never defined.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from handover.code.basis import tokens_of
from handover.code.cited import is_ordinary
from handover.code.definitions import Definition, SourceFile
from handover.code.languages import COMMENT_LINE, LANGUAGES, language_of
from handover.code.revision import is_prose
from handover.files import encode
from handover.findings import Finding
from handover.git import changes, walk
from handover.git.repo import GitError
from handover.ledger.layout import is_managed
from handover.maps.audit.history import UNCOMMITTED, FileEdit, History, Past
from handover.maps.documents import Document, is_foreign
from handover.maps.references.markdown import read_references
from handover.maps.references.model import NameReference
from handover.maps.tree import Tree
from handover.paths import is_within
from handover.text.words import terms_of

_SOURCES = [f"*.{suffix}" for language in LANGUAGES for suffix in language.suffixes.split()]
_NOUNS = {"function": "function", "type": "type", "value": "constant or variable"}
_DENIALS = ("forbidden", "disowned")
_SAMPLED_AGES = (0, 1, 4, 16, 64, 256)
"""Besides the commit that wrote a name into a map, commits this far back are searched for it."""
_MOST_FILES = 10
_MOST_HOLDERS = 50
_MOST_MOVES = 5
_ALIKE, _NEARLY_THE_SAME = 0.6, 0.85
_LONGEST_COMPARISON = 1500


class _Citation(NamedTuple):
    document: Document
    reference: NameReference


def dead_names(history: History, documents: list[Document]) -> list[Finding]:
    """Return a finding for each dead name of the maps, however long ago the code lost it."""
    cited = _citations(documents)
    # Of the files that a sparse checkout hides, only source code is worth asking git for.
    files = [path for path, hidden in history.tree.files.items() if not hidden or language_of(path)]
    losses: dict[str, FileEdit] = {}
    # A partial clone that is offline lacks those, and old files.
    with suppress(GitError):
        absent = absent_from(history.tree, files, cited)
        for commit, names in _commits_to_search(history, {name: cited[name] for name in absent}):
            for name, files in _definers(history, commit, names - losses.keys()).items():
                if loss := _final_loss(history, name, files):
                    losses[name] = loss
    return [found for name in losses for found in _findings(history, name, losses[name], cited)]


def names_broken_by(past: Past, documents: list[Document], revision: str) -> list[Finding]:
    """Return a finding for each name of the maps that one change took out of the code."""
    cited, repo = _citations(documents), past.repo
    losses = {name: loss for name in cited if (loss := _loss(past, name, past.changed_files))}
    holders = changes.files_with_any_word(repo, losses, revision)
    return [
        finding
        for name in sorted(absent_from(past.tree, holders, losses))
        for finding in _findings(past, name, losses[name], cited)
    ]


def absent_from(tree: Tree, files: Iterable[str], names: Iterable[str]) -> set[str]:
    """Return the names that none of these files has, other than in prose or a comment line."""
    absent = set(names)
    code = [path for path in files if not is_prose(path) and not is_managed(path)]
    for text in tree.texts(code if absent else []).values():
        absent -= {name for name in absent if name in text and _is_in_code(name, text)}
    return absent


def _is_in_code(name: str, text: str) -> bool:
    for found in re.finditer(rf"{re.escape(name)}(?!\w)", text):
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        is_whole = not (before[-1:].isalnum() or before.endswith("_"))
        if is_whole and not re.match(COMMENT_LINE, before):
            return True
    return False


def _citations(documents: list[Document]) -> dict[str, list[_Citation]]:
    """Return where the maps cite each name as something that exists."""
    cited: dict[str, list[_Citation]] = {}
    for document in documents:
        if document.kind not in ("map", "import"):
            continue
        for reference in read_references(document.text).references:
            if isinstance(reference, NameReference) and reference.claim not in _DENIALS:
                cited.setdefault(reference.name, []).append(_Citation(document, reference))
    return cited


def _commits_to_search(
    history: History, cited: dict[str, list[_Citation]]
) -> Iterator[tuple[str, set[str]]]:
    """Yield the commits that may still define these names, each with the names to look for."""
    repo = history.repo
    if not cited or not repo.head:
        return
    written: dict[str, set[str]] = {}
    for name, citations in cited.items():
        for edit in history.edits([citations[0].document.path]):
            if edit.where.commit != UNCOMMITTED and name in edit.new and name not in edit.old:
                written.setdefault(edit.where.commit, set()).add(name)
    yield from written.items()
    recent = walk.commit_ids(repo, repo.head, _SAMPLED_AGES[-1] + 1)
    ages = sorted({min(age, len(recent) - 1) for age in _SAMPLED_AGES})
    yield from ((recent[age], set(cited)) for age in ages)


def _definers(past: Past, commit: str, names: set[str]) -> dict[str, list[str]]:
    """Return the files of a commit that define each name, for the names that have any."""
    holders = changes.files_with_any_word(past.repo, names, commit, _SOURCES)
    own = [(commit, path) for path in holders if not is_foreign(path)]
    found: dict[str, list[str]] = {}
    for (_, path), data in walk.contents(past.repo, own[: _MOST_HOLDERS * len(names)]).items():
        for name in names.intersection(d.short_name for d in SourceFile(path, data).definitions):
            found.setdefault(name, []).append(path)
    return found


def _final_loss(history: History, name: str, files: list[str]) -> FileEdit | None:
    """Return the edit that removed a definition for good, following it from file to file."""
    loss = _loss(history, name, files[:_MOST_FILES])
    for _ in range(_MOST_MOVES):
        if not loss or loss.where.commit == UNCOMMITTED:
            break
        moved_to = _definers(history, loss.where.commit, {name}).get(name)
        later = _loss(history, name, moved_to[:_MOST_FILES]) if moved_to else None
        if not later or later.where == loss.where:
            break
        loss = later
    return loss


def _loss(past: Past, name: str, files: list[str]) -> FileEdit | None:
    """Return the last edit after which one of these files no longer defined a name."""
    sources = [path for path in files if language_of(path) and not is_foreign(path)]
    # Git finds most such edits quickly, but not one that left the name behind in a comment.
    for text in (name, ""):
        for edit in past.edits(sources, text):
            if name in edit.old and _old(edit).called(name) and not _new(edit).called(name):
                return edit
    return None


@lru_cache(maxsize=64)
def _old(edit: FileEdit) -> SourceFile:
    return SourceFile(edit.where.path, encode(edit.old))


@lru_cache(maxsize=64)
def _new(edit: FileEdit) -> SourceFile:
    return SourceFile(edit.where.path, encode(edit.new))


def _findings(
    past: Past, name: str, loss: FileEdit, cited: dict[str, list[_Citation]]
) -> Iterator[Finding]:
    """Yield one finding for each map that cites a name and means this definition."""
    old = _old(loss)
    definition = old.called(name)[0]
    subject = f"the {_NOUNS[definition.kind]} `{name}` is gone"
    if new_name := _new_name(past, loss, old, definition):
        message = f"{subject}: {old.path} renamed it to `{new_name}` {loss.where.when}"
    else:
        message = f"{subject}: {old.path} lost it {loss.where.when}"
    reported = set()
    for document, reference in cited[name]:
        is_elsewhere = not is_within(old.path, document.home)
        # A name such as `Button` means something else in another part of the repository.
        if document.path in reported or (is_elsewhere and is_ordinary(name)):
            continue
        # Written after the loss, such a name is a namesake, and an example was never real.
        is_doubtful = is_elsewhere or reference.claim == "example"
        if is_doubtful and not past.named_before(loss.where.commit, document.path, name):
            continue
        reported.add(document.path)
        yield Finding("map-symbol", message, "warning", document.path, reference.line)


def _new_name(past: Past, loss: FileEdit, old: SourceFile, lost: Definition) -> str:
    """Return the name of the most similar definition that the same edit added, if it is close."""
    path, new = loss.where.path, _new(loss)
    if not loss.new and path in past.removed and (places := past.removal(path).moved_to):
        new = SourceFile(places[0], encode(past.tree.text(places[0])))
    known = {definition.short_name for definition in old.definitions}
    added = [d for d in new.definitions if d.kind == lost.kind and d.short_name not in known]
    body = _body(old, lost)
    likeness = {
        found.short_name: SequenceMatcher(None, body, _body(new, found), autojunk=False).ratio()
        for found in added
    }
    ranked = sorted(likeness, key=lambda name: -likeness[name])
    if not ranked:
        return ""
    shares_a_word = not terms_of(ranked[0]).isdisjoint(terms_of(lost.short_name))
    if likeness[ranked[0]] < (_ALIKE if shares_a_word else _NEARLY_THE_SAME):
        return ""
    is_tied = len(ranked) > 1 and likeness[ranked[1]] == likeness[ranked[0]]
    holders = changes.files_with_any_word(past.repo, ranked[:1], None)
    return "" if is_tied or absent_from(past.tree, holders, ranked[:1]) else ranked[0]


def _body(file: SourceFile, definition: Definition) -> list[str]:
    tokens = tokens_of(file, [definition])[:_LONGEST_COMPARISON]
    return [token for token in tokens if token != definition.short_name]
