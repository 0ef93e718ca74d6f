PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# One process a core. A file's tests stay in one process, because they share servers and networks.
PARALLEL := --numprocesses=logical --maxprocesses=8 --dist=loadfile --no-loadscope-reorder
# The tests start hundreds of processes. Without cached bytecode each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-wheel lint bench soak docs lock setup

demo: setup
	$(BIN)/provider-mcp demo

test: setup
	$(BIN)/pytest $(PARALLEL) -m "not slow" $(ARGS)

test-slow: setup
	$(BIN)/pytest $(PARALLEL) -m slow $(ARGS)

test-wheel: setup
	scripts/test-wheel $(PARALLEL) -m "not slow" $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# The sweeps of crashes are in few files, so here a file's tests are shared out. -rP prints what each one measured.
soak: setup
	SOAK=1 $(BIN)/pytest tests/robustness $(PARALLEL) --dist=worksteal -rfEP --timeout=3600 $(ARGS)

docs: setup
	$(BIN)/python scripts/tool_reference.py > docs/tools.md

# The pins hold names and versions only. ARGS=--upgrade renews them all.
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.15 --no-header --no-annotate $(ARGS) pyproject.toml
lock: setup
	$(LOCK) -o requirements.txt
	$(LOCK) --extra dev -c requirements.txt -o requirements-dev.txt

setup: $(READY)
	@scripts/ensure-libmagic $(BIN)/python

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -e .
	@touch $@
