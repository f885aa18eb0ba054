"""The references that one change breaks. The commit hook calls this, so it reads little."""

from handover.files import decode
from handover.findings import Finding
from handover.git.changes import Change
from handover.maps.chain import upwards
from handover.maps.documents import find_documents
from handover.maps.runners import runner_of
from handover.maps.tree import Tree, name_of
from handover.project import Project


def references_broken_by(project: Project, changes: list[Change], revision: str) -> list[Finding]:
    """What these changes broke, as of a commit, or of the index when `revision` is ""."""
    deleted = [change.path for change in changes if not change.new]
    words = _lost_names(project, changes)
    if not deleted and not words:
        return []
    tree = Tree.of_revision(project, revision)
    for path in deleted:
        stem, _, ending = name_of(path).rpartition(".")
        words |= {stem or ending, f"*.{ending}"}
        words.update(name_of(folder) for folder in upwards(path)[1:] if folder not in tree)
    suspects = [d for d in find_documents(tree) if any(word in d.text for word in words)]
    if not suspects:
        return []

    from handover.maps.audit.locate import Locator
    from handover.maps.audit.past import Past
    from handover.maps.audit.references import dead_references, once_each

    after, before = Locator(Past(tree, changes)), Locator(Past(tree.before(changes), []))
    broken = []
    for document in suspects:
        errors = [d for d in dead_references(document, after) if d.finding.level == "error"]
        old = dead_references(document, before) if errors else []
        already = {dead.reference for dead in old if dead.finding.level == "error"}
        broken += [dead for dead in errors if dead.reference not in already]
    return project.config.graded(once_each(broken))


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
