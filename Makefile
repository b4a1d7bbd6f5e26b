PYTHON ?= python3
# Another interpreter gets an environment of its own, as in `make test PYTHON=python3.13`.
VENV := .venv$(if $(filter-out python3,$(PYTHON)),-$(shell $(PYTHON) -c 'import sys; print(*sys.version_info[:2], sep=".")'))
BIN := $(VENV)/bin
NEWEST := 3.15
NEWEST_PYTHON := .tools/python/bin/python$(NEWEST)
MICROMAMBA := $(shell command -v micromamba)
NODE_TOOLS := $(patsubst tests/tools/%/package.json,.tools/%/.installed,$(wildcard tests/tools/*/package.json))

.PHONY: demo docs picture test quick test-newest lint installs tools bytecode

demo: $(VENV)/.product
	@$(BIN)/truepass demo

docs: $(VENV)/.development
	$(BIN)/python -m tests.docs.reference

picture: $(VENV)/.development
	$(BIN)/python -m tests.docs.tutorial

test: tools bytecode
	$(BIN)/python -m pytest -n 2 --dist worksteal -q -rs $(ARGS)

quick: tools bytecode
	$(BIN)/python -m pytest -n 2 --dist worksteal -q -m "not (browser or agent or database or slow)" $(ARGS)

test-newest: $(NEWEST_PYTHON)
	$(MAKE) test PYTHON=$<

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: $(VENV)/.development $(if $(MICROMAMBA),$(NEWEST_PYTHON))
	$(BIN)/python .ci/installs.py $(if $(MICROMAMBA),$(NEWEST_PYTHON),$(shell command -v python$(NEWEST)))
	$(BIN)/python -m pytest -q tests/ci/installs.py

tools: $(VENV)/.development $(VENV)/.less-gc .tools/programs/.installed $(if $(shell command -v npm),$(NODE_TOOLS)) $(if $(MICROMAMBA),.tools/nextest/.installed)

# A confined command cannot write here, and would compile what truepass injects into it at every start.
bytecode: $(VENV)/.development
	@$(BIN)/python -m compileall -q src

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

$(VENV)/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev]"
	@touch $@ $(VENV)/.product

$(VENV)/.less-gc: tests/tools/less_gc.pth | $(BIN)/python
	cp $< "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
	@touch $@

.tools/%/.installed: tests/tools/%/package.json
	mkdir -p $(@D)
	cp $(<D)/package*.json $(@D)/
	cd $(@D) && npm install --no-audit --no-fund --loglevel=error
	@touch $@

# actionlint and shellcheck: from conda-forge, or else those that the system has. A test that lacks one skips.
.tools/programs/.installed:
ifneq ($(MICROMAMBA),)
	rm -rf $(@D)
	micromamba create -q -y -p "$(CURDIR)/$(@D)" -c conda-forge actionlint shellcheck
	@touch $@
else
	@mkdir -p $(@D)/bin
	@for name in actionlint shellcheck; do if found=$$(command -v $$name); then ln -sf "$$found" $(@D)/bin/; fi; done
endif

.tools/nextest/.installed:
	rm -rf $(@D)
	micromamba create -q -y -p "$(CURDIR)/$(@D)" -c conda-forge cargo-nextest
	@touch $@

$(NEWEST_PYTHON):
	rm -rf .tools/python
	micromamba create -q -y -p "$(CURDIR)/.tools/python" -c conda-forge python=$(NEWEST)
