"""The PDF tools on R's manuals, beside PyMuPDF itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp_personal.core.calls import Call, running
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.pdf.file import load_pymupdf, open_pdf
from mcp_personal.documents.pdf.tables.joining import pdf_tables
from mcp_personal.documents.pdf.text.pages import read_pdf_pages
from scripts.bench.harness import Row, Served, compare, medians, r_manuals, ratio_row, served

MARKDOWN_PAGES = range(20, 30)
STATEMENT_ROWS = 400
ROWS_PER_PAGE = 40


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


def text_rows() -> Iterator[Row]:
    """What marking raised numbers, symbols and links, and joining rows, add to plain text."""
    manual = r_manuals() / "R-exts.pdf"  # Half of its pages have footnotes.

    def ours() -> object:
        indices = range(open_pdf(manual).page_count)
        return [page.text for page in read_pdf_pages(manual, indices, rows=True)]

    bare = partial(with_manual, manual.name, lambda pdf: [page.get_text() for page in pdf])
    yield compare("a manual's text for search, against PyMuPDF's get_text", ours, bare, 4, rounds=3)


def write_statement(path: Path) -> list[list[str]]:
    """A PDF of one long table with its heads on every page. Gives the table's rows."""
    rows = [[f"Shop {n}", f"Town {n % 37}", f"{n * 7.31:,.2f}"] for n in range(STATEMENT_ROWS)]
    with load_pymupdf().open() as pdf:
        for start in range(0, len(rows), ROWS_PER_PAGE):
            shape = pdf.new_page().new_shape()
            lines = [["Name", "City", "Amount"], *rows[start : start + ROWS_PER_PAGE]]
            for y, line in enumerate(lines):
                for x, cell in enumerate(line):
                    shape.insert_text((72 + 150 * x, 72 + 16 * y), cell)
            shape.commit()
        pdf.save(path)
    return rows


def table_rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, running(Call()):
        path = Path(folder, "statement.pdf")
        written = write_statement(path)

        def find_tables() -> object:
            with load_pymupdf().open(path) as pdf:
                return [table.extract() for page in pdf for table in page.find_tables()]

        name = "a table over ten pages, against PyMuPDF's find_tables"
        timing = compare(name, partial(pdf_tables, path), find_tables, 1, rounds=3)
        found = pdf_tables(path)[0].rows
    yield timing
    right = sum(ours == theirs for ours, theirs in zip(found, written, strict=False))
    count = f"{right} of {len(written)}"
    yield Row("its rows that are right", count, target="all", met=found == written)


def rows() -> Iterator[Row]:
    with served("mcp_fuzzy_search.py") as call:
        yield from repeated_call_rows(call)
        yield from markdown_rows(call)
    yield from text_rows()
    yield from table_rows()
