import pytest

from handover.knowledge.extract.conversation import Conversation
from handover.knowledge.extract.pipeline import extract
from handover.knowledge.runs import checks_in, validation_runs
from handover.transcripts.events import Command


@pytest.mark.parametrize(
    ("line", "checks"),
    [
        ("pytest -q", ["pytest -q"]),
        ("cd api && CI=1 uv run pytest -q 2>&1 | tail -5", ["CI=1 uv run pytest -q"]),
        (".venv/bin/python -m mypy src", [".venv/bin/python -m mypy src"]),
        ("pnpm --filter web lint; cargo clippy", ["pnpm --filter web lint", "cargo clippy"]),
        ("timeout 60 go test ./... -run 'A|B'", ["timeout 60 go test ./... -run 'A|B'"]),
        ("./gradlew build > out.log", ["./gradlew build"]),
        ("./scripts/run-tests.sh", ["./scripts/run-tests.sh"]),
        ("grep -rn pytest . && cat tests/test_a.py", []),
        ("uv run --with x python3.12 -m pytest", ["uv run --with x python3.12 -m pytest"]),
        ("uv run --with pytest python report.py", []),
        ("./deploy-latest.sh", []),
        ("pip install pytest", []),
        ("npm install eslint", []),
        ("ruff --version", []),
        ("git checkout -b test", []),
        ('git commit -m "Fix lint; make test"', []),
        ("cat > ci.sh <<'EOF'\nmake test\nEOF", []),
        ('echo "never closed', []),
    ],
)
def test_finds_the_checks_in_a_command_line(line, checks):
    assert [check.command for check in checks_in(line)] == checks


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "result", "summary"),
    [
        ("pytest", 0, "=== 4 passed in 0.1s ===", "passed", "4 passed"),
        ("pytest", 0, "ERROR logged by a test\n4 passed", "passed", "4 passed"),
        ("pytest", 1, "", "failed", ""),
        ("pytest | tail -3", 0, "2 failed, 9 passed in 1s", "failed", "2 failed, 9 passed"),
        ("pytest | tail -3", 0, "\x1b[32m9 passed\x1b[0m", "passed", "9 passed"),
        ("pytest | head -3", 0, "collecting ...", "unknown", ""),
        ("pytest | grep FAILED", 1, "", "unknown", ""),
        ("set -o pipefail; pytest | tail -1", 1, "", "failed", ""),
        ("make test || true", 0, "make: *** [test] Error 2", "failed", ""),
        ("go test ./...", None, "ok  \tshop/api\t0.2s\nFAIL\tshop/db\t1.0s", "failed", ""),
        ("cargo test", None, "test result: ok. 3 passed; 0 failed", "passed", "3 passed"),
        ("npx tsc | tail", 0, "a.ts(1,1): error TS2304: Cannot find name", "failed", ""),
        ("npm test", None, "", "unknown", ""),
    ],
)
def test_reads_the_result(session, command, exit_code, output, result, summary):
    [run] = validation_runs(session(Command("line 1", command, exit_code, output)).events)
    assert (run.result, run.summary) == (result, summary)
    assert run.quote in command


def test_only_the_last_run_of_a_command_counts(session):
    runs = validation_runs(
        session(
            Command("line 1", "make test | tail", 0, "1 failed"),
            Command("line 2", "make lint", 0),
            "edit> app.py",
            Command("line 4", "make  test", 0),
            "edit> README.md",
        ).events
    )
    assert [(run.command, run.result, run.place, run.outdated) for run in runs] == [
        ("make lint", "passed", "line 2", True),
        ("make test", "passed", "line 4", False),
    ]


def test_a_failed_chain_does_not_blame_the_link_that_was_not_run_again(session):
    chain = Command("line 1", "make lint && make test", 2)
    runs = validation_runs(session(chain, "run> make test").events)
    assert [(run.command, run.result) for run in runs] == [
        ("make lint", "unknown"),
        ("make test", "passed"),
    ]


def test_the_widest_test_run_becomes_a_fact(session):
    transcript = session("run> pytest\nrun> pytest tests/test_a.py -k one -x -v")
    [fact] = extract(Conversation(transcript)).facts
    assert (fact.kind, fact.text) == ("validation", "`pytest`: passed")


def test_a_run_before_the_last_edit_is_no_fact(session):
    assert extract(Conversation(session("run> pytest\nedit> app.py"))).facts == ()
