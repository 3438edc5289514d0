PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-long test-release lint

demo: $(INSTALLED)
	$(BIN)/breakeven demo

test: $(INSTALLED)
	$(BIN)/pytest -n 2 -m "not long and not engines"

# Slower campaigns and fits, the real data, installs, the tutorial and PostgreSQL.
test-long: $(INSTALLED)
	$(BIN)/pytest -n 2 -m "(long or engines) and not release"

# The other guides' commands, Dask, and Spark, which needs Java.
test-release: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,engines]"
	$(BIN)/pytest -n 2 -m release

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint --processes 2 dbt_project/models dbt_project/tests sql models_py/breakeven/ingestion

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
