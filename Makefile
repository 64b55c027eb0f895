# Each target installs what it needs into .venv.

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
EXAMPLES = examples/activity examples/speech

.PHONY: demo test lint bench clean

demo: $(VENV)/has-app
	$(BIN)/hmm demo

test: $(VENV)/has-test
	$(BIN)/python -m pytest

lint: $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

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
