"""Snowball stems, by which `redirects` finds `redirected`."""

from collections.abc import Iterable


def stem_words(words: Iterable[str], language: str = "english") -> list[str]:
    """The stem of each word, which must be in lower case. `language` is a name of Snowball's."""
    import Stemmer

    # Threads cannot share a stemmer, and a new one without a cache costs a microsecond.
    return list(Stemmer.Stemmer(language, 0).stemWords(words))
