"""The references of a document that no longer resolve."""

from collections.abc import Iterable, Iterator

from handover.findings import Finding
from handover.maps.audit.diagrams import judge_diagram
from handover.maps.audit.links import judge_link
from handover.maps.audit.locate import Locator
from handover.maps.audit.paths import judge_path
from handover.maps.audit.silence import Silences
from handover.maps.audit.targets import judge_target
from handover.maps.audit.verdict import Dead
from handover.maps.documents import Document
from handover.maps.references.markdown import read_references
from handover.maps.references.model import PathReference


def dead_references(document: Document, locator: Locator) -> list[Dead]:
    """Every occurrence that is not silenced, by line."""
    silences = Silences(document.text)
    found = (
        dead for dead in _judge(document, locator) if dead and not silences.cover(dead.finding)
    )
    return sorted(found, key=lambda dead: dead.reference.line)


def once_each(found: Iterable[Dead]) -> list[Finding]:
    """A reference that a file repeats is reported at its first line."""
    first: dict[tuple[str | None, str], Finding] = {}
    for dead in found:
        first.setdefault((dead.finding.path, dead.finding.message), dead.finding)
    return list(first.values())


def _judge(document: Document, locator: Locator) -> Iterator[Dead | None]:
    references, diagrams = read_references(document.text)
    for reference in references:
        if not isinstance(reference, PathReference):
            yield judge_target(document, reference, locator)
        elif reference.form in ("link", "import"):
            yield judge_link(document, reference, locator)
        else:
            yield judge_path(document, reference, locator)
    for diagram in diagrams:
        yield from judge_diagram(document, diagram, locator)
