# `make demo` and `make test` set up all that they need. Choose an interpreter with PYTHON=3.13.
PYTHON ?= 3.12
UV := .tools/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --python .venv --constraints constraints.txt --editable .

.PHONY: demo test test-slow lint benchmarks lock schema system

demo: .venv/.product system
	$(BIN)/governance demo

test: .venv/.dev system
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: .venv/.dev system
	PATH="$(CURDIR)/.tools/verapdf/bin:$$PATH" $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers that the scripts in benchmarks/ run beside.
benchmarks: .venv/.dev system
	$(INSTALL) --group benchmarks

# Versions without addresses, so that an institution's own package mirror serves them.
lock: $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --group dev --group benchmarks --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt

schema: .venv/.product
	$(BIN)/python -c "import json; from governance.evidence.document import Evidence; \
		print(json.dumps(Evidence.model_json_schema(), indent=1))" > docs/evidence.schema.json

system: .venv/.product
	@sh infra/install-pango.sh $(BIN)/python

$(UV):
	@sh infra/install-uv.sh .tools

# That Python where the machine has it, else any supported one that is already there.
.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet .venv \
		--python "$$(PYENV_VERSION=$(PYTHON) $(UV) python find --system $(PYTHON) 2>/dev/null || echo '>=3.11')"

.venv/.product: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing the locked environment into .venv"
	$(INSTALL)
	@touch $@

.venv/.dev: .venv/.product
	$(INSTALL) --requirements pyproject.toml --all-extras --group dev
	@touch $@
