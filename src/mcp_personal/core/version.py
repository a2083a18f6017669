"""The release's version. `make scripts` copies it here from pyproject.toml."""

VERSION = "2.1.3"
