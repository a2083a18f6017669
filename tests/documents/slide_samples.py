"""A deck in which each slide is one case, with the text that it shows."""

import datetime
import io

import pptx
from lxml import etree
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from documents.office_samples import INCH
from documents.word_samples import NAMESPACES, png_bytes

BLANK_LAYOUT = 6
AREA = (INCH, INCH, 7 * INCH, 5 * INCH)


def slide_run(text, attributes="", settings=""):
    return f"<a:r><a:rPr {attributes}>{settings}</a:rPr><a:t>{text}</a:t></a:r>"


def numbered(text, scheme, depth=0, start=1):
    bullet = f'<a:buFont typeface="+mj-lt"/><a:buAutoNum type="{scheme}" startAt="{start}"/>'
    margin = f'marL="{(depth + 1) * INCH // 2}" indent="-{INCH // 2}"'
    return f'<a:pPr lvl="{depth}" {margin}>{bullet}</a:pPr>{slide_run(text)}'


def text_box(*paragraphs):
    def add(slide):
        body = slide.shapes.add_textbox(*AREA).text_frame._txBody
        body.remove(body[-1])
        for inner in paragraphs:
            body.append(etree.fromstring(f'<a:p xmlns:a="{NAMESPACES["a"]}">{inner}</a:p>'))

    return add


def chart(categories, values, number_format="General"):
    def add(slide):
        data = CategoryChartData(number_format)
        data.categories = categories
        data.add_series("Visits", values)
        slide.shapes.add_chart(XL_CHART_TYPE.LINE, *AREA, data).chart.has_title = False

    return add


def add_scatter_chart(slide):
    data = XyChartData()
    series = data.add_series("Load")
    for point in [(1.5, 7), (4, 9)]:
        series.add_data_point(*point)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *AREA, data).chart.has_title = False


def add_link(slide):
    paragraph = slide.shapes.add_textbox(*AREA).text_frame.paragraphs[0]
    paragraph.text = "Book in "
    label = paragraph.add_run()
    label.text = "the portal"
    label.hyperlink.address = "https://leave.example.org/book"


def add_table(slide):
    table = slide.shapes.add_table(3, 3, *AREA).table
    for index, text in enumerate(["Group", "Item", "Price", "Drinks", "tea", "3", "", "milk", "4"]):
        table.cell(*divmod(index, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))


def add_picture(slide):
    picture = slide.shapes.add_picture(io.BytesIO(png_bytes()), INCH, INCH)
    picture._element.nvPicPr.cNvPr.set("descr", "A red tile")


def add_group(slide):
    group = slide.shapes.add_group_shape()
    for top, text in [(3, "Lower box"), (1, "Upper box")]:
        group.shapes.add_textbox(INCH, top * INCH, 3 * INCH, INCH).text_frame.text = text


MONTHS = ["Jan", "Feb", "Mar", "Apr"]
SLIDE_CASES = {
    "symbols": (
        text_box(
            slide_run("Give 50 ")
            + slide_run("m", "", '<a:latin typeface="Symbol"/>')
            + slide_run("g"),
            slide_run("\uf0fe", "", '<a:sym typeface="Wingdings"/>') + slide_run(" fasting"),
        ),
        "Give 50 µg\n\n☑ fasting",
    ),
    "numbers": (
        text_box(
            numbered("Rent", "arabicPeriod"),
            numbered("garden", "alphaLcParenBoth", depth=1),
            numbered("gutters", "alphaLcParenBoth", depth=1),
            numbered("Repairs", "arabicPeriod"),
            numbered("roof", "alphaLcParenBoth", depth=1),
        ),
        "1. Rent\n  (a) garden\n  (b) gutters\n2. Repairs\n  (a) roof",
    ),
    "numbers from four": (
        text_box(*(numbered(text, "romanUcPeriod", start=4) for text in ("Sell", "Ship"))),
        "IV. Sell\nV. Ship",
    ),
    "raised and lowered": (
        text_box(
            slide_run("10")
            + slide_run("6", 'baseline="30000"')
            + slide_run(" and 101")
            + slide_run("2", 'baseline="-25000"')
        ),
        "10^6 and 101_2",
    ),
    "link": (add_link, "Book in the portal\n> [link] the portal: https://leave.example.org/book"),
    "table": (
        add_table,
        "| Group | Item | Price |\n| --- | --- | --- |\n| Drinks | tea | 3 |\n|  | milk | 4 |",
    ),
    "group": (add_group, "Upper box\n\nLower box"),
    "picture": (add_picture, "> [image] A red tile (image1.png)"),
    "chart with a gap": (
        chart(MONTHS, [10, None, 30, 40]),
        "> [chart] Visits: Jan = 10; Feb = (empty); Mar = 30; Apr = 40",
    ),
    "chart with dates": (
        chart([datetime.date(2025, month, 1) for month in (1, 2)], [12, 19]),
        "> [chart] Categories: 2025-01-01, 2025-02-01\n> Visits: 12, 19",
    ),
    "chart with shares": (
        chart(MONTHS[:2], [0.25, 0.5], "0%"),
        "> [chart] Categories: Jan, Feb\n> Visits: 25%, 50%",
    ),
    "chart of points": (add_scatter_chart, "> [chart] Categories: 1.5, 4\n> Load: 7, 9"),
}


def write_slide_cases(path):
    deck = pptx.Presentation()
    for add, _ in SLIDE_CASES.values():
        add(deck.slides.add_slide(deck.slide_layouts[BLANK_LAYOUT]))
    deck.save(path)
    return path
