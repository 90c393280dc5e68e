PYTHON ?= python3
BIN = .venv/bin

.PHONY: app demo test lint bench installer windows

demo: .venv/with-base
	@echo "examples/bank.csv is synthetic: it was made to give the tables of Lipovetsky (2012)."
	$(BIN)/regprism split examples/bank.csv --y overall --appendix

app: .venv/with-app
	$(BIN)/regprism app

test: .venv/with-test
	$(BIN)/pytest -q -n auto

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench
	$(BIN)/python benchmarks/split.py
	$(BIN)/python benchmarks/drivers.py speed
	$(BIN)/python benchmarks/change.py
	$(BIN)/python benchmarks/poly.py
	$(BIN)/python benchmarks/trend.py speed large
	$(BIN)/python benchmarks/series.py speed programme
	$(BIN)/python benchmarks/codebook.py
	$(BIN)/python benchmarks/app.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/reports.py
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/limits.py

installer: build/tools
	build/tools/bin/python windows/build.py

# `make windows TESTS=tests` also runs those tests under Wine.
windows: installer
	build/tools/bin/python windows/wine.py $(TESTS)

build/tools:
	$(PYTHON) -m venv $@ && $@/bin/python -m pip install -q uv distlib || { rm -rf $@; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".$(if $(filter-out base,$*),[$*])"
	touch $@

.PRECIOUS: .venv/with-%
