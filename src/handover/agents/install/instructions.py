"""The texts that agents read: our block in AGENTS.md, the files that point to it, the skill."""

import re
from pathlib import Path

from handover.agents.common import SKILL
from handover.gate.install import blocks
from handover.render import render

CONSTITUTION = "AGENTS.md"
# Claude Code reads only the first folder, and Codex and Gemini CLI only the second.
SKILL_FILES = (f".claude/skills/{SKILL}/SKILL.md", f".agents/skills/{SKILL}/SKILL.md")

_IMPORT = re.compile(r"^[ \t\ufeff]*@(\./)?AGENTS\.md\s", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n.*?\n---\r?\n", re.DOTALL)


def with_constitution(root: Path, text: str | None) -> str:
    body = render("agents/constitution.md.j2", root, skill=SKILL, skill_file=SKILL_FILES[1])
    return blocks.with_block(text, body, blocks.HTML)


def with_pointer(root: Path, text: str | None) -> str | None:
    """A file that imports AGENTS.md by itself needs nothing from us."""
    if not blocks.has_block(text) and _IMPORT.search(f"{text}\n"):
        return text
    return blocks.with_block(text, render("agents/adapter.md.j2", root), blocks.HTML)


def with_skill(root: Path, text: str | None) -> str:
    """Front matter must come first, so it is outside the block. A user's own skill stays."""
    if text is not None and not blocks.has_block(text):
        return text
    text = text or render("agents/skill-head.md.j2", root, skill=SKILL)
    return blocks.with_block(text, render("agents/skill.md.j2", root), blocks.HTML)


def without_skill(text: str | None) -> str | None:
    rest = blocks.without_block(text)
    return None if rest != text and _FRONT_MATTER.fullmatch(rest or "") else rest
