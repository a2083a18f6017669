"""Reads the chart in an OpenDocument text or presentation, which is a document of its own."""

import re

from mcp_personal.documents.contents import Passage
from mcp_personal.documents.readers.charts import ChartSeries, chart_aside, chart_number
from mcp_personal.documents.readers.package import (
    XmlElement,
    attribute_of,
    count_in,
    tag_of,
    text_in,
)
from mcp_personal.tables.grids import CellRange

CHART_CELL = re.compile(r"\.(\$?[A-Z]+\$?\d+)")  # As in local-table.$B$2:.$B$5.
MAX_CHART_COLUMNS = 1_024
FORMAT_CODES_BY_STYLE = {"date-style": "yyyy-mm-dd", "percentage-style": "0.##%"}


def odf_chart(root: XmlElement, chart: XmlElement) -> list[Passage]:
    grid = [
        [
            cell
            for cell in row
            for _ in range(
                min(count_in(attribute_of(cell, "number-columns-repeated")), MAX_CHART_COLUMNS)
            )
        ]
        for row in chart.iter("{*}table-row")
    ]

    def points(address: str, code: str = "General") -> list[str]:
        if not (area := CellRange.parse(":".join(CHART_CELL.findall(address)))):
            return []
        rows = grid[area.top - 1 : area.bottom]
        return [odf_chart_cell(x, code) for row in rows for x in row[area.left : area.right + 1]]

    def range_in(element: XmlElement, tag: str) -> str:
        found = (attribute_of(x, "cell-range-address") for x in element.iter(f"{{*}}{tag}"))
        return next(found, "")

    axes = list(chart.iter("{*}axis"))
    codes = {attribute_of(axis, "name"): axis_format(root, axis) for axis in axes}
    categories = points(range_in(chart, "categories"), codes.get("primary-x", "General"))
    series = []
    for element in chart.iter("{*}series"):
        name = " ".join(points(attribute_of(element, "label-cell-address")))
        code = codes.get(attribute_of(element, "attached-axis", "primary-y"), "General")
        values = points(attribute_of(element, "values-cell-range-address"), code)
        categories = points(range_in(element, "domain")) or categories
        series.append(ChartSeries(name, values, categories))
    if not any(one.values for one in series) and grid:  # Its ranges are those of another table.
        heads, *rows = [[odf_chart_cell(cell, "General") for cell in row] for row in grid]
        labels, *columns = list(map(list, zip(*rows, strict=False))) or [[]]
        series = [ChartSeries(*named, labels) for named in zip(heads[1:], columns, strict=False)]
    return chart_aside(odf_title(chart), list(map(odf_title, axes)), series)


def odf_title(element: XmlElement) -> str:
    titles = element.iterchildren("{*}title", "{*}subtitle", "{*}footer")
    return " ".join(word for title in titles for line in title for word in text_in(line).split())


def odf_chart_cell(cell: XmlElement, code: str) -> str:
    if value := attribute_of(cell, "value"):
        return "" if value.lower() == "nan" else chart_number(value, code, is_1904=False)
    paragraphs = " ".join(map(text_in, cell.iter("{*}p")))
    return attribute_of(cell, "date-value") or " ".join(paragraphs.split())


def axis_format(root: XmlElement, axis: XmlElement) -> str:
    """The number format of an axis, as far as it changes what a value means."""
    styles = {attribute_of(x, "name"): x for x in root.iterfind("{*}automatic-styles/*")}
    style = styles.get(attribute_of(axis, "style-name"))
    numbers = None if style is None else styles.get(attribute_of(style, "data-style-name"))
    if numbers is not None and tag_of(numbers) in FORMAT_CODES_BY_STYLE:
        return FORMAT_CODES_BY_STYLE[tag_of(numbers)]
    return "yyyy-mm-dd" if attribute_of(axis, "axis-type") == "date" else "General"
