PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = ($(SUDO) apt-get update -q && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy $(1))

.PHONY: demo test test-workbook-schema test-floors test-integrations lint benchmark

demo: .venv/core
	$(BIN)/nbsql demo

test: .venv/dev
	$(BIN)/pytest -n auto

# Checks the workbooks against the OOXML schemas, with a validator that npx fetches.
test-workbook-schema: .venv/dev
	NBSQL_OOXML=1 $(BIN)/pytest tests/workbook/test_excel.py -k ooxml

# The main job, by every route, on the lowest version of each dependency that pyproject.toml allows.
test-floors: .venv/floors/ready
	.venv/floors/bin/pytest -n auto tests/test_routes.py tests/test_kinds.py tests/test_model.py tests/files tests/tuning

# The tests start PostgreSQL and Spark themselves, on loopback.
test-integrations: .venv/tools/ready
	@ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || $(call apt_install,postgresql)
	@java -version 2>/dev/null || $(call apt_install,default-jre-headless)
	NBSQL_INTEGRATIONS=1 .venv/tools/bin/pytest tests/integrations

benchmark: .venv/dev
	$(BIN)/python benchmarks/speed.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: .venv/core
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv/floors/ready: pyproject.toml
	$(PYTHON) -m venv .venv/floors
	.venv/floors/bin/pip install --quiet --editable . $$($(PYTHON) .ci/floors.py) hypothesis openpyxl polars pytest pytest-xdist xlwt
	touch $@

# dbt pins packages that the other tools share, so these get an environment of their own.
.venv/tools/ready: pyproject.toml
	$(PYTHON) -m venv .venv/tools
	.venv/tools/bin/pip install --quiet --editable ".[dbt,notebook,spark,test-integrations]" "dbt-core<1.12"
	touch $@
