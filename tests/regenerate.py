"""A pytest plugin that brings the scripts up to date before any test imports or runs them."""

import os

from scripts.generate import write_scripts

if "PYTEST_XDIST_WORKER" not in os.environ:
    write_scripts()
