"""Gathering phrases into paragraphs, and putting a page's blocks in reading order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from mcp_personal.documents.pdf.layout.phrases import Phrase, PhraseLine
from mcp_personal.documents.pdf.layout.words import LEADER_MARK
from mcp_personal.documents.pdf.tables.steps import BULLETS, LIST_MARKER

MAX_LINE_GAP = 1.55  # Ems between the baselines of a paragraph.
MAX_CODE_LINE_GAP = 2.6  # A listing has blank lines.
OPEN_PARAGRAPHS = 4  # A line may continue any of the last few, where columns are drawn in turns.


@dataclass(frozen=True)
class PageBlock:
    """A paragraph, listing or table: its Markdown, and the phrases that went into it."""

    markdown: str
    phrases: Sequence[Phrase]
    is_layout: bool = False  # It is set out with spaces, since its structure is unsure.

    @cached_property
    def across(self) -> tuple[float, float]:
        """Its left and right edge."""
        return min(p.left for p in self.phrases), max(p.right for p in self.phrases)

    @cached_property
    def down(self) -> tuple[float, float]:
        """Its top and bottom edge."""
        top = min(phrase.baseline - 0.7 * phrase.size for phrase in self.phrases)
        return top, max(phrase.baseline for phrase in self.phrases)


def drawn_lines(phrases: Iterable[Phrase]) -> list[PhraseLine]:
    """Join the phrases that are drawn one after another on a line, unless both are prose."""
    lines: list[PhraseLine] = []
    for phrase in phrases:
        last = lines[-1][-1] if lines else None
        if last and phrase.is_level_with(last) and not are_in_two_columns(last, phrase):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return lines


def are_in_two_columns(one: Phrase, other: Phrase) -> bool:
    return one.is_prose and other.is_prose and other.left - one.right > 1.5 * other.size


def is_code_line(line: PhraseLine) -> bool:
    return all(phrase.is_code for phrase in line)


def is_bold_line(line: PhraseLine) -> bool:
    return all(phrase.is_bold for phrase in line)


def line_size(line: PhraseLine) -> float:
    return max(line, key=lambda phrase: len(phrase.text)).size


def continues_paragraph(paragraph: Sequence[PhraseLine], line: PhraseLine) -> bool:
    above, size, first = paragraph[-1], line_size(line), line[0]
    gap = (line[-1].baseline - above[-1].baseline) / size
    if is_code_line(paragraph[0]) and is_code_line(above):
        return is_code_line(line) and 0 < gap < MAX_CODE_LINE_GAP
    if not 0 < gap < MAX_LINE_GAP or abs(line_size(above) - size) > 0.1 * size:
        return False
    if first.left > above[-1].right or line[-1].right < above[0].left:
        return False
    is_wrapped = above[-1].text.endswith("-") or first.text[0].islower()
    if any(LEADER_MARK in phrase.text for phrase in above) and above[-1].text[-1].isdigit():
        return False
    # A line that was ended on purpose had room for the next word.
    right = max(each[-1].right for each in (*paragraph[-3:], line))
    had_room = right - above[-1].right > first.words[0].right - first.left + 2 * size
    if first.text[0] in BULLETS:
        return False
    if LIST_MARKER.fullmatch(first.words[0].text):
        is_apart = len(first.words) == 1 and len(line) > 1
        is_in_list = LIST_MARKER.fullmatch(paragraph[0][0].words[0].text)
        if is_apart or (is_in_list and first.left < paragraph[0][0].left + size / 2):
            return False
    if is_wrapped:
        return not had_room or above[-1].right > (above[0].left + right) / 2
    is_indented = len(paragraph) > 1 and first.left - above[0].left > 0.8 * size
    return not had_room and not is_indented and is_bold_line(above) == is_bold_line(line)


def gather_paragraphs(phrases: Iterable[Phrase]) -> list[list[PhraseLine]]:
    paragraphs: list[list[PhraseLine]] = []
    for line in drawn_lines(phrases):
        recent = reversed(paragraphs[-OPEN_PARAGRAPHS:])
        above = next((each for each in recent if is_above(each[-1], line)), None)
        if above and continues_paragraph(above, line):
            above.append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def is_above(upper: PhraseLine, lower: PhraseLine) -> bool:
    if is_code_line(upper) and is_code_line(lower):
        return True  # However far it is indented.
    return upper[0].left < lower[-1].right and lower[0].left < upper[-1].right


def cut_at_gaps(
    blocks: Sequence[PageBlock], extent: Callable[[PageBlock], tuple[float, float]]
) -> list[list[PageBlock]]:
    """Split the blocks into groups, wherever a straight line can pass between them."""
    parts: list[list[PageBlock]] = []
    reach = 0.0
    for block in sorted(blocks, key=extent):
        start, end = extent(block)
        if not parts or start > reach:
            parts.append([])
            reach = end
        parts[-1].append(block)
        reach = max(reach, end)
    return parts


def page_columns(blocks: Sequence[PageBlock]) -> list[list[PageBlock]]:
    return cut_at_gaps(blocks, lambda block: block.across)


def is_lone_line(band: Sequence[PageBlock], above: Sequence[PageBlock]) -> bool:
    """Whether a band is one line, well below the rest."""
    top, bottom = min(block.down[0] for block in band), max(block.down[1] for block in band)
    size = band[0].phrases[0].size
    return bottom - top < size < top - max(block.down[1] for block in above) - size / 2


def reading_order(blocks: Sequence[PageBlock]) -> list[PageBlock]:
    """Top to bottom, but a stretch of the page that is set in columns goes column by column."""
    bands = cut_at_gaps(blocks, lambda block: block.down)
    stretches: list[list[PageBlock]] = []
    for band in bands:
        in_columns = stretches and len(page_columns(stretches[-1])) > 1
        is_footer = band is bands[-1] and stretches and is_lone_line(band, stretches[-1])
        if in_columns and not is_footer and len(page_columns(stretches[-1] + band)) > 1:
            stretches[-1] += band
        else:
            stretches.append(band)
    ordered: list[PageBlock] = []
    for stretch in stretches:
        if len(columns := page_columns(stretch)) > 1:
            ordered += chain.from_iterable(map(reading_order, columns))
        else:
            ordered += sorted(stretch, key=lambda block: block.phrases[0].order)
    return ordered
