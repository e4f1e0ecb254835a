PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
BENCHMARKS := simulation collection training other_learners exact commands scaling large_league \
	calibration other_games strength phantom search soak long_run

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
	$(BIN)/pytest --numprocesses 2

quick: install
	$(BIN)/pytest -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About three hours. JAXMARL is the path of your copy of JaxMARL's ippo_ff_mpe.py, if you have one.
benchmark: install .venv-peers/installed .venv-liteefg/installed
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done
	$(BIN)/python benchmarks/ppo_speed.py $(if $(JAXMARL),--script $(JAXMARL))

.venv-peers/installed: benchmarks/peers/requirements.txt
.venv-liteefg/installed: benchmarks/peers/liteefg.txt
.venv-peers/installed .venv-liteefg/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
