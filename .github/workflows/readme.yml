name: README
# The README's two commands, on a fresh machine of each system. .ci/run is the full check.
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read

jobs:
  with-make:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      CI: ""  # With it, a test that lacks an optional program would fail the run.
    steps:
      - uses: actions/checkout@v4
      - run: make demo
      - run: make test

  without-make:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv run python -m scripts.demo
      - run: uv run pytest "@tests/windows/chosen.txt"
