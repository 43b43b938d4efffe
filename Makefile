PYTHON ?= python3
BIN := .venv/bin
# Tests and benchmarks start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: .venv/core
	$(BIN)/ctaskfw run -t double-context:holdout=A1+B1 -l dbn -l dbn-lp -l mlp --out results

test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: .venv/bench
	$(BIN)/python tests/benchmarks

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench: .venv/core
	$(BIN)/python -m pip install --quiet --editable '.[$(@F)]'
	touch $@
