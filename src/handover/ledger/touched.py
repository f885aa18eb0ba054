"""The items whose code a change rewrote, and the question that its author is asked about each."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from handover.findings import TOUCHED, Finding
from handover.git import history, walk
from handover.ledger import layout
from handover.ledger.index.file import IN_LIST
from handover.ledger.index.state import Index
from handover.ledger.index.waiting import IS_PLACED, NEEDS_A_LOOK, until_committed
from handover.ledger.state import ItemState
from handover.model import KINDS, PLACED_FIELDS
from handover.render import count, one_line, shortened

if TYPE_CHECKING:
    from handover.code.basis import Rewrite

MOST_ASKED = 5
_SECONDS = 5
_MOST_COMPARED = 500
_MOST_COMMITS = 10_000
_LONGEST_TEXT = 300


class Touched(NamedTuple):
    item: ItemState
    rewrite: "Rewrite"

    def question(self) -> Finding:
        """Return the question as a finding on the changed line. Its message starts with the ref."""
        ref, kind = self.item.ref, KINDS[self.item.field]
        text = shortened(one_line(self.item.item.text), _LONGEST_TEXT)
        if kind.role == "work":
            asked = "Is this to-do done now?"
            hint = f"Done: handover close {ref}\nStill open: handover confirm {ref}"
        else:
            asked = f"Is this {kind.noun} still true?"
            replace = f'handover amend --{kind.flag} "…" --supersedes {ref}'
            hint = f"Yes: handover confirm {ref}\nNo: handover close {ref}\nPartly: {replace}"
        place, line = self.rewrite
        message = f'{ref} is about {place}, which this work changed. {asked} "{text}"'
        return Finding(TOUCHED, message, "warning", place.path, line, hint)


def touched(index: Index, paths: Collection[str], before: str, after: str | None) -> list[Touched]:
    """Return the live items whose code differs between two revisions, the most urgent first.

    `after` is a commit, a tree, or None for the working tree. An item that was written or confirmed
    after `before` is compared from then on, so an answer ends the question.
    """
    if not (refs := _near(index, paths)):
        return []
    from handover.code.basis import Rewrite, judge, rewrite_of
    from handover.code.revision import Code
    from handover.ledger.index.examine import examined

    index.examine(refs, seconds=_SECONDS)
    bases = {ref: found for ref, found in examined(index, refs).items() if found.basis.anchors}
    repo, tip = index.project.repo, index.places.tip or before
    later = {step.id for step in walk.recent(repo, tip, _MOST_COMMITS, without=before)}
    found = []
    with Code(index.project) as code:
        old, new = code.at(before), code.at(after)
        for item in index.find(bases):
            origin, until, basis = bases[item.ref]
            if origin in later or until == until_committed(index.places):
                is_doubtful = judge(basis, new, index.follow).state in NEEDS_A_LOOK
                rewrite = Rewrite(basis.anchors[0].place, None) if is_doubtful else None
            else:
                rewrite = rewrite_of(basis, old, new, index.follow)
            if rewrite:
                found.append(Touched(item, rewrite))
    return sorted(found, key=lambda one: PLACED_FIELDS.index(one.item.field))


def touched_by_unrecorded_work(index: Index, uncommitted: list[str]) -> list[Touched]:
    """Return the same for the uncommitted work, or else the author's commits without an entry."""
    project = index.project
    paths, before = set(uncommitted), project.repo.head
    if not layout.work_in(project, paths):
        commits = [c for c in layout.commits_since_last_entry(project) if c.parents]
        commits = [c for c in commits if c.author == project.repo.author]
        paths |= history.paths_of(commits)
        before = commits[-1].parents[0] if commits else before
    return touched(index, paths, before, None) if before else []


def questions(found: list[Touched]) -> list[Finding]:
    """Return the first few questions. The last one says how many more there are."""
    asked = [one.question() for one in found[:MOST_ASKED]]
    if rest := found[MOST_ASKED:]:
        more = f"`handover check` names {count(len(rest), 'more item')} once these are answered."
        asked[-1] = asked[-1]._replace(hint=f"{asked[-1].hint}\n{more}")
    return asked


def _near(index: Index, paths: Collection[str]) -> list[str]:
    """Return the items that rest on these files, or have not been examined and may."""
    query = f"""
        SELECT ref FROM items WHERE {IS_PLACED} AND ref IN (
            SELECT ref FROM watched WHERE path {IN_LIST} UNION
            SELECT ref FROM places JOIN items USING (ref) WHERE path {IN_LIST} AND NOT examined
        ) ORDER BY time DESC LIMIT {_MOST_COMPARED}
    """
    return index.database.column(query, set(paths), set(paths))
