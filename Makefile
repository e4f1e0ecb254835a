PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install demo test quick lint benchmark

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/league train leduc --out $(DEMO) --seconds 30
	$(BIN)/league exploit $(DEMO)
	$(BIN)/league standings $(DEMO)
	$(BIN)/league watch $(DEMO) random --save $(DEMO)/match.gif

test: install
	$(BIN)/pytest

quick: install
	$(BIN)/pytest -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install .venv-peers/installed
	$(BIN)/python benchmarks/simulation.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/exact.py

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@
