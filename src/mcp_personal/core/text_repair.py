"""Typeset text as one would type it: ligatures, accents and words broken at a line's end."""

import re
from unicodedata import normalize

from mcp_personal.core.text import NOT_UTF8


def compose_accents(text: str) -> str:
    """Text as fzf should see it: accents composed, and undecodable bytes replaced."""
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", normalize("NFC", text))


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalize("NFC", text).lower())


BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]+)-\n(?!(?:and|or) \w+-)(\w[\w-]*)")  # Not pre- or post-


def join_broken_word(head: str, tail: str) -> str:
    """The likelier reading of a word that is broken at a line's end."""
    word = head + tail
    one_case = word.isupper() or word[1:].islower()  # Not S-Plus or HTML-based.
    is_one_word = word.isalpha() and one_case and len(head) > 1  # Not POL-358 or x-axis.
    return word if is_one_word else f"{head}-{tail}"


def dehyphenate(text: str) -> str:
    text = text if text.isascii() else re.sub("[\xad\u2010\u2011]\n", "-\n", text)
    return (
        BROKEN_WORD.sub(lambda word: join_broken_word(*word.groups()), text)
        if "-\n" in text
        else text
    )


LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
AS_TYPED = LIGATURES | str.maketrans("‘’“”\xa0", "''\"\" ")


def as_typed(text: str) -> str:
    """Typeset text as a keyboard has it: no ligatures, curly quotes or hard spaces."""
    return text if text.isascii() else compose_accents(text.translate(AS_TYPED))


LETTER_FORMS = (  # Radicals, ligatures, Arabic shapes, wide and narrow letters, maths alphabets.
    "\u0132\u0133\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
    "\uff66-\uff9f\U0001d400-\U0001d7ff"
)
# A tilde or a circumflex counts only inside a word, since URLs and formulas have them too.
LOOSE_ACCENT = re.compile(
    "[¨´][aeiıouy]|ˇ[cenrsz]|˚[au]|¸c|˜(?<=[A-Za-z].)[ano]|ˆ(?<=[A-Za-z].)[aeiıou](?=[a-z])"
)
COMBINING = dict(zip("¨´ˆ˜ˇ˚¸", "\u0308\u0301\u0302\u0303\u030c\u030a\u0327", strict=True))


def repair_text(text: str) -> str:
    """Text as one would type it. Full NFKC would go too far, and quote 10⁶ as 106."""
    text = re.sub("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\u200b]", " ", text)
    if text.isascii():
        return text
    text = re.sub("[\u2010\u2011]|\xad(?=\n)", "-", text)
    text = re.sub("[\xad\u2060-\u2064\ufeff]", "", text)
    text = re.sub(f"[{LETTER_FORMS}]+", lambda forms: normalize("NFKC", forms[0]), text)
    text = LOOSE_ACCENT.sub(attach_accent, text)
    return normalize("NFC", text)


def attach_accent(pair: re.Match[str]) -> str:
    """TeX sets an accent as a character of its own, before the letter."""
    accent, letter = pair[0][0], pair[0][1]
    return letter.replace("ı", "i") + COMBINING[accent]


def one_line(text: str) -> str:
    return " ".join(text.split())
