"""Modules, their dependencies and their owners, in each ecosystem."""

import json

import pytest

from handover.maps.chain import map_chain, nearest_map
from handover.maps.inventory import Inventory, propose_module_globs, validation_scope
from handover.maps.owners import owners_of
from handover.maps.tree import Tree
from handover.project import Project

UV = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["py/*"]\n',
    "uv.lock": "",
    "py/a/pyproject.toml": '[project]\nname = "a"\ndependencies = ["Shop_B[x]>=1"]\n'
    '[project.scripts]\na = "a.cli:main"\n',
    "py/a/src/a/cli.py": "",
    "py/a/tests/test_a.py": "",
    "py/b/pyproject.toml": '[project]\nname = "shop-b"\n',
}
CARGO = {
    "Cargo.toml": '[workspace]\nmembers = ["rs/a", "rs/b"]\n',
    "rs/a/Cargo.toml": '[package]\nname = "a"\n[dependencies]\nc = { package = "b" }\n',
    "rs/a/src/lib.rs": "",
    "rs/b/Cargo.toml": '[package]\nname = "b"\n',
}
GO_WORK = {
    "go.work": "go 1.22\n\nuse (\n\t./go/a // the program\n\t./go/b\n)\n",
    "go/a/go.mod": "module example.com/a\nrequire example.com/b v0.0.0\n",
    "go/a/main.go": "",
    "go/b/go.mod": "module example.com/b\n",
}
GO_IMPORTS = {
    "go.mod": "module example.com/shop\n",
    "cmd/a/main.go": 'package main\nimport (\n\t"fmt"\n\t"example.com/shop/cmd/b"\n)\n',
    "cmd/b/b.go": "",
}
FEATURES = {
    "package.json": '{"scripts": {"test": "vitest"}}',
    "src/features/a/index.ts": "import {\n  b,\n} from '@/features/b/api'\n",
    "src/features/b/api.ts": "// import a from '../a'\n",
}
PYTHON_IMPORTS = {
    "services/a/main.py": "import os\nfrom services.b import charge\n",
    "services/a/test_main.py": "",
    "services/b/__init__.py": "",
}
GRADLE = {
    "gradlew": "",
    "settings.gradle.kts": '// include(":old")\ninclude(\n  ":jvm:a",\n  ":b-lib",\n)\n'
    'project(":b-lib").projectDir = file("jvm/b")\n',
    "jvm/a/build.gradle.kts": "dependencies { api(projects.bLib) }\n",
    "jvm/b/build.gradle": "",
}
POM = '<project xmlns="http://maven.apache.org/POM/4.0.0">{}</project>'
MAVEN = {
    "pom.xml": POM.format("<modules><module>jvm</module></modules>"),
    "jvm/pom.xml": POM.format("<modules><module>a</module><module>b/pom.xml</module></modules>"),
    "jvm/a/pom.xml": POM.format(
        "<dependencies><dependency><artifactId>b</artifactId></dependency></dependencies>"
    ),
    "jvm/b/pom.xml": POM.format("<artifactId>b</artifactId>"),
}
DOTNET = {
    "Shop.sln": '\ufeffProject() = "A", "net\\a\\A.csproj"\r\nProject() = "B", "net\\b\\B.csproj"',
    "net/a/A.csproj": '<Project><ProjectReference Include="..\\b\\B.csproj"/>xunit</Project>',
    "net/b/B.csproj": "<Project/>",
}
DART = {
    "pubspec.yaml": "workspace: [pub/a, pub/b]\n",
    "pub/a/pubspec.yaml": "name: a\ndependencies:\n  b:\n  flutter: {sdk: flutter}\n",
    "pub/a/test/a_test.dart": "",
    "pub/b/pubspec.yaml": "name: b\n",
}


def scope_of(project, paths):
    return validation_scope(Inventory(Tree.of_worktree(project)), paths)


def project_with(repo, files):
    for path, text in files.items():
        repo.write(path, text)
    return Project.open(repo.root)


@pytest.mark.parametrize(
    ("files", "parent", "entry", "commands"),
    [
        (UV, "py", "src/a/cli.py", ["uv run pytest py/a"]),
        (CARGO, "rs", "src/lib.rs", ["cargo test --manifest-path rs/a/Cargo.toml"]),
        (GO_WORK, "go", "main.go", ["go -C go/a test ./..."]),
        (GO_IMPORTS, "cmd", "main.go", ["go test ./cmd/a/..."]),
        (FEATURES, "src/features", "index.ts", []),
        (PYTHON_IMPORTS, "services", "main.py", ["pytest services/a"]),
    ],
)
def test_a_uses_b(empty_repo, files, parent, entry, commands):
    project = project_with(empty_repo, files)
    assert propose_module_globs(project) == [f"{parent}/*"]
    inventory = Inventory(Tree.of_worktree(project))
    a, b = inventory.folders
    assert [claim.text for claim in inventory.dependencies(a)] == [b]
    assert [claim.text for claim in inventory.dependents(b)] == [a]
    assert inventory.dependencies(b) == []
    assert inventory.module(a).entry_points[0].text == f"{a}/{entry}"
    assert [claim.text for claim in inventory.module(a).commands] == commands


@pytest.mark.parametrize(
    ("files", "parent", "guess"),
    [
        (GRADLE, "jvm", "./gradlew :jvm:a:check"),
        (MAVEN, "jvm", "mvn -pl jvm/a -am test"),
        (DOTNET, "net", "dotnet test net/a/A.csproj"),
        (DART, "pub", "(cd pub/a && flutter test)"),
    ],
)
def test_a_change_to_b_is_validated_in_a_by_a_guess(empty_repo, files, parent, guess):
    project = project_with(empty_repo, files)
    assert propose_module_globs(project) == [f"{parent}/*"]
    _, step = scope_of(project, [f"{parent}/b/code"])
    assert (step.module, step.commands, step.guessed) == (f"{parent}/a", [guess], [guess])


WORKFLOW = "jobs:\n  test:\n    steps:\n      - run: uv sync\n      - run: uv run pytest -q\n"


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"py/a/AGENTS.md": "Test with `uv run pytest -q`."}, ["(cd py/a && uv run pytest -q)"]),
        ({"py/a/AGENTS.md": "```sh\nmake test # all\n```", "Makefile": "test:"}, ["make test"]),
        ({"AGENTS.md": "`pytest py/a/tests`, `pytest py/b`"}, ["pytest py/a/tests"]),
        ({"AGENTS.md": "Never run `pytest`; use `tox run`."}, ["tox run"]),
        ({".github/workflows/ci.yml": WORKFLOW}, ["uv run pytest -q"]),
        ({"AGENTS.md": "`make test`, `cargo test`, `pytest -k one`"}, ["uv run pytest py/a"]),
    ],
)
def test_the_teams_command_beats_a_guess_if_it_can_run(empty_repo, files, commands):
    [step] = scope_of(project_with(empty_repo, UV | files), ["py/a/src/a/cli.py"])
    assert step.commands == commands
    assert bool(step.guessed) == (commands == ["uv run pytest py/a"])


@pytest.mark.parametrize("ban", ["**Never** run `pnpm build`.", "Do not run builds locally."])
def test_a_build_that_a_map_forbids_is_not_prescribed(monorepo, ban):
    manifest = '{"scripts": {"test": "vitest", "build": "tsc"}}'
    project = project_with(monorepo, {"AGENTS.md": ban, "apps/web/package.json": manifest})
    [step] = scope_of(project, ["apps/web/src/index.ts"])
    assert step.commands == ["pnpm -C apps/web run test"]


def test_each_host_has_its_own_rules_for_owners(repo):
    rules = "/app/[id]/ @ids\n/src/ @one\n^[Docs][2] @docs\n*.md\n!/src/x.md\n[Two]\nsrc/ @two\n"
    paths = ("app/[id]/page.ts", "app/i/page.ts", "src/a.md", "src/x.md")
    expected = {
        "git@github.com:shop/shop": [["@ids"], [], ["@two"], ["@two"]],
        "https://gitlab.com/shop/shop": [[], ["@ids"], ["@one", "@docs", "@two"], ["@one", "@two"]],
    }
    for address, owners in expected.items():
        repo.git("config", "remote.origin.url", address)
        project = project_with(repo, {"CODEOWNERS": rules})
        assert [owners_of(project, path) for path in paths] == owners


def test_deep_and_excluded_workspace_globs_are_spelt_out(empty_repo):
    folders = ("tools/a/cli", "tools/b", "tools/old", "tools/b/tests/sample", "backend")
    files = {f"{folder}/package.json": "{}" for folder in folders}
    files["package.json"] = '{"workspaces": ["tools/**", "!tools/old"]}'
    globs = propose_module_globs(project_with(empty_repo, files))
    assert globs == ["tools/a/cli", "tools/b", "backend"]


@pytest.mark.parametrize("text", ["{", "[1]", '{"scripts": 3, "name": [], "workspaces": 1}'])
def test_a_broken_manifest_says_nothing(empty_repo, text):
    names = ("package.json", "Cargo.toml", "pyproject.toml", "pnpm-workspace.yaml", "go.mod")
    names += ("pom.xml", "A.csproj", "pubspec.yaml", "settings.gradle", "build.gradle")
    files = {folder + name: text for folder in ("", "apps/a/") for name in names}
    [step] = scope_of(project_with(empty_repo, files), ["apps/a/x.js"])
    assert step.module == "apps/a"


def test_changed_modules_come_before_dependents_even_in_a_cycle(monorepo):
    core = '{"name": "@shop/core", "devDependencies": {"@shop/web": "*"}}'
    project = project_with(monorepo, {"packages/core/package.json": core})
    steps = scope_of(project, ["packages/billing/src/index.ts", "apps/web/README.md"])
    assert steps[0].module == "packages/billing"
    assert [step.changed for step in steps] == [True, False, False]


def test_owners(monorepo):
    rules = "\ufeff* @all\r\n/apps/ @kim # not @lee\r\n[broken @x\r\n*.md\r\n"
    project = project_with(monorepo, {".github/CODEOWNERS": rules})
    paths = ("package.json", "apps", "apps/web/new.ts", "apps/web/README.md", ".")
    assert [owners_of(project, path) for path in paths] == [
        ["@all"],
        ["@kim"],
        ["@kim"],
        [],
        ["@all"],
    ]


def test_the_chain_of_maps(monorepo):
    assert nearest_map(Project.open(monorepo.root), "apps/web/src/index.ts") == "AGENTS.md"
    project = project_with(
        monorepo, dict.fromkeys(["AGENTS.md", "CLAUDE.md", "apps/CLAUDE.md"], "")
    )
    assert map_chain(project, "apps/web/") == ["AGENTS.md", "apps/CLAUDE.md"]


def test_each_purpose_has_one_script_of_the_plainest_name(monorepo):
    names = ["analyze", "test:lib", "test:lib:dev", "test:types", "test:eslint", "lint", "test:e2e"]
    manifest = json.dumps({"scripts": dict.fromkeys(names, "x")})
    project = project_with(monorepo, {"apps/web/package.json": manifest})
    [step] = scope_of(project, ["apps/web/src/index.ts"])
    assert [command.split()[-1] for command in step.commands] == ["lint", "test:types", "test:lib"]


def test_a_ci_step_builds_for_itself_and_is_printed_once(empty_repo):
    workflow = "jobs:\n  test:\n    steps:\n      - run: dotnet test --no-build -v q\n"
    sources = {"net/a/A.cs": "", "net/b/B.cs": "", ".github/workflows/ci.yml": workflow}
    steps = scope_of(project_with(empty_repo, DOTNET | sources), ["net/b/B.cs"])
    assert [(step.commands, step.repeats) for step in steps] == [
        (["dotnet test -v q"], False),
        (["dotnet test -v q"], True),
    ]
    printed = empty_repo.handover("map", "route", "net/b").stdout
    assert printed.endswith("       dotnet test -v q\n  The same commands serve net/a.\n")


@pytest.mark.parametrize(
    ("file", "key", "command"),
    [
        ("nx.json", "targetDefaults", "pnpm nx run @shop/web:test"),
        ("turbo.json", "tasks", "pnpm turbo run test --filter @shop/web"),
    ],
)
def test_a_script_that_needs_other_tasks_goes_through_their_runner(monorepo, file, key, command):
    config = json.dumps({key: {"test": {"dependsOn": ["^build"]}}})
    project = project_with(monorepo, {file: config, "AGENTS.md": "Test with `pnpm vitest run`."})
    [step] = scope_of(project, ["apps/web/src/index.ts"])
    assert step.commands == [command]
    project = project_with(monorepo, {"apps/web/AGENTS.md": f"Test with `{command} -q`."})
    [step] = scope_of(project, ["apps/web/src/index.ts"])
    assert step.commands == [f"{command} -q"]
