PYTHON ?= python3
BIN := .venv/bin
# As a variable, the lock also reaches the environment in which pip builds the project.
INSTALL := PIP_CONSTRAINT=constraints.txt $(BIN)/pip install --quiet --editable
# All but browsergym, whose pin of Playwright would hold the others back.
EXTRAS := dev four-bit postgresql benchmarks recipe

.PHONY: run test pytest check soak benchmark benchmark-workflows lite store-build generate key-formats tutorial-pictures lock chromium

run: chromium
	$(BIN)/dualvcr demo

test: check pytest

# Tests start many interpreters, which without bytecode files would each compile the project again.
# A test in which Playwright waited in vain gets a second try, and is listed. Any other failure is final.
pytest: chromium node_modules/.package-lock.json
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal \
		--reruns 1 --only-rerun "Call log:" -rfER

check: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check
	node scripts/bundle.mjs --check

soak: chromium
	$(BIN)/pytest -m soak -s

# `make benchmark PAGES=folder DEVICE=cuda`. The folder holds saved web pages.
benchmark: chromium
	$(BIN)/python -m benchmarks "$(PAGES)" --device "$(or $(DEVICE),cpu)"

# `make benchmark-workflows FLAGS="--apps gitea --only recorded"`. Gitea is installed by micromamba.
benchmark-workflows: chromium
	$(BIN)/python -m benchmarks.workflows $(FLAGS)

# `make lite DATA=folder`. docs/model-card.md says what the folder holds.
lite: chromium
	$(INSTALL) '.[recipe]'
	$(BIN)/python -m recipe "$(DATA)"

store-build:
	$(PYTHON) scripts/store_build.py build/dualvcr-extension.zip

# Renews the committed files under extension/generated/ and backend/dualvcr/browser/generated/.
generate: .venv/installed node_modules/.package-lock.json
	$(BIN)/python scripts/generate_extension_code.py
	node scripts/bundle.mjs

# `make key-formats GITLEAKS="config/gitleaks.toml 8.30.1"` renews the formats of API keys.
key-formats: .venv/installed
	$(BIN)/python scripts/import_key_formats.py $(GITLEAKS)
	$(MAKE) generate

# Renews the pictures under docs/images/.
tutorial-pictures: chromium
	$(BIN)/python scripts/tutorial_pictures.py

# Keeps the pins that still fit pyproject.toml. `make lock FLAGS=--upgrade` takes the newest releases.
lock:
	$(BIN)/uv pip compile pyproject.toml $(EXTRAS:%=--extra %) --group build --universal --python-version 3.11 \
		--quiet --no-annotate --custom-compile-command "make lock" --output-file constraints.txt $(FLAGS)

chromium: .venv/installed
	@$(BIN)/python scripts/ensure_chromium.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dualvcr needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes."
	$(INSTALL) '.[dev]'
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
