"""The pure steps that rule files out. None may rule out a file in which rg finds a match."""

import random
import subprocess
from unicodedata import normalize

import pytest

from mcp_personal.search.warm.folding import fold_bytes
from mcp_personal.search.warm.literals import required_strings
from mcp_personal.search.warm.signatures import gram_hashes
from mcp_personal.search.warm.signer_child import SIGNED_PIECE_BYTES, signed_segments
from mcp_personal.system.programs import find_program

pytestmark = pytest.mark.simple


def fold(text):
    return fold_bytes(text.encode())


def test_a_fold_keeps_only_letters_and_digits():
    assert fold("  Café_au-Lait2(ŁÓDŹ, 東京)\n").decode() == "cafeaulait2łodz東京"
    assert fold_bytes(b"caf\xe9 \xc3\xc3\xa9t\xe2\x82") == b"cafet"


def test_every_spelling_of_a_character_has_one_fold():
    for character in map(chr, [*range(0xD800), *range(0x10400, 0x10D00)]):
        forms = {character.lower(), normalize("NFC", character), normalize("NFD", character)}
        if character != "\N{LATIN SMALL LETTER DOTLESS I}":  # rg does not take it for an I.
            forms.add(character.upper())
        assert all(fold(form) == fold(character) for form in forms - {character}), ascii(character)


@pytest.mark.parametrize(
    ("regex", "needs"),
    [
        (r"\bspin_lock\s*\(", ["spinlock"]),
        (r"(get|set)_\w+_id", ["get id", "set id"]),
        (r"colou?r", ["color", "colour"]),
        (r"ab*c+d{2}e{0,3}f", ["a c d f"]),
        (r"(?i)(?P<name>Caf[eé])\x20\x{41}\u0042", ["cafeab"]),
        (r"[sS][_. -]*[kK][\x{62}\x{42}]", ["skb"]),
        (r"a[^b]c[d-f]g[[:alpha:]]h[]]i\pLj\p{Greek}k.l", ["a c g hi j k l"]),
        (r"(?-u:one\xC3)two", ["one two"]),
        (r"one|", ["", "one"]),
        (r"(?x) one # two", [""]),
        (r"one[a[bc]]", [""]),
        (r"one)|(two", [""]),
        (r"(one", [""]),
        (r"*one", [""]),
        ("(" * 2_000, [""]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_a_regex_requires(regex, needs):
    assert sorted(b" ".join(strings).decode() for strings in required_strings([regex])) == needs


LETTERS = "aabbkK\N{KELVIN SIGN}s\N{LATIN SMALL LETTER LONG S}éÉß1_ -.]"
ESCAPES = r"\. \w \W \s \S \d \b \B \x61 \x{e9} \u0062 \pL \p{Lu} (?i) (?-i) (?-u:\xC3)"
CLASSES = r"[ab] [kK] [^a] [a-c] []a] [^]a] [_-] [\s_] [\w] [a&&b] [[:alpha:]] [a[b]] [\]b]"
ATOMS = [*"aabbksé1_ -].^$", *ESCAPES.split(), *CLASSES.split()]
REPEATS = [*[""] * 12, "?", "*", "+", "??", "+?", "{2}", "{0,1}", "{1,}", "{0}"]


def random_regex(rng, depth=0):
    def part():
        if depth < 2 and rng.random() < 0.2:
            choices = "|".join(random_regex(rng, depth + 1) for _ in range(rng.randint(1, 3)))
            return f"{rng.choice(['(', '(?:', '(?i:'])}{choices}){rng.choice(REPEATS)}"
        return rng.choice(ATOMS) + rng.choice(REPEATS)

    return "".join(part() for _ in range(rng.randint(1, 4)))


def test_every_line_that_rg_matches_holds_what_the_regex_requires(tmp_path):
    rng = random.Random(1)
    lines = ["".join(rng.choices(LETTERS, k=rng.randint(1, 7))) for _ in range(1_500)]
    folds = list(map(fold, lines))
    (tmp_path / "lines").write_text("\n".join(lines), "utf-8")
    telling = 0
    for _ in range(300):
        regex = random_regex(rng)
        needs = required_strings([regex])
        if not all(needs):
            continue
        argv = [find_program("rg"), "--no-config", "-n", rng.choice(["-i", "-s"]), "-e", regex]
        found = subprocess.run([*argv, tmp_path / "lines"], capture_output=True).stdout
        for number in (int(line.partition(b":")[0]) for line in found.splitlines()):
            held = any(all(s in folds[number - 1] for s in strings) for strings in needs)
            assert held, (regex, lines[number - 1])
        telling += bool(found)
    assert telling > 50


def test_a_string_is_found_wherever_the_pieces_of_a_large_file_meet(tmp_path):
    word = "Straße_東京_lock".encode()
    paths = [tmp_path / str(offset) for offset in range(len(word) + 1)]
    for offset, path in enumerate(paths):
        path.write_bytes(b" " * (SIGNED_PIECE_BYTES - offset) + word + b"\0")
    [segment] = signed_segments(list(map(str, paths)))
    assert len(list(segment.holding([gram_hashes([fold_bytes(word)])]))) == len(paths)
    assert not segment.is_text and not any(segment.holding([gram_hashes([b"wombat"])]))


def test_signatures_keep_the_files_that_hold_a_string_and_few_others(tmp_path):
    rng = random.Random(2)
    sizes = [*(rng.randint(20, 3_000) for _ in range(60)), 40_000, 100_000]
    texts = {str(tmp_path / str(n)): rng.randbytes(size).hex() for n, size in enumerate(sizes)}
    for path, text in texts.items():
        with open(path, "w") as file:
            file.write(text)
    segments = list(signed_segments(list(texts)))
    assert len({segment.width_bits for segment in segments}) > 4
    others = 0
    for path, text in texts.items():
        for start in (0, rng.randrange(len(text) - 12), 32_762 % len(text[12:]), len(text) - 12):
            hashes = gram_hashes([text[start : start + 12].encode()])
            chosen = [found for segment in segments for found in segment.holding([hashes])]
            assert path in chosen
            others += len(chosen) - 1
    assert others < len(texts)
