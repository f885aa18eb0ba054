"""The real clients, each run with no network, an empty environment and a throwaway home."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import tomlkit
from clients import model

DUMMY_KEY = "dummy"
FOLDER = Path(os.environ.get("HANDOVER_CLIENTS") or Path(__file__).parents[2] / ".cache/clients")
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]


@dataclass(frozen=True)
class Client:
    package: str
    program: str
    """A glob for it in `node_modules`. No install script runs, so nothing has linked it."""
    arguments: str
    resume: str
    """The arguments that continue the last session instead."""
    environment: dict
    tools: dict
    """For each step of a script, the client's tool and its names for the step's values."""
    mcp_prefix: str

    def reply_for(self, step):
        """Turn a step into a call of this client's tool.

        A step is `{"shell": COMMAND}`, `{"read": PATH}`, `{"edit": [PATH, OLD, NEW]}`,
        `{"mcp": NAME, "arguments": ...}`, or a reply of the model.
        """
        if "mcp" in step:
            return {"tool": self.mcp_prefix + step["mcp"], "arguments": step["arguments"]}
        for kind in step.keys() & {"shell", "read", "edit"}:
            values = [step[kind]] if isinstance(step[kind], str) else step[kind]
            if kind not in self.tools:
                return self.reply_for({"shell": IN_THE_SHELL[kind].format(*values)})
            tool, *names = self.tools[kind]
            # Further arguments are descriptions, which some tools require.
            arguments = dict(zip_longest(names, values, fillvalue="As the task asks"))
            return step | {"tool": tool, "arguments": arguments}
        return step


# Codex reads and patches files with shell commands.
IN_THE_SHELL = {
    "read": "sed -n '1,200p' {0}",
    "edit": "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: {0}\n"
    "@@\n-{1}\n+{2}\n*** End Patch\nEOF",
}
CLAUDE = "-p --output-format json --allowedTools Bash Edit mcp__handover"
CODEX = "exec --dangerously-bypass-hook-trust -s workspace-write"
GEMINI = "--approval-mode yolo -o json"
COPILOT = "--allow-all --no-ask-user --no-auto-update --disable-builtin-mcps"
OPENCODE = "run --title Test"
CLIENTS = {
    "claude": Client(
        "@anthropic-ai/claude-code@2.1.358",
        "@anthropic-ai/claude-code-linux-*64/claude",
        CLAUDE,
        f"--continue {CLAUDE}",
        {
            "ANTHROPIC_BASE_URL": model.URL,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        },
        {
            "shell": ("Bash", "command"),
            "read": ("Read", "file_path"),
            "edit": ("Edit", "file_path", "old_string", "new_string"),
        },
        "mcp__handover__",
    ),
    "codex": Client(
        "@openai/codex@0.177.3",
        "@openai/codex/bin/codex.js",
        f"{CODEX} -",
        f"{CODEX} resume --last -",
        {"MOCK_KEY": DUMMY_KEY},
        {"shell": ("exec_command", "cmd")},
        "mcp__handover.",
    ),
    "gemini": Client(
        "@google/gemini-cli@0.72.0",
        "@google/gemini-cli/bundle/gemini.js",
        GEMINI,
        f"{GEMINI} --resume latest",
        {
            "GOOGLE_GEMINI_BASE_URL": model.URL,
            "GEMINI_API_KEY": DUMMY_KEY,
            # With the model named, it makes no side requests.
            "GEMINI_MODEL": "gemini-2.5-flash",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_TELEMETRY_ENABLED": "false",
        },
        {
            "shell": ("run_shell_command", "command"),
            "read": ("read_file", "file_path"),
            "edit": ("replace", "file_path", "old_string", "new_string", "instruction"),
        },
        "mcp_handover_",
    ),
    "copilot": Client(
        "@github/copilot@1.0.102",
        "@github/copilot-linux-*64/copilot",
        COPILOT,
        f"{COPILOT} --continue",
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": model.URL,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true",
            "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true",
        },
        {
            "shell": ("bash", "command", "description"),
            "read": ("view", "path"),
            "edit": ("edit", "path", "old_str", "new_str"),
        },
        "handover-",
    ),
    "opencode": Client(
        "opencode-ai@1.19.5",
        "opencode-linux-*64/bin/opencode",
        OPENCODE,
        f"{OPENCODE} --continue",
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps(
                {
                    "model": "anthropic/claude-sonnet-4-5",
                    "provider": {
                        "anthropic": {
                            "options": {"baseURL": f"{model.URL}/v1", "apiKey": DUMMY_KEY}
                        }
                    },
                }
            ),
            "OPENCODE_DISABLE_AUTOUPDATE": "true",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "true",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "true",
            "npm_config_offline": "true",
        },
        {
            "shell": ("bash", "command", "description"),
            "read": ("read", "filePath"),
            "edit": ("edit", "filePath", "oldString", "newString"),
        },
        "handover_",
    ),
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
CODEX_CONFIG = f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
cli_auth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none", trace_exporter = "none" }}

[model_providers.mock]
name = "mock"
base_url = "{model.URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
plugins = false
remote_plugin = false
"""


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    requests: list[str]
    """The bodies that the model received."""


def install(name):
    """The client's program, from npm if this version is not there yet."""
    client = CLIENTS[name]
    folder = FOLDER / f"{name}-{client.package.rpartition('@')[2]}"
    if not any(folder.glob(f"node_modules/{client.program}")):
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        subprocess.run(["npm", "install", *options, client.package], check=True)
    return next(folder.glob(f"node_modules/{client.program}")).resolve()


class Desk:
    """One user's home folder and repository. handover is not on this user's PATH."""

    def __init__(self, repo, home, programs):
        self.repo = repo
        self.home = home
        (home / "tmp").mkdir()
        (home / "bin").mkdir()
        tools = {name: shutil.which(name) for name in ("git", "node")}
        for name, program in (programs | tools).items():
            (home / "bin" / name).symlink_to(program)
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        (home / ".codex").mkdir()
        trust = tomlkit.dumps({"projects": {str(repo.root): {"trust_level": "trusted"}}})
        (home / ".codex/config.toml").write_text(f"{CODEX_CONFIG}\n{trust}")

    def session(self, name, *replies, prompt="Round the totals.", resume=False, **options):
        """One headless turn of a client, with the model playing `replies`."""
        arguments = CLIENTS[name].resume if resume else CLIENTS[name].arguments
        return self.run(name, [name, *arguments.split()], replies, prompt, **options)

    def run(self, name, command, replies, stdin="", *, env=None, cwd=""):
        temporary = str(self.home / "tmp")
        environment = {
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "dumb",
            "HANDOVER_KINGFISHER": "off",
            **dict.fromkeys(["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"], temporary),
            **CLIENTS[name].environment,
            **(env or {}),
        }
        replies = [CLIENTS[name].reply_for(step) for step in replies]
        job = {"command": command, "environment": environment, "stdin": stdin, "replies": replies}
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        sandbox = [*UNSHARE, *as_root, sys.executable, "-P", model.__file__]
        run = Run(**json.loads(self.repo.run(*sandbox, stdin=json.dumps(job), cwd=cwd).stdout))
        assert run.code == 0, run.stdout + run.stderr
        return run
