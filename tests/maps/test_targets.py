"""Commands: the scripts, targets and recipes that they ask for."""

import json

import pytest

MAKEFILE = """\
include tools/extra.mk
VERSION := 1
.PHONY: lint retired
lint test: deps
\techo not-a: target
image-%:
\techo $*
"""
JUSTFILE = "set shell := ['sh']\nalias t := test\n@test filter='':\n  pytest\n"


@pytest.fixture
def monorepo(monorepo):
    monorepo.write("Makefile", MAKEFILE)
    monorepo.write("tools/extra.mk", "release:\n\techo\n")
    monorepo.write("justfile", JUSTFILE)
    monorepo.commit("Add task runners")
    return monorepo


def test_commands_that_run_are_left_alone(monorepo, findings):
    monorepo.write(
        "AGENTS.md",
        """\
`pnpm lint`, `pnpm install`, `pnpm vitest run`, `npm run <script>`, `npm run script-name`,
`pnpm run --filter @shop/web dev`, `pnpm -F web dev`, `pnpm -F ./apps/web dev`, `pnpm -r test`,
`npm run dev -w @shop/web`, `npm --prefix apps/web run dev`, `yarn workspace @shop/web dev`,
`npm run gone --if-present`, `make lint test`, `make -j 4 release V=1`, `make image-web`, `just t`,
`just test slow`, `make -f other.mk anything`. In the app, `pnpm run dev`.

```bash
cd apps/web/src
pnpm dev  # then: make nothing
pnpm -w run seed

pnpm run lint
cd /tmp/elsewhere && make anything
```

```console
$ make lint
make nothing to be done
```

```
make sure that it works
```
""",
    )
    assert findings(monorepo) == []


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("npm run gone", "package.json"),
        ("CI=1 pnpm run lint && pnpm test:gone", "package.json"),
        ("pnpm --filter @shop/core dev", "packages/core/package.json"),
        ("cd packages/core && pnpm dev", "packages/core/package.json"),
        ("cd packages\ncd core\nnpm run lint", "packages/core/package.json"),
        ("make lint gone", "Makefile"),
        ("make retired", "Makefile"),
        ("just gone", "justfile"),
    ],
)
def test_a_target_that_is_not_there_is_an_error(monorepo, findings, command, place):
    monorepo.write("AGENTS.md", f"```sh\n{command}\n```\n")
    [found] = findings(monorepo)
    assert f": {place} has no " in found.message


def test_a_lost_script_names_the_commit_and_its_likely_successor(monorepo, findings):
    monorepo.write("AGENTS.md", "Run `pnpm seed`.\n")
    monorepo.write("package.json", json.dumps({"scripts": {"db:seed": "node"}}))
    monorepo.commit("Rename the script")
    [found] = findings(monorepo)
    assert monorepo.git("rev-parse", "HEAD")[:9] in found.message
    assert "db:seed" in found.hint


def test_a_script_that_moved_into_a_package_breaks_only_the_older_lines(monorepo, findings):
    older = "Run `npm run seed`.\n\nIn `apps/web`, run `pnpm run seed`.\n"
    monorepo.write("AGENTS.md", older)
    monorepo.commit()
    monorepo.write("package.json", "{}")
    monorepo.write("apps/web/package.json", json.dumps({"scripts": {"seed": "node"}}))
    monorepo.commit()
    monorepo.write("AGENTS.md", f"{older}\nThe app has `yarn run seed`.\n")
    assert [found.line for found in findings(monorepo)] == [1]


def test_a_removed_package_breaks_its_filter(monorepo, findings):
    monorepo.write(
        "AGENTS.md", "Run `pnpm --filter @shop/web dev` or `pnpm --filter any-name dev`.\n"
    )
    monorepo.git("rm", "-rq", "apps")
    monorepo.commit("Remove the app")
    [found] = findings(monorepo)
    assert "the package @shop/web was removed" in found.message


def test_a_local_map_may_use_its_own_scripts_and_the_roots_but_not_a_siblings(monorepo, findings):
    monorepo.write("packages/core/AGENTS.md", "`pnpm run test`, `pnpm run lint`, `pnpm run dev`\n")
    [found] = findings(monorepo)
    assert "`dev`" in found.message


def test_computed_make_targets_cannot_be_judged(monorepo, findings):
    monorepo.write("Makefile", "NAMES = one two\n$(NAMES):\n\techo\n")
    monorepo.write("AGENTS.md", "`make one`\n")
    assert findings(monorepo) == []


def test_no_command_is_run(monorepo, findings):
    monorepo.write("Makefile", "x := $(shell touch ran)\nlint:\n\ttouch ran\n")
    monorepo.write("AGENTS.md", "`make lint` and `touch ran`\n")
    assert findings(monorepo) == []
    assert not (monorepo.root / "ran").exists()
