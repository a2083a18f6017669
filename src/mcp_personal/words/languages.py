"""Telling a text's language by its function words, such as `der`, `para` and `что`."""

from collections import Counter, defaultdict
from collections.abc import Set
from functools import cache

ENGLISH = "en"
UNKNOWN_LANGUAGE = "und"
# Snowball's name for each language that can be told. Of two that fit a text alike, the first wins.
SNOWBALL_NAMES = {
    ENGLISH: "english",
    "es": "spanish",
    "de": "german",
    "fr": "french",
    "pt": "portuguese",
    "ru": "russian",
    "ar": "arabic",
    "hi": "hindi",
    "it": "italian",
    "tr": "turkish",
    "nl": "dutch",
    "pl": "polish",
    "id": "indonesian",
    "fa": "persian",
    "el": "greek",
    "sv": "swedish",
    "cs": "czech",
    "ro": "romanian",
    "hu": "hungarian",
    "da": "danish",
    "no": "norwegian",
    "fi": "finnish",
    "hr": "serbian",
    "ca": "catalan",
    "lt": "lithuanian",
    "et": "estonian",
    "hy": "armenian",
    "eu": "basque",
    "ga": "irish",
}
SURELY_ENGLISH = frozenset(["the", "and", "that", "with", "this", "from", "which", "are", "is"])
WORDS_PER_FUNCTION_WORD = 40  # Fewer than one in so many different words may be there by chance.


@cache
def common_words(language: str) -> frozenset[str]:
    """A language's function words. The lists are generous, and hold some nouns and verbs too."""
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


@cache
def languages_by_common_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language in SNOWBALL_NAMES:
        for word in common_words(language):
            if len(word) > 1 or not word.isascii():  # A lone letter may be a variable.
                languages[word].append(language)
    return dict(languages)


def detect_language(words: Set[str]) -> str | None:
    """The language of a text, given its words in lower case. None if it is no prose."""
    if len(words & SURELY_ENGLISH) > 1 + len(words) / WORDS_PER_FUNCTION_WORD:
        return ENGLISH  # The usual case needs no lists.
    table = languages_by_common_word()
    votes = Counter(language for word in words & table.keys() for language in table[word])
    best = max(SNOWBALL_NAMES, key=votes.__getitem__)
    return best if votes[best] > len(words) / WORDS_PER_FUNCTION_WORD else None
