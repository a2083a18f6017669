"""Giving freed memory back to the system."""

import sys
from contextlib import suppress


def release_freed_memory() -> None:
    """Compiling a script frees some 80 MB, which glibc would keep for as long as we run."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError):  # Other C libraries have no such function.
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
