"""The shortcuts in repairing text give what its plain regexes do."""

import random

import pytest

from mcp_personal.core.text_repair import BROKEN_WORD, dehyphenate, find_broken_words, repair_text

pytestmark = pytest.mark.simple


def test_every_broken_word_is_found():
    chance = random.Random(1)
    pieces = ["-\n", "-\n", "-", "\n", " ", " ", "pre", "and ", "or", "é", "7", "."]
    found = 0
    for _ in range(3_000):
        text = "".join(chance.choices(pieces, k=14))
        spans = [word.span() for word in find_broken_words(text)]
        assert spans == [word.span() for word in BROKEN_WORD.finditer(text)], text
        found += len(spans)
    assert found > 500


@pytest.mark.parametrize(
    ("typeset", "typed"),
    [
        ("x\u2011ray", "x-ray"),
        ("co\xadop", "coop"),
        ("a\u2060b", "ab"),
        ("\ufeffa", "a"),
        ("\ufb01t", "fit"),
        ("M¨uller", "Müller"),
        ("fa¸cade", "façade"),
        ("cafe\u0301", "café"),
        ("“it’s”", "“it’s”"),
    ],
)
def test_each_kind_of_repair_is_made_alone(typeset, typed):
    assert repair_text(typeset) == typed


def test_a_hyphen_before_a_conjunction_breaks_no_word():
    for text in ("pre-\nor post-war", "Ein-\nund Ausgabe", "Vor-\noder Nachteil"):
        assert dehyphenate(text) == text
    assert dehyphenate("mis-\nunderstood") == "misunderstood"
