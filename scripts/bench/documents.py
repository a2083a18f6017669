"""Document search and the PDF tools on R's manuals, beside rga, pdftotext and PyMuPDF."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mcp_fuzzy_search import load_pymupdf, search_path
from scripts.bench.harness import Row, Served, compare, program, r_manuals, run, served

TERM = "eigenvalues"


def search(call: Served) -> None:
    if not call("fuzzy_search_documents", fuzzy_filter=TERM, path=str(r_manuals()))["matches"]:
        raise RuntimeError(f"{TERM} was not found")


def search_rows(cache: str) -> Iterator[Row]:
    rga = ["env", f"PATH={search_path()}", program("rga"), f"--rga-cache-path={cache}/rga"]
    bare = partial(run, *rga, "-F", TERM, r_manuals())
    for reader, rga_path in [("rga", program("rga")), ("PyMuPDF", f"{cache}/no-rga")]:
        env = {"XDG_CACHE_HOME": cache, "RGA_PATH": rga_path}
        with served("mcp_fuzzy_search.py", env=env) as call:
            name = f"repeated search with {reader}, against cached `rga -F`"
            yield compare(name, partial(search, call), bare, 2, rounds=15)

    with served("mcp_fuzzy_search.py", env=env) as call:

        def first_search() -> None:
            shutil.rmtree(Path(cache, "mcp-personal"))
            search(call)

        def pdftotext() -> None:
            for manual in r_manuals().glob("*.pdf"):
                run(program("pdftotext"), "-q", manual, "-")

        name = "first search with PyMuPDF, against pdftotext"
        yield compare(name, first_search, pdftotext, 1, rounds=3)


def pdf_rows() -> Iterator[Row]:
    file = str(r_manuals() / "refman.pdf")

    def bare(work: Callable[[Any], object]) -> None:
        with load_pymupdf().open(file) as document:
            work(document)

    ten_pages = {"pages": "1001-1010", "one_based": True, "format": "plain"}
    cases: list[tuple[str, dict[str, Any], Callable[[Any], object]]] = [
        ("get_pdf_page_count", {}, len),
        ("get_pdf_page_labels", {}, lambda pdf: [page.get_label() for page in pdf]),
        ("get_pdf_outline", {}, lambda pdf: pdf.get_toc()),
        ("extract_pdf_pages", ten_pages, lambda pdf: [p.get_text() for p in pdf.pages(1000, 1010)]),
    ]
    with served("mcp_fuzzy_search.py") as call:
        for tool, arguments, work in cases:
            ours = partial(call, tool, file=file, **arguments)
            yield compare(f"{tool}, against PyMuPDF", ours, partial(bare, work), 2, plus_ms=20)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        yield from search_rows(cache)
    yield from pdf_rows()
