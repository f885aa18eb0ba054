"""The events that agents send: `handover hook EVENT --agent NAME`, with a payload on stdin.

`init`, `uninstall`, `doctor` and the help all read `EVENTS`. A hook runs on every turn, so its
handler is imported only when its event fires, and opens the project only if it needs to.
"""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from handover.agents.base import Json, Payload
from handover.hooks.call import Answer, Call, read_call
from handover.hooks.firing import note_firing

SWITCH = "HANDOVER_HOOKS"

Handler = Callable[[Path, Call], Answer]
"""Answers a call in the working tree at this root."""
Reply = Callable[[str, str], Json]
"""Puts a text in an agent's own shape. It is given the agent's name for the event, and the text."""


class Trigger(NamedTuple):
    """An event as one agent knows it."""

    name: str
    matcher: str = ""
    """The tools for which the agent is to run the hook, in its own syntax."""
    context: Reply | None = None
    """The reply that gives the model a text, if the agent takes one here."""
    block: Reply | None = None
    """The reply that stops the agent with a reason, if it can be stopped here."""
    go_on: Payload = MappingProxyType({})
    """The reply when there is nothing to say."""
    only_for_plans: bool = False
    """Whether it serves only to deny edits, and so starts no Python unless plans are required."""

    def reply(self, answer: Answer) -> Payload:
        if answer.block and self.block:
            return self.block(self.name, answer.block)
        if answer.context and self.context:
            return self.context(self.name, answer.context)
        return self.go_on


class Event(NamedTuple):
    summary: str
    """A line for the help."""
    module: str
    """The module whose `handle` function is the event's `Handler`."""
    triggers: Mapping[str, list[Trigger]]
    """For every agent, those of its events that run the handler. It may be none."""


def _nested_context(event: str, text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _block_decision(event: str, reason: str) -> Json:
    return {"decision": "block", "reason": reason}


def _denial(event: str, reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _nested_denial(event: str, reason: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, **_denial(event, reason)}}


def _gemini_denial(event: str, reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def _cursor_denial(event: str, reason: str) -> Json:
    return {
        "permission": "deny",
        "user_message": reason.partition("\n")[0],
        "agent_message": reason,
    }


def _under(key: str) -> Reply:
    return lambda event, text: {key: text}


EVENTS = {
    "start": Event(
        "a session starts: gives the brief",
        "handover.hooks.start",
        {
            "claude": [Trigger("SessionStart", context=_nested_context)],
            "codex": [Trigger("SessionStart", context=_nested_context)],
            "gemini": [Trigger("SessionStart", context=_nested_context)],
            "cursor": [Trigger("sessionStart", context=_under("additional_context"))],
            "copilot": [Trigger("sessionStart", context=_under("additionalContext"))],
            "opencode": [Trigger("experimental.chat.system.transform", context=_under("context"))],
        },
    ),
    "prompt": Event(
        "a turn begins: gives the notes that fit it",
        "handover.hooks.prompt",
        {
            "claude": [Trigger("UserPromptSubmit", context=_nested_context)],
            "codex": [Trigger("UserPromptSubmit", context=_nested_context)],
            "gemini": [Trigger("BeforeAgent", context=_nested_context)],
            "cursor": [Trigger("beforeSubmitPrompt", go_on={"continue": True})],
            "copilot": [Trigger("userPromptSubmitted", context=_under("additionalContext"))],
            "opencode": [Trigger("chat.message", context=_under("context"))],
        },
    ),
    "tool": Event(
        "a tool runs: gives the notes on its files",
        "handover.hooks.tool",
        {
            # Notes come before a command, which may fail, and an edit, which may be refused.
            "claude": [
                Trigger(
                    "PreToolUse",
                    "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
                    context=_nested_context,
                    block=_nested_denial,
                ),
                Trigger(
                    "PostToolUse", "Read|Grep|ExitPlanMode|Bash|PowerShell", context=_nested_context
                ),
                Trigger("PostToolUseFailure", "Bash|PowerShell"),
            ],
            "codex": [
                Trigger("PreToolUse", "apply_patch", context=_nested_context, block=_nested_denial),
                Trigger("PostToolUse", "Bash", context=_nested_context),
                Trigger("PreToolUse", "Bash", block=_nested_denial, only_for_plans=True),
            ],
            "gemini": [
                Trigger(
                    "AfterTool",
                    "^(read_file|read_many_files|write_file|replace|run_shell_command|exit_plan_mode)$",
                    context=_nested_context,
                ),
                Trigger("PreCompress"),
                Trigger(
                    "BeforeTool",
                    "^(write_file|replace|run_shell_command)$",
                    block=_gemini_denial,
                    only_for_plans=True,
                ),
            ],
            "cursor": [
                Trigger("postToolUse", "Read|Write|Shell", context=_under("additional_context")),
                Trigger("preCompact"),
                Trigger(
                    "preToolUse",
                    "Write|Delete|Shell",
                    block=_cursor_denial,
                    # Cursor blocks the tool if a reply has no verdict.
                    go_on={"permission": "allow"},
                    only_for_plans=True,
                ),
            ],
            "copilot": [
                Trigger("postToolUse", "view|bash|powershell", context=_under("additionalContext")),
                Trigger(
                    "preToolUse",
                    "create|edit|str_replace_editor|apply_patch|bash|powershell",
                    context=_under("additionalContext"),
                    block=_denial,
                ),
                Trigger("preCompact"),
            ],
            "opencode": [
                Trigger(
                    "tool.execute.after",
                    "read|edit|multiedit|write|apply_patch|bash",
                    context=_under("context"),
                ),
                Trigger(
                    "tool.execute.before",
                    "edit|multiedit|write|apply_patch|bash",
                    block=_under("denial"),
                    only_for_plans=True,
                ),
            ],
        },
    ),
    "stop": Event(
        "a turn ends: checks the session's work",
        "handover.hooks.stop",
        {
            "claude": [Trigger("Stop", block=_block_decision)],
            "codex": [Trigger("Stop", block=_block_decision)],
            "gemini": [Trigger("AfterAgent", block=_block_decision)],
            "cursor": [Trigger("stop", block=_under("followup_message"))],
            "copilot": [Trigger("agentStop", block=_block_decision)],
            "opencode": [Trigger("session.idle")],
        },
    ),
}


def triggers_of(agent: str) -> list[tuple[str, Trigger]]:
    """Return the hooks to install for an agent, each with our name for its event."""
    return [
        (name, trigger)
        for name, event in EVENTS.items()
        for trigger in event.triggers.get(agent, ())
    ]


def switched_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "false", "no")


def run_event(arguments: list[str], stdin: bytes) -> str:
    """Return the JSON to print. A failure of ours must not hold an agent up, so this never raises.

    An event that is not in the table may be a later release's, and gets an empty reply.
    """
    name, *options = arguments
    declared = options[-1].removeprefix("--agent=") if options else ""
    reply: Payload = {}
    with suppress(Exception):
        if name in EVENTS and not switched_off():
            call = read_call(stdin, declared)
            if trigger := _trigger_of(EVENTS[name], call):
                call = call._replace(is_heard=bool(trigger.context), can_refuse=bool(trigger.block))
                if call.borrowed and trigger.only_for_plans:
                    # Claude Code's hook runs in every project, and must allow nothing by itself.
                    trigger = trigger._replace(go_on={})
                reply = trigger.reply(_answer(name, call))
    return json.dumps(dict(reply))


def _trigger_of(event: Event, call: Call) -> Trigger | None:
    """Return the trigger that the payload names. Without a name or a choice, it is the first."""
    triggers = event.triggers[call.caller.agent]
    if not call.event or len(triggers) == 1:
        return next(iter(triggers), None)
    # An agent that runs Claude Code's hooks may spell the event as either of them does.
    return next((one for one in triggers if one.name.lower() == call.event.lower()), None)


def _answer(name: str, call: Call) -> Answer:
    """Run the handler in each of the session's working trees, until it has something to say."""
    for root in call.roots():
        answer, error = Answer(), ""
        try:
            handle: Handler = import_module(EVENTS[name].module).handle
            answer = handle(root, call)
        except Exception as failure:
            error = f"{type(failure).__name__}: {failure}"
        if not call.borrowed:
            note_firing(root, call.caller.agent, name, error)
        if answer.context or answer.block:
            return answer
    return Answer()
