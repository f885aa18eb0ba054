"""A repository together with its config: what nearly every operation starts from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from handover.config.settings import Config
from handover.config_cache import CACHE_PATH, cache_text, cached_config
from handover.errors import HandoverError
from handover.files import (
    FileChange,
    decode,
    encode,
    make_folder,
    refuse_unsafe_links,
    write_atomically,
)
from handover.git.changes import LINK_MODE, staged_mode
from handover.git.repo import Repo, Trunk, find_trunk
from handover.paths import (
    CONFIG_PATH,
    LOCAL_FOLDER,
    OUR_FOLDER,
    Typed,
    bare,
    is_within,
    join,
    parent,
    upwards,
)
from handover.system import as_git_spells, is_file_as_spelled

MODULE_LEDGER = "HANDOVER.md"
_LONGEST_LINK = 260


class Project:
    """Paths are relative to the root, with forward slashes. A module is named by its folder."""

    def __init__(self, repo: Repo, config: Config | None = None) -> None:
        self.repo = repo
        self.root = repo.root
        self.config = config or self._load_config()
        self._modules: dict[str, str] = {"": ""}

    @classmethod
    def open(cls, folder: Path | None = None) -> "Project":
        """The project around a folder, by default the current one."""
        return cls(Repo(folder))

    @cached_property
    def trunk(self) -> Trunk:
        return find_trunk(self.repo, self.config.trunk)

    @property
    def on_trunk(self) -> bool:
        return self.repo.branch == (self.config.trunk or self.trunk.name)

    @cached_property
    def fork_point(self) -> str | None:
        """Where this branch left the trunk. None on the trunk itself, or if there is none."""
        if self.on_trunk or not self.repo.head or not self.trunk.tips:
            return None
        return self.repo.merge_base(self.repo.head, *self.trunk.tips)

    @property
    def last_landed(self) -> str | None:
        """The last commit of this branch that has landed, if any has."""
        return self.trunk.remote if self.on_trunk else self.fork_point

    def module_of(self, path: str) -> str:
        """The innermost module that holds a file or folder, or "" for none."""
        return self._module_at(bare(path) if os.path.isdir(self.root / path) else parent(path))

    def _module_at(self, folder: str) -> str:
        if folder not in self._modules:
            outer = parent(folder)
            self._modules[folder] = folder if self._is_module(folder) else self._module_at(outer)
        return self._modules[folder]

    def _is_module(self, folder: str) -> bool:
        parts = folder.split("/")
        if parts[0] in (".", OUR_FOLDER) or ".." in parts:
            return False
        globs = (glob.split("/") for glob in self.config.modules)
        return any(
            len(glob) == len(parts) and all(map(fnmatchcase, parts, glob)) for glob in globs
        ) or is_file_as_spelled(self.root / folder / MODULE_LEDGER)

    def relative(self, typed: str, folder: Path | None = None) -> str:
        """A path as a user typed it in `folder`, made relative to the root.

        Folders end in a slash and the root is `.`. A path that exists only as seen from the
        root is taken from there, as agents copy paths out of the brief wherever they stand.
        """
        typed = typed.replace("\\", "/")
        here = (folder or Path.cwd()).resolve()
        from_root = not os.path.lexists(here / typed) and os.path.lexists(self.root / typed)
        start = self.root if from_root or not here.is_relative_to(self.root) else here
        full = Path(os.path.normpath(start / typed))
        if not full.is_relative_to(self.root):
            full = full.resolve()
        if not full.is_relative_to(self.root):
            raise HandoverError(
                f"{typed} is outside the repository", hint=f"Give a path under {self.root}."
            )
        path = as_git_spells(self.root, full.relative_to(self.root).as_posix())
        is_folder = os.path.isdir(self.root / path) or typed.endswith("/")
        return f"{path}/" if path != "." and is_folder else path

    def read_place(self, typed: str) -> Typed:
        """Read `PATH`, `PATH#NAME` or `PATH:LINE` as `relative` reads a path."""
        is_a_path = os.path.lexists(typed) or os.path.lexists(self.root / typed)
        found = Typed(typed) if is_a_path else Typed.read(typed)
        return found._replace(path=self.relative(found.path))

    def as_arguments(self, paths: Iterable[str]) -> str:
        """Spell paths for a command that the user will paste into a shell in the current folder."""
        import shlex

        here = Path.cwd() if Path.cwd().is_relative_to(self.root) else self.root
        words = (Path(os.path.relpath(self.root / path, here)).as_posix() for path in paths)
        # Otherwise git would take the name for an option, or for a pathspec's magic.
        return shlex.join(f"./{word}" if word.startswith(("-", ":")) else word for word in words)

    def local(self, name: str = "") -> Path:
        """The git-ignored folder for markers, proposals and caches, or a folder in it. Created."""
        folder = make_folder(self.inside(f"{LOCAL_FOLDER}/{name}"))
        ignore = self.root / LOCAL_FOLDER / ".gitignore"
        if not ignore.is_file():
            write_atomically(ignore, b"*\n")
        return folder

    def inside(self, path: str) -> Path:
        """Return the file for a path of the working tree, or refuse it before any write."""
        parts = path.replace("\\", "/").lower().split("/")
        if os.path.isabs(path) or ".." in parts or ".git" in parts:
            hint = "Give a path from the repository's root."
            raise HandoverError(f"{path} leads outside the working tree", hint=hint)
        refuse_unsafe_links(self.root / path)
        if not is_within(path, LOCAL_FOLDER) and (target := self.followed(path)) != path:
            raise HandoverError(
                f"{path} is a link to {target}, which this clone holds as a plain file",
                hint=f"Writing there would break it in other clones. Use {target}.",
            )
        return self.root / path

    def followed(self, path: str) -> str:
        """Return where a path leads, given that git writes a link as text where there are none."""
        for step in upwards(path):
            file = self.root / step
            if os.path.isfile(file) and not file.is_symlink():
                text = decode(file.read_bytes()) if file.stat().st_size < _LONGEST_LINK else ""
                if text and "\n" not in text and staged_mode(self.repo, step) == LINK_MODE:
                    return join(parent(step), text + path.removeprefix(step))
        return path

    def write(self, path: str, text: str, *, sync: bool = True) -> None:
        """Replace a file of the repository, whole or not at all."""
        write_atomically(self.inside(path), encode(text), scratch=self.local(), sync=sync)

    def change(self, path: str, old: str | None, new: str | None) -> FileChange:
        """Prepare a change to a file of the repository, for `files.all_or_nothing`."""
        return FileChange(self.inside(path), old, new, scratch=self.local())

    def _load_config(self) -> Config:
        file = self.root / CONFIG_PATH
        # A sparse checkout may hide the file.
        data = file.read_bytes() if file.is_file() else self.repo.file_at("", CONFIG_PATH)
        # A repository that does not use handover gets no cache written into it.
        in_use = data is not None or (self.root / OUR_FOLDER).is_dir()
        return self._cached_config(data or b"") if in_use else parse_config(b"")

    def _cached_config(self, data: bytes) -> Config:
        """Validate a config file's content, unless that was the last content validated."""
        if config := cached_config(self.root, data):
            return config
        config = parse_config(data)
        with suppress(OSError, HandoverError):
            self.write(CACHE_PATH, cache_text(data, config))
        return config


def parse_config(data: bytes, source: str = CONFIG_PATH) -> Config:
    """Validate a config without the cache, and import what that takes only now."""
    from handover.config import schema

    return schema.parse_config(data, source)
