PYTHON ?= python3
BIN := .venv/bin
RUNS := .venv/.runs
TESTS := .venv/.tests
LINTS := .venv/.lints

.PHONY: demo test lint format docs test-installed test-managers test-agents test-browser bench corpus
.PHONY: test-windows test-lowest test-wheels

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

# Windows Python under Wine. Needs x86-64 Linux, wine, binutils and micromamba.
test-windows: $(TESTS) $(BIN)/uv
	BIN=$(BIN) sh tests/windows/get-python.sh
	$(BIN)/pytest -m windows

# The tests, with each direct dependency at its lower bound.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/lowest
	$(BIN)/uv pip install --quiet --python .cache/lowest --resolution lowest-direct \
		--only-binary :all: --editable '.[test]'
	.cache/lowest/bin/pytest -n auto -q

# Every dependency has wheels for Linux, macOS and Windows.
test-wheels: $(BIN)/uv
	sh .ci/wheels.sh $(BIN)/uv

bench: $(RUNS)
	$(BIN)/python benchmarks/speed.py

# The public transcripts, logs and repositories that benchmarks/keys/ describes. Needs GitHub.
corpus:
	$(PYTHON) benchmarks/corpus.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(RUNS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(TESTS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $(RUNS) $@

$(LINTS): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	touch $(RUNS) $(TESTS) $@
