PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
NODE_FOLDERS := clients/typescript tests/mcp/typescript
NODE_INSTALLED := $(if $(shell command -v npm),$(NODE_FOLDERS:%=%/node_modules/installed))

.PHONY: run test lint wheel-check bench

run: $(VENV)/installed
	@echo "To see the console on an invented story, run $(BIN)/ledger demo in another terminal."
	$(BIN)/ledger serve $(ARGS)

test: $(VENV)/installed-dev $(NODE_INSTALLED)
	@# Many tests start Python, which must not compile the source each time.
	$(BIN)/python -m compileall -q src ops
	$(BIN)/pytest -n 2 $(ARGS)

lint: $(VENV)/installed-dev $(NODE_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy examples tests/client/typed_usage.py
	$(BIN)/lint-imports
	for folder in $(NODE_INSTALLED:%/node_modules/installed=%); do npm --prefix $$folder run lint || exit; done

wheel-check: $(VENV)/installed-dev
	$(BIN)/python -m ops.check_install $(ARGS)

bench: $(VENV)/installed-dev
	$(BIN)/python -m ops.bench $(ARGS)

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; name it with PYTHON=")'
	@echo "Installing into $(VENV); this takes a minute the first time."
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(PIP) --editable '.[dev]'
	touch $@

%/node_modules/installed: %/package.json
	cd $* && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@
