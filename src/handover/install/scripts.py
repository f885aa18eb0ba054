"""Our block in one git hook script, beside whatever the user's own hook does.

A shell script takes the block at its top. Any other hook is renamed, and our script then runs it
with its old name and neighbours, on which it may depend. Where that is impossible, the hook is
left alone and the user is told how to call handover from it.
"""

import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.install.commands import Reach, earlier_hook_lines, hook_block
from handover.install.plan import Edit, Move, Plan, ScriptEdit, Step, edit, read_text, shown_path
from handover.text.marked import has_block, with_block, without_block

_BEFORE = "before-handover"
_HEADER = "#!/bin/sh\n# Created by `handover init`.\n"
_SHELL = re.compile(r"#! *(?:\S*/)?(?:env +(?:-\S+ +)*)?(?:a|ba|da|k|z)?sh\s")
_ARGUMENTS = {"commit-msg": "FILE", "pre-push": "REMOTE URL"}


class Script(NamedTuple):
    """The file, present or not, that should run the gate for one hook."""

    path: Path
    hook: str
    reach: Reach
    sourced: bool = False
    """Whether a manager hands it to `sh`, so that it need not be executable."""

    @property
    def purpose(self) -> str:
        return f"the {self.hook} hook"

    @property
    def is_enabled(self) -> bool:
        return self.sourced or os.access(self.path, os.X_OK)

    @property
    def renamed(self) -> Path:
        """Where the user's own hook goes."""
        return self.path.with_name(f"{self.hook}.{_BEFORE}")


def calls_handover(text: str | None, hook: str) -> bool:
    """Say whether a text seems to run our hook, through our block or in any language."""
    return re.search(rf"handover(?:_run)?\W+hook\W+{hook}\b", text or "") is not None


def plan_script(script: Script, root: Path) -> Plan:
    """Make the script run the gate first, or say how the user can."""
    text = read_text(script.path)
    if text is not None and has_block(text) and not script.path.is_symlink():
        return _plan_update(script, text, root)
    advice = how_to_call(script, root)
    if (advice or has_block(text)) and script.is_enabled and calls_handover(text, script.hook):
        # The user has taken the advice, or has linked the hook to a script with our block.
        return Plan([], [])
    if advice:
        return Plan([], [advice])
    block = hook_block(script.hook, script.reach)
    if not os.path.lexists(script.path):
        return Plan([_new_script(script, block)], [])
    if text is not None and _takes_block(script):
        new = with_block(text, block, at=_lines_above_block(text))
        return Plan([Edit(script.path, text, new, script.purpose)], [])
    if taken := _earlier_hook(script):
        raise HandoverError(
            f"{script.path} has replaced handover's hook, and {taken} holds the hook from before",
            hint="Delete the one that you no longer need, then run this again.",
        )
    state = "still runs" if script.is_enabled else "stays switched off"
    move = Move(script.path, script.renamed, f"your {script.hook} hook, which {state}")
    return Plan([move, _new_script(script, block + earlier_hook_lines(script.renamed.name))], [])


def plan_script_removal(script: Script) -> list[Step]:
    """Take our block out of a script, and bring back the hook that we renamed."""
    text = read_text(script.path)
    if script.path.is_symlink() or not (has_block(text) and calls_handover(text, script.hook)):
        return []
    [change] = edit(script.path, without_block, script.purpose)
    earlier = _called_by_block(script, change.old or "")
    only_ours = change.new is None or change.new.splitlines() == _HEADER.splitlines()
    # Installed after us, pre-commit renames our script to `.legacy` and lefthook to `.old`, and
    # neither misses it. Under any other name, a tool may call it without looking.
    may_go = script.path.name in (script.hook, f"{script.hook}.legacy", f"{script.hook}.old")
    if not (only_ours and may_go):
        rest = (change.new or "") + (_call_of(script, earlier) if earlier else "")
        return [Edit(script.path, change.old, rest, script.purpose)]
    steps: list[Step] = [ScriptEdit(script.path, change.old, None, script.purpose)]
    if earlier:
        steps.append(Move(earlier, script.path, f"your {script.hook} hook"))
    return steps


def how_to_call(script: Script, root: Path) -> str:
    """If `init` must leave the user's hook alone, say why, and how it can run the gate."""
    is_ours = has_block(read_text(script.path)) and not script.path.is_symlink()
    if is_ours or not os.path.lexists(script.path):
        return ""
    if link := _link_to(script.path):
        reason = f"{link.name} is a link to it"
    elif _takes_block(script) or script.reach is Reach.CLONE:
        return ""
    elif not script.is_enabled:
        reason = "it is not executable, so git does not run it"
    else:
        reason = "it cannot take shell lines, and others may rely on its name and place"
    return (
        f"{shown_path(script.path, root)} is left as it is: {reason}. For the gate to hold, have "
        f"it run `handover hook {script.hook} {_ARGUMENTS[script.hook]}` with the arguments and "
        "input that git gives it, and fail when that fails."
    )


def misnamed_hook(script: Script) -> Path | None:
    """Return the user's hook if our block runs it from where release 0.1.0 put it."""
    text = read_text(script.path) or ""
    earlier = _called_by_block(script, text)
    if earlier and os.access(earlier, os.X_OK) and _direct_call(script, earlier).strip() in text:
        return earlier
    return None


def how_to_restore(script: Script) -> str:
    """Say how a misnamed hook gets its name and neighbours back."""
    if script.reach is Reach.CLONE:
        return "Run `handover init`."
    return "If it relies on them, put it back in place of ours, then run `handover init`."


def _plan_update(script: Script, text: str, root: Path) -> Plan:
    """Bring up to date a script that has our block."""
    plan = Plan([], [])
    block = hook_block(script.hook, script.reach)
    if earlier := _called_by_block(script, text):
        if script.reach is Reach.CLONE and earlier != script.renamed:
            plan.steps.append(Move(earlier, script.renamed, f"your {script.hook} hook"))
            earlier = script.renamed
        block += _call_of(script, earlier)
    if script.reach is not Reach.CLONE and (misnamed := misnamed_hook(script)):
        plan.notes.append(
            f"Your {script.hook} hook runs as {shown_path(misnamed, root)}, without its old name "
            f"or neighbours. {how_to_restore(script)}"
        )
    rewrite = partial(with_block, body=block)
    if script.is_enabled:
        plan.steps.extend(edit(script.path, rewrite, script.purpose))
    else:
        plan.steps.append(ScriptEdit(script.path, text, rewrite(text), script.purpose))
    return plan


def _new_script(script: Script, block: str) -> Edit:
    return ScriptEdit(script.path, None, with_block(_HEADER, block), script.purpose)


def _earlier_hook(script: Script) -> Path | None:
    """Return the hook that was put aside for ours. Release 0.1.0 put links in a folder."""
    places = (script.renamed, script.path.parent / _BEFORE / script.hook)
    return next((place for place in places if os.path.lexists(place)), None)


def _called_by_block(script: Script, text: str) -> Path | None:
    """Return the earlier hook, if the block in this text is what runs it."""
    earlier = _earlier_hook(script)
    if earlier is None:
        return None
    name = earlier.relative_to(script.path.parent).as_posix()
    return earlier if text.count(name) > (without_block(text) or "").count(name) else None


def _call_of(script: Script, earlier: Path) -> str:
    # A copy of a shared folder would appear in the working tree, or in someone's home.
    if script.reach is Reach.CLONE and earlier == script.renamed:
        return earlier_hook_lines(earlier.name)
    return _direct_call(script, earlier)


def _direct_call(script: Script, earlier: Path) -> str:
    """Return the line with which release 0.1.0 ran the earlier hook."""
    program = f'"${{0%/*}}/{earlier.relative_to(script.path.parent).as_posix()}"'
    return f'if [ -x {program} ]; then {program} "$@" || exit; fi\n'


def _link_to(path: Path) -> Path | None:
    """Find a neighbour that is a link to this hook. It would run whatever we put there."""
    for neighbour in sorted(path.parent.iterdir()):
        if neighbour.is_symlink():
            target = path.parent / os.readlink(neighbour)
            if target.name == path.name and target.parent.resolve() == path.parent.resolve():
                return neighbour
    return None


def _takes_block(script: Script) -> bool:
    """Say whether the hook is a shell script of its own, and one that runs."""
    if script.path.is_symlink() or not script.is_enabled:
        return False
    text = read_text(script.path) or ""
    # Git and husky give `sh` a text that names no interpreter.
    is_shell = _SHELL.match(text) if text.startswith("#!") else "\0" not in text
    return bool(is_shell) and not any(map(_hands_itself_on, text.split("\n")))


def _hands_itself_on(line: str) -> bool:
    """Some programs start as `sh`, only to `exec` their real interpreter on their own file."""
    outside_substitutions = re.sub(r"\$\(.*\)|`.*`", "", line)
    return re.search(r"\bexec\b.*\$(0|\{0\})[\"']?(\s|$)", outside_substitutions) is not None


def _lines_above_block(text: str) -> int:
    for number, line in enumerate(text.split("\n")[:5], 1):
        # Husky before version 9 starts the script afresh from the line that loads it.
        if "_/husky.sh" in line:
            return number
    return 1 if text.startswith("#!") else 0
