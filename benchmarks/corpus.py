"""Get the public sources that the answer keys in benchmarks/keys/ describe.

usage: python benchmarks/corpus.py

They go into .cache/corpus/. What is there already is not fetched again. The other scripts import
this one to find the keys and their sources.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

KEYS = Path(__file__).resolve().parent / "keys"
CORPUS = KEYS.parents[1] / ".cache" / "corpus"


class Labelled(NamedTuple):
    """A transcript and its answer key."""

    path: Path
    labels: dict


def read_table(name: str) -> list[dict[str, str]]:
    with (KEYS / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_json(path: Path):
    return json.loads(path.read_text(encoding="utf-8"))


def fetched(name: str) -> Path:
    """Return the path of a source, or stop if it has not been fetched."""
    path = CORPUS / name
    if not path.exists():
        sys.exit(f"{path} is missing: run `make corpus`")
    return path


def labelled_transcripts(folder: Path | None = None, name: str = "transcripts") -> list[Labelled]:
    """Return the corpus's set of this name, or those in `folder` that have an <id>.labels.json."""
    keys = folder or KEYS / name
    sources = folder or fetched(name)
    found = []
    for key in sorted(keys.glob("*.labels.json")):
        labels = read_json(key)
        paths = [path for path in sources.glob(f"{labels['id']}.*") if path != key]
        if not paths:
            sys.exit(f"{sources} has no transcript for {key.name}")
        found.append(Labelled(paths[0], labels))
    if not found:
        sys.exit(f"{keys} has no *.labels.json")
    return found


def git(folder: Path, *arguments: str) -> bytes:
    # GitHub asks for a password when a repository has been deleted.
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def lines(folder: Path, *arguments: str) -> list[str]:
    return git(folder, *arguments).decode(errors="replace").splitlines()


@contextmanager
def checked_out(clone: Path, commit: str) -> Iterator[Path]:
    """Yield a temporary copy of a clone at one commit, without the files that the clone lacks."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        git(copy, "clone", "--shared", "--no-checkout", str(clone.resolve()), ".")
        git(copy, "update-ref", "--no-deref", "HEAD", lines(clone, "rev-parse", commit)[0])
        git(copy, "read-tree", "HEAD")
        with suppress(subprocess.CalledProcessError):
            git(copy, "checkout-index", "--all", "--index")
        yield copy


def fetch_commit(folder: Path, repository: str, commit: str, *options: str) -> None:
    git(folder, "init")
    git(folder, "remote", "add", "origin", f"https://github.com/{repository}.git")
    git(folder, "fetch", "--no-tags", *options, "origin", commit)


def get_file(repository: str, commit: str, path: str, scratch: Path) -> Path:
    """Download one file of a commit, and none of the others."""
    fetch_commit(scratch, repository, commit, "--depth=1", "--filter=blob:none")
    file = scratch / "file"
    file.write_bytes(git(scratch, "cat-file", "blob", f"{commit}:{path}"))
    return file


def get_clone(repository: str, commit: str, scratch: Path) -> Path:
    """Check out a commit, with all the history that leads to it."""
    clone = scratch / "clone"
    clone.mkdir()
    fetch_commit(clone, repository, commit)
    git(clone, "checkout", "-B", "main", commit)
    return clone


def sources() -> Iterator[tuple[str, Callable[[Path], Path]]]:
    """Yield each source's place in the corpus, and a function that gets it in a scratch folder."""
    for row in read_table("sources.tsv"):
        yield row["file"], partial(get_file, row["repository"], row["commit"], row["path"])
    commits = [(key["repo"], key["commit"]) for key in read_json(KEYS / "maps.json")]
    commits += [(key["repo"], key["head"]) for key in map(read_json, KEYS.glob("*replay/*.json"))]
    for repository, commit in sorted(set(commits)):
        yield clone_name(repository, commit), partial(get_clone, repository, commit)


def clone_name(repository: str, commit: str) -> str:
    return f"repositories/{repository}-{commit[:7]}"


def main() -> None:
    failed = 0
    for name, get in sources():
        target = CORPUS / name
        if target.exists():
            continue
        print(name, flush=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        # A source takes its place only when it is whole, so an interrupted run can be repeated.
        with tempfile.TemporaryDirectory(dir=CORPUS) as scratch:
            try:
                get(Path(scratch)).rename(target)
            except subprocess.CalledProcessError as error:
                failed += 1
                print(error.stderr.decode(errors="replace").strip(), file=sys.stderr)
    if failed:
        sys.exit(f"{failed} of the sources could not be fetched; run it again to retry those")


if __name__ == "__main__":
    main()
