"""The one thread that may use PyMuPDF."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text_repair import dehyphenate
from mcp_personal.core.tools import P, T
from mcp_personal.documents.pdf.file import load_pymupdf
from mcp_personal.documents.pdf.layers import text_flags

# One thread keeps PyMuPDF safe. Work goes to it a page at a time, so that calls take turns.
PDF_THREAD = ThreadPoolExecutor(1)


def on_pdf_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def guarded() -> T:
        try:
            return work(*args, **kwargs)
        except (RuntimeError, ValueError, load_pymupdf().mupdf.FzErrorBase) as error:
            raise ToolError(f"The document is damaged ({error}). Get a new copy.") from None

    CALL.get().check()
    return PDF_THREAD.submit(copy_context().run, guarded).result()


@contextmanager
def open_on_pdf_thread(
    opener: Callable[P, Any], *args: P.args, **kwargs: P.kwargs
) -> Iterator[Any]:
    document = on_pdf_thread(opener, *args, **kwargs)
    try:
        yield document
    finally:
        PDF_THREAD.submit(document.close).result()


def plain_text(page: Any, scan: Any = None) -> str:
    return dehyphenate(page.get_text(flags=text_flags(), textpage=scan))


def page_text(document: Any, index: int) -> str:
    return plain_text(document[index])
