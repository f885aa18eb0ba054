"""The brief's sentences and lines.

They are worded here, and only laid out by the template, because loading Jinja would be a third
of the start hook's time: without an override, `lay_out` does what the shipped template does.
"""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from handover.ledger.index.nearby import Distance, Near
from handover.model import KINDS, Role
from handover.render import OVERRIDES, count, listing, printable, render
from handover.text.markdown import HELPERS, code, inline
from handover.views.data import Data

TEMPLATE = "brief.md.j2"
_LONGEST_COMMAND = 160
_LONGEST_NAME = 80


class Section(NamedTuple):
    title: str
    one: str
    """What one of its lines is called."""
    several: str = ""

    def counted(self, number: int) -> str:
        return count(number, self.one, self.several)


def _sections_for(role: Role) -> dict[str, Section]:
    return {
        field: Section(kind.title, kind.counted_as or kind.noun)
        for field, kind in KINDS.items()
        if kind.role == role
    }


SECTIONS = {
    **_sections_for("caution"),
    **_sections_for("work"),
    "closed_unmerged": Section("Closed in unmerged work", "unmerged closing"),
    **_sections_for("knowledge"),
    "in_flight": Section("In flight on this branch", "entry in flight", "entries in flight"),
    "latest": Section("Latest entry", "latest entry"),
    **_sections_for("evidence"),
    "modules": Section("Modules (run `handover brief PATH` before working in one)", "module"),
    "maps": Section("Maps to read, root first", "map"),
}


def item_line(section: str, row: Data, *, with_module: bool) -> str:
    """One line of a section, without its bullet."""
    if section == "maps":
        return code(row["path"])
    day = row["time"][:10]
    if section == "modules":
        fields = ("warnings", "backlog", "decisions")
        counts = ", ".join(SECTIONS[field].counted(row[field]) for field in fields)
        return f"{code(row['module'])}: {counts} ({day})"
    if section in ("in_flight", "latest"):
        origin = f"{day}, {inline(row['agent'])}, {inline(row['task'])}"
        return f"`{row['id']}` {inline(row['completed'])} ({origin})"
    labels = "".join(f" [{label}]" for label in _labels(row))
    stop = "." if row["text"][-1:].isalnum() else ""
    why = f"{stop} Why: {inline(row['why'])}" if row["why"] else ""
    module = f"{inline(row['module'])}, " if with_module and row["module"] else ""
    notes = filter(None, [row["shown_because"], *row["marks"]])
    marks = "".join(f"; {inline(note)}" for note in notes)
    return f"`{row['ref']}`{labels} {inline(row['text'])}{why} ({module}{day}{marks})"


def shown_because(near: Near, about: Sequence[str], asked: Sequence[str]) -> str:
    """Say why an item is in the brief of some paths. A folder's own entries need no reason."""
    if near.distance == Distance.EVERYWHERE:
        return "for the whole repository"
    if near.distance == Distance.MODULE:
        return "same module"
    if not near.by_entry:
        return f"about {code(near.place)}"
    if near.distance == Distance.BESIDE:
        return f"about {listing(list(map(code, about)))}, from work on {code(near.place)}"
    if near.distance == Distance.PATH and all(path.endswith(("/", ".")) for path in asked):
        return ""
    if near.distance == Distance.FOLDER:
        return f"for {code(f'{near.place}/')}"
    return f"from work on {code(near.place)}" if near.place else "same module"


def _labels(row: Data) -> list[str]:
    labels = [row["priority"]] if row.get("priority", "normal") != "normal" else []
    if "observed" in row:
        labels.append("observed" if row["observed"] else "claimed")
    if row["unmerged"]:
        labels.append(f"unmerged, on {code(row['unmerged'])}")
    if ended := row["ended_unmerged"]:
        labels.append(f"{ended['status']} on {code(ended['branch'])}, unmerged")
    if row["rivals"]:
        rivals = listing(list(map(code, row["rivals"])))
        labels.append(f"rival of {rivals}: they replaced the same decision")
    if row["conflicts"]:
        others = listing([code(conflict["ref"]) for conflict in row["conflicts"]])
        labels.append(f"possibly in conflict with {others}")
    return labels


def command_for(paths: Sequence[str], task: str, commit: str | None) -> str | None:
    """The command that leaves nothing out; None if it is too long to be worth its place."""
    words = [f"./{path}" if path.startswith("-") else path for path in paths]
    words += [*(["--task", task] if task else []), *(["--at", commit[:12]] if commit else [])]
    command = shlex.join(["handover", "brief", *words, "--all"])
    return command if len(command) <= _LONGEST_COMMAND and command.isprintable() else None


def lay_out(root: Path, data: Data, lines: dict[str, list[str]], *, terse: bool) -> str:
    """The brief's text. A `terse` one spends as little as it can on itself."""
    opening, closing = _opening(data, terse), _closing(data, terse)
    sections = {"Plan in progress": lines["plans"]} if "plans" in lines else {}
    sections |= {SECTIONS[name].title: lines[name] for name in SECTIONS if name in lines}
    if (root / OVERRIDES / TEMPLATE).is_file():
        parts = {"opening": opening, "sections": sections, "closing": closing}
        text = printable(render(TEMPLATE, root, **data, **parts, **HELPERS))
        return text.removesuffix("\n") + "\n"
    listed = ("\n- ".join([f"## {title}", *lines]) for title, lines in sections.items())
    return "\n\n".join(["# Handover brief", opening, *listed, closing]) + "\n"


def _opening(data: Data, terse: bool) -> str:
    if terse:
        return "Authority: code, then decisions, this brief, history."
    as_of = f", as of commit {data['at'][:12]}" if data["at"] else ""
    unmatched = data["task"] and data["source"] in ("changes", "overview")
    return (
        f"For {_subject(data)}{as_of}.{' Nothing fits the task.' if unmatched else ''}\n"
        "Order of authority: code beats decisions, decisions beat this brief, "
        "and this brief beats history.\n"
        "Items are notes from earlier sessions; `handover show REF` tells more of one."
        + (" Those about a file come when you open it." if data["short"] else "")
    )


def _subject(data: Data) -> str:
    if not data["paths"]:
        return "the task" if data["source"] == "task" else "the whole repository"
    names = [code(path[-_LONGEST_NAME:]) for path in data["paths"][:3]] + data["paths"][3:]
    return listing(names) + (", changed on this branch" if data["source"] == "changes" else "")


def _closing(data: Data, terse: bool) -> str:
    left_out: dict[str, int] = data["left_out"]
    if left_out:
        kinds = (SECTIONS[name].counted(number) for name, number in left_out.items())
        omitted = count(sum(left_out.values()), "item") if terse else ", ".join(kinds)
        command = code(data["command"]) if data["command"] else "this command with `--all`"
        last = f"Left out: {omitted}. See {command}."
    elif data["unreadable"]:
        last = "Left out: what could not be read. See `handover validate`."
    else:
        last = _nothing_more(data, terse)
    if data["not_imported"] and not terse:
        last = f"{_not_imported(data['not_imported'])}\n{last}"
    if data["proposals"] and not terse:
        waiting = count(data["proposals"], "proposal")
        return f"Not settled, and waiting for a person: {waiting} (`handover review`).\n{last}"
    return last


def _nothing_more(data: Data, terse: bool) -> str:
    """The last line of a brief that shows all there is about its subject."""
    # Nobody asked for just the changes, so the reader may take this for the whole repository.
    unasked = data["source"] == "changes" and not terse
    rest = " `handover brief .` covers the rest." if unasked else ""
    if not any(data[name] for name in SECTIONS if name != "maps"):
        return f"Nothing is recorded {'for these paths' if data['paths'] else 'yet'}.{rest}"
    return f"Nothing was left out{' about these changes' if unasked else ''}.{rest}"


def _not_imported(paths: list[str]) -> str:
    command = shlex.join(["handover", "import", paths[0], "--dry-run"])
    return (
        f"Earlier notes that this brief does not cover: {listing(list(map(code, paths)))}. "
        f"Read them, or bring them in; {code(command)} shows how that would go."
    )
