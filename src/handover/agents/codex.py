"""Codex CLI."""

from collections.abc import Iterator
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, McpConfig, Payload, Subagent, Switch
from handover.model import Caller

NAME = "codex"
TITLE = "Codex"
SIGNS: tuple[str, ...] = (".codex",)
ADAPTER = ""
TRUST = (
    "trust the folder, then the hooks (the dialog at start, or /hooks); "
    "until both are done, `codex exec` skips the hooks without a word"
)
MCP = McpConfig(".codex/config.toml", "mcp_servers", base.stdio_server)


def _sent(payload: Payload) -> bool:
    transcript = Path(str(payload.get("transcript_path")))
    return "turn_id" in payload or transcript.name.startswith("rollout-")


def _switches(root: Path) -> list[Switch]:
    files = [root / MCP.file, base.data_folder("CODEX_HOME", ".codex") / "config.toml"]
    keys = ("features.hooks", "features.codex_hooks")
    return [Switch(key, files, lambda enabled: enabled is False) for key in keys]


# Codex trusts a handler by its hash and position, so any change to what `handler` gives turns
# users' hooks off until they trust them again. It discards a reply that has a key it does not know.
DIALECT = Dialect(
    file=".codex/hooks.json",
    handler=base.nested_handler,
    sent=_sent,
    switches=_switches,
)


def caller() -> Caller | None:
    return base.shell_caller(NAME, "CODEX_CI", "CODEX_THREAD_ID", "CODEX_SESSION_ID")


def transcripts(root: Path) -> Iterator[Path]:
    home = base.data_folder("CODEX_HOME", ".codex")
    # The folders go by date, so only a file's first line tells its repository.
    for folder in ("sessions", "archived_sessions"):
        yield from (home / folder).rglob("rollout-*.jsonl")
        for packed in (home / folder).rglob("rollout-*.jsonl.zst"):
            if not packed.with_suffix("").exists():
                yield packed


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    import tomlkit

    fields = {
        "name": subagent.name,
        "description": subagent.description,
        "developer_instructions": tomlkit.string(subagent.instructions, multiline=True),
    }
    return f".codex/agents/{subagent.name}.toml", tomlkit.dumps(fields)
