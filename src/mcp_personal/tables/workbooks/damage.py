"""Keeps a damaged or oversized sheet from costing the other sheets."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.tables.sheets import Sheet, SheetTooLargeError


@contextmanager
def reading_cells(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except SheetTooLargeError as error:
        sheet.give_up(str(error))
    except (ToolError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, expat, struct and xlrd each have their own.
        sheet.give_up(f"is damaged ({brief(str(error), 200)})")


@contextmanager
def reading_attachments(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except (ToolError, MemoryError):
        raise
    except Exception as error:
        sheet.attachments_failure = brief(str(error), 200)
