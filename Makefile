PYTHON ?= python3
BIN := .venv/bin

# pip compiles nothing, so that only what is imported gets compiled, and only once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest

demo: .venv/installed
	@$(BIN)/python -m experiments.demo

# The linters use one core, so pytest starts beside them.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs=2 lint pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

pytest: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses=2 --dist=loadgroup --no-loadscope-reorder --durations=20

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
