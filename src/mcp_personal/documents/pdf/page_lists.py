"""Page lists as callers write them, such as `v-vii,1,5-8`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief

MAX_PAGES_CHARS = 10_000


def plain_dashes(text: str) -> str:
    return re.sub(r" ?[-\u2010-\u2015\u2212] ?", "-", " ".join(text.split()))


@dataclass(frozen=True)
class Numbering:
    """Turns what a caller calls pages into 0-based indices."""

    labels: Sequence[str]
    base: int | None = None  # Set to take numbers as physical, counted from this one.

    @cached_property
    def by_label(self) -> dict[str, list[int]]:
        pages = defaultdict(list)
        for index, label in enumerate(self.labels if self.base is None else []):
            pages[(label if label.isalnum() else plain_dashes(label)).casefold()].append(index)
        return dict(pages)

    def page_with(self, label: str) -> int:
        pages = self.by_label[label.casefold()]
        pages = [index for index in pages if plain_dashes(self.labels[index]) == label] or pages
        if len(pages) > 1:
            warn(
                f"The label {label} is on physical pages {page_list(pages)}; the first was used. "
                "For another, give its number with one_based=true."
            )
        return pages[0]

    def ends(self, item: str) -> tuple[int, int] | None:
        if item.casefold() in self.by_label:
            return self.page_with(item), self.page_with(item)
        for cut in (index for index, char in enumerate(item) if char == "-"):
            first, last = item[:cut], item[cut + 1 :]
            if first.casefold() in self.by_label and last.casefold() in self.by_label:
                return self.page_with(first), self.page_with(last)
        if not (numbers := re.fullmatch(r"([0-9]{1,99})(?:-([0-9]{1,99}))?", item)):
            return None
        if self.base is None and int(numbers[2] or item) <= len(self.labels):
            warn(f"{item} is not among the page labels, so it was taken as physical pages.")
        base = 1 if self.base is None else self.base
        return int(numbers[1]) - base, int(numbers[2] or numbers[1]) - base

    def span(self, item: str) -> range:
        if not (ends := self.ends(item)):
            problem = "is no page or range. A range is two labels or two numbers, as in 5-8"
        elif ends[0] > ends[1]:
            problem = "is reversed"
        elif ends[0] < 0 or ends[1] >= len(self.labels):
            problem = "is out of range"
        else:
            return range(ends[0], ends[1] + 1)
        raise ToolError(
            f"{brief(item, 80)!r} {problem}. The PDF has {len(self.labels)} pages, labelled "
            f"{brief(label_ranges(self.labels), 600)}."
        )

    def indices(self, pages: str) -> list[int]:
        if len(pages) > MAX_PAGES_CHARS:
            raise ToolError(f"pages is over {MAX_PAGES_CHARS:,} characters. Use ranges, as in 5-8.")
        whole = plain_dashes(pages)
        items = [whole] if whole.casefold() in self.by_label else whole.split(",")
        spans = [self.span(item) for item in list(filter(None, map(str.strip, items))) or [""]]
        return list(dict.fromkeys(chain.from_iterable(spans)))


def label_ranges(labels: Sequence[str]) -> str:
    """Labels in short, as `T-1 to T-2, i to iv, 1 to 107`."""

    def series(entry: tuple[int, str]) -> object:
        index, label = entry
        if numbered := re.fullmatch(r"(.*?)([0-9]{1,18})", label):
            return numbered[1], int(numbered[2]) - index
        return label.isupper() if re.fullmatch(r"(?i)[ivxlcdm]+", label) else label

    runs = ([label for _, label in run] for _, run in groupby(enumerate(labels), series))
    return ", ".join(" to ".join(dict.fromkeys([run[0], run[-1]])) for run in runs)


def page_list(indices: Iterable[int]) -> str:
    """Indices as a `pages` value of 1-based numbers, such as `3-5,9`."""
    runs = groupby(enumerate(indices), lambda entry: entry[1] - entry[0])
    numbers = ([str(index + 1) for _, index in run] for _, run in runs)
    return ",".join("-".join(dict.fromkeys([run[0], run[-1]])) for run in numbers)
