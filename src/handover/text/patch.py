"""Reading the patches of `apply_patch`, with which Codex and some other agents edit files."""

from typing import NamedTuple

_FILE_LINES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class PatchedFile(NamedTuple):
    path: str
    hunks: list[list[str]]
    """Each hunk's lines, which start with a space, `-` or `+`."""


def patched_files(patch: str) -> list[PatchedFile]:
    """Return the files that a patch names. The hunks of a moved file come under its new path."""
    files: list[PatchedFile] = []
    body = patch.replace("\r\n", "\n").partition("\n*** End Patch")[0]
    for line in body.split("\n"):
        if line.startswith(_FILE_LINES):
            files.append(PatchedFile(line.partition(": ")[2].strip(), []))
        elif files and line.startswith("@@"):
            files[-1].hunks.append([])
        elif files and line[:1] in ("", " ", "-", "+"):
            if not files[-1].hunks:
                files[-1].hunks.append([])
            files[-1].hunks[-1].append(line or " ")
    return files


def side_of(hunk: list[str], signs: str) -> str:
    """Return a hunk's lines that have one of these signs: " -" is before, and " +" is after."""
    return "\n".join(line[1:] for line in hunk if line[0] in signs)
