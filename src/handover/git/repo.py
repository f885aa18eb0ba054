"""A repository, reached through the `git` program, and which of its branches is the trunk."""

import os
import subprocess
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handover.errors import HandoverError
from handover.files import decode, encode
from handover.system import NEW_GROUP, find_program

# A user's pathspec defaults would change the meaning of ours.
_DROPPED = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS")
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}

USUAL_NAMES = ("main", "master", "trunk", "develop")


class GitError(HandoverError):
    """Git refused or failed."""


class NotARepositoryError(HandoverError):
    """The folder is not inside a working tree."""


def literal(paths: Iterable[str]) -> list[str]:
    """Pathspecs that match just these paths, whatever characters they hold."""
    return [f":(literal){path}" for path in paths]


def is_null(revision: str) -> bool:
    """Say whether this is the id of zeros that CI gives as the base of a branch's first push."""
    return len(revision) >= 40 and not revision.strip("0")


def _spawn(
    arguments: Iterable[str], folder: Path, stdin: bytes = b"", *, detached: bool = False
) -> subprocess.CompletedProcess[bytes]:
    # The rest of GIT_* stays: under `commit -a`, GIT_INDEX_FILE names what will be committed.
    environment = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    try:
        return subprocess.run(
            [find_program("git"), "--no-optional-locks", *arguments],
            cwd=folder,
            env=environment,
            input=stdin,
            capture_output=True,
            start_new_session=detached,
            creationflags=NEW_GROUP if detached else 0,
        )
    except OSError as error:
        raise GitError(
            f"cannot run git in {folder}: {error.strerror}", hint="Install git 2.36 or later."
        ) from error


def ask_anywhere(folder: Path, *arguments: str) -> str | None:
    """Run a git command that needs no repository. Return None if it fails."""
    result = _spawn(arguments, folder)
    return None if result.returncode else decode(result.stdout)


class Repo:
    """One working tree. It remembers what it has asked git, so open a new one for each command."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or Path.cwd()
        questions = ["--show-toplevel", "--absolute-git-dir", "--show-object-format"]
        # One run answers everything. Before the first commit it stops, and fails, at HEAD.
        about_head = ["HEAD", "--symbolic-full-name", "HEAD", "--"]
        found = _spawn(["rev-parse", *questions, *about_head], folder)
        answers = decode(found.stdout).removesuffix("\n").split("\n")
        if len(answers) < len(questions):
            complaint = decode(found.stderr).strip().removeprefix("fatal: ")
            if "not a git repository" not in complaint:
                # Git gives its own remedy, as for a folder that another user owns.
                raise NotARepositoryError(f"{folder}: {complaint}")
            raise NotARepositoryError(
                f"{folder} is not a git repository",
                hint="Run this inside a repository's working tree, or make one with `git init`.",
            )
        self.root = Path(answers[0])
        self.git_dir = Path(answers[1])
        self.empty_tree = _EMPTY_TREES[answers[2]]
        self.head: str | None = None if found.returncode else answers[3]
        """None before the first commit."""
        self._head_ref = "" if found.returncode else answers[4]
        self._blobs: dict[str, bytes] = {}
        self._answers: dict[tuple[bytes, tuple[str, ...]], bytes] | None = None

    def assume_unchanging(self) -> None:
        """Answer a repeated question from memory. For callers that change nothing git sees."""
        self._answers = {}

    def output(self, *arguments: str, stdin: bytes = b"", detached: bool = False) -> bytes:
        """Run git at the root. A `detached` run outlives a signal to our process group."""
        if self._answers and (stdin, arguments) in self._answers:
            return self._answers[stdin, arguments]
        result = _spawn(arguments, self.root, stdin, detached=detached)
        if result.returncode:
            raise GitError(f"git {arguments[0]} failed: {decode(result.stderr).strip()}")
        if self._answers is not None:
            self._answers[stdin, arguments] = result.stdout
        return result.stdout

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        """Start a git that answers questions as they come. A partial clone fetches nothing."""
        return subprocess.Popen(
            [find_program("git"), *arguments],
            cwd=self.root,
            env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return decode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The NUL-terminated output of a command that was given `-z`."""
        return decode(self.output(*arguments, stdin=stdin)).split("\0")[:-1]

    def ask(self, *arguments: str, stdin: bytes = b"") -> str | None:
        """The output of a command whose failure means "no"."""
        try:
            return self.text(*arguments, stdin=stdin)
        except GitError:
            return None

    @cached_property
    def branch(self) -> str | None:
        """None on a detached HEAD."""
        known = self._head_ref.startswith("refs/heads/")
        ref = self._head_ref if known else self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    @property
    def author(self) -> str:
        """The name that a commit made now would carry, or "" if git has none."""
        return self._identity.partition(" <")[0]

    @property
    def author_email(self) -> str:
        return self._identity.partition(" <")[2].partition(">")[0]

    @cached_property
    def _identity(self) -> str:
        return self.ask("var", "GIT_AUTHOR_IDENT") or ""

    @cached_property
    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def pending_heads(self) -> dict[str, list[str]]:
        """The commits that a merge, a cherry-pick or a revert in progress names."""
        files = [self.git_dir / f"{name}_HEAD" for name in ("MERGE", "CHERRY_PICK", "REVERT")]
        heads = {file.name: file.read_text("ascii").split() for file in files if file.exists()}
        # With reftable all but the first are refs. Asking git takes time, so only then.
        if (self.git_dir / "reftable").is_dir():
            heads |= {f.name: [commit] for f in files[1:] if (commit := self.find_commit(f.name))}
        return heads

    def find_commit(self, revision: str) -> str | None:
        arguments = ["--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
        return self.ask("rev-parse", *arguments)

    def commit(self, revision: str) -> str:
        """The id of the commit that a user named."""
        if found := self.find_commit(revision):
            return found
        raise HandoverError(
            f"unknown revision {revision!r}",
            hint="Name a branch, tag or commit that this clone has; `git fetch` may bring it.",
        )

    def merge_base(self, one: str, *others: str) -> str | None:
        """The newest commit that `one` shares with any of the others."""
        return self.ask("merge-base", one, *others)

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Contents by blob id, in one run of git. A partial clone fetches what it lacks."""
        names = list(names)
        if wanted := [name for name in dict.fromkeys(names) if name not in self._blobs]:
            batch = self.output("cat-file", "--batch", "--buffer", stdin=encode("\n".join(wanted)))
            start = 0
            for name in wanted:
                end_of_header = batch.index(b"\n", start)
                size = batch[start:end_of_header].rpartition(b" ")[2]
                if not size.isdigit():
                    raise GitError(f"git cannot read object {name}", hint="Try `git fetch`.")
                start = end_of_header + 1 + int(size) + 1
                self._blobs[name] = batch[end_of_header + 1 : start - 1]
        return {name: self._blobs[name] for name in names}

    def missing_blobs(self, names: list[str]) -> set[str]:
        """Return the blobs that this clone does not have."""
        if not names:
            return set()
        answers = self.text("cat-file", "--batch-check", stdin=encode("\n".join(names))).split("\n")
        return {answer.split()[0] for answer in answers if answer.endswith(" missing")}

    def edit(self, file: Path) -> None:
        """Open a file in the editor that git would use, and wait."""
        # The editor is a shell command such as `code --wait`. An alias runs it in git's own shell.
        editor = self.text("var", "GIT_EDITOR")
        alias = ["-c", f"alias.handover-edit=!{editor}", "handover-edit", str(file)]
        if subprocess.run([find_program("git"), *alias], cwd=self.root).returncode:
            raise GitError(f"the editor failed: {editor}", hint="Set `core.editor` or $EDITOR.")

    def file_at(self, revision: str, path: str) -> bytes | None:
        """A file as of a commit, or as staged when `revision` is ""."""
        try:
            return self.output("cat-file", "blob", f"{revision or ':0'}:{path}")
        except GitError:
            return None


class Trunk(NamedTuple):
    name: str
    local: str | None
    """The commit at the local branch's tip, if there is such a branch."""
    remote: str | None
    """The commit at its tip on the remote, as last fetched."""

    @property
    def tips(self) -> list[str]:
        """The remote's first."""
        return list(dict.fromkeys(tip for tip in (self.remote, self.local) if tip))


def find_trunk(repo: Repo, configured: str = "") -> Trunk:
    """The configured trunk, else the remote's default branch, else one with a usual name."""
    name = configured or _guess_name(repo)
    local_ref = f"refs/heads/{name}"
    refs = _refs(repo, "upstream", local_ref, f"refs/remotes/*/{name}")
    local, upstream = refs.pop(local_ref, (None, ""))
    # A pattern also matches the refs below it, such as `main/old`.
    remotes = [ref for ref in refs if ref.split("/", 3)[3:] == [name] and "/remotes/" in ref]
    remotes.sort(key=lambda ref: (ref != upstream, not ref.startswith("refs/remotes/origin/")))
    return Trunk(name, local, refs[remotes[0]][0] if remotes else None)


def tips_of(repo: Repo, branch: str) -> list[str]:
    """Return the commits at which a branch stands, here and on the remotes."""
    refs = _refs(repo, "symref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    return list(dict.fromkeys(refs[ref][0] for ref in refs if ref.endswith(f"/{branch}")))


def recent_branches(repo: Repo, trunk: str, since: datetime) -> list[str]:
    """Return the default remote's branches that have a commit since a moment, newest first."""
    if not (remote := _default_remote(repo, trunk)):
        return []
    folder = f"refs/remotes/{remote}/"
    options = ["--sort=-committerdate", "--format=%(refname) %(committerdate:unix)"]
    rows = (
        row.split(" ") for row in repo.text("for-each-ref", *options, folder).split("\n") if row
    )
    others = ((ref, time) for ref, time in rows if ref.removeprefix(folder) not in ("HEAD", trunk))
    return [ref for ref, time in others if time and int(time) >= since.timestamp()]


def _default_remote(repo: Repo, trunk: str) -> str | None:
    """The one that the trunk follows, else `origin`, else the only one."""
    names = repo.text("remote").split()
    if len(names) < 2:
        return next(iter(names), None)
    preferred = (repo.ask("config", f"branch.{trunk}.remote"), "origin")
    return next((name for name in preferred if name in names), None)


def _guess_name(repo: Repo) -> str:
    refs = _refs(repo, "symref", "refs/heads", "refs/remotes")
    heads = sorted((ref for ref in refs if refs[ref][1]), key=lambda ref: "/origin/" not in ref)
    if heads:
        return refs[heads[0]][1].split("/", 3)[3]
    names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs}
    preferred = repo.ask("config", "init.defaultBranch")
    candidates = (name for name in (*USUAL_NAMES, preferred) if name and name in names)
    return next(candidates, repo.branch or USUAL_NAMES[0])


def _refs(repo: Repo, detail: str, *patterns: str) -> dict[str, tuple[str, str]]:
    listed = repo.text("for-each-ref", f"--format=%(refname) %(objectname) %({detail})", *patterns)
    rows = (line.split(" ") for line in listed.split("\n") if line)
    return {ref: (commit, extra) for ref, commit, extra in rows}
