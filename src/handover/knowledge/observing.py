"""Recording that a command was seen to run: what it was, how it ended, and on which code."""

import shlex
from pathlib import Path

from handover.code.languages import language_of
from handover.ledger import results
from handover.ledger.fingerprint import Code
from handover.maps.coverage import Coverage
from handover.maps.inventory import Inventory
from handover.maps.tree import Tree
from handover.model import Caller
from handover.project import Project
from handover.render import one_line, printable, shortened
from handover.secrets.scrub import scrub_quickly

_LONGEST_COMMAND = 400
_MOST_SCRUBBED = 20_000


def observe(
    project: Project,
    caller: Caller,
    folder: Path,
    line: str,
    status: int,
    code: Code,
    *,
    unasked: bool = False,
) -> None:
    """Keep the result of a command line that ran in a folder, for the caller's entry.

    A hook sees every attempt on the way to a fix. Such `unasked` results of single tests are
    dropped once the whole command passes.
    """
    if (where := folder.resolve().relative_to(project.root).as_posix()) != ".":
        line = f"cd {shlex.quote(where)} && {line}"
    else:
        line = line.replace(f"{project.root}/", "./")
    coverage = Coverage(Inventory(Tree.of_worktree(project)))
    command = one_line(printable(scrub_quickly(line[:_MOST_SCRUBBED])))
    command = shortened(command, _LONGEST_COMMAND)
    fingerprint = code.fingerprint(project, coverage.folders_under_test(line))
    if not status:
        earlier = results.waiting(project, caller).items()
        results.forget(
            {f: r for f, r in earlier if r.unasked and coverage.includes(command, r.command)}
        )
    results.keep(project, caller, command, status, fingerprint, unasked=unasked)


def with_outputs(before: Code, after: Code) -> Code:
    """Return the code as a command found it, but for the reports and caches that it left.

    Those are the uncommitted new files that are no source. They would outdate its own result.
    """
    if after.base != before.base:
        return before

    def outputs(code: Code) -> set[str]:
        return {file.path for file in code.changes if not (file.old or language_of(file.path))}

    old, new = outputs(before), outputs(after)
    kept = [file for file in before.changes if file.path not in old]
    return Code(before.base, kept + [file for file in after.changes if file.path in new])
