"""Splitting, stems and BM25."""

import pytest

from mcp_personal.words.bm25 import bm25_frequency, bm25_rarity
from mcp_personal.words.splitting import split_words
from mcp_personal.words.stems import stem_words
from mcp_personal.words.stop_words import is_stop_word

pytestmark = pytest.mark.simple


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("parseHTTPHeader_v2", "parse http header v 2"),
        ("MAX_AGE = getURLs(x)", "max age get urls x"),
        ("größeÄndern Пароль", "größeändern пароль"),
    ],
)
def test_identifiers_are_cut_into_words(text, words):
    assert split_words(text) == words.split()


def test_forms_of_a_word_share_a_stem():
    assert len(set(stem_words(["redirect", "redirects", "redirected"]))) == 1
    assert len(set(stem_words(["книга", "книгами"], "russian"))) == 1


def test_an_acronym_is_no_stop_word():
    assert [is_stop_word(word) for word in ("Who", "WHO", "AND")] == [True, False, True]


def test_rare_and_repeated_words_in_short_texts_weigh_most():
    assert bm25_rarity(1, 100) > bm25_rarity(100, 100) > 0
    assert 2 > bm25_frequency(2) > bm25_frequency(1) == 1 > bm25_frequency(1, relative_length=3)
