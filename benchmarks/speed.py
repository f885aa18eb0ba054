"""Time handover against its peers, in one run, and print the table in docs/speed.md.

    python benchmarks/speed.py [--runs 15] [--keep FOLDER]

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
from itertools import count
from pathlib import Path

import history

CHECKOUT = Path(__file__).parents[1]
PEERS = ["logmind==0.6.16", "towncrier==26.9.0", "agentlore==0.9.1"]
MODULE = "packages/billing"
BASE, SIZES = "1,000 entries", {"10,000 entries": (10_000, 0), "100,000 files": (1000, 100_000)}
TARGETS = {
    "commit hook, entry staged": (0.75, "logmind check-decisions"),
    "commit hook, later commit": (0.75, "logmind check-decisions"),
    "add": (2, "towncrier create"),
    "brief": (3, "towncrier create"),
    "stop hook": (0.75, "logmind check-decisions"),
    "start hook": (1, "agentlore recall"),
    "start hook, first after a commit": (1, "agentlore recall"),
}
NUMBERS = count()


@dataclass
class Case:
    folder: Path
    command: str
    prepare: Callable[[], None] = lambda: None
    codes: tuple[int, ...] = (0,)
    prints: str = ""
    times: list[float] = field(default_factory=list)
    megabytes: float = 0

    def run(self):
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
        self.times.append((time.perf_counter() - start) * 1000)
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)
        if os.waitstatus_to_exitcode(status) not in self.codes or self.prints not in output:
            sys.exit(f"{command} failed in {self.folder}:\n{output}")

    @property
    def median(self):
        """The first run fills caches, and is left out."""
        return statistics.median(self.times[1:])


def sh(folder, script):
    result = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{script} failed in {folder}:\n{result.stdout}{result.stderr}")


def install(scratch):
    """Then leave only these programs, git and a throwaway home in the environment."""
    for name, packages in (("ours", ["--force-reinstall", CHECKOUT]), ("peers", PEERS)):
        subprocess.run([sys.executable, "-m", "venv", scratch / name], check=True)
        subprocess.run([scratch / name / "bin/pip", "install", "--quiet", *packages], check=True)
    folders = [scratch / "ours/bin", scratch / "peers/bin", Path(shutil.which("git")).parent]
    os.environ.clear()
    os.environ.update(
        HOME=str(scratch), PATH=":".join([*map(str, folders), "/bin"]), LANG="C.UTF-8"
    )
    sh(scratch, "git config --global user.name 'Sam Example'")
    sh(scratch, "git config --global user.email sam@example.com")


def our_cases(root, entries, files):
    """Each case has a copy of the repository, so that none sees what another wrote."""
    if not root.exists():
        sizes = [f"--entries={entries}", f"--files={files}"]
        subprocess.run(["python", history.__file__, root, *sizes], check=True)
        sh(root, "echo 'trunk: main' >> .handover/config.yaml")  # as `init` records it
        sh(root, "handover init --agent claude && git add -A && git commit -qm 'Set up'")

    def copy(name, script="true"):
        folder = root.with_name(f"{root.name}-{name}")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(root, folder, symlinks=True)
        sh(folder, f"git status --short && {script}")
        return folder

    work = f"date +%N >> {MODULE}/part0.py"
    add = f"{work} && git add {MODULE} && handover add --completed 'Totals round to the cent.'"
    hook = ".git/hooks/commit-msg .git/COMMIT_EDITMSG"
    later = f"{add} && git commit -qm Round && {work} && git add {MODULE}"
    plain = copy("plain", work)
    cases = {
        "commit hook, entry staged": Case(copy("staged", add), hook),
        "commit hook, later commit": Case(copy("later", later), hook),
        "add": Case(plain, "handover add --completed 'Totals follow rule NUMBER.'"),
        # After each `add`, as in real use, so that no cache is wholly warm.
        "brief": Case(plain, f"handover brief {MODULE}"),
    }
    if (entries, files) == (1000, 0):
        cases |= agent_cases(copy("start"), copy("moved"), copy("stop"), work)
    return cases


def agent_cases(starting, moving, stopping, work):
    settings = json.loads((starting / ".claude/settings.json").read_text())

    def command(event):
        return f"exec < .git/{event}; {settings['hooks'][event][0]['hooks'][0]['command']}"

    def new_session(folder):
        session = {
            "session_id": f"session-{next(NUMBERS)}",
            "cwd": str(folder),
            "source": "startup",
        }
        for event in ("SessionStart", "Stop"):
            payload = session | {"hook_event_name": event, "last_assistant_message": "Done."}
            (folder / ".git" / event).write_text(json.dumps(payload))

    def unrecorded_work():
        """The stop hook's dearest path: it finds new work, checks it, and blocks."""
        new_session(stopping)
        sh(stopping, f"{command('SessionStart')} && {work}")

    def new_commit():
        new_session(moving)
        sh(moving, f"{work} && git commit --no-verify -qam Work")

    start, brief = command("SessionStart"), "Handover brief"
    return {
        "stop hook": Case(stopping, command("Stop"), unrecorded_work, prints="not handed over"),
        "start hook": Case(starting, start, lambda: new_session(starting), prints=brief),
        "start hook, first after a commit": Case(moving, start, new_commit, prints=brief),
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


def table(ours, peers):
    yield f"| At {BASE} | ms | Peer | ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|"
    for name, (target, peer) in TARGETS.items():
        mine, theirs = ours[BASE][name].median, peers[peer].median
        yield f"| {name} | {mine:.0f} | `{peer}` | {theirs:.0f} | {mine / theirs:.2f} | {target} |"
    for size in SIZES:
        yield f"\n| At {size} | ms | Ratio to {BASE} | Peak MB |\n|---|--:|--:|--:|"
        for name, case in ours[size].items():
            ratio = case.median / ours[BASE][name].median
            yield f"| {name} | {case.median:.0f} | {ratio:.2f} | {case.megabytes:.0f} |"


def measure(scratch, runs):
    install(scratch)
    peers = peer_cases(scratch)
    sizes = {BASE: (1000, 0)} | SIZES
    ours = {
        name: our_cases(scratch / "ours-{}-{}".format(*size), *size) for name, size in sizes.items()
    }
    for _ in range(runs + 1):
        for cases in (peers, *ours.values()):
            for case in cases.values():
                case.run()
    print("\n".join(table(ours, peers)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse what it holds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure((options.keep or Path(temporary)).resolve(), options.runs)
