"""What to call a document in a citation. Its metadata is often left over from another file."""

import re

from mcp_personal.core.text_repair import words_in
from mcp_personal.library.text.name_tokens import cover_of
from mcp_personal.words.stop_words import STOP_WORDS

PLACEHOLDER_TITLE = re.compile(
    r"(?i)\(?(untitled|anonymous|unknown|unspecified|none|no title|title|(new )?document|slide"
    r"|(powerpoint )?presentation)([ -](document|presentation))?[ -]*\d*\)?"
    r"|microsoft \w+ - .*|.*\.(docx?|pptx?|xlsx?|odt|rtf|pdf|dvi|tex|ps|indd|qxd|txt|html?)"
)
MIN_JUDGING_WORDS = 5  # A first page with fewer, such as a picture, cannot speak against a title.
MIN_CONFIRMED_SHARE = 0.75  # Of a title's words.


def choose_title(given: str | None, first_heading: str | None, file_name: str) -> str:
    """A document's own title, unless it is missing, a serial number or a program's placeholder."""
    if not given or re.fullmatch(r"[\d\W_]{9,}", given):
        return file_name
    if PLACEHOLDER_TITLE.fullmatch(given):
        return first_heading or file_name
    return given


def is_confirmed_title(title: str, first_page: str, file_name: str) -> bool:
    """Whether most of a title's words are in the file's name, at the top of the first page, or
    side by side further down. Words that are scattered over the page prove nothing."""
    page_words, wanted = words_in(first_page), set(words_in(title)) - STOP_WORDS
    if len(page_words) < MIN_JUDGING_WORDS:
        return True
    needed = MIN_CONFIRMED_SHARE * len(wanted)
    top = "".join(words_in(f"{file_name} {cover_of(first_page)}"))  # Spaces may differ: BESTBUY.
    if sum(word in top for word in wanted) >= needed:
        return True
    width = 2 * len(words_in(title))
    stretches = (page_words[start : start + width] for start in range(len(page_words)))
    return any(len(wanted.intersection(stretch)) >= needed for stretch in stretches)


def citable_title(given: str, first_heading: str | None, first_page: str, file_name: str) -> str:
    """The title to cite, given that of the metadata. Empty if the file's name serves better."""
    title = choose_title(given, first_heading, "")
    if title != given or is_confirmed_title(title, first_page, file_name):
        return title
    return "" if any(map(str.isalpha, file_name)) else first_heading or ""
