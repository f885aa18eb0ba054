"""What a release promised, and a repository that it set up.

`samples/VERSION/` holds both, and is never regenerated. To pin another release, make a repository
with it as `samples/0.1.0/make.sh` does, and run this file there with that release's Python:

    python tests/release.py tests/samples/VERSION

Both sides look at the program through its entry point alone, so that any release can run this.
"""

import contextlib
import gc
import inspect
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import handover
from handover.__main__ import main

TRANSCRIPT = Path(__file__).parents[1] / "demo" / "session.jsonl"

# Each runs with `--json`, in this order. `{tries}` is the id of the entry whose task is `tries`.
COMMANDS = [
    "doctor",
    "uninstall --dry-run",
    "brief --all",
    "brief packages/billing --task 'retry webhooks' --at main",
    "log",
    "show {tries}",
    "show {tries}.d1",
    "show {tries}.t1",
    "backlog",
    "search webhook",
    "report",
    "report --since 2026-03-01",
    "report --html ../report.html",
    "map audit",
    "map draft --specialists --dry-run",
    "map route packages/billing/webhooks.py",
    "map route deliver webhooks",
    "map packet packages/billing --task 'retry webhooks'",
    "check --base main~1",
    "check --staged",
    "compact ../session.jsonl --digest",
    "compact ../session.jsonl --dry-run",
    "compact --list",
    "import NOTES.md --dry-run",
    "archive --before 2026-03-06 --dry-run",
    "redact --text sandbox --dry-run",
    "fold --all --dry-run",
    "apply --all --completed 'Retries are queued.' --dry-run",
    "add --completed 'Webhooks are logged.' --scope packages/billing --todo 'Trim the log.'",
    "amend --warning 'The log grows.'",
    "close {tries}.t2",
    "validate NOTES.md",
    "uninstall",
    "init --agent claude",
]
TOOL_CALLS = {
    "search": {"query": "webhook"},
    "backlog": {},
    "check": {},
    "add": {"completed": "Webhooks are logged.", "scope": ["packages/billing"]},
    "amend": {"warnings": ["The log grows."]},
}


def run(*arguments):
    """Run the command line in this process, which is far quicker. Return its code and output."""
    output, thresholds = io.StringIO(), gc.get_threshold()
    with (
        mock.patch("sys.argv", ["handover", *arguments]),
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO())),
        contextlib.redirect_stdout(output),
    ):
        try:
            main()
        except SystemExit as end:
            return end.code, output.getvalue()
        finally:
            gc.set_threshold(*thresholds)


def run_json(*arguments):
    code, output = run(*arguments, "--json")
    assert code in (0, 1), f"`handover {shlex.join(arguments)}` exited with {code}"
    return json.loads(output)


def git(*arguments, stdin=b""):
    return subprocess.run(["git", *arguments], input=stdin, capture_output=True, check=True).stdout


def flags(*command):
    """Each command's flags, as its help lists them. A choice counts as `--flag=choice`."""
    _, text = run(*command, "--help")
    options, _, commands = text.partition("\nOptions:\n")[2].partition("\nCommands:\n")
    names = []
    for column in re.findall(r"^  (-.*?)(?:  |$)", options, re.MULTILINE):
        spellings = re.findall(r"(?<!\S)--?[a-z][a-z-]*", column)
        names += spellings
        if choices := re.search(r"<(.*\|.*)>", column):
            names += [f"{spellings[0]}={choice}" for choice in choices[1].split("|")]
    found = {" ".join(["handover", *command]): names}
    for name in re.findall(r"^  ([a-z-]+)", commands, re.MULTILINE):
        found |= flags(*command, name)
    return found


def keys_of(value, path=""):
    """Every key in a JSON value with its type, such as `.entries[].id: str`."""
    found = set()
    if isinstance(value, dict):
        for key, inner in value.items():
            found |= {f"{path}.{key}"} | keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            found |= keys_of(inner, f"{path}[]")
    elif value is not None:
        found.add(f"{path}: {type(value).__name__}")
    return found


def innermost(keys):
    """The keys without those that a longer one implies."""
    return sorted(
        k for k in keys if not any(o.startswith((f"{k}.", f"{k}[", f"{k}:")) for o in keys)
    )


def json_keys(commands):
    """The keys that each command prints. The commands change the repository."""
    ids = {entry["task"]: entry["id"] for entry in run_json("log")["entries"]}
    return {line: keys_of(run_json(*shlex.split(line.format_map(ids)))) for line in commands}


@contextlib.contextmanager
def mcp_server():
    """Start the server as `.mcp.json` says, and give a function that sends it one request."""
    installed = json.loads(Path(".mcp.json").read_bytes())["mcpServers"]["handover"]
    command = [installed["command"], *installed["args"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        yield ask


def mcp_tools(calls):
    """Each tool's arguments, those that it requires, and the keys of its answer to a call."""
    tools = {}
    with mcp_server() as ask:
        for tool in ask("tools/list")["tools"]:
            schema = tool["inputSchema"]
            tools[tool["name"]] = {
                "arguments": list(schema["properties"]),
                "required": schema.get("required", []),
            }
        for name, arguments in calls.items():
            answer = ask("tools/call", name=name, arguments=arguments)["content"][0]["text"]
            tools[name] |= {"call": arguments, "keys": keys_of(json.loads(answer))}
    return tools


def public_names():
    """Each public name, with its parameters in order and its attributes."""
    names = {}
    for name in handover.__all__:
        value = getattr(handover, name)
        names[name] = {
            "parameters": list(inspect.signature(value).parameters),
            "attributes": [key for key in vars(value) if not key.startswith("_")],
        }
    return names


def hook_lines():
    """The command lines in the agents' files, by file."""
    lines = {}
    for path in git("grep", "-l", "handover hook", "--", "*.json").decode().split():
        strings = re.findall(r'"(?:[^"\\]|\\.)*"', Path(path).read_text())
        lines[path] = [json.loads(string) for string in strings if "handover hook" in string]
    return lines


def save_repository(folder):
    """Store the repository around the current folder, without any path of this machine."""
    (folder / "history.txt").write_bytes(git("fast-export", "--all"))
    hooks = [path for path in Path(".git/hooks").rglob("*") if path.suffix != ".sample"]
    files, links = {}, {}
    for path in sorted([*hooks, Path(".git/dispatch"), *Path(".handover/local").rglob("*")]):
        if path.is_symlink():
            links[path.as_posix()] = os.readlink(path)
        elif path.is_file():
            text = path.read_text().replace(sys.executable, "{python}")
            files[path.as_posix()] = text.replace(str(Path.home()), "{home}")
    driver = git("config", "merge.handover.driver").decode().strip()
    branch = git("branch", "--show-current").decode().strip()
    clone = {"branch": branch, "merge driver": driver, "files": files, "links": links}
    (folder / "clone.json").write_text(json.dumps(clone, indent=1) + "\n")


def restore_repository(folder):
    """Bring the stored repository back in the current folder, as if this Python had set it up."""
    clone = json.loads((folder / "clone.json").read_bytes())
    git("init", "--quiet")
    git("fast-import", "--quiet", stdin=(folder / "history.txt").read_bytes())
    git("checkout", "--quiet", "--force", clone["branch"])
    git("config", "handover.python", sys.executable)
    git("config", "merge.handover.driver", clone["merge driver"])
    for name, text in clone["files"].items():
        text = text.replace("{python}", shlex.quote(sys.executable))
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text.replace("{home}", Path.home().as_posix()))
        if text.startswith("#!"):
            Path(name).chmod(0o755)
    for name, target in clone["links"].items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).symlink_to(target)
    shutil.copy(TRANSCRIPT, "..")
    # `compact --list` looks where Claude Code keeps this repository's sessions.
    sessions = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", os.getcwd())
    sessions.mkdir(parents=True)
    text = TRANSCRIPT.read_text().replace("/home/sam/shop", Path.cwd().as_posix())
    (sessions / "session.jsonl").write_text(text)


def record(folder):
    """Store the current repository, and all that the installed release offers in it."""
    save_repository(folder)
    promises = {"flags": flags(), "public names": public_names(), "hook lines": hook_lines()}
    promises["entries"] = run_json("log")["entries"]
    for name, observe, questions in [("json", json_keys, COMMANDS), ("mcp", mcp_tools, TOOL_CALLS)]:
        copy = Path.home() / name / "repo"
        copy.mkdir(parents=True)
        with contextlib.chdir(copy):
            restore_repository(folder)
            promises[name] = observe(questions)
    (folder / "promises.json").write_text(json.dumps(promises, indent=1, default=innermost) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
