"""Judging the script, target or recipe that a command asks for."""

import re
from difflib import get_close_matches

from handover.maps.audit import paths
from handover.maps.audit.history import Locator, Past, Removal
from handover.maps.audit.paths import BrokenReference
from handover.maps.documents import Document
from handover.maps.references.model import TargetReference
from handover.maps.runners import MAKE, NPM, Runner
from handover.maps.tree import Tree
from handover.paths import ROOT, is_within, join, parent, upwards

_PLACEHOLDER = re.compile(
    r"(?i)(?:.*[:_-])?(?:foo|bar|x|xxx+|name|script|target|recipe|task|command|cmd|something|sure)"
    r"|(?:my|your|some)[_-].*|.*[:_-]|(?-i:[A-Z_]+)"
)


def judge_target(
    document: Document, reference: TargetReference, locator: Locator
) -> BrokenReference | None:
    tree, past = locator.tree, locator.past
    runner, target = reference.runner, reference.target
    files = _candidates(document, reference, locator)
    if reference.claim == "forbidden" or files is None or _defining(tree, files, reference):
        return None
    failing = f"`{reference.text}` no longer runs"
    if not files and reference.package:
        gone = _lost_package(reference.package, past)
        if not gone or past.reports_removal(document, reference, gone.commit):
            return None
        cause = f"the package {reference.package} was removed {gone.when}"
        return paths.surely_broken(document, reference, f"{failing}: {cause}")
    others = _other_folders(document, reference, tree)
    line = document.line(reference.line)
    if any(folder and folder in line for folder in others):
        return None
    gone = _lost_target(document, reference, files, past)
    if gone and past.reports_removal(document, reference, gone.commit):
        return None
    # A line that was written after the loss means one of the other folders.
    if gone and (not others or past.named_before(gone.commit, document.path, line)):
        message = f"{failing}: {gone.path} lost the {runner.noun} `{target}` {gone.when}"
    elif files and not others and _must_exist(document, reference, files, tree):
        message = f"`{reference.text}` does not run: {files[0]} has no {runner.noun} `{target}`"
    else:
        return None
    close = get_close_matches(
        target, runner.definitions(tree, files[0]).targets if files else [], 1
    )
    return paths.surely_broken(
        document, reference, message, f"Did you mean `{close[0]}`?" if close else ""
    )


def _candidates(
    document: Document, reference: TargetReference, locator: Locator
) -> list[str] | None:
    """The files in which the target would count, likeliest first. None: cannot tell."""
    tree, runner, place = locator.tree, reference.runner, reference.place
    if reference.package:
        return _selected(tree, reference.package)
    folders = upwards(document.folder)
    if not place.steps:
        has_own = runner.file_in(tree, document.home)
        below = [] if has_own else [f for f in runner.all_in(tree) if is_within(f, document.home)]
        return _files_in(tree, runner, folders) + below
    entered = locator.folder_of(document, place)
    if entered is None:
        return None
    # make looks only where it is; the others look upwards for the nearest file.
    files = _files_in(tree, runner, [entered] if runner is MAKE else upwards(entered))
    if not place.certain:
        return files + _files_in(tree, runner, folders)
    # Yarn finds a script with a colon in any workspace.
    return files if reference.text.startswith("yarn") and ":" in reference.target else files[:1]


def _files_in(tree: Tree, runner: Runner, folders: list[str]) -> list[str]:
    return [file for folder in folders if (file := runner.file_in(tree, folder))]


def _selected(tree: Tree, selector: str) -> list[str]:
    """The manifests that `--filter` or `--workspace` may mean."""
    manifests = NPM.all_in(tree)
    if by_folder := _files_in(tree, NPM, [join(ROOT, selector)]):
        manifests = [*by_folder, *manifests]
    elif not re.fullmatch(r"@?\w[\w/-]*(?:\.[\w-]+)*", selector):
        return manifests
    texts = tree.texts(manifests)
    return [file for file, text in texts.items() if file in by_folder or _is_called(selector, text)]


def _is_called(selector: str, manifest: str) -> bool:
    name = NPM.parse(manifest).package
    # pnpm lets a selector leave out the scope.
    return selector in (name, name.partition("/")[2])


def _defining(tree: Tree, files: list[str], reference: TargetReference) -> list[str]:
    runner = reference.runner
    return [
        file for file in tree.texts(files) if runner.definitions(tree, file).has(reference.target)
    ]


def _other_folders(document: Document, reference: TargetReference, tree: Tree) -> list[str]:
    """The folders that have the target, and to which the prose may send the reader."""
    if reference.place.certain or reference.package:
        return []
    return [
        folder
        for folder in map(parent, _defining(tree, reference.runner.all_in(tree), reference))
        if document.kind != "map" or is_within(folder, document.home) or folder in document.text
    ]


def _must_exist(
    document: Document, reference: TargetReference, files: list[str], tree: Tree
) -> bool:
    """Whether a target that history does not know either is a fault all the same."""
    if reference.claim in ("example", "disowned"):
        return False
    # Skills and docs also give commands for their readers' own projects.
    if document.kind != "map" and not reference.place.certain:
        return False
    if any(reference.runner.definitions(tree, file).computed for file in files):
        return False
    return not reference.maybe_program and not _PLACEHOLDER.fullmatch(reference.target)


def _lost_target(
    document: Document, reference: TargetReference, files: list[str], past: Past
) -> Removal | None:
    tree, runner, target = past.tree, reference.runner, reference.target
    sources = [source for file in files for source in runner.sources(tree, file)]
    # The rule may now be made from a list of names, or the script be an installed program.
    dynamic = reference.maybe_program or any(runner.definitions(tree, f).computed for f in files)
    if dynamic and any(target in re.findall(r"[\w:.-]+", tree.text(s)) for s in sources):
        return None
    if not reference.package and not reference.place.certain:
        sources += [join(up, name) for up in upwards(document.folder) for name in runner.files]
    word = f'"{target}"' if runner is NPM else target
    return past.loss(word, sources, lambda text: target in runner.parse(text).targets)


def _lost_package(selector: str, past: Past) -> Removal | None:
    files = [*past.removed.ending_with("package.json"), *NPM.all_in(past.tree)]
    return past.loss(f'{selector}"', files, lambda text: _is_called(selector, text))
