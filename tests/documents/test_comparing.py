"""read_document with compare_to."""

import random
import re
import textwrap

import docx
import pymupdf
import pytest

from documents.office_samples import write_sheet
from helpers import call_function, write_tree

TERMS = "The buyer pays forty euros for each crate within thirty days of the day it is delivered."
NOTICE = "Either side may end this agreement by giving the other three months of written notice."


def compare(tmp_path, files, **arguments):
    old, new = (write_tree(tmp_path, files) / name for name in files)
    return call_function("read_document", file=old, compare_to=new, **arguments)


def changes(result):
    return result["content"].split("\n\n")[1:]


def write_word(path, terms):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Supply agreement"
    for heading, text in [("Payment", terms), ("Notice", NOTICE)]:
        document.add_heading(heading, 1)
        document.add_paragraph(text)
    document.save(path)
    return path


def write_paged_pdf(path, text, width, lines_per_page):
    lines = textwrap.wrap(text, width)
    with pymupdf.open() as pdf:
        for start in range(0, len(lines), lines_per_page):
            page = pdf.new_page()
            page.insert_text((72, 40), "Supply agreement", fontsize=9)
            page.insert_text((72, 200), "\n".join(lines[start : start + lines_per_page]))
            page.insert_text((280, 800), f"Page {len(pdf)}", fontsize=9)
        pdf.save(path)
    return path


def test_only_the_changed_paragraph_is_given_under_its_heading(read, tmp_path):
    old = write_word(tmp_path / "old.docx", TERMS)
    new = write_word(tmp_path / "new.docx", TERMS.replace("forty", "fifty five"))
    marked = TERMS.replace("forty", "[-forty-]{+fifty five+}")
    assert read(file=old, compare_to=new) == {
        "file": str(old),
        "compare_to": str(new),
        "content": f"[-only in old.docx-] {{+only in new.docx+}}\n\n## Payment\n\n{marked}",
        "parts": [],
        "changes": 1,
    }
    assert read(file=old, compare_to=new, part="Notice")["changes"] == 0
    assert "does not exist" in read(file=old, compare_to=tmp_path / "no.docx")["error"]


def test_formats_line_breaks_and_page_breaks_are_no_change(read, tmp_path):
    word = write_word(tmp_path / "a.docx", TERMS)
    text = f"Payment {TERMS} Notice {NOTICE}"
    wrapped = textwrap.fill(TERMS.replace("forty euros", "**forty euros**"), 30)
    write_tree(tmp_path, {"b.md": f"# Payment\n\n{wrapped}\n\n# Notice\n\n- {NOTICE}"})
    narrow = write_paged_pdf(tmp_path / "c.pdf", text, 25, 3)
    wide = write_paged_pdf(tmp_path / "d.pdf", text, 50, 2)
    for old, new in [(word, tmp_path / "b.md"), (word, narrow), (narrow, wide)]:
        assert read(file=old, compare_to=new)["content"] == "No differences in the text."
    changed = write_paged_pdf(tmp_path / "e.pdf", text.replace("three", "six"), 50, 2)
    (change,) = changes(read(file=narrow, compare_to=changed))
    assert change.startswith("[page 2] ") and "other [-three-]{+six+} months" in change


@pytest.mark.simple
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b c d", "a b d", ["a b [-c-] d"]),
        ("a b c d", "a b c", ["a b c [-d-]"]),
        ("a b c d", "x a b c d", ["{+x+} a b c d"]),
        ("a b\n\nc d", "a b c\n\nd", []),
        ("a b\n\ngone now\n\nc d", "a b\n\nc d\n\nnew", ["[-gone now-]", "{+new+}"]),
        (
            "rent is due on the first",
            "keep off the grass",
            ["[-rent is due on the first-]", "{+keep off the grass+}"],
        ),
        ("家賃は五万円です", "家賃は六\n万円です", ["家賃は[-五-]{+六+} 万円です"]),
        ("rate 6.8%", "rate 68%", ["rate [-6.8%-]{+68%+}"]),
    ],
)
def test_changed_words_are_marked(tmp_path, old, new, expected):
    assert changes(compare(tmp_path, {"a.txt": old, "b.txt": new})) == expected


@pytest.mark.simple
def test_rows_are_compared_under_their_heads(tmp_path):
    old = tmp_path / "a.csv"
    old.write_text("item,units,paid\ntea,10,no\nrice,20,no\nsalt,5,no\n")
    rows = [["item", "units", "paid"], ["tea", 15, "no"], ["salt", 5, "no"], ["oil", 5, "no"]]
    result = call_function(
        "read_document", file=old, compare_to=write_sheet(tmp_path / "b.xlsx", rows)
    )
    lines = [line for line in result["content"].splitlines() if line.startswith("[row")]
    assert "[columns] item | units | paid" in result["content"]
    assert lines == [
        "[row 2] tea | [-10-]{+15+} | no",
        "[row 3] [-rice | 20 | no-]",
        "[row 4] {+oil | 5 | no+}",
    ]


@pytest.mark.simple
@pytest.mark.parametrize("seed", range(25))
def test_the_marks_account_for_every_word_that_differs(tmp_path, seed):
    rng = random.Random(seed)
    old = rng.choices([*"abcdefgh", "\n\n"], k=60)
    new = old.copy()
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(new))
        new[start : start + rng.randint(0, 4)] = rng.choices([*"abxy", "\n\n"], k=rng.randint(0, 4))
    old, new = " ".join(old), " ".join(new)
    marked = " ".join(changes(compare(tmp_path, {"a.txt": old, "b.txt": new})))
    removed, added = (re.findall(mark, marked) for mark in (r"\[-(.*?)-]", r"\{\+(.*?)\+}"))
    assert sorted(" ".join([old, *added]).split()) == sorted(" ".join([new, *removed]).split())
    assert bool(marked) == (old.split() != new.split())
