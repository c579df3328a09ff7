# Needs Python 3.11 or later with pip. Everything else is installed into .tools and .venv.
PYTHON ?= python3
UV := .tools/bin/uv
SYNC := $(UV) sync --frozen --inexact --compile-bytecode
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# uv compiles only the dependencies, and PYTHONDONTWRITEBYTECODE may keep Python from caching ours.
COMPILE := $(BIN)/python -m compileall -q app core client/lineal
SCALE := LINEAL_TEST_SCALE=1

.PHONY: run test lint install clients services test-postgres test-scale faults soak fuzz bench

run: $(UV)
	$(SYNC) --no-dev
	$(COMPILE)
	$(BIN)/lineal serve $(ARGS)

test: install
	$(PYTEST) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(UV)
	$(SYNC) --all-extras
	$(COMPILE)

# Playwright and other projects' clients, without which their tests skip. Needs npm.
clients: $(UV)
	$(SYNC) --all-extras --group browser
	$(UV) sync --frozen --project tests/clients
	npm ci --prefix tests/clients

# SeaweedFS and Compose, for those who have neither on PATH. Needs micromamba.
services:
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/services \
		--override-channels --channel conda-forge seaweedfs docker-compose

# The targets below start PostgreSQL and SeaweedFS on loopback, and stop them afterwards.
test-postgres: install
	$(BIN)/python -m tests.scale.services $(PYTEST) tests/e2e tests/core/exports \
		--ignore tests/e2e/console $(ARGS)

test-scale: install
	$(SCALE) $(PYTEST) tests/scale $(ARGS)

faults: install
	$(SCALE) LINEAL_TEST_FAULTS=200 $(BIN)/pytest -s tests/scale/test_fault_run.py

soak: install
	$(SCALE) LINEAL_TEST_SOAK_SECONDS=600 $(BIN)/pytest -s tests/scale/test_soak.py

# Needs Linux on x86-64, for atheris. FUZZ_SECONDS is the time for each parser.
FUZZ_SECONDS ?= 60
PARSERS ?= layout rows numbers dates durations lists
fuzz: $(UV)
	$(SYNC) --group fuzz
	for parser in $(PARSERS); do \
		$(BIN)/python -m tests.fuzz $$parser -max_total_time=$(FUZZ_SECONDS) $(ARGS) || exit; \
	done

# Needs wrk. MLServer's pins conflict with ours, so it has an environment of its own.
# ISLP is here for its tables, so it goes without PyTorch and its other requirements.
bench: $(UV)
	$(SYNC) --group bench
	$(COMPILE)
	$(UV) venv --quiet --allow-existing .tools/mlserver
	$(UV) pip install --quiet --compile-bytecode --python .tools/mlserver \
		--requirements benchmarks/mlserver.txt
	$(UV) pip install --quiet --no-deps --target .tools/islp 'ISLP>=0.4,<0.5'
	$(BIN)/python -m benchmarks $(ARGS)

$(UV):
	$(PYTHON) -m pip install --quiet --target .tools 'uv>=0.14,<0.15'
