"""Giving freed memory back to the system."""

import sys
from contextlib import suppress


def release_freed_memory() -> None:
    """glibc keeps what is freed until it is asked for it."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError):  # Other C libraries have no such function.
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
