"""`package.json`, for npm, pnpm, Yarn and Bun."""

import re
from collections.abc import Iterator
from shlex import quote
from typing import Any

from handover.maps.manifests.package import (
    Claim,
    Package,
    checks_among,
    dig,
    load,
    load_yaml,
    strings,
)
from handover.maps.tree import Tree
from handover.paths import ROOT, join, upwards

MANIFESTS: tuple[str, ...] = ("package.json",)

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_RUN_IN = {
    "npm": "npm --prefix {} run",
    "pnpm": "pnpm -C {} run",
    "yarn": "yarn --cwd {} run",
    "bun": "bun run --cwd {}",
}
_EXECUTE = {"npm": "npx", "bun": "bunx"}
_SOURCES = ("ts", "tsx", "mts", "js", "jsx", "mjs")


def members(tree: Tree) -> list[str]:
    if text := tree.text("pnpm-workspace.yaml"):
        return strings(dig(list, load_yaml(text), "packages"))
    declared = load(tree, "package.json").get("workspaces")
    return strings(declared.get("packages") if isinstance(declared, dict) else declared)


def read(tree: Tree, folder: str) -> Package:
    path = join(folder, "package.json")
    manifest = load(tree, path)
    name = dig(str, manifest, "name")
    scripts = dig(dict, manifest, "scripts")
    # `npm init` writes a test script that only fails.
    checks = checks_among(n for n in scripts if "no test specified" not in str(scripts[n]))
    entries = list(_declared_entries(tree, folder, manifest))
    entries.sort(key=lambda entry: (entry.text.count("/"), "/index." not in entry.text))
    return Package(
        "npm",
        path,
        name,
        dig(str, manifest, "description"),
        [used for key in _DEPENDENCIES for used in dig(dict, manifest, key)],
        entries or conventional_entries(tree, folder),
        [Claim(_command(tree, folder, name, script), path) for script in checks],
    )


def conventional_entries(tree: Tree, folder: str) -> list[Claim]:
    """The files that JavaScript projects usually start from."""
    stems = ("src/index", "src/main", "src/server", "index")
    paths = (_source(tree, join(folder, stem)) for stem in stems)
    return [Claim(path, "its name", observed=False) for path in paths if path]


def _declared_entries(tree: Tree, folder: str, manifest: dict[str, Any]) -> Iterator[Claim]:
    evidence = join(folder, "package.json")
    for target in strings([manifest.get(key) for key in ("bin", "main", "module", "exports")]):
        path = join(folder, target)
        if not re.search(r"(?<!\.d)\.[cm]?[jt]sx?$", target):
            continue
        if path in tree.files:
            yield Claim(path, evidence)
            continue
        # Manifests name what the build writes, and a reader wants what it is built from.
        built = re.sub(
            r"^(?:dist|lib|build|out)/(?:[ce]js/|esm/)?(?:src/)?", "", join(ROOT, target)
        )
        if source := _source(tree, join(folder, f"src/{built.rpartition('.')[0]}")):
            yield Claim(source, evidence, observed=False)


def _source(tree: Tree, stem: str) -> str | None:
    return next((f"{stem}.{end}" for end in _SOURCES if f"{stem}.{end}" in tree.files), None)


def _command(tree: Tree, folder: str, package: str, script: str) -> str:
    """A script that needs other tasks first goes through Nx or Turborepo, which runs those."""
    runner = _runner(tree, folder)
    if not folder:
        return f"{runner} run {script}"
    execute = _EXECUTE.get(runner, runner)
    if package and dig(list, load(tree, "nx.json"), "targetDefaults", script, "dependsOn"):
        return f"{execute} nx run {quote(f'{package}:{script}')}"
    if package and dig(list, load(tree, "turbo.json"), "tasks", script, "dependsOn"):
        return f"{execute} turbo run {script} --filter {quote(package)}"
    return f"{_RUN_IN[runner].format(quote(folder))} {script}"


def _runner(tree: Tree, folder: str) -> str:
    for above in upwards(folder):
        manifest = load(tree, join(above, "package.json"))
        named = dig(str, manifest, "packageManager").partition("@")[0]
        locked = [runner for lock, runner in _LOCKS.items() if join(above, lock) in tree.files]
        if named in _RUN_IN or locked:
            return named if named in _RUN_IN else locked[0]
    return "npm"
