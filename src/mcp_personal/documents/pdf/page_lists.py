"""Page lists as callers write them, such as `v-vii,1,5-8`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief

MAX_PAGES_CHARS = 10_000
PHYSICAL_PREFIX = re.compile(r"(?i)physical(?: pages?)? ?(?=[0-9])")


def plain_dashes(text: str) -> str:
    return re.sub(r" ?[-\u2010-\u2015\u2212] ?", "-", " ".join(text.split()))


@dataclass(frozen=True)
class Numbering:
    """Turns what a caller calls pages into 0-based indices."""

    labels: Sequence[str]
    base: int | None = None  # Set to take numbers as physical, counted from this one.
    # Gives the index of the page that has a number printed on it.
    find_printed: Callable[[int], int | None] = lambda number: None
    noun: str = "page"
    owner: str = "PDF"

    @cached_property
    def by_label(self) -> dict[str, list[int]]:
        pages = defaultdict(list)
        for index, label in enumerate(self.labels if self.base is None else []):
            pages[(label if label.isalnum() else plain_dashes(label)).casefold()].append(index)
        return dict(pages)

    def is_label(self, text: str) -> bool:
        return text.casefold() in self.by_label

    def index_of_label(self, label: str) -> int:
        pages = self.by_label[label.casefold()]
        pages = [index for index in pages if plain_dashes(self.labels[index]) == label] or pages
        if len(pages) > 1:
            warn(
                f"The label {label} is on physical pages {page_list(pages)}; the first was used. "
                f'For another, write "physical {pages[1] + 1}", which is what one_based=true does.'
            )
        return pages[0]

    def ends_by_label(self, item: str) -> tuple[int, int] | None:
        """The first and last index of an item such as `iv`, `T-1-ii` or `all`."""
        final = len(self.labels) - 1
        if self.is_label(item):
            return self.index_of_label(item), self.index_of_label(item)
        if item.lower() == "all":
            return 0, final
        if item.lower() == "last":
            return final, final
        # A label may have a hyphen in it, so try each hyphen as the one that makes the range.
        for cut in (index for index, char in enumerate(item) if char == "-"):
            first, last = item[:cut], item[cut + 1 :]
            if self.is_label(first) and self.is_label(last):
                return self.index_of_label(first), self.index_of_label(last)
            if self.is_label(first) and last.lower() in ("", "last"):
                return self.index_of_label(first), final
        return None

    def ends_by_number(self, item: str) -> tuple[int, int] | None:
        """The first and last index of an item such as `5-8`, whose numbers are no labels."""
        if not (found := re.fullmatch(r"(?i)([0-9]{1,99})(?:-([0-9]{1,99})|(-|-last))?", item)):
            return None
        numbers = int(found[1]), int(found[2] or found[1])
        base = 1 if self.base is None else self.base
        first, last = (number - base for number in numbers)
        if self.base is None and max(numbers) <= len(self.labels):
            warn(f"{item} is not among the page labels, so it was taken as physical pages.")
        elif self.base is None:
            printed_first, printed_last = map(self.find_printed, numbers)
            if printed_first is not None and printed_last is not None:
                first, last = printed_first, printed_last
        if found[3]:  # Up to the end.
            last = max(last, len(self.labels) - 1)
        return first, last

    def span(self, item: str) -> range:
        if not (ends := self.ends_by_label(item) or self.ends_by_number(item)):
            problem = f"is no {self.noun} or range. Write 5-8 (labels or numbers), 5-, last or all"
        elif ends[0] > ends[1]:
            problem = "is reversed"
        elif ends[0] < 0 or ends[1] >= len(self.labels):
            problem = "is out of range"
        else:
            return range(ends[0], ends[1] + 1)
        owner = self.owner if self.noun == "page" else "file"
        raise ToolError(
            f"{brief(item, 80)!r} {problem}. The {owner} has {len(self.labels)} {self.noun}s, "
            f"labelled {brief(label_ranges(self.labels), 600)}."
        )

    def indices(self, pages: str) -> list[int]:
        if len(pages) > MAX_PAGES_CHARS:
            raise ToolError(f"pages is over {MAX_PAGES_CHARS:,} characters. Use ranges, as in 5-8.")
        whole = plain_dashes(pages)
        if (physical := PHYSICAL_PREFIX.match(whole)) and not self.is_label(whole):
            return replace(self, base=1).indices(whole[physical.end() :])
        items = [whole] if self.is_label(whole) else [item.strip() for item in whole.split(",")]
        spans = [self.span(item) for item in list(filter(None, items)) or [""]]
        return list(dict.fromkeys(chain.from_iterable(spans)))


def label_ranges(labels: Sequence[str]) -> str:
    """Labels in short, as `T-1 to T-2, i to iv, 1 to 107`."""

    def series(entry: tuple[int, str]) -> object:
        """What the labels of one unbroken series have in common."""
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


def physical_pages(indices: Iterable[int]) -> str:
    """The subject of a warning, such as `Physical page 3-5,9`. The pages are put in order."""
    return f"Physical page {brief(page_list(sorted(indices)), 200)}"
