"""The names that one change takes out of the code while a map cites them.

Nearly every commit comes here, so it finds out cheaply that there are none, and only then parses.
"""

import re

from handover.code.languages import COMMENT_LINE
from handover.files import decode
from handover.findings import Finding
from handover.git.changes import Change, lines_of
from handover.maps.chain import MAP_NAMES
from handover.project import Project


def names_lost_by(project: Project, edits: list[Change], revision: str) -> list[Finding]:
    """Judge edits of source files, as of a commit, or of the index when `revision` is ""."""
    maps = "\n".join(lines_of(project.repo, revision, MAP_NAMES))
    has_imports = re.search(r"(?<!\S)@(?!AGENTS\.md)[\w./-]+\.md", maps)
    in_spans = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", maps))))
    if not in_spans and not has_imports:
        return []
    lost = _lost_words(project, edits)
    if not (lost if has_imports else lost & in_spans):
        return []

    from handover.maps.documents import find_documents
    from handover.maps.tree import Tree

    tree = Tree.of_revision(project, revision)
    suspects = [d for d in find_documents(tree) if not lost.isdisjoint(re.findall(r"\w+", d.text))]
    if not suspects:
        return []

    from handover.maps.audit.history import Past
    from handover.maps.audit.names import names_broken_by
    from handover.maps.audit.references import IgnoreComments

    found = names_broken_by(Past(tree, edits), suspects, revision)
    return [f for f in found if not IgnoreComments(tree.text(f.path or "")).silences(f)]


def _lost_words(project: Project, edits: list[Change]) -> set[str]:
    """Return the words that a file had in its code, and has in none of its lines of code now."""
    blobs = project.repo.blobs(blob for edit in edits for blob in (edit.old, edit.new) if blob)
    lost: set[str] = set()
    for edit in edits:
        old, new = (decode(blobs.get(blob or "", b"")) for blob in (edit.old, edit.new))
        if removed := set(old.split("\n")).difference(new.split("\n")):
            code = re.sub(COMMENT_LINE, "", new)
            words = set(re.findall(r"\w{3,}", " ".join(removed)))
            lost |= words.difference(re.findall(r"\w{3,}", code))
    return lost
