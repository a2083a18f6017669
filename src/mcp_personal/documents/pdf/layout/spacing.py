"""Phrases as plain text that keeps their columns and indentation."""

from collections.abc import Sequence
from statistics import median

from mcp_personal.documents.pdf.layout.phrases import Phrase, level_lines

MAX_LAYOUT_COLUMNS = 400
BLANK_LINE_GAP = 1.7  # Ems between baselines.


def layout_text(phrases: Sequence[Phrase]) -> str:
    if not phrases:
        return ""
    left = min(phrase.left for phrase in phrases)
    width = max(phrase.right for phrase in phrases) - left
    widths = [(word.right - word.left) / len(word.text) for each in phrases for word in each.words]
    column_width = max(median(widths), width / MAX_LAYOUT_COLUMNS, 0.1)
    if not all(phrase.is_code for phrase in phrases):
        column_width *= 0.85  # Leave room for lines of narrow letters.
    texts: list[str] = []
    above = None
    for line in level_lines(phrases):
        if above and line[0].baseline - above.baseline > BLANK_LINE_GAP * line[0].size:
            texts.append("")
        text, above = "", line[0]
        for phrase in line:
            text = f"{text}  " if text else ""
            text = text.ljust(round((phrase.left - left) / column_width)) + phrase.text
        texts.append(text)
    return "\n".join(texts)


def fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"
