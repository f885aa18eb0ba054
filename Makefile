PYTHON ?= python3
BIN := .venv/bin
RUNS := .venv/.runs
TESTS := .venv/.tests
LINTS := .venv/.lints

.PHONY: demo test lint format docs test-installed test-managers test-agents test-browser bench corpus

demo: $(RUNS)
	PATH="$(CURDIR)/$(BIN):$$PATH" python demo/play.py

test: $(TESTS)
	$(BIN)/pytest -n auto -q

lint: $(LINTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(LINTS)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(RUNS)
	$(BIN)/python docs/commands.py > docs/commands.md
	PATH="$(CURDIR)/$(BIN):$$PATH" python demo/play.py --write >/dev/null

# The demo's loop, from the built wheel and from a git URL.
test-installed: $(LINTS)
	sh .ci/installed.sh $(BIN)/python

# husky, lefthook, pre-commit, actionlint and PowerShell. Needs npm, and micromamba or Go and pwsh.
test-managers: $(TESTS)
	PYTHON=$(BIN)/python sh tests/install/get-tools.sh
	$(BIN)/pytest -m managers

# The agents' real clients against a scripted model. Needs Linux, npm and unshare.
test-agents: $(TESTS)
	$(BIN)/pytest -m clients

# Needs chromium on PATH.
test-browser: $(TESTS)
	$(BIN)/python -m pip install --quiet --editable '.[browser]'
	$(BIN)/pytest -m browser

bench: $(RUNS)
	$(BIN)/python benchmarks/speed.py

# The public transcripts, logs and repositories that benchmarks/keys/ describes. Needs GitHub.
corpus:
	$(PYTHON) benchmarks/corpus.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(RUNS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(TESTS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $(RUNS) $@

$(LINTS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	touch $(RUNS) $(TESTS) $@
