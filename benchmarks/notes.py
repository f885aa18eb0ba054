"""Replay real history over a ledger: do notes reach the work, and are the false ones noticed?

usage: python benchmarks/notes.py [--keys FOLDER] [--repos 'FOLDER/{owner}/{name}']

A key's notes are added at its old commit with only their text and their entry's scope. For each
later commit that it lists, a session gets the prompt, then reads and edits the changed files.

recall    share of the notes labelled relevant that the prompt and tool hooks gave
notes     notes given in a session, on average
errands   how many of 40 prompts that concern no note got one
caught    at the key's last commit, share of the false notes that `verify` calls changed or gone
alarms    share of the true notes that it does
gone      how many of the notes that it calls gone are false
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import corpus

from handover.hooks.events import run_event
from handover.ledger.index.state import Index
from handover.ledger.index.waiting import NEEDS_A_LOOK
from handover.ledger.write import add
from handover.model import Caller, Entry, Item
from handover.project import Project
from handover.views.verify import verify

FIELDS = {"warning": "warnings", "rule": "rules", "decision": "decisions", "todo": "backlog"}
ERRANDS = """\
Commit this|Run the tests|Push it and open a pull request|Go on|Yes, do that|Thanks, looks good
Undo your last change|What did you just change?|Show me the diff|Fix the lint errors
Why is CI red?|Rebase on main and resolve the conflicts|Write a commit message for this
Summarise what we did today|Format the code|Bump the version and update the changelog
Explain what this project does|Which files did you touch?|Try again|Stop, that is wrong
Add a test for it|Update the README|Is the build passing now?|Clean up the temporary files
Install the dependencies|Create a new branch for this|Squash the last three commits
Address the review comments|Can you make it shorter?|List the open pull requests
Check for typos in the docs|What should we work on next?|Fix what the type checker finds
Stash my changes and pull|Remove the debug prints|How long did the test suite take?
Keep going until everything passes|Revert that|Give me a status update|Start the dev server"""


class Replay:
    """A clone whose ledger is merged into whichever commit of the real history is wanted."""

    def __init__(self, key, source, root):
        self.key, self.root = key, root
        subprocess.run(["git", "clone", "-q", "--shared", "-n", source, root], check=True)
        self.git("checkout", "-qf", "-B", "main", key["base"])
        (root / ".handover").mkdir()
        (root / ".handover/config.yaml").write_text("trunk: main\n")
        self.notes = {}
        for entry in key["entries"]:
            self.add_entry(entry)
        self.git("add", "-f", ".handover/config.yaml", "HANDOVER_LOG.md")
        self.ledger = self.commit()

    def git(self, *arguments):
        # A copy of a repository may lack its largest files. Git then fails, but does the rest.
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True)
        return done.stdout.decode(errors="replace")

    def commit(self, *parents):
        tree = self.git("write-tree", "--missing-ok").strip()
        commit = self.git("commit-tree", tree, "-p", "HEAD", *parents, "-m", "Notes").strip()
        self.git("update-ref", "HEAD", commit)
        return commit

    def add_entry(self, entry):
        notes = {f: [n for n in entry["notes"] if n["kind"] == kind] for kind, f in FIELDS.items()}
        items = {f: tuple(Item(n["text"], n.get("why", "")) for n in notes[f]) for f in notes}
        draft = Entry(entry["completed"], scope=tuple(entry["scope"]), **items)
        written = add(Project.open(self.root), draft, Caller(), module="").entry
        for field in notes:
            self.notes |= zip(dict(written.numbered(field)), notes[field], strict=True)

    def move_to(self, commit):
        self.git("checkout", "-qf", "-B", "main", commit)
        self.git("checkout", self.ledger, "--", ".handover", "HANDOVER_LOG.md")
        self.commit("-p", self.ledger)
        return Index.load(Project.open(self.root), seconds=600)

    def told(self, session, event, **payload):
        payload |= {"session_id": session, "cwd": str(self.root)}
        reply = run_event([event, "--agent", "claude"], json.dumps(payload).encode())
        return {self.notes[ref]["id"] for ref in re.findall(r"\b\w{8}\.[drtw]\d+", reply)}

    def session(self, task):
        commit = task["commit"]
        self.move_to(f"{commit}^")
        told = self.told(commit, "prompt", prompt=task["prompt"])
        modified = self.git("diff", "--name-only", "-z", "--diff-filter=M", f"{commit}^", commit)
        for path in modified.split("\0")[:-1]:
            file = {"file_path": str(self.root / path)}
            read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": file}
            told |= self.told(commit, "tool", **read)
            for hunk in self.git("diff", "-U2", f"{commit}^", commit, "--", path).split("\n@@")[1:]:
                texts = {"old_string": side_of(hunk, "+"), "new_string": side_of(hunk, "-")}
                edit = {"hook_event_name": "PreToolUse", "tool_name": "Edit"}
                told |= self.told(commit, "tool", **edit, tool_input=file | texts)
        return told


def side_of(hunk, without):
    return "\n".join(line[1:] for line in hunk.split("\n")[1:] if not line.startswith(without))


def measure(replay):
    count = Counter()
    for number, prompt in enumerate(re.split(r"[|\n]", ERRANDS)):
        count["errands"] += bool(replay.told(f"errand-{number}", "prompt", prompt=prompt))
        count["prompts"] += 1
    for task in replay.key["tasks"]:
        told, relevant = replay.session(task), set(task["relevant"])
        count.update(tasks=1, told=len(told), relevant=len(relevant), reached=len(told & relevant))
    for checked in verify(replay.move_to(replay.key["head"]), everything=True):
        # Every to-do of the keys was done in the end, so they say nothing about alarms.
        if (note := replay.notes[checked.item.ref])["kind"] != "todo":
            count[note["status"]] += 1
            count["flagged", note["status"]] += checked.state in NEEDS_A_LOOK
            count["gone", note["status"]] += checked.state == "gone"
    return count


def row(name, count):
    gone = count["gone", "false"], count["gone", "false"] + count["gone", "true"]
    cells = [
        f"{count['reached'] / count['relevant']:.2f}",
        f"{count['told'] / count['tasks']:.1f}",
        f"{count['errands']} of {count['prompts']}",
        f"{count['flagged', 'false'] / count['false']:.2f}",
        f"{count['flagged', 'true'] / count['true']:.2f}",
        "{} of {}".format(*gone),
    ]
    return f"| {' | '.join([name, *cells])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keys", type=Path, default=corpus.KEYS / "replay")
    parser.add_argument("--repos", help="where the clones are, if not in the corpus")
    options = parser.parse_args()
    print("| | Recall | Notes | Errands | Caught | Alarms | Gone |\n|---|--:|--:|--:|--:|--:|--:|")
    total = Counter()
    with tempfile.TemporaryDirectory() as home:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, GIT_CONFIG_NOSYSTEM="1")
        Path(home, ".gitconfig").write_text("[user]\nname = Sam Example\nemail = sam@example.com\n")
        for key in map(corpus.read_json, sorted(options.keys.glob("*.json"))):
            owner, name = key["repo"].split("/")
            if options.repos:
                source = options.repos.format(owner=owner, name=name)
            else:
                source = corpus.fetched(corpus.clone_name(key["repo"], key["head"]))
            count = measure(Replay(key, source, Path(home, name).resolve()))
            print(row(key["repo"], count), flush=True)
            total += count
    print(row("All", total))


if __name__ == "__main__":
    main()
