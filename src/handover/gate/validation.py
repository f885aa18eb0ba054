"""The rule `validation-missing`: the checks of what changed must have been seen to pass on it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from handover.findings import Finding
from handover.ledger.fingerprint import Code, Sums
from handover.ledger.results import outcome_of
from handover.maps.coverage import Coverage, Gap
from handover.maps.inventory import Inventory, validation_scope
from handover.maps.tree import Tree
from handover.render import listing

if TYPE_CHECKING:
    from handover.gate.rules import ChangeSet

_THEN = "Then run `handover amend`, which puts the results in the entry."
_OUTDATED = (
    "The entry's result is for other code. A later edit does that, and so does a file that was "
    "there during the run and is neither committed nor ignored."
)


def find_unchecked(change: "ChangeSet") -> Iterator[Finding]:
    """Only a result with a fingerprint counts, since the check must give the same answer in CI."""
    project, end = change.project, change.ends_at()
    code = Code(end) if end else Code.on_disk(project)
    inventory = Inventory(Tree.of_revision(project, end) if end else Tree.of_worktree(project))
    records = [*change.delta.written, *change.covering_entries()]
    entries = sorted({record.entry for record in records}, key=lambda entry: entry.written)
    runs = [run for entry in entries for run in entry.validation if run.fingerprint]
    sums: Sums = {}
    outcomes = [
        (outcome, code.fits(project, run.fingerprint, sums))
        for run in runs
        if (outcome := outcome_of(run))
    ]
    coverage = Coverage(inventory)
    for step in validation_scope(inventory, change.work):
        if gaps := coverage.gaps(step, outcomes):
            module = "the root" if step.module == "." else step.module
            reason = "changed" if step.changed else f"depends on {listing(step.because)}"
            message = f"{module} {reason}, and {listing([gap.text for gap in gaps])}"
            yield Finding("validation-missing", message, hint=_remedy(gaps))


def _remedy(gaps: list[Gap]) -> str:
    lines = [f"Run at the root: {gap.remedy}" for gap in gaps]
    outdated = [_OUTDATED] if any(gap.state == "outdated" for gap in gaps) else []
    return "\n".join([*outdated, *lines, _THEN])
