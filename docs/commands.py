"""Print docs/commands.md from the commands' own help. Run by `make docs`."""

from typer.main import get_command

from handover.cli.app import build_app

INTRODUCTION = """\
# Commands

Generated from `--help` by `make docs`.

Results go to stdout and everything else to stderr. `--json` prints one object with `"schema": 1`;
later releases may add keys, and never remove one. Tokens are estimated as characters / 4.

On a terminal, output has colour unless `NO_COLOR` is set, and work that takes over a second shows
its progress on stderr. Pipes, hooks, JSON and `TERM=dumb` get neither.

| Exit code | Meaning |
|---|---|
| 0 | Fine. Agent hooks always exit 0 |
| 1 | Refused, or findings at level error |
| 2 | Bad usage or input |
| 3 | Cannot tell, as in a shallow clone |
"""


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    if children := getattr(command, "commands", None):
        for child in children:
            yield from sections(children[child], child, context)
    else:
        title = context.command_path.removeprefix("handover ")
        yield f"## {title}\n\n```text\n{command.get_help(context)}\n```\n"


def page():
    return "\n".join([INTRODUCTION, *sections(get_command(build_app()), "handover")])


if __name__ == "__main__":
    print(page(), end="")
