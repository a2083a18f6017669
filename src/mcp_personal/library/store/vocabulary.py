"""The words that the index holds, by language. Queries are inflected and corrected from them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.tokens import GAP, SPACED_WORD
from mcp_personal.words.forms import Vocabulary
from mcp_personal.words.languages import ENGLISH, UNKNOWN_LANGUAGE, detect_language

MIN_LISTED_LETTERS = 3
MAX_LISTED_LETTERS = 40
NON_LATIN = re.compile("[\u0370-\u1dff\u1f00-\u1fff]")
# The vocabularies that were last used, each with the value of `state.words` that it was read at.
LOADED_VOCABULARIES: dict[str, tuple[str, Vocabulary]] = {}


class DocumentWords:
    """Collects the words of one document, page by page."""

    def __init__(self) -> None:
        self.language = ENGLISH  # A page without function words has that of the page before.
        self.runs: defaultdict[str, set[str]] = defaultdict(set)  # Words, with their punctuation.

    def add_page(self, text: str, language: str | None = None) -> str:
        """Add a page's stored text, and return its language."""
        runs = set(text.replace(GAP, " ").lower().split())
        self.language = language or detect_language(runs) or self.language
        self.runs[self.language] |= runs
        return self.language

    def rows(self) -> list[tuple[str, str]]:
        """Pairs of a language and a word."""
        rows = set()
        for language, runs in self.runs.items():
            for word in SPACED_WORD.findall(" ".join(runs)):
                if MIN_LISTED_LETTERS <= len(word) <= MAX_LISTED_LETTERS:
                    is_foreign = language == ENGLISH and NON_LATIN.match(word)
                    rows.add((UNKNOWN_LANGUAGE if is_foreign else language, word))
        return sorted(rows)


def add_words(db: Index, words: DocumentWords) -> None:
    sql = """INSERT INTO words VALUES (?, ?, 1)
        ON CONFLICT (language, word) DO UPDATE SET documents = documents + 1"""
    db.executemany(sql, words.rows())
    db.note_change("words")


def remove_words(db: Index, words: DocumentWords) -> None:
    rows, this_word = words.rows(), "language = ? AND word = ?"
    db.executemany(f"DELETE FROM words WHERE {this_word} AND documents = 1", rows)
    db.executemany(f"UPDATE words SET documents = documents - 1 WHERE {this_word}", rows)
    db.note_change("words")


def indexed_languages(db: Index) -> list[str]:
    """One look-up for each language, where SELECT DISTINCT would read every word."""
    languages = [""]
    while language := db.scalar(
        "SELECT min(language) FROM words WHERE language > ?", languages[-1]
    ):
        languages.append(language)
    return languages[1:]


def known_words(db: Index, language: str, words: Iterable[str]) -> set[str]:
    sql = "SELECT 1 FROM words WHERE language = ? AND word = ?"
    return {word for word in words if db.scalar(sql, language, word)}


def load_vocabulary(db: Index, language: str) -> Vocabulary:
    version, loaded = db.state("words"), LOADED_VOCABULARIES.get(language)
    if not loaded or loaded[0] != version:
        words = db.scalar("SELECT group_concat(word, ' ') FROM words WHERE language = ?", language)
        loaded = LOADED_VOCABULARIES[language] = version, Vocabulary(language, words.split())
    return loaded[1]
