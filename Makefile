PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint bench libraries

run: $(READY)
	$(BIN)/bethelab

test: $(READY)
	$(BIN)/pytest -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY="sweeps exact"` runs some of them.
bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(ONLY)

libraries:
	@PYTHON=$(PYTHON) sh scripts/qt-libraries

$(READY): pyproject.toml | libraries
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# The peers have an environment of their own. With its dependencies PGMax would bring TensorFlow.
.venv-bench/.ready: pyproject.toml benchmarks/peers.txt | libraries
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[sat]" --requirement benchmarks/peers.txt
	.venv-bench/bin/pip install --quiet --no-deps pgmax==0.6.1
	touch $@
