"""Preparing text for SQLite's tokenizer."""

import re
from collections.abc import Iterator

from mcp_personal.core.text_repair import find_broken_words, join_broken_word

NEIGHBOUR_CHARS = 50
LETTERS = re.compile(r"[^\W\d_]{2,}")


# SQLite's tokenizer knows only spaces and punctuation, so pages and queries alike get invisible
# marks that steer it. They are part of the index format.

GAP, PLUSES, SHARP = "\u200b", "\u2064", "\u2063"
UNSPACED = (  # Thai, Lao, Burmese, Khmer, kana, Han; and Hangul, whose particles cling to words.
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
# A run of letters and of the vowel signs that `\w` lacks: Hebrew's, Arabic's and those of India.
SPACED_WORD = re.compile(
    r"(?:[^\W\d_]+|[\u0300-\u036f\u05b0-\u05bd\u064b-\u0655\u0900-\u0963\u0980-\u0dff])++"
)
FOOTNOTED_WORD = re.compile(r"\b([^\W\d¹²³⁰-⁹_]{4,}+)[0-9¹²³⁰-⁹]{1,3}\b")
DIGIT_AFTER_WORD = re.compile(r"[0-9¹²³⁰-⁹](?<=[^\W\d_]{4}.)")  # A quick test for the above.
# The tokenizer drops accents, but takes these for letters of their own.
PLAIN_LETTERS: dict[int, int | str] = {
    **str.maketrans("łŁøØđĐðÐħĦı", "lLoOdDdDhHi"),
    **str.maketrans({"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "ß": "ss"}),
}
SPECIAL_LETTER = re.compile(f"[{''.join(map(chr, PLAIN_LETTERS))}]")


def plain_readings(text: str) -> list[str]:
    """The lines that have such letters, as a keyboard without them would type: Lodz for Łódź."""
    if not SPECIAL_LETTER.search(text):
        return []
    lines = filter(SPECIAL_LETTER.search, text.split("\n"))
    return [line.translate(PLAIN_LETTERS) for line in lines]


def other_readings(text: str) -> Iterator[str]:
    """What else the page may say: a broken word's hyphen can belong to it or not, and a number
    can be a footnote mark. Each comes with its neighbours, so that a phrase finds it too."""

    def in_place(word: re.Match[str], reading: str) -> str:
        before = text[max(0, word.start() - NEIGHBOUR_CHARS) : word.start()].split()[1:]
        after = text[word.end() : word.end() + NEIGHBOUR_CHARS].split()[:-1]
        return " ".join([*before[-2:], reading, *after[:2]])

    for word in find_broken_words(text):
        head, tail = word.groups()
        if (head[-1] + tail[0]).isalpha():
            is_joined = join_broken_word(head, tail) == head + tail
            yield in_place(word, f"{head}-{tail}" if is_joined else head + tail)
    if DIGIT_AFTER_WORD.search(text):
        yield from (in_place(word, word[1]) for word in FOOTNOTED_WORD.finditer(text))


def add_token_marks(text: str) -> str:
    """Make a word of each character of an unspaced script, and tell C++ and C# from C."""
    text = re.sub(r"\+(?<=(?<![A-Za-z0-9])[A-Za-z]\+)\+", f"{PLUSES}++{GAP}", text)
    text = re.sub(r"#(?<=(?<![A-Za-z0-9])[A-Za-z]#)", f"{SHARP}#", text)
    return re.sub(f"[{UNSPACED}]+", lambda run: GAP + GAP.join(run[0]) + GAP, text)


def strip_token_marks(text: str) -> str:
    return text.replace(GAP, "").replace(PLUSES, "").replace(SHARP, "")


def phrase(term: str) -> str:
    """A term as FTS5 takes it, so that no text is ever syntax."""
    return '"' + add_token_marks(term).replace('"', " ") + '"'


def embedded_words(text: str) -> str:
    """What a page's vectors are made of: its words, less the numbers."""
    return " ".join(filter(LETTERS.search, text.split()))
