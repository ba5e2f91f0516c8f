PYTHON ?= python3
VENV ?= .venv
# The folder of real data that the benchmarks replay, if it is there.
DATA ?= $(wildcard ../shared/data)
# The folder that `make serve` serves, and any flags for it, such as --port 0.
STUDIES = studies
FLAGS =
# Which tests `make test-all` runs, as pytest's -m takes them. By default all.
MARKS =
BIN := $(VENV)/bin
# The tests start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test test-all lint docs bench

demo: $(VENV)/installed
	PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

serve: $(VENV)/installed-web
	$(BIN)/python examples/sample_studies.py "$(STUDIES)"
	$(BIN)/goodarm serve "$(STUDIES)" $(FLAGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-all: $(VENV)/installed-slow
	$(BIN)/pytest -q -n auto --dist worksteal -m "$(MARKS)"

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-docs
	rm -rf build/docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site --doctree-dir build/docs/.doctrees . build/docs
	cp build/docs/README.html build/docs/index.html
	@echo "The manual is at build/docs/index.html"

bench: $(VENV)/installed-bench build/gbstats/installed
	$(BIN)/python benchmarks/speed.py $(DATA)
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/live.py
	$(BIN)/python benchmarks/replay.py
	$(BIN)/python benchmarks/corrections.py
	$(BIN)/python benchmarks/uploads.py
	$(BIN)/python benchmarks/first_use.py
	$(BIN)/python benchmarks/answers.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/page.py
	$(BIN)/python benchmarks/running.py
	$(BIN)/python benchmarks/stress.py
	[ -z "$$GOODARM_TEST_POSTGRES" ] || $(BIN)/python benchmarks/stress.py "$$GOODARM_TEST_POSTGRES"
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/trials.py $(DATA)
	$(BIN)/python benchmarks/general.py
	$(BIN)/python benchmarks/arms.py
	$(BIN)/python benchmarks/many_arms.py $(DATA)
	$(BIN)/python benchmarks/comparisons.py $(DATA)
	$(BIN)/python benchmarks/final.py $(DATA)
	$(BIN)/python benchmarks/any_number.py build/gbstats/bin/python $(DATA)
	$(BIN)/python benchmarks/quantiles.py
	$(BIN)/python benchmarks/items.py $(DATA)
	$(BIN)/python benchmarks/batches.py $(DATA)
	$(BIN)/python benchmarks/cached.py $(DATA)
	$(BIN)/python benchmarks/weights.py
	$(BIN)/python benchmarks/room.py
	$(BIN)/python benchmarks/beside_hyperfine.py
	$(BIN)/python benchmarks/rounds.py
	$(BIN)/python benchmarks/covariates.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# gbstats needs NumPy 1, which goodarm does not run on, so it cannot be in the bench extra.
build/gbstats/installed:
	$(PYTHON) -m venv build/gbstats
	build/gbstats/bin/pip install --quiet gbstats==0.8.0
	touch $@
