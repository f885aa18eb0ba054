"""Asking the user's own agent program to answer a digest, with no tools and no hooks."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from handover.errors import HandoverError
from handover.files import write_atomically
from handover.output import working
from handover.render import one_line
from handover.secrets.scrub import scrub
from handover.system import end_with_children, find_program

_MAX_OUTPUT_BYTES = 10_000_000
_SYSTEM_PROMPT = "You read about a coding project and answer with JSON that fits the schema."
_CODEX_FEATURES = ("hooks", "shell_tool", "multi_agent", "goals", "view_image")
_GEMINI_SETTINGS = {"tools": {"core": []}, "hooksConfig": {"enabled": False}}


class _Request(NamedTuple):
    prompt: bytes
    folder: Path
    """Empty, so that the agent finds no project's instructions, hooks or servers."""
    timeout: float
    schema: str


@working("Waiting for the model")
def ask(program: str, prompt: str, timeout: float, schema: str) -> bytes:
    """Get the reply of `claude`, `codex`, `gemini`, or any command that reads a prompt on stdin."""
    with TemporaryDirectory(prefix="handover-", ignore_cleanup_errors=True) as folder:
        request = _Request(prompt.encode("utf-8", "replace"), Path(folder), timeout, schema)
        if program in AGENTS:
            return AGENTS[program](request)
        return _run(_split(program), request._replace(folder=Path.cwd()))


def _claude(request: _Request) -> bytes:
    answer = ["--output-format", "json", "--json-schema", request.schema]
    # `--bare` would also turn hooks off, but it ignores a subscription's login.
    isolation = ["--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"]
    output = _run(["claude", "-p", *answer, *isolation, "--system-prompt", _SYSTEM_PROMPT], request)
    # The structured output can be missing from a run that reports success.
    return _unwrapped(output, "structured_output", "result")


def _codex(request: _Request) -> bytes:
    schema = request.folder / "schema.json"
    write_atomically(schema, request.schema.encode(), sync=False)
    # Codex refuses to disable a feature that this version does not have.
    known = _run(
        ["codex", "features", "list"], request._replace(prompt=b""), must_pass=False
    ).split()
    features = [name for name in _CODEX_FEATURES if name.encode() in known]
    isolation = [
        "--ephemeral",
        "--skip-git-repo-check",
        "-s",
        "read-only",
        "-C",
        str(request.folder),
    ]
    isolation += [part for name in features for part in ("--disable", name)]
    return _run(["codex", "exec", *isolation, "--output-schema", str(schema), "-"], request)


def _gemini(request: _Request) -> bytes:
    settings = request.folder / ".gemini" / "settings.json"
    write_atomically(settings, json.dumps(_GEMINI_SETTINGS).encode(), sync=False)
    command = ["gemini", "-e", "none", "-o", "json", "-p", _SYSTEM_PROMPT]
    # With `--skip-trust` instead, Gemini ignores those settings and runs the user's hooks.
    return _unwrapped(_run(command, request, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}), "response")


AGENTS: dict[str, Callable[[_Request], bytes]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
}


def _unwrapped(output: bytes, *keys: str) -> bytes:
    """Take the reply out of an agent's JSON envelope. Any other output is returned as it is."""
    try:
        envelope = json.loads(output)
    except (ValueError, RecursionError):
        return output
    if not isinstance(envelope, dict):
        return output
    for key in keys:
        if reply := envelope.get(key):
            text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
            return text.encode("utf-8", "replace")
    return output


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        # There a backslash separates folders.
        words.escape = ""
    try:
        return list(words) or [command]
    except ValueError as error:
        raise HandoverError(f"cannot read the command: {str(error).lower()}") from error


def _run(
    command: list[str],
    request: _Request,
    extra: dict[str, str] | None = None,
    *,
    must_pass: bool = True,
) -> bytes:
    name = command[0]
    # Files rather than pipes, which a helper that the agent leaves running would hold open.
    with TemporaryFile() as prompt, TemporaryFile() as output, TemporaryFile() as errors:
        prompt.write(request.prompt)
        prompt.seek(0)
        try:
            child = subprocess.Popen(
                [find_program(name), *command[1:]],
                stdin=prompt,
                stdout=output,
                stderr=errors,
                cwd=request.folder,
                env=os.environ | {"HANDOVER_HOOKS": "off"} | (extra or {}),
                start_new_session=True,
            )
        except OSError as error:
            raise HandoverError(f"cannot run {name}: {error.strerror}") from error
        code = _wait(child, name, request.timeout, [output, errors])
        if code and must_pass:
            said = (_content(errors) or _content(output)).decode("utf-8", "replace")
            complaint = one_line(scrub(said))[-300:]
            raise HandoverError(f"{name} exited with {code}: {complaint}".rstrip(": "))
        return _content(output)


def _wait(child: subprocess.Popen[bytes], name: str, timeout: float, files: list[IO[bytes]]) -> int:
    deadline = time.monotonic() + timeout
    try:
        while time.monotonic() < deadline:
            if sum(os.fstat(file.fileno()).st_size for file in files) > _MAX_OUTPUT_BYTES:
                raise HandoverError(f"{name}'s output is larger than {_MAX_OUTPUT_BYTES:,} bytes")
            with suppress(subprocess.TimeoutExpired):
                return child.wait(0.05)
        message = f"{name} gave no reply within {timeout:g} seconds"
        raise HandoverError(message, hint="Allow it more with --timeout.")
    finally:
        if child.poll() is None:
            # The agents' commands are wrappers, so their children must be killed too.
            end_with_children(child)


def _content(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES)
