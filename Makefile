# Needs only Python 3.14 and make. `make demo PORT=8080` serves on another port.
PYTHON ?= python3
PORT ?= 8000
RECORDS ?= 1000000
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install demo test lint bench lock services services-down test-cluster test-faults bench-cluster

install: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed: name it with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@

demo: $(READY)
	@$(BIN)/masterfile demo --port $(PORT)

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock splink==5.0.0
	$(BIN)/python -m benchmarks.embedded --records $(RECORDS)

# The rest need Linux, Maven, Java 25, and Java 17 for Cassandra.
services: $(READY)
	$(BIN)/python -m deploy.local up
	set -a && . .services/env && $(BIN)/masterfile init

services-down: $(READY)
	$(BIN)/python -m deploy.local down

test-cluster: services
	$(BIN)/pytest -m cluster

test-faults: $(READY)
	$(BIN)/pytest -m faults --capture=no

bench-cluster: services
	$(BIN)/python -m benchmarks.cluster

# Needs uv.
lock:
	uv pip compile --quiet --upgrade --universal --no-header --no-annotate --python-version 3.14 --extra dev pyproject.toml -o requirements.lock
