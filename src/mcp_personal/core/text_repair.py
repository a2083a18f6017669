"""Typeset text as one would type it: ligatures, drawn accents and words broken at a line's end.

The library stores what `repair_text` and `dehyphenate` return, so a change to either of them is a
change to its index format.
"""

import re
from collections.abc import Container, Iterator
from unicodedata import normalize

from mcp_personal.core.text import NOT_UTF8

LETTER_FORMS = (  # Radicals, ligatures, Arabic shapes, wide and narrow letters, maths alphabets.
    "\u0132\u0133\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
    "\uff66-\uff9f\U0001d400-\U0001d7ff"
)
# A tilde or a circumflex counts only inside a word, since URLs and formulas have them too.
DRAWN_ACCENT = re.compile(
    "[¨´][aeiıouy]|ˇ[cenrsz]|˚[au]|¸c|˜(?<=[A-Za-z].)[ano]|ˆ(?<=[A-Za-z].)[aeiıou](?=[a-z])"
)
COMBINING_ACCENTS = dict(zip("¨´ˆ˜ˇ˚¸", "\u0308\u0301\u0302\u0303\u030c\u030a\u0327", strict=True))
# Neither `pre- or post-war` nor `Ein- und Ausgabe` has one.
BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]+)-\n(?!(?:and|or) \w+-|(?:und|oder) )(\w[\w-]*)")
MAY_NEED_REPAIR = re.compile(
    f"[\u2010\u2011\xad\u2060-\u2064\ufeff{LETTER_FORMS}{''.join(COMBINING_ACCENTS)}]"
)
KEYBOARD_FORMS = {"‘": "'", "’": "'", "“": '"', "”": '"', "\xa0": " ", "\u202f": " "}


def attach_accent(pair: re.Match[str]) -> str:
    """TeX sets an accent as a character of its own, before the letter."""
    accent, letter = pair[0][0], pair[0][1]
    return letter.replace("ı", "i") + COMBINING_ACCENTS[accent]


def repair_text(text: str) -> str:
    """Plain letters, and nothing invisible. Full NFKC would go too far, and quote 10⁶ as 106."""
    text = re.sub("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\u200b]", " ", text)
    if text.isascii():
        return text
    if MAY_NEED_REPAIR.search(text):  # On most pages, only quotes and dashes are not ASCII.
        text = re.sub("[\u2010\u2011]|\xad(?=\n)", "-", text)
        text = re.sub("[\xad\u2060-\u2064\ufeff]", "", text)
        text = re.sub(f"[{LETTER_FORMS}]+", lambda forms: normalize("NFKC", forms[0]), text)
        text = DRAWN_ACCENT.sub(attach_accent, text)
    return normalize("NFC", text)


def find_broken_words(text: str) -> Iterator[re.Match[str]]:
    """Each match of BROKEN_WORD. It is tried only near a hyphen, which is many times faster."""
    end = 0
    while (hyphen := text.find("-\n", end)) >= 0:
        start = max(end, text.rfind(" ", end, hyphen))
        if not (word := BROKEN_WORD.search(text, start)):
            return
        yield word
        end = word.end()


def join_broken_word(head: str, tail: str) -> str:
    """The likelier reading of a word that is broken at a line's end."""
    word = head + tail
    one_case = word.isupper() or word[1:].islower()  # Not S-Plus or HTML-based.
    is_one_word = word.isalpha() and one_case and len(head) > 1  # Not POL-358 or x-axis.
    return word if is_one_word else f"{head}-{tail}"


def dehyphenate(text: str, compounds: Container[str] = ()) -> str:
    """Rejoin the words that a hyphen breaks at a line's end, in text from `repair_text`.
    Those in `compounds`, which are in lower case, keep their hyphen."""
    parts, end = [], 0
    for word in find_broken_words(text):
        compound = "-".join(word.groups())
        joined = compound if compound.lower() in compounds else join_broken_word(*word.groups())
        parts += [text[end : word.start()], joined]
        end = word.end()
    return "".join([*parts, text[end:]])


def as_typed(text: str) -> str:
    """Repaired text with a keyboard's quotes and spaces, for searching. It keeps every line."""
    text = repair_text(text)
    for typeset, typed in KEYBOARD_FORMS.items():
        text = text.replace(typeset, typed)
    return text


def compose_accents(text: str) -> str:
    """Text as fzf should see it: accents composed, and undecodable bytes replaced."""
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", normalize("NFC", text))


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalize("NFC", text).lower())


def one_line(text: str) -> str:
    return " ".join(text.split())
