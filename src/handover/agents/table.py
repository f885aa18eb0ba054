"""The agents that handover knows."""

from pathlib import Path

from handover.agents import claude, codex, copilot, cursor, gemini, opencode
from handover.agents.base import MAP_SKILL, SKILL, Agent
from handover.errors import HandoverError

# A payload goes to the first that claims it, so those with the surest signs come first.
AGENTS: dict[str, Agent] = {
    "cursor": cursor,
    "gemini": gemini,
    "claude": claude,
    "codex": codex,
    "copilot": copilot,
    "opencode": opencode,
}


def agent_named(name: str) -> Agent:
    if agent := AGENTS.get(name.strip().lower()):
        return agent
    raise HandoverError(f"unknown agent {name!r}", hint=f"Use one of {', '.join(sorted(AGENTS))}.")


def agents_in(root: Path) -> list[Agent]:
    """The agents whose folders or files a repository has, by name."""
    agents = (AGENTS[name] for name in sorted(AGENTS))
    return [agent for agent in agents if any(_is_users(root / sign) for sign in agent.SIGNS)]


def _is_users(path: Path) -> bool:
    """Our skills go into `.claude/` whichever agent is set up, so they alone are no sign."""
    held = {inner.name for inner in (*path.glob("*"), *path.glob("skills/*"))}
    only_ours = SKILL in held and held <= {"skills", SKILL, MAP_SKILL}
    return path.exists() and not only_ours
