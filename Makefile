# Each target first installs what it needs into .venv. Python 3.11 or later is all that they assume.

PYTHON ?= $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
WORKERS ?= $(shell $(BIN)/python -c 'from gamespec.parallel import thread_count; print(min(8, thread_count()))')
# The first command compiles the kernels, so that no test waits for them.
RUN_TESTS = $(BIN)/gamespec solve ipd > /dev/null && $(BIN)/pytest -n $(WORKERS) $(ARGS)

.PHONY: demo test lint bench wheel check-bounds check-install
.NOTPARALLEL:

demo: $(VENV)/has-gamespec
	$(BIN)/gamespec compare grid-dilemma

test: $(VENV)/has-test
	$(RUN_TESTS)

# Kernels do not check their indices. These are the tests that use them most, on a copy that does.
check-bounds: export NUMBA_BOUNDSCHECK = 1
check-bounds: export NUMBA_CACHE_DIR = $(VENV)/checked-kernels
check-bounds: ARGS = $(addprefix tests/,audit boards exact language learners symmetry views)
check-bounds: $(VENV)/has-test
	$(RUN_TESTS)

# mypy and import-linter cannot see solvers/ as gamespec.solvers in a checkout, so they check the wheel.
lint: $(VENV)/has-lint wheel
	$(BIN)/ruff check . .ci
	$(BIN)/ruff format --check . .ci
	$(PIP) install --no-deps --no-compile --target build/installed dist/*.whl
	bin="$$(cd $(BIN) && pwd)" && cd build/installed \
		&& "$$bin/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p gamespec \
		&& "$$bin/lint-imports" --config ../../pyproject.toml --no-cache

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# setuptools would pack files left over from an earlier build.
wheel: $(BIN)/python
	rm -rf build dist
	$(PIP) wheel --no-deps --wheel-dir dist .

check-install: wheel
	$(BIN)/python .ci/check_install.py dist/*.whl

$(BIN)/python:
	$(if $(PYTHON),,$(error gamespec needs Python 3.11 or later. Name one with: make PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/has-gamespec: pyproject.toml | $(BIN)/python
	@echo "Installing gamespec and its libraries into $(VENV). This takes a minute or two."
	$(PIP) install --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(PIP) install --editable '.[$*]'
	touch $@
