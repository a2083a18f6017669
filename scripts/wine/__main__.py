"""usage: python -m scripts.wine [ARGUMENTS FOR WINDOWS PYTHON]. With none, it only sets up."""

import sys

from scripts.wine.machine import PYTHON, prepare, run_in_wine, windows_path

if __name__ == "__main__":
    prepare()
    if sys.argv[1:]:
        sys.exit(run_in_wine(windows_path(PYTHON / "python.exe"), *sys.argv[1:]))
