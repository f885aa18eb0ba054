"""Whether the code is still that on which a check was seen to run."""

from collections.abc import Sequence

from handover.files import source_version
from handover.ledger.fingerprint import Code, Sums
from handover.ledger.places import Places
from handover.ledger.state import ItemState

CHANGED = "outdated: the code has changed since"


def marks(places: Places, runs: Sequence[ItemState]) -> dict[str, list[str]]:
    """Return, by ref, the marks of validations that have a fingerprint."""
    if not runs:
        return {}
    project = places.project
    code = Code(places.commit) if places.commit else Code.on_disk(project)
    version = f"{source_version('ledger')} {project.config.exempt.patterns}"
    saved = places.database.recall("fingerprints")
    sums: Sums = saved["sums"] if saved.get("key") == version else {}
    known = dict(sums)
    fits = {run.ref: code.fits(project, run.item.fingerprint, sums) for run in runs}
    if sums != known:
        places.database.remember("fingerprints", {"key": version, "sums": sums})
    return {ref: [] if fits[ref] else [CHANGED] for ref in fits}
