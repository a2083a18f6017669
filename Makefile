.DEFAULT_GOAL := help
.PHONY: help programs setup setup-documents demo scripts release bundles test test-simple test-cli \
	test-full test-slow test-cov test-clients test-windows check-scripts check-release \
	check-platforms check-workflows setup-windows \
	lint format type-check check check-deps bench usage reference clean

PYTHON ?= python3
LIBRARY ?= $(HOME)/Documents
OWN_UV := $(HOME)/.local/share/mcp-personal/uv
UV := $(or $(shell command -v uv),$(wildcard $(HOME)/.local/bin/uv),$(OWN_UV)/bin/uv)
RUN := "$(UV)" run --quiet --frozen
PYTEST := $(RUN) pytest --numprocesses auto --dist worksteal

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

# Some Pythons come with pip, and some only with venv.
$(OWN_UV)/bin/uv:
	@echo "Installing uv into $(OWN_UV)"
	@$(PYTHON) -m pip install --quiet --target "$(OWN_UV)" uv 2>/dev/null \
		|| { $(PYTHON) -m venv "$(OWN_UV)" && "$(OWN_UV)/bin/pip" install --quiet uv; } \
		|| { echo "Cannot get uv with pip or venv. Install uv, then run this again."; exit 1; }

programs: $(UV)
	@$(RUN) python -m scripts.setup search

setup: programs ## Get uv, fd, fzf and ripgrep if they are missing, and prepare each server
	@$(RUN) python -m scripts.setup warm

setup-documents: setup ## Also get ripgrep-all, pdftotext, pandoc and Tesseract
	@$(RUN) python -m scripts.setup documents

demo: $(UV) ## Run a search over MCP, and print the set-up for each client
	@$(RUN) python -m scripts.demo "$(LIBRARY)"

scripts: $(UV) ## Write the four scripts from src/
	@$(RUN) python -m scripts.generate

release: scripts ## Move the version if the scripts have changed, so that plugin users get them
	@$(RUN) python -m scripts.release
	@"$(UV)" lock --quiet

bundles: scripts ## Write a Claude Desktop bundle for each server into dist/
	@$(RUN) python -m scripts.bundles

test: programs ## Write the scripts, and run the quick tests (pass pytest arguments as ARGS=...)
	@$(PYTEST) $(ARGS)

test-simple: programs ## Test the tools as Python functions
	@$(PYTEST) -m "simple and not slow" $(ARGS)

test-cli: programs ## Test the tools from the command line
	@$(PYTEST) -m "cli and not slow" $(ARGS)

test-full: programs ## Test the tools over MCP on stdio
	@$(PYTEST) -m "mcp and not slow" $(ARGS)

test-slow: programs ## Run the races, stress loops, the manual's examples, and tests with a model or LibreOffice
	@$(PYTEST) -m slow $(ARGS)

test-cov: programs ## Run the quick tests and report coverage
	@$(PYTEST) --cov --cov-report=term-missing $(ARGS)

test-clients: setup ## Test with Claude Code, MCP Inspector, mcpb and installed copies (needs npm)
	@npm install --silent --no-save --prefix .tools/clients \
		@anthropic-ai/claude-code @anthropic-ai/mcpb@2 @modelcontextprotocol/inspector@2.12.0
	@$(PYTEST) -m clients $(ARGS)

setup-windows: $(UV) ## Get Windows Python, and build its programs (needs Debian's Wine and MinGW, cargo, Go)
	@$(RUN) python -m scripts.wine

test-windows: scripts ## Run the tests in tests/windows/chosen.txt on Windows Python, under Wine
	@$(RUN) python -m scripts.wine -m pytest --numprocesses auto --dist worksteal -p no:cacheprovider \
		$(or $(ARGS),@tests/windows/chosen.txt)

lint: $(UV) ## Check style
	@$(RUN) ruff check
	@$(RUN) ruff format --check

format: $(UV) ## Fix style
	@$(RUN) ruff format
	@$(RUN) ruff check --fix

type-check: $(UV) ## Check types
	@$(RUN) mypy

check: test lint type-check ## Run the tests, then check style and types

check-scripts: $(UV) ## Fail if a script is not what src/ gives
	@$(RUN) python -m scripts.generate --check

check-release: $(UV) ## Fail if the scripts have changed and their version has not
	@$(RUN) python -m scripts.release --check

check-platforms: $(UV) ## Check that each script's packages have wheels on each platform
	@$(RUN) python -m scripts.platforms

check-workflows: $(UV) ## Check the GitHub Actions workflow with actionlint
	@$(RUN) python -m scripts.setup actionlint .tools/actionlint
	@.tools/actionlint/bin/actionlint .github/workflows/*.yml

check-deps: $(UV) ## Show which programs the servers find
	@$(RUN) python -m scripts.setup check

bench: programs scripts ## Print each speed and memory figure beside its target (some suites: ARGS=search)
	@$(RUN) python -m scripts.bench $(ARGS)

usage: $(UV) ## Summarise the log that MCP_USAGE_LOG names
	@$(RUN) python -m scripts.usage $(ARGS)

reference: $(UV) ## Write docs/reference.md from the code
	@$(RUN) python -m scripts.reference

clean: ## Remove what tests and builds left in this folder
	rm -rf .venv .tools .*_cache .hypothesis .coverage* dist
	find . -name __pycache__ -prune -exec rm -rf {} +
