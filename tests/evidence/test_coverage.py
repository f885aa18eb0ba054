"""Which commands do the job of a module's own, and which code they are taken to run on."""

from handover.ledger.results import Outcome
from handover.maps.coverage import Coverage, Gap
from handover.maps.inventory import Inventory, ValidationStep
from handover.maps.tree import Tree

COUNTS = {
    "pytest packages/billing": [
        "uv run python -m pytest -q -x packages/billing/",
        "pytest ./packages/billing/tests",
        "cd packages/billing && .venv/bin/pytest",
        "sh -c '(cd packages/billing && ruff check && pytest)'",
        "make -C packages/billing test",
        "pytest",
        "pytest packages",
        "pytest --cov=packages/auth -n 4 --tb short -p no:cacheprovider",
        "uv run --extra dev python3.12 -m pytest packages/billing",
        "coverage run -m pytest packages/billing",
        "bash -euc '(cd packages/auth && pytest) && (cd packages/billing && pytest)'",
    ],
    "cargo test -p billing": [
        "cargo nextest run -p billing",
        "cargo test -p billing -- --nocapture",
    ],
    "go test ./packages/billing/...": ["go test -race -count=1 ./packages/billing/..."],
    "ruff check packages/billing": ["ruff check -q ."],
    "npm run test -w billing": [
        "npm test --workspace=billing",
        "pnpm --filter billing test",
        "npm test --workspaces",
    ],
    "npx nx test billing": ["nx test billing", "nx run billing:test"],
    "(cd packages/billing && ./ci.sh)": ["cd packages/billing && ./ci.sh"],
    "": ["./anything", "pytest packages/billing"],
}
DOES_NOT = {
    "pytest packages/billing": [
        "pytest packages/auth",
        "cd packages/auth && pytest",
        "pytest packages/billing -k rounding",
        "pytest packages/billing/tests/test_tax.py",
        "pytest packages/billing/tests/test_tax.py::test_one",
        "pytest packages/billing --collect-only",
        "pytest tests",
        "ruff check packages/billing",
        "echo pytest packages/billing",
        "sh -c 'pytest packages/billing || true'",
        "sh -c 'pytest packages/billing | tail'",
        "make test",
        "go test ./...",
        "pytest packages/billing -m slow",
        "pytest packages/billing -krounding",
        "pytest packages/billing --setup-plan",
        "pytest --ignore packages/billing",
        "make -n -C packages/billing test",
        "sh -c '! pytest packages/billing'",
    ],
    "npm run test -w billing": [
        "npm test",
        "npm test --workspace auth",
        "npm run lint -w billing",
        "npm test -w billing -- totals",
    ],
    "cargo test -p billing": ["cargo test -p billing rounding", "cargo test -p billing --lib"],
    "mvn test -pl billing": ["mvn test -pl billing -DskipTests"],
    "go test ./packages/billing/...": ["go test -run=One ./packages/billing/..."],
    "dotnet test packages/billing": ["dotnet test packages/billing --filter One"],
    "./gradlew test": ["./gradlew test -x test"],
    "ruff check packages/billing": ["ruff format .", "ruff check --exit-zero packages/billing"],
    "npx nx test billing": ["npx nx test auth"],
    "": ["pytest packages/auth"],
}


def coverage_of(repo):
    repo.write("packages/billing/tests/test_tax.py", "")
    repo.write("packages/billing/index.js", "")
    repo.write("tests/test_all.py", "")
    return Coverage(Inventory(Tree.of_worktree(repo.project())))


def test_a_command_counts_if_it_is_the_same_kind_of_check_on_no_less_code(topic):
    coverage = coverage_of(topic)

    def counts(line, command):
        step = ValidationStep("packages/billing", True, [], [command] if command else [], [], False)
        return not coverage.gaps(step, [(Outcome(line, True), True)])

    for table, expected in ((COUNTS, True), (DOES_NOT, False)):
        pairs = [(line, command) for command, lines in table.items() for line in lines]
        assert [pair for pair in pairs if counts(*pair) != expected] == []


def test_a_command_runs_on_the_modules_that_it_names_and_those_that_they_use(topic):
    folders = coverage_of(topic).folders_under_test
    assert folders("npm test -w shop") == ["packages/billing", "packages/shop"]
    assert folders("cd packages/auth && make test") == ["packages/auth"]
    assert folders("pytest packages/auth tests/") == folders("make test") == []
    assert folders("pytest --ignore packages/auth") == folders("pytest --cov=packages/auth") == []


def test_another_command_does_not_hide_a_failure(topic):
    seen = [(Outcome("make test", False), True), (Outcome("pytest", True), True)]
    for command in ("make test", ""):
        step = ValidationStep(".", True, [], [command] if command else [], [], False)
        assert coverage_of(topic).gaps(step, seen) == [Gap(command, "failed")]


def test_the_remedy_can_be_pasted():
    assert Gap("make test", "unseen").remedy == "handover run -- make test"
    assert Gap("(cd a && make)", "unseen").remedy == "handover run -- sh -c '(cd a && make)'"
