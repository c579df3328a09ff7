# Needs Python 3.11 or later with pip. Everything else is installed into .tools and .venv.
PYTHON ?= python3
UV := .tools/bin/uv
SYNC := $(UV) sync --frozen --inexact --compile-bytecode
BIN := .venv/bin

.PHONY: run test lint install

run: $(UV)
	$(SYNC) --no-dev
	$(BIN)/lineal serve $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(UV)
	$(SYNC) --all-extras

$(UV):
	$(PYTHON) -m pip install --quiet --target .tools 'uv>=0.14,<0.15'
