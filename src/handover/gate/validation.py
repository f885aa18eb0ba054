"""The rule `validation-missing`: the checks of what changed must have been seen to pass on it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from handover.findings import Finding
from handover.ledger.fingerprint import Code, Sums
from handover.ledger.results import Outcome, outcome_of, waiting
from handover.maps.coverage import Coverage, Gap
from handover.maps.inventory import Inventory, validation_scope
from handover.maps.tree import Tree
from handover.model import Item
from handover.render import listing

if TYPE_CHECKING:
    from handover.gate.rules import ChangeSet

_TAKE = "Run `handover amend`, which puts them there. No check needs to run again."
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
    sums: Sums = {}

    def outcomes(runs: Iterable[Item]) -> list[tuple[Outcome, bool]]:
        return [
            (outcome, code.fits(project, run.fingerprint, sums))
            for run in runs
            if run.fingerprint and (outcome := outcome_of(run))
        ]

    recorded = outcomes(run for entry in entries for run in entry.validation)
    results = waiting(project, change.caller).values() if change.caller else ()
    coverage = Coverage(inventory)
    for step in validation_scope(inventory, change.work):
        if not coverage.gaps(step, recorded):
            continue
        # The results that wait do not count yet, but nobody should be told to run those again.
        gaps = coverage.gaps(step, recorded + outcomes(result.item() for result in results))
        module = "the root" if step.module == "." else step.module
        reason = "changed" if step.changed else f"depends on {listing(step.because)}"
        problem = listing([gap.text for gap in gaps]) if gaps else "its results are in no entry yet"
        message = f"{module} {reason}, and {problem}"
        yield Finding("validation-missing", message, hint=_remedy(gaps) if gaps else _TAKE)


def _remedy(gaps: list[Gap]) -> str:
    lines = [f"Run at the root: {gap.remedy}" for gap in gaps]
    outdated = [_OUTDATED] if any(gap.state == "outdated" for gap in gaps) else []
    return "\n".join([*outdated, *lines, _THEN])
