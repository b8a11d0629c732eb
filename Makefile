# Each target sets up what it needs. Pass options with ARGS: make demo ARGS="--port 8000"
PYTHON ?= python3
BIN := .venv/bin
# uv installs in a tenth of pip's time. It takes a mirror from UV_DEFAULT_INDEX, not from pip.conf.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt
# The tests start many processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint install constraints

demo: .venv/.installed
	$(BIN)/earmark demo $(ARGS)

test: .venv/.installed-dev
	scripts/install-test-programs
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

constraints: | $(BIN)/uv
	scripts/pin-constraints

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Earmark needs Python 3.11 or later. Name one: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[dev]'
	@touch .venv/.installed $@
