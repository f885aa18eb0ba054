"""Gemini CLI."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handover.agents import base
from handover.agents.base import Dialect, Json, McpConfig, Payload, ProposedPlan, Subagent, Switch
from handover.files import decode, encode
from handover.model import Caller

NAME = "gemini"
TITLE = "Gemini CLI"
SIGNS: tuple[str, ...] = (".gemini", "GEMINI.md")
ADAPTER = "GEMINI.md"
TRUST = (
    "start it at the repository's root and trust the folder; "
    "scripts set GEMINI_CLI_TRUST_WORKSPACE=true, as --skip-trust loads no hooks"
)
MCP = McpConfig(".gemini/settings.json", "mcpServers", base.stdio_server)

_OWN_EVENTS = ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress")
_FOOTER_LENGTH = 1000
_SUMMARY_BYTES = 20_000


def _handler(command: str) -> Json:
    return base.nested_handler(command, timeout=base.TIMEOUT_SECONDS * 1000)


def _sent(payload: Payload) -> bool:
    own_event = payload.get("hook_event_name") in _OWN_EVENTS
    own_file = Path(str(payload.get("transcript_path"))).parent.name == "chats"
    return own_event or own_file or base.names_session("GEMINI_SESSION_ID", payload)


def _switches(root: Path) -> list[Switch]:
    files = [root / ".gemini/settings.json", _home() / "settings.json"]
    # Gemini CLI joins the lists of disabled hooks, so each file counts by itself.
    lists = [Switch("hooksConfig.disabled", [file], _names_our_hook) for file in files]
    return [Switch("hooksConfig.enabled", files, lambda enabled: enabled is False), *lists]


def _names_our_hook(disabled: object) -> bool:
    return "handover hook" in str(disabled)


def _home() -> Path:
    # The variable replaces the home folder, not `.gemini`.
    return base.data_folder("GEMINI_CLI_HOME", "") / ".gemini"


def _last_summary(transcript: str) -> str | None:
    """`PreCompress` fires before every request, so only the transcript shows a real compaction."""
    import mmap

    if not os.path.isfile(transcript):
        return None
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        start = content.rfind(b"<state_snapshot>")
        summary = content[start : start + _SUMMARY_BYTES] if start >= 0 else b""
        return decode(summary.partition(b"</state_snapshot>")[0])
    return ""


def _proposed_plan(payload: Payload) -> ProposedPlan | None:
    """The tool also runs for a rejection. The plan is only in a file, which its result names."""
    response = payload.get("tool_response")
    if payload.get("tool_name") != "exit_plan_mode" or not isinstance(response, dict):
        return None
    said = str(response.get("llmContent"))
    verdict = said.partition("\n")[0]
    if not verdict.startswith("Plan approved."):
        return None
    file = Path(said.partition(" is stored at: ")[2].partition("\n")[0])
    if not file.is_file():
        name = payload["tool_input"]["plan_filename"]
        file = Path(os.environ["GEMINI_PLANS_DIR"], name)
    # Only a headless run goes on in this mode, and it approves every plan by itself.
    return ProposedPlan(decode(file.read_bytes()), approved="YOLO mode" not in verdict)


def _exit_status(payload: Payload) -> int | None:
    """The result ends with the process group. A status comes before it, unless it is 0."""
    response = payload.get("tool_response")
    if payload.get("tool_name") != "run_shell_command" or not isinstance(response, dict):
        return None
    text = str(response.get("llmContent")).removesuffix("</untrusted_context>")
    *before, last = text[-_FOOTER_LENGTH:].rstrip().split("\n")
    if not last.startswith("Process Group PGID: "):
        return None
    footer = dict(line.partition(": ")[::2] for line in before[-4:])
    status = f"-{footer['Signal']}" if "Signal" in footer else footer.get("Exit Code", "0")
    is_plain = status.removeprefix("-").isdecimal() and not response.get("error")
    return int(status) if is_plain else None


DIALECT = Dialect(
    file=".gemini/settings.json",
    handler=_handler,
    sent=_sent,
    last_summary=_last_summary,
    local_map="GEMINI.md",
    proposed_plan=_proposed_plan,
    switches=_switches,
    exit_status=_exit_status,
)


def caller() -> Caller | None:
    return base.shell_caller(NAME, "GEMINI_CLI")


def transcripts(root: Path) -> Iterator[Path]:
    home = _home()
    for name in _project_names(home, root):
        # Subagents' files are in folders below.
        yield from (home / "tmp" / name / "chats").glob("session-*.json*")


def _project_names(home: Path, root: Path) -> set[str]:
    """The names under `tmp/` of the root and the folders in it. The files do not name theirs."""
    from hashlib import sha256

    folders = {sha256(encode(str(root))).hexdigest(): str(root)}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        listed = json.loads((home / "projects.json").read_bytes())["projects"]
        folders |= {str(name): folder for folder, name in listed.items()}
    for note in home.glob("tmp/*/.project_root"):
        with suppress(OSError):
            folders[note.parent.name] = decode(note.read_bytes()).strip()
    return {name for name, folder in folders.items() if base.is_part_of(Path(folder), root)}


def subagent_file(subagent: Subagent) -> tuple[str, str]:
    text = base.markdown_subagent(subagent, name=subagent.name)
    return f".gemini/agents/{subagent.name}.md", text
