"""Searching the maps, decision records and plans, which are no entries."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from handover import adr
from handover.errors import HandoverError
from handover.ledger.index.texts import indexed, names_in, query_terms
from handover.maps.documents import find_documents
from handover.maps.tree import Tree
from handover.paths import bare, overlaps, parent
from handover.plans.shelf import read_plans
from handover.project import Project
from handover.render import one_line, shortened
from handover.text.markdown import Fences, without_comments
from handover.text.marked import find_blocks
from handover.views.data import Data
from handover.views.plans import plans_naming

_MOST_OF_ONE_FILE = 3
_LONGEST_TEXT = 600
_STARTS_PASSAGE = re.compile(r"\s*(?:[-*+] |[0-9]+[.)] |\|)")


class _Passage(NamedTuple):
    """A paragraph, a list item, a table's row or a block of code."""

    path: str
    line: int
    heading: str
    text: str


def search_documents(project: Project, typed: str, paths: Sequence[str], limit: int) -> list[Data]:
    """Return the passages that have all the words, or failing that any, best first."""
    if not (terms := query_terms(typed)):
        return []
    tree = Tree.of_worktree(project)
    maps, records = _maps(tree, paths), _records(tree, paths)
    plans = {
        p.path: p for p in (plans_naming(project, paths) if paths else read_plans(project).plans)
    }
    texts = tree.texts([*maps, *records]) | {path: plans[path].own_words for path in plans}
    kinds = dict.fromkeys(records, "adr") | dict.fromkeys(plans, "plan")
    statuses = {path: _standing(texts[path]) for path in records}
    statuses |= {path: plan.status for path, plan in plans.items()}
    passages = [passage for path, text in texts.items() for passage in _passages(path, text)]
    found, all_words = _best(passages, terms)
    return [
        passage._asdict()
        | {
            "kind": kinds.get(passage.path, "map"),
            "text": shortened(passage.text, _LONGEST_TEXT),
            "status": statuses.get(passage.path, "live"),
            "all_words": all_words,
        }
        for passage in _few_of_each_file(found)[:limit]
    ]


def _maps(tree: Tree, paths: Sequence[str]) -> list[str]:
    """The maps that cover the paths or lie in them, with the files that maps import."""
    maps = (found for found in find_documents(tree) if found.kind in ("map", "import"))
    return [found.path for found in maps if any(overlaps(found.home, p) for p in paths or ["."])]


def _records(tree: Tree, paths: Sequence[str]) -> list[str]:
    """The ADRs that name one of the paths, or lie in one."""
    named = bare(tree.text(".adr-dir").strip())
    files = (
        file for file in tree.files if adr.is_record(file) or (named and parent(file) == named)
    )
    return [
        file
        for file, text in tree.texts(files).items()
        if any(overlaps(file, path) or bare(path) in text for path in paths or ["."])
    ]


def _passages(path: str, text: str) -> Iterator[_Passage]:
    """Each passage comes with the document's title and the heading above it."""
    lines, fences = _without_our_instructions(text), Fences()
    title = heading = ""
    found: list[tuple[int, str, list[str]]] = []
    is_open = False
    for number, line in enumerate(lines, 1):
        if fences.covers(line):
            starts = not is_open
        elif re.match(r" {0,3}#{1,6} ", line):
            heading = line.strip("# ")
            title = title or (heading if line.lstrip().startswith("# ") else "")
            line, starts = "", False
        else:
            starts = not is_open or bool(_STARTS_PASSAGE.match(line))
        is_open = bool(line.strip() or fences.open)
        if is_open and starts:
            found.append((number, " > ".join(dict.fromkeys(filter(None, [title, heading]))), []))
        if is_open:
            found[-1][2].append(line)
    for number, above, own in found:
        yield _Passage(path, number, above, re.sub(r"\A[-*+] ", "", one_line(" ".join(own))))


def _without_our_instructions(text: str) -> list[str]:
    """What `init` wrote is the same in every repository, and comments are not for the reader."""
    lines = text.split("\n")
    with suppress(HandoverError):
        for begin, end in find_blocks(lines):
            lines[begin : end + 1] = [""] * (end + 1 - begin)
    return without_comments("\n".join(lines)).split("\n")


def _best(passages: list[_Passage], terms: list[str]) -> tuple[list[_Passage], bool]:
    """Return the passages that fit, and whether they have all the terms."""
    rows = (
        (number, indexed(f"{passage.text} {names_in(passage.text)}"), indexed(passage.heading))
        for number, passage in enumerate(passages)
    )
    query = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY bm25(passages, 3, 1), rowid"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE passages USING fts5(text, heading)")
        database.executemany("INSERT INTO passages (rowid, text, heading) VALUES (?, ?, ?)", rows)
        for joint in (" AND ", " OR "):
            if found := database.execute(query, [joint.join(terms)]).fetchall():
                return [passages[number] for (number,) in found], joint == " AND "
    return [], False


def _few_of_each_file(passages: list[_Passage]) -> list[_Passage]:
    """A word in a title fits every passage below it. An adapter may be a copy of its map."""
    kept: dict[str, _Passage] = {}
    counts: Counter[str] = Counter()
    for passage in passages:
        counts[passage.path] += 1
        if counts[passage.path] <= _MOST_OF_ONE_FILE:
            kept.setdefault(f"{passage.heading}\n{passage.text}", passage)
    return list(kept.values())


def _standing(record: str) -> str:
    if adr.is_withdrawn(record):
        return "withdrawn"
    return "proposed" if adr.says_unsettled(adr.status_of(record)) else "live"
