"""List the dead names that `map audit` finds in some repositories, for someone to judge.

usage: python benchmarks/dead_names.py CLONE...

Teams mend their maps in time, so one commit has few dead names. Each clone is audited at its last
commit, and at 7 more spread evenly over the time in which it had a map. A name is listed once, with
the line that cites it. The clones are not changed.
"""

import sys
from pathlib import Path

from corpus import checked_out, lines

from handover.maps.audit.history import History
from handover.maps.audit.names import dead_names
from handover.maps.chain import MAP_NAMES
from handover.maps.documents import find_documents
from handover.maps.tree import Tree
from handover.project import Project

SAMPLES = 8


def sampled_commits(clone: Path) -> list[str]:
    maps = [f":(glob)**/{name}" for name in MAP_NAMES]
    oldest = lines(clone, "rev-list", "--first-parent", "HEAD", "--", *maps)[-1]
    commits = lines(clone, "rev-list", "--first-parent", f"{oldest}..HEAD")
    return commits[:: max(1, len(commits) // SAMPLES)][:SAMPLES]


def show_findings(clone: Path) -> None:
    listed = set()
    for commit in sampled_commits(clone):
        with checked_out(clone, commit) as copy:
            tree = Tree.of_worktree(Project.open(copy))
            for finding in dead_names(History(tree), find_documents(tree)):
                if (name := finding.message.split("`")[1]) not in listed:
                    listed.add(name)
                    cited = tree.text(finding.path).split("\n")[finding.line - 1].strip()
                    print(f"{commit[:9]} {finding.path}:{finding.line}: {finding.message}")
                    print(f"  > {cited}")
    print(f"{clone.name}: {len(listed)} names", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        show_findings(Path(argument))
