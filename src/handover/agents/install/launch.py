"""The command lines that agents' config files hold.

They are tracked, so they name no machine's path: they try the interpreter that `init` recorded,
then PATH. They use no shell variable, because Gemini CLI expands those as it reads its settings.
"""

from handover.agents.protocol import Event
from handover.gate.install.launch import PYTHON_KEY

_PYTHON = f'"$(git config {PYTHON_KEY})"'


def hook_command(agent: str, event: Event) -> str:
    """Never change this line: Codex turns off a hook whose entry has changed."""
    hook = f"handover hook {event} --agent {agent}"
    # Gemini CLI takes "command not found" for a block, and would retry without end.
    return f"{_PYTHON} -P -m {hook} 2>/dev/null || {hook} || true"


def server_command() -> list[str]:
    script = f"test -x {_PYTHON} && exec {_PYTHON} -P -m handover mcp; exec handover mcp"
    return ["sh", "-c", script]
