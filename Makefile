PYTHON ?= python3
BIN := .venv/bin
NODE_TOOLS := $(patsubst tests/tools/%/package.json,.tools/%/.installed,$(wildcard tests/tools/*/package.json))

.PHONY: demo test lint tools

demo: .venv/.product
	@$(BIN)/truepass demo

test: tools
	$(BIN)/python -m pytest -n 2 --dist worksteal -q -rs $(ARGS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tools: .venv/.development .tools/programs/.installed $(if $(shell command -v npm),$(NODE_TOOLS))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev]"
	@touch $@ .venv/.product

.tools/%/.installed: tests/tools/%/package.json
	mkdir -p $(@D)
	cp $(<D)/package*.json $(@D)/
	cd $(@D) && npm install --no-audit --no-fund --loglevel=error
	@touch $@

# actionlint and shellcheck: from conda-forge, or else those that the system has. A test that lacks one skips.
.tools/programs/.installed:
ifneq ($(shell command -v micromamba),)
	rm -rf $(@D)
	micromamba create -q -y -p "$(CURDIR)/$(@D)" -c conda-forge actionlint shellcheck
	@touch $@
else
	@mkdir -p $(@D)/bin
	@for name in actionlint shellcheck; do if found=$$(command -v $$name); then ln -sf "$$found" $(@D)/bin/; fi; done
endif
