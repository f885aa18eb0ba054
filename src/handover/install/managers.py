"""Registering with lefthook and pre-commit, which keep their hooks in a config file."""

import os
import textwrap
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from handover.errors import HandoverError
from handover.install.commands import manager_command
from handover.install.config_text import setting_in
from handover.install.plan import read_text
from handover.render import one_line
from handover.text.marked import SET_UP, has_block, insert_block, without_block

HOOKS = ("commit-msg", "pre-push")

_LEFTHOOK_FILES = [
    f"{stem}.{suffix}"
    for suffix in ("yml", "yaml", "toml", "json", "jsonc")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
]
# YAML lists nothing below `[]`, so the brackets become a comment while our entries are there.
_EMPTY = "repos: []"
_EMPTIED = "repos:  # [] without handover"


class Manager(NamedTuple):
    name: str
    config_files: list[str]
    signature: str
    """Text that every hook script which it generates holds."""
    skip_variable: str
    """The environment variable that lists jobs to leave out."""
    register: Callable[[str, str, str], str]
    """From the config's text, its suffix and a hook's name, the text with that hook."""

    def config_in(self, root: Path) -> Path | None:
        return next((root / name for name in self.config_files if (root / name).is_file()), None)

    def generated(self, script: Path) -> bool:
        return self.signature in (read_text(script) or "")


def is_registered(config: Path, hook: str) -> bool:
    return _runs_hook(read_text(config) or "", hook)


def switch_that_skips(manager: Manager, root: Path, hook: str) -> str:
    """Name the setting that makes a manager leave out our hook, if there is one."""
    skipped = os.environ.get(manager.skip_variable, "").replace(",", " ").split()
    if (f"handover-{hook}" if manager is PRE_COMMIT else "handover") in skipped:
        return f"the variable {manager.skip_variable}"
    if manager is LEFTHOOK:
        local_files = [name.replace("lefthook", "lefthook-local") for name in _LEFTHOOK_FILES]
        for key in (f"{hook}.skip", f"{hook}.commands.handover.skip"):
            found = setting_in([root / name for name in [*local_files, *_LEFTHOOK_FILES]], key)
            if found and found.value is True:
                return f"`{key}` in {found.file.name}"
    return ""


def with_our_hooks(manager: Manager, config: Path) -> str | None:
    """Return the config's text with both hooks, or None if adding them would do harm."""
    old = text = read_text(config) or ""
    try:
        for hook in HOOKS:
            if not _runs_hook(text, hook):
                text = manager.register(text, config.suffix, hook)
        return text if text == old or _differ_only_in_ours(old, text, config.suffix) else None
    except (YAMLError, tomllib.TOMLDecodeError):
        return None


def without_our_hooks(text: str | None, suffix: str) -> str | None:
    """Take our blocks out of a config's text, provided that the rest keeps its meaning."""
    if text is None or not has_block(text):
        return text
    rest = without_block(text) or ""
    for candidate in (rest.replace(_EMPTIED, _EMPTY), rest):
        with suppress(YAMLError, tomllib.TOMLDecodeError):
            if _differ_only_in_ours(text, candidate, suffix):
                return candidate
    line = text.count("\n", 0, text.index(SET_UP.begin)) + 1
    raise HandoverError(
        "other settings depend on the lines between handover's markers",
        line=line,
        hint="Delete the markers and the `handover` entries by hand, then run this again.",
    )


def _runs_hook(text: str, hook: str) -> bool:
    """Say whether the config runs the hook: as we write it, as typed, or by its published id."""
    settings = one_line(" ".join(line.partition("#")[0] for line in text.split("\n")))
    return f"handover hook {hook}" in settings or f"handover-{hook}" in settings


def _register_lefthook(text: str, suffix: str, hook: str) -> str:
    if hook == "commit-msg":
        options, command = {}, manager_command(f'hook {hook} "{{1}}"')
    else:
        # Lefthook skips a command when the current branch has no files to push, although other
        # branches may be pushed. One that uses a list of files of its own always runs.
        options = {"files": '"echo .gitattributes"', "use_stdin": "true"}
        command = ": {files}; " + manager_command(f"hook {hook}")
    if suffix == ".toml":
        pairs = (f"{key} = {value}" for key, value in {"run": f"'{command}'", **options}.items())
        return insert_block(text, "\n".join([f"[{hook}.commands.handover]", *pairs]))
    pairs = (f"  {key}: {value}" for key, value in {"run": _folded(command, 4), **options}.items())
    return _insert_yaml(text, [hook, "commands"], "\n".join(["handover:", *pairs]))


def _register_pre_commit(text: str, suffix: str, hook: str) -> str:
    # The config's `files` and `exclude` can filter the message file out of the arguments.
    takes_file = hook == "commit-msg"
    message = ' "${1:-$(git rev-parse --git-path COMMIT_EDITMSG)}"' if takes_file else ""
    # pre-commit has run our own script by now, if there is one. See `Hooks.script_of`.
    command = (
        f'grep -qs {SET_UP.begin} "$(git rev-parse --git-path hooks)/{hook}.legacy" && exit; '
        + manager_command(f"hook {hook}{message}")
    )
    entry = _folded(f"sh -c '{command}' sh", 8)
    repository = f"""\
- repo: local
  hooks:
    - id: handover-{hook}
      name: handover
      stages: [{hook}]
      language: system
      always_run: true
      pass_filenames: {"true" if takes_file else "false"}
      verbose: true
      entry: {entry}"""
    return _insert_yaml(text.replace(_EMPTY, _EMPTIED), ["repos"], repository)


def _folded(command: str, indent: int) -> str:
    """Write a YAML scalar in lines that are short enough for a linter."""
    lines = textwrap.wrap(command, 68, break_long_words=False, break_on_hyphens=False)
    return "\n".join([">-", *(" " * indent + line for line in lines)])


def _insert_yaml(text: str, keys: list[str], body: str) -> str:
    """Put `body` first under the nested keys, adding those that are missing."""
    node, at, indent = YAML().compose(text), None, 0
    missing = list(keys)
    while missing and isinstance(node, MappingNode):
        found = [pair for pair in node.value if pair[0].value == missing[0]]
        if not found:
            break
        key, node = found[0]
        at = key.start_mark.line + 1
        has_children = node.start_mark.line >= at and node.value
        indent = node.start_mark.column if has_children else key.start_mark.column + 2
        del missing[0]
    for name in reversed(missing):
        body = f"{name}:\n{textwrap.indent(body, '  ')}"
    return insert_block(text, body, at=at, indent=indent)


def _differ_only_in_ours(one: str, other: str, suffix: str) -> bool:
    load: Callable[[str], Any] = tomllib.loads if suffix == ".toml" else YAML(typ="safe").load
    return not suffix.startswith(".json") and _users_settings(load(one)) == _users_settings(
        load(other)
    )


def _users_settings(value: object) -> object:
    """Return a config without our entries, and without whatever held only those."""
    if isinstance(value, list):
        items = [_users_settings(item) for item in value]
        return [item for item in items if item is not None] or None
    if not isinstance(value, dict):
        return value
    if value.get("id") in [f"handover-{hook}" for hook in HOOKS]:
        return None
    pairs = ((key, _users_settings(item)) for key, item in value.items() if key != "handover")
    rest = {key: item for key, item in pairs if item is not None}
    return None if rest in ({}, {"repo": "local"}) else rest


LEFTHOOK = Manager(
    "lefthook", _LEFTHOOK_FILES, "call_lefthook", "LEFTHOOK_EXCLUDE", _register_lefthook
)
PRE_COMMIT = Manager(
    "pre-commit", [".pre-commit-config.yaml"], "hook-impl", "SKIP", _register_pre_commit
)
MANAGERS = (LEFTHOOK, PRE_COMMIT)
