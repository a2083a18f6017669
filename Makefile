.DEFAULT_GOAL := help
.PHONY: help setup setup-documents demo test test-simple test-cli test-full test-cov test-clients \
	lint format type-check check check-deps bench usage reference clean

PYTHON ?= python3
LIBRARY ?= $(HOME)/Documents
OWN_UV := $(HOME)/.local/share/mcp-personal/uv
UV := $(or $(shell command -v uv),$(wildcard $(HOME)/.local/bin/uv),$(OWN_UV)/bin/uv)
RUN := "$(UV)" run --quiet --frozen

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

# Some Pythons come with pip, and some only with venv.
$(OWN_UV)/bin/uv:
	@echo "Installing uv into $(OWN_UV)"
	@$(PYTHON) -m pip install --quiet --target "$(OWN_UV)" uv 2>/dev/null \
		|| { $(PYTHON) -m venv "$(OWN_UV)" && "$(OWN_UV)/bin/pip" install --quiet uv; } \
		|| { echo "Cannot get uv with pip or venv. Install uv, then run this again."; exit 1; }

setup: $(UV) ## Get uv, fd, fzf and ripgrep if they are missing, and prepare each server
	@$(RUN) python -m scripts.setup search

setup-documents: setup ## Also get ripgrep-all, pdftotext, pandoc and Tesseract
	@$(RUN) python -m scripts.setup documents

demo: setup ## Run a search over MCP, and print the set-up for each client
	@$(RUN) python -m scripts.demo "$(LIBRARY)"

test: setup ## Run the tests (pass pytest arguments as ARGS=...)
	@$(RUN) pytest $(ARGS)

test-simple: setup ## Test the tools as Python functions
	@$(RUN) pytest -m simple $(ARGS)

test-cli: setup ## Test the tools from the command line
	@$(RUN) pytest -m cli $(ARGS)

test-full: setup ## Test the tools over MCP on stdio
	@$(RUN) pytest -m mcp $(ARGS)

test-cov: setup ## Run the tests and report coverage
	@$(RUN) pytest --cov --cov-report=term-missing $(ARGS)

test-clients: setup ## Test with Claude Code, MCP Inspector and installed copies (needs npm)
	@npm install --silent --no-save --prefix .tools/clients \
		@anthropic-ai/claude-code @modelcontextprotocol/inspector@2.12.0
	@$(RUN) pytest -m clients $(ARGS)

lint: $(UV) ## Check style
	@$(RUN) ruff check
	@$(RUN) ruff format --check

format: $(UV) ## Fix style
	@$(RUN) ruff format
	@$(RUN) ruff check --fix

type-check: $(UV) ## Check types
	@$(RUN) mypy

check: test lint type-check ## Run the tests, then check style and types

check-deps: $(UV) ## Show which programs the servers find
	@$(RUN) python -m scripts.setup check

bench: setup ## Print each speed and memory figure beside its target (some suites: ARGS=search)
	@$(RUN) python -m scripts.bench $(ARGS)

usage: $(UV) ## Summarise the log that MCP_USAGE_LOG names
	@$(RUN) python -m scripts.usage $(ARGS)

reference: $(UV) ## Write docs/reference.md from the code
	@$(RUN) python -m scripts.reference

clean: ## Remove what tests and builds left in this folder
	rm -rf .venv .tools .*_cache .hypothesis .coverage* dist
	find . -name __pycache__ -prune -exec rm -rf {} +
