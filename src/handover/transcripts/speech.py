"""Tells what a person or an agent said from what a harness put into the same message.

The lists are shared by all formats, because exports carry along the tags of whichever agent ran.
"""

import re

BRIEF_HEADING = "# Handover brief"
BLOCK_REASON = "handover: this session's work is not handed over yet."
"""The first line of what our stop hook says, which agents record as the user's words."""

_INJECTED_TAGS = """
    system-reminder system_reminder system_instruction system-instruction system_notification
    command-name command-message local-command-stdout local-command-stderr local-command-caveat
    task-notification teammate-message bash-input bash-stdout bash-stderr ide_opened_file
    ide_selection ide_diagnostics ci-monitor-event user-prompt-submit-hook session-start-hook
    user_instructions environment_context turn_aborted skill recommended_plugins user_action image
    subagent_notification user_shell_command hook_prompt session_context hook_context state_snapshot
    external_links timestamp attached_files image_files user_info open_and_recently_viewed_files
    additional_data cursor_commands manually_attached_skills current_datetime skill-context
    skill_content skill-instruction
"""
_INJECTED = re.compile(rf"<({'|'.join(_INJECTED_TAGS.split())})(?: [^<>\n]{{0,500}})?>")
_REASONING = re.compile(r"<(thinking|think|oai-mem-citation)>")
_WRAPPER = re.compile(r"</?(?:user_query|command-args)>")
_SETTINGS_COMMAND = re.compile(
    r"<command-name>/(?:add-dir|clear|config|effort|export|fast|mcp|model|plugin|rename|resume)<"
)

_HARNESS_OPENINGS = (
    BLOCK_REASON,
    "Stop hook feedback:",
    "[Request interrupted by user",
    "Tool loaded.",
    "Unknown skill:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
    "## Skill: ",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "If the available MCP tools do not fully support",
    "Briefly inform the user about the task result",
    "[Oversize transcript blob omitted",
    "@agent Continue:",
    "System: Please continue.",
    "</image>",
)
_HARNESS_REPLIES = (
    BLOCK_REASON,
    "No response requested.",
    "API Error:",
    "[Oversize transcript blob omitted",
    "<state_snapshot>",
)
_IMAGE_PLACEHOLDER = re.compile(r"^(?:\[Image(?: #\d+|: source: [^\]\n]*)\] *)+", re.MULTILINE)
_IDE_CONTEXT = ("# Context from my IDE setup", "# Files mentioned by the user")
_TYPED_INTO_TEMPLATE = re.compile(r"^## User Input\s+```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_TEMPLATE_HEAD = 2000
_DIRECTIVE = re.compile(r"^::[a-z-]+\{.*\}$", re.MULTILINE)


def typed_by_user(text: str) -> str:
    """What the user typed in a message; empty if the harness wrote all of it."""
    if "<" in text:
        # A notification goes on after its closing tag, with where to find the task's output.
        if text.startswith("<task-notification>") or _SETTINGS_COMMAND.search(text):
            return ""
        text = _WRAPPER.sub("", _without_blocks(text, _INJECTED))
    text = _without_brief(text).strip()
    if text.startswith(_HARNESS_OPENINGS):
        return ""
    if "[Image" in text:
        text = _IMAGE_PLACEHOLDER.sub("", text)
    if text.startswith(_IDE_CONTEXT):
        text = text.partition("## My request for Codex:")[2]
    # A custom prompt is expanded in place, and only the block under this heading was typed.
    heading = text.find("## User Input", 0, _TEMPLATE_HEAD)
    if heading >= 0 and (typed := _TYPED_INTO_TEMPLATE.match(text, heading)):
        text = typed[1]
    return text.strip()


def said_by_agent(text: str) -> str:
    """What the agent told the user, without its reasoning and its directives to the interface."""
    if "<" in text:
        text = _without_blocks(text, _REASONING)
    if "\n::" in text:
        text = _DIRECTIVE.sub("", text)
    text = _without_brief(text).strip()
    return "" if text.startswith(_HARNESS_REPLIES) else text


def _without_brief(text: str) -> str:
    if BRIEF_HEADING not in text:
        return text
    return f"\n{text}".partition(f"\n{BRIEF_HEADING}")[0]


def _without_blocks(text: str, opening: re.Pattern[str]) -> str:
    kept = []
    position = 0
    unclosed = set()
    for tag in opening.finditer(text):
        name, start = tag[1], tag.start()
        if start < position or name in unclosed or text[start - 1 : start] == "`":
            continue
        end = text.find(f"</{name}>", start)
        if end >= 0:
            kept.append(text[position:start])
            position = end + len(f"</{name}>")
        elif text[:start].strip():
            unclosed.add(name)  # Someone is talking about the tag.
        else:
            return ""
    return "".join([*kept, text[position:]])
