"""Which folders are modules."""

from collections.abc import Iterator

from handover.maps.manifests import ECOSYSTEMS, Ecosystem, has_manifest
from handover.maps.tree import Tree, join, name_of, parent
from handover.project import MODULE_LEDGER, OUR_FOLDER, Project

USUAL_LAYOUTS = (
    "packages/*",
    "apps/*",
    "services/*",
    "libs/*",
    "crates/*",
    "src/features/*",
    "src/modules/*",
)
GO_LAYOUTS = ("cmd/*", "internal/*", "pkg/*")
_SAMPLES = {"test", "tests", "testdata", "fixtures", "__fixtures__", "vendor", "node_modules"}


def propose_module_globs(project: Project) -> list[str]:
    """Globs for the config's `modules`, from workspace manifests and the usual layouts."""
    return proposed_globs(Tree.of_worktree(project))


def module_folders(tree: Tree) -> list[str]:
    """The configured modules, or those that `init` would propose, and folders with a ledger."""
    globs = tree.project.config.modules or proposed_globs(tree)
    folders = {folder for glob in globs for folder in _folders(tree, glob)}
    folders.update(parent(ledger) for ledger in tree.ending_with(MODULE_LEDGER))
    return sorted(folder for folder in folders if folder.partition("/")[0] not in ("", OUR_FOLDER))


def proposed_globs(tree: Tree) -> list[str]:
    globs = [glob for ecosystem in ECOSYSTEMS for glob in _workspace(tree, ecosystem)]
    layouts = USUAL_LAYOUTS + (GO_LAYOUTS if "go.mod" in tree.files else ())
    for glob in (*layouts, *_lone_packages(tree)):
        # A workspace that says which of these folders count knows best.
        if _folders(tree, glob) and not any(
            f"{known}/".startswith(f"{parent(glob) or glob}/") for known in globs
        ):
            globs.append(glob)
    covered = {folder for glob in globs if "*" in glob for folder in _folders(tree, glob)}
    return [glob for glob in dict.fromkeys(globs) if glob not in covered]


def _folders(tree: Tree, glob: str) -> list[str]:
    return [path for path in tree.glob(glob) if path and path in tree.folders]


def _workspace(tree: Tree, ecosystem: Ecosystem) -> Iterator[str]:
    """The workspace's globs, spelt out where the config's simpler syntax cannot say the same."""
    declared = ecosystem.members(tree)
    left_out = {
        folder for glob in declared if glob[:1] == "!" for folder in tree.glob(join("", glob[1:]))
    }
    spelt_out = set()
    for glob in (join("", glob) for glob in declared if glob[:1] != "!"):
        matches = _folders(tree, glob)
        members = {f for f in matches if f not in left_out and has_manifest(tree, f, ecosystem)}
        if "**" in glob:
            spelt_out |= {folder for folder in members if _SAMPLES.isdisjoint(folder.split("/"))}
        elif "*" in glob and len(members) > len(matches) / 2:
            yield glob
        else:
            spelt_out |= members
    for folder in sorted(spelt_out):
        siblings = _folders(tree, f"{parent(folder)}/*")
        whole = len(siblings) > 1 and spelt_out.issuperset(siblings)
        yield f"{parent(folder)}/*" if whole else folder


def _lone_packages(tree: Tree) -> list[str]:
    """Top-level folders with a manifest of their own, as in `backend/` beside `frontend/`."""
    return [
        folder
        for folder in _folders(tree, "[!.]*")
        if name_of(folder) not in _SAMPLES
        and any(has_manifest(tree, folder, ecosystem) for ecosystem in ECOSYSTEMS)
    ]
