"""The PDF tools on R's manuals, beside PyMuPDF itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.pdf.file import load_pymupdf
from scripts.bench.harness import Row, Served, compare, medians, r_manuals, ratio_row, served

MARKDOWN_PAGES = range(20, 30)


def with_manual(name: str, work: Callable[[Any], object]) -> object:
    with load_pymupdf().open(r_manuals() / name) as document:
        return work(document)


def repeated_call_rows(call: Served) -> Iterator[Row]:
    """Each call reads a page that no earlier one did, so only the open document is reused."""
    on_refman = partial(call, file=str(r_manuals() / "refman.pdf"))
    fresh_pages = count(1000, 7)
    cases: dict[str, Callable[[], object]] = {
        "get_pdf_page_count": lambda: on_refman("get_pdf_page_count"),
        "get_pdf_page_labels": lambda: on_refman("get_pdf_page_labels"),
        "get_pdf_outline": lambda: on_refman("get_pdf_outline"),
        "extract_pdf_pages, a page as plain text": lambda: on_refman(
            "extract_pdf_pages", pages=next(fresh_pages), format="plain"
        ),
        "extract_pdf_pages, a page as Markdown": lambda: on_refman(
            "extract_pdf_pages", pages=next(fresh_pages)
        ),
    }
    *ours, opening = medians([*cases.values(), partial(with_manual, "refman.pdf", len)], 15)
    for name, time in zip(cases, ours, strict=True):
        yield ratio_row(f"repeated {name}, against opening the file", time, opening, 0.2)


def pieces(text: str) -> Counter[str]:
    """Numbers whole, and letters one by one, since Markdown rejoins words that lines break."""
    bare = re.sub(r"</?sup>|[*`~]", "", repair_text(text))
    return Counter(re.findall(r"[0-9]+(?:[.,][0-9]+)*|[^\W\d_]", bare))


def markdown_rows(call: Served) -> Iterator[Row]:
    extract = partial(
        call, "extract_pdf_pages", file=str(r_manuals() / "R-intro.pdf"), one_based=True
    )
    ours = partial(extract, pages=f"{MARKDOWN_PAGES[0] + 1}-{MARKDOWN_PAGES[-1] + 1}")
    bare = partial(
        with_manual, "R-intro.pdf", lambda pdf: pdf.to_markdown(pages=MARKDOWN_PAGES, use_ocr=False)
    )
    yield compare("ten pages as Markdown, against PyMuPDF's to_markdown", ours, bare, 1, rounds=3)

    with load_pymupdf().open(r_manuals() / "R-intro.pdf") as document:
        texts = [page.get_text() for page in document]
    results = [extract(pages=number) for number in range(1, len(texts) + 1)]
    pairs = zip(texts, results, strict=True)
    lossy = sum(bool(pieces(text) - pieces(result["content"])) for text, result in pairs)
    fell_back = sum("layout form" in str(result.get("warnings")) for result in results)
    name = "pages whose Markdown lacks a letter or cuts a number"
    yield Row(name, f"{lossy} of {len(texts)}", target="0", met=not lossy)
    yield Row("pages that fell back to the layout form", f"{fell_back} of {len(texts)}")


def rows() -> Iterator[Row]:
    with served("mcp_fuzzy_search.py") as call:
        yield from repeated_call_rows(call)
        yield from markdown_rows(call)
