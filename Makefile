PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test pytest check soak benchmark lite chromium

run: chromium
	$(BIN)/dualvcr demo

test: check pytest

pytest: chromium
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

check: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

soak: chromium
	$(BIN)/pytest -m soak -s

# `make benchmark PAGES=folder DEVICE=cuda`. The folder holds saved web pages.
benchmark: chromium
	$(BIN)/python -m benchmarks "$(PAGES)" --device "$(or $(DEVICE),cpu)"

# `make lite DATA=folder`. docs/model-card.md says what the folder holds.
lite: chromium
	$(BIN)/pip install --quiet --editable '.[recipe]'
	$(BIN)/python -m recipe "$(DATA)"

chromium: .venv/installed
	@$(BIN)/python scripts/ensure_chromium.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dualvcr needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes."
	$(BIN)/python scripts/prefer_cpu_torch.py
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
