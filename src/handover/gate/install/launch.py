"""How a tracked file starts handover, without holding any machine's path."""

PYTHON_KEY = "handover.python"
"""The local git config key under which `init` records its interpreter."""

MISSING = "handover is not installed, so its hook was skipped"


def shell_command(arguments: str) -> str:
    """One line of `sh`, with no single quote in it, that runs `handover ARGUMENTS`.

    It tries the recorded interpreter, then PATH, and otherwise warns on stderr and exits 0.
    `-P` keeps a folder named `handover` in the repository from being imported instead.
    """
    return (
        f"python=$(git config {PYTHON_KEY}); "
        f'if "$python" -P -c "import handover" 2>/dev/null; '
        f'then "$python" -P -m handover {arguments}; '
        f"elif command -v handover >/dev/null; then handover {arguments}; "
        f'else echo "{MISSING}" >&2; fi'
    )
