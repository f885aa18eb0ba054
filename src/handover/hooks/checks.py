"""Recording a check that an agent ran in its shell, where the payload shows how it ended."""

import os
from pathlib import Path

from handover.hooks.call import Call, first_text, native_path
from handover.hooks.touches import arguments_of, folder_of
from handover.text.checks import plain_check


def record_check(root: Path, call: Call, status: int) -> None:
    """Keep the result of a command if it was a check. Only then is anything slow loaded."""
    if not (check := plain_check(first_text(arguments_of(call.payload), "command"))):
        return
    folder = _folder_after(call, folder_of(root, call), check.cd, passed=not status)
    if not folder.is_dir() or not folder.is_relative_to(root):
        return
    from handover.knowledge.observing import observe
    from handover.ledger.fingerprint import Code
    from handover.project import Project

    project = Project.open(folder)
    if project.root == root:
        code = Code.on_disk(project)
        observe(project, call.caller, folder, check.line, status, code, unasked=True)


def _folder_after(call: Call, given: str, cd: str, *, passed: bool) -> Path:
    """Return where the check ran. Claude Code gives the folder that its `cd` has led to already."""
    start, step = Path(given), Path(os.path.expanduser(native_path(cd)))
    if call.caller.agent == "claude":
        has_arrived = start.parts[-len(step.parts) :] == step.parts
        if has_arrived or (passed and ".." in step.parts):
            return start.resolve()
    return (start / step).resolve()
