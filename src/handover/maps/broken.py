"""The references that one change breaks. The commit hook calls this, so it reads little."""

import re

from handover.files import decode
from handover.findings import Finding
from handover.git.changes import Change
from handover.maps.documents import find_documents
from handover.maps.runners import runner_of
from handover.maps.tree import Tree
from handover.paths import name_of, upwards
from handover.project import Project

_WORD = r"[\w-]+(?:\.[\w-]+)*"


def references_broken_by(project: Project, changes: list[Change], revision: str) -> list[Finding]:
    """What these changes broke, as of a commit, or of the index when `revision` is ""."""
    deleted = [change.path for change in changes if not change.new]
    words = _lost_names(project, changes)
    if not deleted and not words:
        return []
    tree = Tree.of_revision(project, revision)
    gone = {name_of(above) for path in deleted for above in upwards(path) if above not in tree}
    suspects = [
        document
        for document in find_documents(tree)
        if any(word in document.text for word in words) or _may_name(document.text, gone)
    ]
    if not suspects:
        return []

    from handover.maps.audit.history import Locator, Past
    from handover.maps.audit.references import broken_references, once_each

    after, before = Locator(Past(tree, changes)), Locator(Past(tree.before(changes), []))
    broken = []
    for document in suspects:
        errors = [d for d in broken_references(document, after) if d.finding.level == "error"]
        old = broken_references(document, before) if errors else []
        already = {dead.reference for dead in old if dead.finding.level == "error"}
        broken += [dead for dead in errors if dead.reference not in already]
    return project.config.graded(once_each(broken))


def _may_name(text: str, names: set[str]) -> bool:
    """Whether a text has one of these file names: whole, without its ending, or as a glob."""
    words = set(re.findall(_WORD, text))
    stems = set(re.findall(r"[/{,]([\w-]+)", text))
    endings = set(re.findall(r"\*\.(\w+)", text))
    return any(
        words.issuperset(re.findall(_WORD, name))
        or name.partition(".")[0] in stems
        or name.rpartition(".")[2] in endings
        for name in names
    )


def _lost_names(project: Project, changes: list[Change]) -> set[str]:
    """The targets and package names that the changed files no longer define."""
    edits = [(c, runner) for c in changes if c.old and (runner := runner_of(c.path))]
    blobs = project.repo.blobs(blob for c, _ in edits for blob in (c.old, c.new) if blob)
    lost: set[str] = set()
    for change, runner in edits:
        texts = (decode(blobs.get(blob or "", b"")) for blob in (change.old, change.new))
        old, new = (runner.parse(text.removeprefix("\ufeff")) for text in texts)
        lost |= {*old.targets, name_of(old.package)} - {*new.targets, name_of(new.package), ""}
    return lost
