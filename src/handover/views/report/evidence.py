"""The parts of a report that come from the diff and the commits, whatever the entries say."""

from handover.files import decode
from handover.git import changes, history
from handover.knowledge.marks import adr_title, section_facts
from handover.ledger import layout
from handover.maps.chain import MAP_NAMES
from handover.maps.scope import validation_scope
from handover.maps.structure import Aspect, structural_changes
from handover.project import Project
from handover.views.data import Data
from handover.views.report.span import Span

QUESTIONS: dict[Aspect, str] = {
    "module": "Was a module added or removed?",
    "owners": "Did ownership change?",
    "entry points": "Did entry points change?",
    "dependencies": "Did dependencies between modules change?",
    "validation": "Did validation commands change?",
}


def contracts(project: Project, span: Span) -> list[Data]:
    """The configured contracts that were touched, and whether their documents kept up."""
    return [
        {
            "changed": changed,
            "updated": list(filter(contract.update.match, span.paths)),
            "expected": contract.update.patterns,
        }
        for contract in project.config.contracts
        if (changed := list(filter(contract.when.match, span.paths)))
    ]


def skips(span: Span) -> list[Data]:
    """The commits that were excused from having an entry."""
    return [
        {"commit": commit.id, "author": commit.author, "subject": commit.subject, "reason": reason}
        for commit in reversed(span.commits)
        if (reason := history.skip_reason(commit.message))
    ]


def promoted(project: Project, span: Span) -> list[Data]:
    """The facts that were added to maps, and the ADRs that were written, by the knowledge pass."""
    texts = {p: _read(project, p) for p in span.paths if p.endswith(".md")}
    maps = [path for path in texts if path.rpartition("/")[2] in MAP_NAMES]
    titles = {path: title for path in texts if (title := adr_title(texts[path]))}
    if not maps and not titles:
        return []
    # A fact or an ADR that has only moved is no news, so the old ones of every file count.
    before = _texts_before(project, span)
    known = {fact for text in before for fact in [*section_facts(text), adr_title(text)]}
    found = [("map", path, fact) for path in maps for fact in section_facts(texts[path])]
    found += [("adr", path, title) for path, title in titles.items()]
    return [{"kind": k, "path": path, "text": text} for k, path, text in found if text not in known]


def to_validate(project: Project, span: Span) -> list[Data]:
    """The changed modules and then their dependents, with the commands that test them."""
    if not layout.work_in(project, span.paths):
        return []
    return [step._asdict() for step in validation_scope(project, span.paths)]


def map_questions(project: Project, span: Span, *, only_own: bool) -> list[Data]:
    """Each question with the changes that answer it. `changed` is None if nobody can tell.

    With `only_own`, what other work did to other modules in the meantime is left out.
    """
    found = structural_changes(project, span.base) if span.base and span.paths else []
    if only_own:
        found = [c for c in found if any(layout.overlaps(c.module, path) for path in span.paths)]
    questions = []
    for aspect, question in QUESTIONS.items():
        answers = [c._asdict() | {"text": c.text} for c in found if c.kind == aspect]
        changed = bool(answers) if span.base else None
        questions.append(
            {"about": aspect, "question": question, "changed": changed, "changes": answers}
        )
    return questions


def _read(project: Project, path: str) -> str:
    file = project.root / path
    return decode(file.read_bytes()) if file.is_file() and not file.is_symlink() else ""


def _texts_before(project: Project, span: Span) -> list[str]:
    listed = changes.between(project.repo, None, span.base, ["*.md"]) if span.base else []
    paths = set(span.paths)
    blobs = project.repo.blobs(c.new for c in listed if c.new and c.path in paths)
    return list(map(decode, blobs.values()))
