# make demo | test | lint | parity. Choose the interpreter with, for example, `make demo PYTHON=python3.12`.
PYTHON ?= python3
VENV ?= .venv
PHOTO ?= examples/rocket.jpg
BIN := $(VENV)/bin
# PyTorch is only a reference to test against, so it stays out of the main environment.
PARITY := $(VENV)-parity

.PHONY: demo test lint parity

demo: $(VENV)/.installed
	$(BIN)/ralf generate $(PHOTO) --brief examples/brief.json --out out/demo
	@echo "The posters are in out/demo, best first: open out/demo/$(basename $(notdir $(PHOTO)))-1.png"

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

parity: $(PARITY)/.installed
	$(PARITY)/bin/python -m pytest tests/vision/test_parity.py

$(VENV)/pyvenv.cfg $(PARITY)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' || \
		{ echo "ralf-jax needs Python 3.11 to 3.13: name one, as in PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(@D) || { rm -f $@; exit 1; }

$(VENV)/.installed: setup.py | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: setup.py | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed

$(PARITY)/.installed: setup.py | $(PARITY)/pyvenv.cfg
	$(PARITY)/bin/python -m pip install --quiet torch==2.13.0
	$(PARITY)/bin/python -m pip install --quiet --editable '.[parity]' pytest
	@touch $@
