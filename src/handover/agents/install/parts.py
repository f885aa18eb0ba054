"""What is installed for each agent, as changes to files' texts that can be made and undone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from handover.agents.install import configs, instructions
from handover.agents.install.instructions import CONSTITUTION, SKILL_FILES
from handover.agents.protocol import Agent
from handover.gate.install.blocks import without_block

Rewrite = Callable[[str | None], str | None]


class Part(NamedTuple):
    name: str
    file: str
    add: Rewrite
    remove: Rewrite


def parts_of(agent: Agent, root: Path) -> list[Part]:
    """An agent's parts. The first is in a file of its own, and so shows that it was set up."""
    parts = []
    if dialect := agent.DIALECT:
        add = partial(configs.with_hooks, agent.NAME, dialect)
        parts.append(Part("hooks", dialect.file, add, partial(configs.without_hooks, dialect)))
    add = partial(configs.with_server, agent.MCP)
    parts.append(
        Part("MCP server", agent.MCP.file, add, partial(configs.without_server, agent.MCP))
    )
    add = partial(instructions.with_constitution, root)
    parts.append(Part("instructions", CONSTITUTION, add, without_block))
    # Many repositories link one of these files to the other.
    if agent.ADAPTER and (root / agent.ADAPTER).resolve() != (root / CONSTITUTION).resolve():
        point = partial(instructions.with_pointer, root)
        parts.append(Part(f"pointer to {CONSTITUTION}", agent.ADAPTER, point, without_block))
    add = partial(instructions.with_skill, root)
    return parts + [Part("skill", file, add, instructions.without_skill) for file in SKILL_FILES]
