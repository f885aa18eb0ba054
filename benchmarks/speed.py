"""Time handover against its peers, in one run, and print the table in speed.md.

    python benchmarks/speed.py [--runs 15] [--keep FOLDER] [--only PATTERN] [--cpu]

Everything is installed from its package into virtual environments in a scratch folder, and run
there with a throwaway home folder. Commands take turns, so that a busy machine slows them alike.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import history

CHECKOUT = Path(__file__).parents[1]
PEERS = ["logmind==0.6.16", "towncrier==26.9.0", "agentlore==0.9.1"]
MODULE = "packages/billing"
FILE = f"{MODULE}/part0.py"
BASE = "1,000 entries"
SIZES = {
    BASE: (1000, 0),
    "10,000 entries": (10_000, 0),
    "50,000 entries": (50_000, 0),
    "100,000 files": (1000, 100_000),
}
BARE_PYTHON = "python -c pass"
TOOL_HOOKS = ("tool hook, with notes", "tool hook, notes already heard", "tool hook, no notes")
COMMIT_HOOKS = ("commit hook, entry staged", "commit hook, later commit")


class Target(NamedTuple):
    """A case at a size may take at most `ratio` times as long as another."""

    case: str
    size: str
    ratio: float
    peer: str = ""
    """The other, if it is not the same case at the base size."""


TARGETS = [
    *(Target(case, BASE, 0.75, "logmind check-decisions") for case in COMMIT_HOOKS),
    Target("add", BASE, 2, "towncrier create"),
    Target("brief FOLDER", BASE, 3, "towncrier create"),
    Target("brief FILE", BASE, 3, "towncrier create"),
    Target("stop hook", BASE, 0.75, "logmind check-decisions"),
    Target("prompt hook", BASE, 0.75, "logmind check-decisions"),
    Target("start hook", BASE, 1, "agentlore recall"),
    Target("start hook, first after a commit", BASE, 1, "agentlore recall"),
    *(Target(case, "10,000 entries", 3) for case in COMMIT_HOOKS),
    *(Target(case, "10,000 entries", 4, BARE_PYTHON) for case in TOOL_HOOKS),
    *(Target(case, "10,000 entries", 1.3) for case in ("add", "brief FILE")),
    *(Target(case, "50,000 entries", 2) for case in ("add", "brief FILE")),
    *(Target(case, "100,000 files", 3) for case in (*COMMIT_HOOKS, "add", "brief FOLDER")),
]
NUMBERS = count()


@dataclass
class Case:
    folder: Path
    command: str
    prepare: Callable[[], None] = lambda: None
    codes: tuple[int, ...] = (0,)
    prints: str = ""
    times: list[float] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)

    def run(self, cpu):
        self.prepare()
        command = self.command.replace("NUMBER", str(next(NUMBERS)))
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        start = time.perf_counter()
        with subprocess.Popen(command, shell=True, cwd=self.folder, **pipes) as process:
            output = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start
        self.times.append(seconds * 1000)
        self.sizes.append(usage.ru_maxrss / 1024)
        if os.waitstatus_to_exitcode(status) not in self.codes or self.prints not in output:
            sys.exit(f"{command} failed in {self.folder}:\n{output}")

    @property
    def median(self):
        """The first run builds the index, and is left out."""
        return statistics.median(self.times[1:])

    @property
    def megabytes(self):
        """A warm run's peak. The first few also compare older items with the code."""
        return statistics.median(self.sizes[1:])


def sh(folder, script):
    result = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{script} failed in {folder}:\n{result.stdout}{result.stderr}")


def install(scratch, *, peers):
    """Then leave only these programs, git and a throwaway home in the environment."""
    wanted = {"ours": ["--force-reinstall", CHECKOUT]} | ({"peers": PEERS} if peers else {})
    for name, packages in wanted.items():
        subprocess.run([sys.executable, "-m", "venv", scratch / name], check=True)
        subprocess.run([scratch / name / "bin/pip", "install", "--quiet", *packages], check=True)
    folders = [scratch / "ours/bin", scratch / "peers/bin", Path(shutil.which("git")).parent]
    os.environ.clear()
    os.environ.update(
        HOME=str(scratch), PATH=":".join([*map(str, folders), "/bin"]), LANG="C.UTF-8"
    )
    sh(scratch, "git config --global user.name 'Sam Example'")
    sh(scratch, "git config --global user.email sam@example.com")


@cache
def repository(scratch, size):
    entries, files = SIZES[size]
    root = scratch / f"ours-{entries}-{files}"
    if not root.exists():
        sizes = [f"--entries={entries}", f"--files={files}"]
        subprocess.run(["python", history.__file__, root, *sizes], check=True)
        sh(root, "echo 'trunk: main' >> .handover/config.yaml")  # as `init` records it
        sh(root, "handover init --agent claude && git add -A && git commit -qm 'Set up'")
    return root


@cache
def copy(root, name, script="true"):
    """Cases have their own copies of the repository, so that none sees what another wrote."""
    folder = root.with_name(f"{root.name}-{name}")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root, folder, symlinks=True)
    sh(folder, f"git status --short && {script}")
    return folder


WORK = f"date +%N >> {FILE}"
ADD = "handover add --completed 'Totals follow rule NUMBER.'"
STAGE = f"{WORK} && git add {MODULE}"


def commit_hook(root, name, script):
    return Case(copy(root, name, script), ".git/hooks/commit-msg .git/COMMIT_EDITMSG")


def brief(root, path):
    """Each time right after an `add`, as in real use."""
    folder = copy(root, "plain", WORK)

    def add():
        sh(folder, ADD.replace("NUMBER", str(next(NUMBERS))))

    return Case(folder, f"handover brief {path}", add, prints="## Warnings")


def hook_line(folder, event):
    """The line that `init` installed, reading the payload that `new_session` wrote."""
    settings = json.loads((folder / ".claude/settings.json").read_text())
    return f"exec < .git/{event}; {settings['hooks'][event][0]['hooks'][0]['command']}"


def new_session(folder, **details):
    session = {"session_id": f"session-{next(NUMBERS)}", "cwd": str(folder), "source": "startup"}
    for event in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"):
        payload = session | {"hook_event_name": event, "last_assistant_message": "Done."}
        (folder / ".git" / event).write_text(json.dumps(payload | details))


def start_hook(root, name, script):
    folder = copy(root, name)

    def prepare():
        new_session(folder)
        sh(folder, script)

    return Case(folder, hook_line(folder, "SessionStart"), prepare, prints="Handover brief")


def stop_hook(root):
    """Its dearest path: it finds new work, checks it, and blocks."""
    folder = copy(root, "stop")

    def unrecorded_work():
        new_session(folder)
        sh(folder, hook_line(folder, "SessionStart"))
        sh(folder, WORK)

    return Case(folder, hook_line(folder, "Stop"), unrecorded_work, prints="not handed over")


def prompt_hook(root):
    """A turn of a session that has started, whose prompt names a file that a note is about."""
    folder = copy(root, "prompt", f"{ADD} --warning 'Totals round twice.' --about {FILE}")

    def prepare():
        new_session(folder, prompt=f"Why does the invoice replica lag in {FILE}? Read the primary.")
        sh(folder, hook_line(folder, "SessionStart"))

    return Case(folder, hook_line(folder, "UserPromptSubmit"), prepare, prints="additionalContext")


def tool_hook(root, path, *, times_before=0, prints="{}"):
    """A new session reads a file."""
    folder = copy(root, "tool", "handover brief")
    line = hook_line(folder, "PostToolUse")

    def prepare():
        new_session(folder, tool_name="Read", tool_input={"file_path": str(folder / path)})
        for _ in range(times_before):
            sh(folder, line)

    return Case(folder, line, prepare, prints=prints)


CASES = {
    "commit hook, entry staged": lambda root: commit_hook(root, "staged", f"{STAGE} && {ADD}"),
    "commit hook, later commit": lambda root: commit_hook(
        root, "later", f"{STAGE} && {ADD} && git commit -qm Round && {STAGE}"
    ),
    "add": lambda root: Case(copy(root, "plain", WORK), ADD),
    "brief FOLDER": lambda root: brief(root, MODULE),
    "brief FILE": lambda root: brief(root, FILE),
    "stop hook": stop_hook,
    "prompt hook": prompt_hook,
    "tool hook, with notes": lambda root: tool_hook(root, FILE, prints="additionalContext"),
    "tool hook, notes already heard": lambda root: tool_hook(root, FILE, times_before=1),
    "tool hook, no notes": lambda root: tool_hook(root, "README.md"),
    "start hook": lambda root: start_hook(root, "start", "true"),
    "start hook, first after a commit": lambda root: start_hook(
        root, "moved", f"{WORK} && git commit --no-verify -qam Work"
    ),
}


def peer_repository(folder, script):
    """With sixty staged lines, which is more than logmind lets through."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "src/mod3").mkdir(parents=True)
    sh(folder, f"git init -qb main && touch src/mod3/f.py && {script}")
    sh(folder, "git add -A && git commit --no-verify -qm Start")
    sh(folder, "seq 60 > src/mod3/f.py && git add -A")
    return folder


def grow(file):
    """Vary the one record that a peer wrote, until there are a thousand in twenty modules."""
    head, _, record = file.read_text().rpartition("## ")
    records = (
        re.sub(r"(?m)^(id: .*-).*", rf"\g<1>{n:04x}", record)
        .replace("Rule", f"Rule {n}")
        .replace("mod3", f"mod{n % 20}")
        for n in range(1000)
    )
    file.write_text("\n## ".join([head, *records]))
    sh(file.parent, f"git commit --no-verify -qm Grow {file.name}")


def peer_cases(scratch):
    log = "mkdir docs && touch docs/decisions.md && logmind log Rule -r why --no-commit --no-push"
    logmind = peer_repository(scratch / "logmind", log)
    grow(logmind / "docs/decisions.md")
    fragments = "for n in $(seq 1000); do echo Rule $n > news/$n.feature.md; done"
    setup = """mkdir news && printf '[tool.towncrier]\\ndirectory = "news"\\n' > towncrier.toml"""
    towncrier = peer_repository(scratch / "towncrier", f"{setup} && {fragments}")
    add = "agentlore add --type decision --title Rule --body why --anchor 'src/mod3/**'"
    agentlore = peer_repository(scratch / "agentlore", f"agentlore init && {add}")
    grow(agentlore / ".memory/decisions.md")
    sh(agentlore, f"{add}d | grep 'index built: 1001'")
    return {
        "logmind check-decisions": Case(logmind, "logmind check-decisions", codes=(0, 1)),
        "towncrier create": Case(towncrier, "towncrier create +.feature.md -c New"),
        "agentlore recall": Case(agentlore, "agentlore recall src/mod3"),
    }


def table(pairs):
    for size in dict.fromkeys(target.size for target in pairs):
        yield f"\n| At {size} | ms | Compared with | ms | Ratio | Target | Peak MB |"
        yield "|---|--:|---|--:|--:|--:|--:|"
        for target, (case, other) in pairs.items():
            if target.size == size:
                name = f"`{target.peer}`" if target.peer else BASE
                times = f"{case.median:.0f} | {name} | {other.median:.0f}"
                ratios = f"{case.median / other.median:.2f} | {target.ratio}"
                yield f"| {target.case} | {times} | {ratios} | {case.megabytes:.0f} |"


def measure(scratch, runs, only, cpu):
    targets = [target for target in TARGETS if re.search(only, f"{target.case} at {target.size}")]
    if not targets:
        sys.exit(f"No case fits {only!r}. They are: {', '.join(CASES)}.")
    with_peers = any(target.peer not in ("", BARE_PYTHON) for target in targets)
    install(scratch, peers=with_peers)
    peers = peer_cases(scratch) if with_peers else {}
    peers[BARE_PYTHON] = Case(scratch, BARE_PYTHON)

    @cache
    def ours(case, size):
        return CASES[case](repository(scratch, size))

    pairs = {
        target: (ours(target.case, target.size), peers.get(target.peer) or ours(target.case, BASE))
        for target in targets
    }
    cases = {id(case): case for pair in pairs.values() for case in pair}
    for _ in range(runs + 1):
        for case in cases.values():
            case.run(cpu)
    print("\n".join(table(pairs)).strip())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse what it holds")
    parser.add_argument("--only", default="", help="a pattern such as 'add at 10,000|stop hook'")
    parser.add_argument("--cpu", action="store_true", help="take CPU time, for a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure(
            (options.keep or Path(temporary)).resolve(), options.runs, options.only, options.cpu
        )
