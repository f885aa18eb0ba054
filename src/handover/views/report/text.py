"""The report as Markdown that fits a pull request's description."""

from itertools import zip_longest

from handover.project import Project
from handover.render import printable, render
from handover.views import markdown
from handover.views.budget import Budget, fit
from handover.views.data import Data

LIMIT = Budget(utf8_bytes=63_000)
"""GitHub takes 65,536 characters, and a browser's form sends each line ending as two."""

_LISTS = (
    "warnings",
    "unverified",
    "decisions",
    "rules",
    "contracts",
    "validation",
    "validation_scope",
    "opened",
    "closed",
    "promoted",
    "proposed",
    "skips",
)
_MOST_ROWS = 1500
_LONGEST_ROW = 8000


def as_markdown(project: Project, report: Data, limit: Budget = LIMIT) -> str:
    """Past the limit, whole lines go, each section's oldest first, and the end says how many."""
    modules = report["modules"]
    newest_first = [report[name][:: 1 if name == "opened" else -1] for name in _LISTS]
    entries = sorted((e for m in modules for e in m["entries"]), key=lambda e: e["time"])
    answers = [change for question in report["map_questions"] for change in question["changes"]]
    turns = zip_longest(modules, entries[::-1], answers, *newest_first)
    rows = [row for turn in turns for row in turn if row]

    def show(shown: list[Data]) -> str:
        ids = set(map(id, shown))

        def kept(listed: list[Data]) -> list[Data]:
            return [row for row in listed if id(row) in ids]

        context = report | {name: kept(report[name]) for name in _LISTS}
        context["modules"] = [
            module | {"entries": kept(module["entries"]), "entry_count": len(module["entries"])}
            for module in modules
            if id(module) in ids or kept(module["entries"])
        ]
        context["map_questions"] = [
            question | {"changes": kept(question["changes"])}
            for question in report["map_questions"]
        ]
        context |= {"entry_count": len(entries), "left_out": len(rows) - len(shown)}
        context["totals"] = {name: len(report[name]) for name in _LISTS}
        return printable(render("report.md.j2", project.root, **context, **markdown.HELPERS))

    if len(rows) <= _MOST_ROWS and limit.allows(text := show(rows)):
        return text
    modest = [row for row in rows if _size(row) <= _LONGEST_ROW]
    return show(fit(modest[:_MOST_ROWS], show, limit))


def _size(row: Data) -> int:
    return sum(len(value) for value in row.values() if isinstance(value, str))
