# `make run` and `make test` install what they need. Tools that were missing go into .tools/.
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# Python caches the bytecode of the few modules that we import, which is far quicker than compiling all 14,000.
unexport PYTHONDONTWRITEBYTECODE
# `env` finds uv on the PATH above, which make's own search ignores before version 4.4.
UV := env uv
SYNC := $(UV) sync --locked --inexact --no-compile-bytecode
RUN := $(UV) run --no-sync

.PHONY: run test test-all lint browser install uv

run: uv  ## make run SERVE_ARGS="--port 9000"
	@$(SYNC) --no-dev
	@exec $(RUN) hindsight-web serve $(SERVE_ARGS)

test: browser  ## make test PYTEST_ARGS="tests/banks -x"
	$(RUN) pytest -n 2 -m "not slow" $(PYTEST_ARGS)

test-all: browser
	$(RUN) pytest -n 2 $(PYTEST_ARGS)

# Loading the settings makes a data folder, which should not be the real one.
lint: export HINDSIGHT_DATA_DIR := $(CURDIR)/.tools/lint-data
lint: install
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) lint-imports --no-cache
	$(RUN) python manage.py makemigrations --check --pythonpath .ci --settings without_database
	$(RUN) mypy

browser: install
	@.ci/install-browser

install: uv
	@$(SYNC)

uv:
	@$(UV) --version >/dev/null 2>&1 || .ci/install-uv
