PYTHON ?= python3
BIN := .venv/bin
REFERENCE := underdetermined overdetermined spectra unequal-phases ogsbi-variants nested-sampling

.PHONY: run test test-slow lint benchmark reference

run: .venv/installed
	$(BIN)/doabench run configs/underdetermined.yaml

test: .venv/installed-dev
	$(BIN)/pytest -n 2

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

# The committed summaries and figures, and the baseline that CI checks against.
reference: .venv/installed
	for name in $(REFERENCE); do $(BIN)/doabench run $$name || exit; done
	for name in spectra nested-sampling; do $(BIN)/doabench spectrum $$name || exit; done
	rm -rf results/reference
	for name in $(REFERENCE); do \
	  mkdir -p results/reference/$$name; \
	  cp results/$$name/summary.csv results/$$name/rmse-*.p[nd][gf] results/reference/$$name; \
	done
	cp results/spectra/spectrum-sources.p[nd][gf] results/reference/spectra
	for kind in png pdf; do \
	  cp results/nested-sampling/array.$$kind results/reference/nested-sampling; \
	  cp results/nested-sampling/posterior-snr-7-*.$$kind results/reference/nested-sampling/posterior.$$kind; \
	done
	$(BIN)/doabench run .ci/regression.yaml
	$(BIN)/doabench check results/regression --save-baseline .ci/baseline

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
