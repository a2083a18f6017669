"""What a worker process does."""

import json
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import Result, brief
from mcp_personal.core.text_repair import dehyphenate, one_line, repair_text
from mcp_personal.documents.pdf.pages import (
    load_pymupdf,
    ocr_textpage,
    open_pdf,
    page_kind,
    page_labels,
    text_flags,
)
from mcp_personal.library.store import FileVersion, StoredPage
from mcp_personal.library.tokens import add_token_marks, other_readings

MAX_CACHED_BYTES = 20_000_000  # Of a bigger file, a worker caches nothing between jobs.


PAGE_DEADLINE = Setting("MCP_PAGE_TIMEOUT", 120)


# MuPDF can crash or hang on a bad file, so it runs only here. A job is a line of JSON on stdin.

SCRIPT = os.path.abspath(__file__)
WORKER_FLAG = "--worker"


def watchdog(seconds: float) -> None:
    """Die unless called again in time; 0 disarms. No thread could do it: MuPDF holds the GIL."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)


def hash_file(file: FileVersion) -> str:
    digest = sha256()
    with open(file.path, "rb") as stream:
        while block := stream.read(1 << 20):
            watchdog(PAGE_DEADLINE.read())
            digest.update(block)
    return digest.hexdigest()


@lru_cache(maxsize=1)
def open_cached(file: FileVersion) -> tuple[Any, list[str]]:
    """A PDF and its labels, kept for the next part of the same file."""
    document = open_pdf(Path(file.name))
    return document, [one_line(repair_text(label)) for label in page_labels(document)]


def iso_date(text: str) -> str | None:
    """A PDF date, such as D:20230120164927+01'00', in ISO 8601."""
    digits = re.sub("^D:|'", "", text.strip()).replace("Z0000", "Z")
    with suppress(ValueError):
        if digits[8:]:
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").isoformat()
        return date.fromisoformat(digits).isoformat()
    return None


def describe_file(file: FileVersion) -> Result:
    document, _ = open_cached(file)
    info = {key: one_line(repair_text(value or "")) for key, value in document.metadata.items()}
    names = {
        key: brief(info[key], 300) or None for key in ("title", "author", "subject", "keywords")
    }
    dates = {"created": iso_date(info["creationDate"]), "modified": iso_date(info["modDate"])}
    return names | dates | {"pages": document.page_count}


def page_content(page: Any, language: str | None) -> tuple[str, str]:
    text = page.get_text(flags=text_flags())
    if language:
        seen = page.get_text(textpage=ocr_textpage(page, language))
        return "ocr", seen if one_line(text) in one_line(seen) else f"{text}\n{seen}"
    return page_kind(page, text), text


def read_pages(file: FileVersion, first: int, last: int, language: str | None) -> list[StoredPage]:
    document, labels = open_cached(file)
    pymupdf, pages = load_pymupdf(), []
    for number in range(first, last + 1):
        watchdog(PAGE_DEADLINE.read())
        try:
            kind, raw = page_content(document[number - 1], language)
        except (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase):
            if language:
                raise
            kind, raw = "damaged", ""
        raw = repair_text(raw).strip()
        texts = dehyphenate(raw), "\n".join(other_readings(raw))
        pages.append(StoredPage(number, labels[number - 1], kind, *map(add_token_marks, texts)))
    if language or file.size > MAX_CACHED_BYTES:  # MuPDF would keep 256 MB of pictures.
        pymupdf.TOOLS.store_shrink(100)
    pymupdf.TOOLS.reset_mupdf_warnings()
    return pages


JOBS: dict[str, Callable[..., object]] = {
    job.__name__: job for job in (hash_file, describe_file, read_pages)
}


def run_job(job: str, name: str, stamp: str, *arguments: object) -> Result:
    try:
        return {"value": JOBS[job](FileVersion(os.fsencode(name), stamp), *arguments)}
    except ToolError as error:
        return {"error": str(error).replace(name, "The file"), "retry": False}
    except OSError as error:
        return {"error": f"The file cannot be read: {error.strerror}.", "retry": True}
    except Exception as error:
        return {"error": f"The PDF reader failed on the file: {error!r}.", "retry": True}


def serve_jobs() -> int:
    """Answer jobs until the server closes the pipe or dies."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: even in mid-page.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # MuPDF and Tesseract print.
    for line in sys.stdin:
        watchdog(PAGE_DEADLINE.read())
        reply = run_job(*json.loads(line))
        watchdog(0)
        print(json.dumps(reply), file=replies, flush=True)
    return 0
