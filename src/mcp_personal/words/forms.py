"""The words of a vocabulary that may be meant by a typed word: inflected, compound or misspelt."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from mcp_personal.words.languages import SNOWBALL_NAMES
from mcp_personal.words.stems import stem_words

# Accents, Hebrew and Arabic vowel signs, Arabic's stretching stroke and Devanagari's nukta.
OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0655\u0670\u093c]")
LETTER_VARIANTS = {"ı": "i", "ł": "l", "ø": "o", "đ": "d", "ة": "ه", "ى": "ي"}
MIN_SHARED_LETTERS = 4  # Words that share fewer are not related.
MIN_COMPOUND_PART = 5  # A shorter word is often inside another by chance, as `rate` in `pirate`.
RELATED_SHARE = 0.6  # A related word has this much of a stem, from its start.
MAX_WORD_FORMS = 40
TWO_TYPOS_LETTERS = 8  # A word of so many letters may have two typos, and a shorter one only one.


class WordForms(NamedTuple):
    inflected: list[str]  # With the same stem: Passwörter for Passwort.
    compounds: list[str]  # With the whole stem inside: Rootpasswort.
    related: list[str]  # With the start of the stem inside, which makes up for a stemmer's misses.


def fold_letters(text: str) -> str:
    """Text in lower case, less the marks that people leave out when they type."""
    folded = OPTIONAL_MARKS.sub("", normalize("NFD", text.casefold()))
    for letter, plain in LETTER_VARIANTS.items():
        folded = folded.replace(letter, plain)
    return folded


def has_root(word: str, root: str) -> bool:
    """A short root must stand near the start, behind no more than a prefix such as `ge` or `ال`."""
    if len(root) < MIN_SHARED_LETTERS:
        return len(root) == MIN_SHARED_LETTERS - 1 and word.startswith(root)
    return len(root) >= MIN_COMPOUND_PART or word.find(root) < MIN_SHARED_LETTERS


class Vocabulary:
    """The words that some texts of one language have, in lower case."""

    def __init__(self, language: str, words: list[str]) -> None:
        self.language = language
        self.words = words

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The words, by their folded letters."""
        spellings: dict[str, list[str]] = {}
        folded_words = fold_letters(" ".join(self.words)).split(" ")
        for folded, word in zip(folded_words, self.words, strict=True):
            spellings.setdefault(folded, []).append(word)
        return spellings

    @cached_property
    def folded_lines(self) -> str:
        """One string, which can be searched much faster than a list."""
        return "\n".join(["", *self.spellings, ""])

    def containing(self, letters: str) -> list[str]:
        """The folded words that have these folded letters in one run."""
        text, found = self.folded_lines, []
        place = text.find(letters) if letters else -1
        while place >= 0:
            end = text.index("\n", place)
            found.append(text[text.rindex("\n", 0, place) + 1 : end])
            place = text.find(letters, end)
        return found

    def spelt(self, folded_words: Iterable[str]) -> list[str]:
        return [word for folded in folded_words for word in self.spellings.get(folded, [])]

    def stems(self, words: list[str]) -> list[str]:
        if self.language in SNOWBALL_NAMES:
            words = stem_words(words, SNOWBALL_NAMES[self.language])
        return fold_letters(" ".join(words)).split(" ") if words else []

    def forms_of(self, typed: str) -> WordForms:
        """Each list has the words nearest in length first."""
        folded = fold_letters(typed)
        same = self.spelt([folded])
        stem = self.stems(same or [typed.lower().replace("i\u0307", "i")])[0]
        candidates = self.spelt(self.containing(stem[:MIN_SHARED_LETTERS]))
        pairs = zip(candidates, self.stems(candidates), strict=True)
        inflected = same + [word for word, other_stem in pairs if other_stem == stem]
        compounds = self.spelt(self.containing(stem)) if len(stem) >= MIN_COMPOUND_PART else []
        root = stem[: max(MIN_SHARED_LETTERS, round(RELATED_SHARE * len(stem)))]
        related = self.spelt(word for word in self.containing(root) if has_root(word, root))

        def nearest(words: list[str]) -> list[str]:
            return sorted(set(words), key=lambda w: (abs(len(w) - len(typed)), w))[:MAX_WORD_FORMS]

        return WordForms(nearest(inflected), nearest(compounds), nearest(related))

    def parts_of(self, compound: str) -> list[str]:
        """The longest known words that a word begins and ends with: root and passwort."""
        folded = fold_letters(compound)
        cuts = range(MIN_SHARED_LETTERS, len(folded) - MIN_SHARED_LETTERS + 1)
        heads = self.spelt(folded[:cut] for cut in reversed(cuts))
        tails = self.spelt(folded[cut:] for cut in cuts)
        return heads[:1] + tails[:1] if tails else []

    def near_spellings(self, typed: str) -> dict[str, int]:
        """The words that a typo or two would turn into `typed`, each with that number."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        typos = 2 if len(typed) >= TWO_TYPOS_LETTERS else 1
        found = process.extract(
            typed.lower(), self.words, scorer=OSA.distance, score_cutoff=typos, limit=MAX_WORD_FORMS
        )
        return {word: int(distance) for word, distance, _ in found}
