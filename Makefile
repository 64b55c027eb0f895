# Each target installs what it needs into .venv, or a folder inside it.

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
EXAMPLES = examples/activity examples/speech

OLDEST_NUMBA = $(shell sed -n 's/.*"numba>=\([0-9.]*\)".*/\1/p' pyproject.toml)
OLDEST_VENV ?= $(VENV)/oldest-numba
QUICK_TESTS = kernels/test_elementary.py kernels/test_jit.py \
	inference/test_inference.py::test_agrees_with_hmmlearn \
	inference/test_inference.py::test_a_state_that_underflowed_is_there_when_it_is_needed \
	inference/test_fused.py models/test_lattice.py models/test_profile.py models/test_segments.py

.PHONY: demo test test-oldest-numba lint reports bench clean

demo: $(VENV)/has-app
	$(BIN)/hmm demo

# The many processes that tests start need Python's cached bytecode.
test: $(VENV)/has-test
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto

# The engine alone, so without the apps' libraries and tests/conftest.py.
test-oldest-numba: $(OLDEST_VENV)/ready
	$(OLDEST_VENV)/bin/python -m pytest --confcutdir tests/hmmcore $(QUICK_TESTS:%=tests/hmmcore/%)

lint: $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

reports: $(VENV)/has-peers
	$(BIN)/hmm report --check --full

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/everything.py

clean:
	rm -rf $(VENV) hmm-demo

$(VENV)/has-app: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hmmsuite needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-app $(EXAMPLES:=/pyproject.toml)
	$(BIN)/python -m pip install --quiet --only-binary pylibhmm --editable '.[$*]' $(EXAMPLES:%=--editable %)
	touch $@

$(OLDEST_VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(OLDEST_VENV)
	$(OLDEST_VENV)/bin/python -m pip install --quiet 'numba==$(OLDEST_NUMBA)' scipy hmmlearn hypothesis pytest pytest-xdist
	touch $@
