"""Writes a chart's words and values as lines, and reads the charts of Office files."""

from dataclasses import dataclass, field
from itertools import zip_longest

from mcp_personal.documents.contents import Passage
from mcp_personal.documents.readers.package import XmlElement, count_in, tag_of
from mcp_personal.tables.number_formats import number_format

EMPTY_POINT = "(empty)"
SHORT_SERIES_POINTS = 5  # Up to this many values can be matched to their categories by eye.
MAX_CHART_POINTS = 1_048_576  # As in a sheet's column.


@dataclass
class ChartSeries:
    name: str
    values: list[str]  # A gap is an empty string.
    categories: list[str] = field(default_factory=list)

    @property
    def is_easy_to_count(self) -> bool:
        is_whole = all(self.values) and len(self.values) == len(self.categories)
        has_commas = any(", " in category for category in self.categories)
        return is_whole and len(self.values) <= SHORT_SERIES_POINTS and not has_commas

    def named_values(self) -> str:
        """As in: Jan = 10; Feb = (empty); Mar = 30."""
        if not any(self.categories):
            return ", ".join(value or EMPTY_POINT for value in self.values)
        points = zip_longest(self.categories, self.values, fillvalue="")
        return "; ".join(
            f"{category or EMPTY_POINT} = {value or EMPTY_POINT}"
            for category, value in points
            if category or value
        )


def chart_aside(title: str, axes: list[str], series: list[ChartSeries]) -> list[Passage]:
    lines = [f"Title: {title}"] if title else []
    lines += [f"Axis: {axis}" for axis in axes if axis]
    if series and all(s.is_easy_to_count and s.categories == series[0].categories for s in series):
        lines += [f"Categories: {', '.join(series[0].categories)}"] if series[0].values else []
        values = [", ".join(one.values) for one in series]
    else:
        values = [one.named_values() for one in series]
    for one, text in zip(series, values, strict=True):
        if text or one.name:
            lines.append(f"{one.name or 'Series'}: {text}" if text else f"Series: {one.name}")
    return [Passage(lines, aside="chart")] if lines else []


def chart_passages(root: XmlElement, with_values: bool = True) -> list[Passage]:
    """A chart part. In a workbook the values are those of the cells, and can be left out."""
    title, axes = "", []
    for element in root.iter("{*}title"):
        if tag_of(element.getparent()) == "chart":
            title = chart_label(element)
        else:
            axes.append(chart_label(element))
    series = []
    setting = root.find("{*}date1904")
    is_1904 = setting is not None and setting.get("val", "1") in ("1", "true")
    for element in root.iter("{*}ser", "{*}series") if with_values else []:
        series += office_series(root, element, is_1904)
    passages = chart_aside(title, axes, series)
    typed_labels = [text for label in root.iter("{*}dLbl") if (text := chart_label(label))]
    if typed_labels and passages:
        passages[0].lines.append(f"Labels: {'; '.join(typed_labels)}")
    return passages


def chart_label(element: XmlElement) -> str:
    """A title or a name, which is typed text or else the saved value of a cell."""
    paragraphs = [
        "".join(run.findtext("{*}t", " ") for run in paragraph.iterchildren("{*}r", "{*}br"))
        for paragraph in element.iter("{*}p")
    ]
    text = " ".join(paragraphs).strip() or " ".join(v.text or "" for v in element.iter("{*}v"))
    return " ".join(text.split())


def office_series(root: XmlElement, series: XmlElement, is_1904: bool) -> list[ChartSeries]:
    name = " ".join(map(chart_label, series.iterchildren("{*}tx")))
    sources = {tag_of(child): child for child in series}
    if "dataId" in sources:  # Waterfalls and other newer charts keep their data apart.
        wanted = sources["dataId"].get("val")
        data = [part for item in root.iter("{*}data") if item.get("id") == wanted for part in item]
        sources = {"cat" if part.get("type") == "cat" else "val": part for part in data}

    def points(*tags: str) -> list[str]:
        return next((chart_points(sources[tag], is_1904) for tag in tags if tag in sources), [])

    categories = points("cat", "xVal")
    found = [ChartSeries(name, points("val", "yVal"), categories)]
    if sizes := points("bubbleSize"):
        found.append(ChartSeries(f"{name} (size)".strip(), sizes, categories))
    return found


def chart_points(source: XmlElement, is_1904: bool) -> list[str]:
    """The categories or values, each at its index. Those of several levels read as `2024 Q1`."""
    levels = list(source.iter("{*}lvl")) or [source]
    is_numeric = tag_of(source) == "numDim" or source.find(".//{*}numCache") is not None
    is_numeric = is_numeric or source.find("{*}numLit") is not None
    shared_code = source.findtext(".//{*}formatCode") or levels[0].get("formatCode", "General")
    texts_by_level = []
    for level in levels:
        texts: dict[int, str] = {}
        for point in level.iter("{*}pt"):
            text = " ".join((point.findtext("{*}v") or point.text or "").split())
            if is_numeric:
                text = chart_number(text, point.get("formatCode", shared_code), is_1904)
            texts[count_in(point.get("idx"), len(texts))] = text
        texts_by_level.append(texts)
    count = max((index + 1 for texts in texts_by_level for index in texts), default=0)
    innermost, *outer_levels = texts_by_level
    groups, points = [""] * len(outer_levels), []
    for index in range(min(count, MAX_CHART_POINTS)):
        groups = [texts.get(index, last) for texts, last in zip(outer_levels, groups, strict=True)]
        points.append(" ".join([*reversed(groups), innermost.get(index, "")]).strip())
    return points


def chart_number(text: str, code: str, is_1904: bool) -> str:
    try:
        value = float(text)
    except ValueError:
        return "" if text == "#N/A" else text  # People type #N/A to leave a gap in a line.
    return number_format(code).shown(value, is_1904)
