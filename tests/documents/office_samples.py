"""Office files as python-docx, python-pptx, openpyxl, pandoc and LibreOffice write them."""

import datetime
import subprocess
import zipfile

import docx
import openpyxl
import pptx
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from mcp_personal.containers.input_files import InputFile
from mcp_personal.documents.formats import read_contents
from mcp_personal.system.programs import find_program

from documents.samples import OOXML, relations, write_zip

INCH = 914_400
HANDBOOK = """\
Opening words.

# Terms

Wait 10\u201115 days and pay 40[^1] euros, **boldly** said.

[^1]: Before tax.

- apple
- plum

## Prices

| Item | Price |
|---|---|
| tea | 3,062 |
| coffee | 12% |

# Places

京都 and München
"""
PRICES = {"heading": "Prices", "columns": ["Group", "Item", "Price"]}
SALES = {"sheet": "Sales", "columns": ["Region", "Date", "Share", "Units"]}
# A phrase of the files below, with the line and the place at which it is found.
PLACES = {
    "Confidential": ("Confidential draft", {"kind": "header"}),
    "Acme": ("Acme Limited", {"kind": "footer"}),
    "Opening": ("Opening words", {}),
    "plum": ("plum", {"heading": "Terms"}),
    "this figure": (
        'Ann: Check this figure (on "Pay forty euros")',
        {"heading": "Terms", "kind": "comment"},
    ),
    "Closing": ("Closing words", {"heading": "Terms (2)"}),
    "3.062": ("Drinks | tea | 3.062", PRICES),
    "cof|fee": ("| cof|fee | 12%", PRICES),
    "Total": ("Total |  | 15", PRICES),
    "10-15": ("wait 10-15 days", {}),
    "pay 40 euros": ("pay 40 euros", {}),
    "Before tax": ("Before tax.", {"kind": "footnote"}),
    "Ship": ("Ship it", {"slide": 1}),
    "Whisper": ("Whisper the budget", {"slide": 1, "kind": "speaker notes"}),
    "Untitled": ("Untitled box", {"slide": 3}),
    "77": ("North | 77", {"slide": 3, "columns": ["Region", "Units"]}),
    "Herd": ("Title: Herd size", {"slide": 4, "kind": "chart"}),
    "Walruses": ("Walruses: 19.2, 21.4", {"slide": 4, "kind": "chart"}),
    "Quarterly": ("Quarterly report", {"sheet": "Sales", "row": 2}),
    "2024-03-05": ("North | 2024-03-05 | 12.5% | 7", SALES | {"row": 5}),
    "Filtered": ("Filtered | 2024-03-06 12:30:00 | 50.0% | 8", SALES | {"row": 6}),
    "South": ("South |  | 25.0% | 9.5", SALES | {"row": 9}),
    "Audit": ('Bob: Audit pending (on "North")', {"sheet": "Sales", "row": 5, "kind": "comment"}),
    "Board": ("Board copy", {"sheet": "Sales", "kind": "header"}),
    "Turnover": ("Turnover", {"sheet": "Sales", "kind": "chart"}),
    "omega": ("omega", {"sheet": "Old data", "row": 3}),
}


def write_report(path):
    report = docx.Document()
    report.sections[0].header.paragraphs[0].text = "Confidential draft"
    report.sections[0].footer.paragraphs[0].text = "Acme Limited"
    report.add_paragraph("Opening words")
    report.add_heading("Terms", 1)
    report.add_comment(report.add_paragraph("Pay forty euros").runs, "Check this figure", "Ann")
    report.add_paragraph("apple", "List Bullet")
    report.add_paragraph("plum", "List Bullet")
    report.add_heading("Prices", 2)
    table = report.add_table(4, 3)
    rows = ["Group,Item,Price", "Drinks,tea,3.062", ",cof|fee,12%", "Total,,15"]
    for row, line in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, line.split(","), strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(3, 0).merge(table.cell(3, 1))
    report.add_heading("Terms", 1)
    report.add_paragraph("Closing words")
    report.save(path)
    return path


def write_contract(path):
    """A hyphen that may not break, and a footnote in mid-sentence."""
    names = f'xmlns:w="{OOXML}/wordprocessingml/2006/main"'
    wait = "<w:p><w:r><w:t>wait 10</w:t><w:noBreakHyphen/><w:t>15 days</w:t></w:r></w:p>"
    mark = '<w:r><w:footnoteReference w:id="2"/></w:r>'
    euros = '<w:r><w:t xml:space="preserve"> euros</w:t></w:r>'
    pay = f"<w:p><w:r><w:t>pay 40</w:t></w:r>{mark}{euros}</w:p>"
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Before tax.</w:t></w:r></w:p></w:footnote>'
    members = {
        "_rels/.rels": relations("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": relations("footnotes", "footnotes.xml"),
        "word/document.xml": f"<w:document {names}><w:body>{wait}{pay}</w:body></w:document>",
        "word/footnotes.xml": f"<w:footnotes {names}>{note}</w:footnotes>",
    }
    return write_zip(path, members)


def write_deck(path):
    deck = pptx.Presentation()
    first, _, third, last = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 6, 6, 5))
    first.shapes.title.text = "Roadmap"
    first.placeholders[1].text = "Ship it\nSell it"
    first.notes_slide.notes_text_frame.text = "Whisper the budget"
    third.shapes.add_textbox(0, 0, 3 * INCH, INCH).text_frame.text = "Untitled box"
    table = third.shapes.add_table(2, 2, 0, 2 * INCH, 4 * INCH, INCH).table
    for index, text in enumerate(["Region", "Units", "North", "77"]):
        table.cell(*divmod(index, 2)).text = text
    last.shapes.title.text = "Figures"
    data = CategoryChartData()
    data.categories = ["Spring", "Autumn"]
    data.add_series("Walruses", (19.2, 21.4))
    frame = last.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 2 * INCH, 6 * INCH, 4 * INCH, data)
    frame.chart.chart_title.text_frame.text = "Herd size"
    deck.save(path)
    return path


def write_workbook(path):
    book = openpyxl.Workbook()
    sales = book.active
    sales.title = "Sales"
    sales["B2"] = "Quarterly report"
    rows = {
        4: ["Region", "Date", "Share", "Units"],
        5: ["North", datetime.date(2024, 3, 5), 0.125, 7],
        6: ["Filtered", datetime.datetime(2024, 3, 6, 12, 30), 0.5, 8],
        9: ["South", None, 0.25, 9.5],
    }
    for number, values in rows.items():
        for column, value in enumerate(values, 2):
            sales.cell(number, column, value)
        sales.cell(number, 4).number_format = "0.0%"
    sales.row_dimensions[6].hidden = True
    sales["B5"].comment = Comment("Audit pending", "Bob")
    sales.oddHeader.center.text = "Board copy"
    chart = BarChart()
    chart.title = "Turnover"
    chart.add_data(Reference(sales, 5, 5, 5, 6))
    sales.add_chart(chart, "H2")
    book.create_sheet("Empty")
    book.create_sheet("Old data")["A3"] = "omega"
    book["Old data"].sheet_state = "hidden"
    book.save(path)
    return path


def write_sheet(path, rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, code in dict(formats).items():
        book.active[cell].number_format = code
    book.save(path)
    return path


def write_with_pandoc(path, markdown=HANDBOOK):
    command = [find_program("pandoc"), "-s", "--metadata=pagetitle:Handbook", "-o", path]
    command += ["--mathml"] if path.suffix == ".epub" else []
    subprocess.run(command, input=markdown.encode(), check=True, capture_output=True)
    return path


def save_all_with_libreoffice(sources, ending, profile):
    """Convert files of one folder in one run, since LibreOffice is slow to start."""
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to"]
    options.append("txt:Text (encoded):UTF8" if ending == "txt" else ending)
    command = [find_program("soffice"), *options, "--outdir", sources[0].parent, *sources]
    subprocess.run(command, check=True, capture_output=True)
    return [source.with_suffix(f".{ending}") for source in sources]


def save_with_libreoffice(source, ending, profile):
    return save_all_with_libreoffice([source], ending, profile)[0]


def contents_of(path):
    return read_contents(InputFile(path))


def change_member(path, name, change):
    """Rewrite one member of a zip file."""
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    return write_zip(path, members | {name: change(members[name])})
