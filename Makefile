PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint faults bench

demo: .venv/product
	$(BIN)/headrace demo

# Most tests wait for servers, so more processes than cores still help.
test: lint
	sh scripts/install-browser.sh $(BIN)/python
	echo sensors colocation hashtags events rideshare places | xargs -n 1 -P 2 $(BIN)/headrace compile
	$(BIN)/pytest -n 4 --dist loadfile $(PYTEST_ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

faults: .venv/tools
	$(BIN)/python -m tests.system.faults $(ARGS)

bench: .venv/tools .venv-peers/ready
	$(BIN)/python -m benchmarks.system $(ARGS)

.venv/product: pyproject.toml requirements-dev.txt
	@echo "Installing Headrace into .venv"
	$(PYTHON) -m venv .venv
	$(PIP) --constraint requirements-dev.txt --editable .
	touch $@

.venv/tools: .venv/product
	$(PIP) --requirement requirements-dev.txt
	touch $@

.venv-peers/ready: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
