"""read_document: Markdown, parts and paging."""

import pymupdf
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

import mcp_fuzzy_search

from documents.office_samples import write_sheet
from documents.samples import LABELS, write_pdf
from helpers import on_terminal, serve, size_of

PRICES = r"""## Prices

| Group | Item | Price |
| --- | --- | --- |
| Drinks | tea | 3.062 |
|  | cof\|fee | 12% |
| Total |  | 15 |"""
TERMS = f"""# Terms

Pay forty euros

> [comment] Ann: Check this figure (on "Pay forty euros")

- apple
- plum

{PRICES}"""
SALES_HEADS = "| row | Region | Date | Share | Units |\n| --- | --- | --- | --- | --- |\n"


def test_a_word_file_is_markdown_with_its_headings_as_parts(read, office):
    margins = "> [header] Confidential draft\n\n> [footer] Acme Limited"
    assert read(file=office / "report.docx") == {
        "file": str(office / "report.docx"),
        "content": f"{margins}\n\nOpening words\n\n{TERMS}\n\n# Terms\n\nClosing words",
        "parts": ["Terms", "Prices", "Terms (2)"],
    }


@pytest.mark.parametrize(
    ("file", "part", "content"),
    [
        ("report.docx", "Terms", TERMS),
        ("report.docx", "## prices ", PRICES),
        ("report.docx", "Terms (2)", "# Terms\n\nClosing words"),
        ("contract.docx", "2-", "pay 40 euros\n\n> [footnote] Before tax."),
        ("deck.pptx", "2", "[Slide 2]"),
        (
            "sales.xlsx",
            "'old data'!A1:C9",
            "## Old data\n\n| row |  |\n| --- | --- |\n| 3 | omega |",
        ),
        ("sales.xlsx", "Sales!7-40", f"## Sales\n\n{SALES_HEADS}| 9 | South |  | 25.0% | 9.5 |"),
        ("sales.xlsx", "Empty", "## Empty"),
    ],
)
def test_a_part_gives_that_part_alone(read, office, file, part, content):
    result = read(file=office / file, part=part)
    assert result["content"] == content and "warnings" not in result


def test_slides_are_chosen_by_number_or_title(read, office):
    deck = office / "deck.pptx"
    result = read(file=deck, part="last,1-2")
    assert result["parts"] == ["1: Roadmap", "2", "3", "4: Figures"]
    marks = [line for line in result["content"].splitlines() if line.startswith("[Slide")]
    assert marks == ["[Slide 4]", "[Slide 1]", "[Slide 2]"]
    first = (
        "[Slide 1]\n\n## Roadmap\n\n- Ship it\n- Sell it\n\n> [speaker notes] Whisper the budget"
    )
    assert [read(file=deck, part=p)["content"] for p in ("1: Roadmap", "roadmap")] == [first] * 2


def test_a_name_that_looks_like_a_range_is_still_a_name(read, tmp_path):
    (file := tmp_path / "a.md").write_text("# 2024\nthen\n# Wow!3\nnow\n")
    assert read(file=file, part="2024")["content"] == "# 2024\nthen"
    assert read(file=file, part="Wow!3")["content"] == "# Wow!3\nnow"


def test_part_of_a_name_is_taken_with_a_warning(read, office):
    result = read(file=office / "report.docx", part="pric")
    assert result["content"] == PRICES and "'Prices'" in result["warnings"][0]


@pytest.mark.parametrize(
    ("file", "arguments", "advice"),
    [
        ("report.docx", {"part": "Annex"}, "Terms; Prices; Terms (2)"),
        ("report.docx", {"offset": 9999}, "past the end"),
        ("sales.xlsx", {"part": "Costs!1-2"}, "Sales; Empty; Old data"),
        ("sales.xlsx", {"part": "Sales!50-60"}, "The last row is 9"),
        ("sales.xlsx", {"part": "Q2"}, "No part is called 'Q2'"),
        ("sales.xlsx", {"part": "Sales!9-5"}, "reversed"),
        ("deck.pptx", {"part": "3-9"}, "4 slides"),
        (".", {}, "is not a file"),
    ],
)
def test_a_bad_request_says_what_would_do(read, office, file, arguments, advice):
    assert advice in read(file=office / file, **arguments)["error"]


@pytest.mark.parametrize(
    ("name", "advice"), [("a.db", "SQLite"), ("a.py", "read_file"), ("a.pages", "Save it as")]
)
def test_a_file_with_no_reader_is_refused(read, tmp_path, name, advice):
    (tmp_path / name).write_text("text")
    assert advice in read(file=tmp_path / name)["error"]


def test_a_pdf_is_read_by_label_or_by_heading(read, manual):
    result = read(file=manual, part="2")
    assert "multinomial" in result["content"] and "Sheet" not in result["content"]
    assert result["parts"] == [
        "T-1-T-2",
        "i-iv",
        "1-4",
        "Preface",
        "Arrays",
        "Indexing arrays",
        "Deep",
    ]
    preface = read(file=manual, part="preface")["content"]
    assert all(f"[Page {label}," in preface for label in LABELS[2:6]) and "[Page 2," not in preface
    assert all("error" not in read(file=manual, part=part) for part in result["parts"][:2])
    assert "10 pages" in read(file=manual, part="3-99")["error"]


def test_a_title_that_an_outline_repeats_is_numbered(read, tmp_path):
    with pymupdf.open(write_pdf(tmp_path / "a.pdf", ["zebra", "okapi"])) as pdf:
        pdf.set_toc([[1, "Terms", 1], [1, "Terms", 2]])
        pdf.save(file := tmp_path / "b.pdf")
    result = read(file=file, part="Terms (2)")
    assert result["parts"][1:] == ["Terms", "Terms (2)"]
    assert "okapi" in result["content"] and "zebra" not in result["content"]


def test_a_password_opens_an_office_file_or_a_pdf(read, office, tmp_path):
    with open(office / "sales.xlsx", "rb") as plain, open(tmp_path / "a.xlsx", "wb") as locked:
        OOXMLFile(plain).encrypt("sesame", locked)
    write_pdf(tmp_path / "a.pdf", ["omega"], encryption=5, user_pw="sesame")
    for file in (tmp_path / "a.xlsx", tmp_path / "a.pdf"):
        assert "omega" in read(file=file, password="sesame")["content"]
        assert "is encrypted, and needs a password" in read(file=file)["error"]
        assert "password is wrong" in read(file=file, password="open")["error"]


def test_a_changed_file_is_read_again(read, tmp_path):
    for word in ("zebra", "giraffe"):
        (file := tmp_path / "a.txt").write_text(word)
        assert read(file=file)["content"] == word


@pytest.mark.mcp
def test_paging_stays_in_the_budget_and_loses_nothing(tmp_path):
    rows = [["Name", "Note"], *([f"name {n}", 'a "quoted" note'] for n in range(150))]
    sheet = write_sheet(tmp_path / "a.xlsx", rows)
    (line := tmp_path / "line.txt").write_text("\\" * 5000)
    (headings := tmp_path / "a.md").write_text("".join(f"# Heading {n}\n" for n in range(300)))
    pdf = write_pdf(tmp_path / "a.pdf", [f"word{n} and more\n" * 30 for n in range(6)])

    def replies(file):
        results = [call("read_document", file=file)]
        while results[-1].get("truncated"):
            results.append(call("read_document", file=file, offset=results[-1]["next_offset"]))
        assert len(results) > 1 and max(map(size_of, results)) <= 2000
        return results

    with serve(mcp_fuzzy_search, env={"MCP_MAX_REPLY_CHARS": 2000}) as call:
        for file in (sheet, line, headings):
            whole = mcp_fuzzy_search.read_document(str(file))["content"]
            assert "".join(result["content"] for result in replies(file)) == whole
        assert all(r["columns"] == ["row", "Name", "Note"] for r in replies(sheet)[1:])
        assert "of 300 parts" in replies(headings)[0]["warnings"][0]
        text = "".join(result["content"] for result in replies(pdf))
        assert [text.count(f"word{n} ") for n in range(6)] == [30] * 6


@pytest.mark.cli
def test_a_terminal_shows_the_text_and_the_places(office):
    shown = on_terminal(mcp_fuzzy_search, "read-document", office / "report.docx", "Prices")
    assert shown.endswith(PRICES + "\n")
    shown = on_terminal(mcp_fuzzy_search, "search-documents", "'Audit | 'Whisper", office)
    assert 'sales.xlsx:Sales!5: [comment] Bob: Audit pending (on "North")\n' in shown
    assert "deck.pptx:slide 1: [speaker notes] Whisper the budget\n" in shown


@pytest.mark.mcp
def test_a_long_csv_is_read_only_as_far_as_asked_and_is_left_to_sql(mcp, tmp_path):
    rows = "".join(f"{number},{'x' * 1000}\n" for number in range(2, 31_000))
    (file := tmp_path / "a.csv").write_text(f"id,note\n{rows}")
    lines = mcp("read_document", file=file, part="2-6")["content"].splitlines()
    assert [line.split()[1] for line in lines] == ["row", "---", *"23456"]
    first = mcp("read_document", file=file)
    second = mcp("read_document", file=file, offset=first["next_offset"])
    numbers = [line.split()[1] for line in (first["content"] + second["content"]).splitlines()[2:]]
    assert numbers == [str(number) for number in range(2, 2 + len(numbers))] and second["truncated"]
    (warning,) = mcp("fuzzy_search_documents", fuzzy_filter="note", path=file)["warnings"]
    assert "a.csv is over 30 MB" in warning and "SQLite server" in warning
