"""Content search finds exactly what sending every line through fzf finds."""

import random
import re
import subprocess
from unicodedata import normalize

import pytest

from mcp_fuzzy_search import accent_table, find_program, fuzzy_search_content, fuzzy_search_files

from helpers import fzf_has_word_boundaries, write_tree
from search.marks import slow_but

pytestmark = pytest.mark.simple

WORDS = [
    *["ab", "Ab", "AB", "abc", "a_b", "a.b", "b-a", "c:", "x$", "^a", "o", "1"],
    *["cafe", "café", "CAFÉ", "Café", "cafe\u0301s", "ß", "İz", "ΣΑΣ", "σας", "日本", "ø"],
]
NAMES = ["ab.py", "src/cafe.c", "src/Café.txt", "a b/c.py", "x/ab/o.c", "ΣΑΣ", "cafe\u0301/1", "c:"]
OPERATORS = ["{}"] * 4 + [
    "'{}",
    "'{}'",
    "^{}",
    "{}$",
    "^{}$",
    "!{}",
    "!'{}",
    "!^{}",
    "!{}$",
    "!'{}'",
]


def fzf(records, *args):
    feed = "".join(f"{record}\0" for record in records)
    argv = [find_program("fzf"), "--read0", "--print0", *args]
    done = subprocess.run(argv, input=feed.encode(), capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.decode().split("\0")[:-1]


def pipeline(units, query, content_only, *flags):
    """The places of the `(path, line, text)` units that fzf itself accepts."""
    if not fzf_has_word_boundaries():
        query = re.sub(
            r"(!?)'(\S+)'(?!\S)", lambda m: ("!{}" if m[1] else "'{}").format(m[2]), query
        )
    records = [normalize("NFC", f"{i}\t{p}\t{p}:\t{t}") for i, (p, _, t) in enumerate(units)]
    fields = "--nth=4.." if content_only else "--nth=2,3,4.."
    found = fzf(records, "--delimiter=\t", fields, *flags, f"--filter={normalize('NFC', query)}")
    return sorted(units[int(record.split("\t")[0])][:2] for record in found)


def random_line(rng):
    gaps = rng.choices([" ", "", "\t", "_", "  "], k=4)
    return "".join(gap + rng.choice(WORDS) for gap in gaps[: rng.randrange(5)]) + rng.choice(
        ["", " "]
    )


def random_query(rng):
    def term():
        word = normalize("NFC", rng.choice(WORDS + NAMES + [".py", ".c:", "src/"]))
        start = rng.choice([0, 0, rng.randrange(len(word))])
        text = word[start :: rng.choice([1, 1, 2])].replace(" ", "").strip("$^") or "a"
        return rng.choice(OPERATORS).format(text)

    groups = (" | ".join(term() for _ in range(rng.choice([1, 1, 2]))) for _ in range(3))
    return " ".join(list(groups)[: rng.choice([1, 1, 2, 2, 3])])


def random_tree(rng, root):
    files = {name: [random_line(rng) for _ in range(rng.randint(1, 9))] for name in NAMES}
    write_tree(root, {name: "\n".join(lines) + "\n" for name, lines in files.items()})
    return files


def places(result, root):
    return [(m["file"].removeprefix(f"{root}/"), m["line"]) for m in result["matches"]]


@pytest.mark.parametrize("seed", slow_but(0, range(8)))
def test_lines_equal_the_every_line_pipeline(seed, tmp_path):
    rng = random.Random(seed)
    files = random_tree(rng, tmp_path)
    units = [(name, n, text) for name, lines in files.items() for n, text in enumerate(lines, 1)]
    selective = 0
    for _ in range(40):
        query, content_only = random_query(rng), rng.random() < 0.3
        ours, theirs = rng.choice(
            [("", "--filter="), ("", "--filter="), ("-i", "-i"), ("-s", "+i")]
        )
        result = fuzzy_search_content(
            query, str(tmp_path), limit=0, content_only=content_only, rg_flags=ours
        )
        expected = pipeline(units, query, content_only, theirs)
        assert sorted(places(result, tmp_path)) == expected, (query, content_only, ours)
        selective += 0 < len(expected) < len(units)
    assert selective > 15


@pytest.mark.parametrize("seed", slow_but(0, range(2)))
def test_whole_files_equal_the_pipeline(seed, tmp_path):
    rng = random.Random(seed)
    files = random_tree(rng, tmp_path)
    units = [(name, 0, "\n".join(lines) + "\n") for name, lines in files.items()]
    for query in (random_query(rng) for _ in range(40)):
        result = fuzzy_search_content(query, str(tmp_path), limit=0, multiline=True)
        found = sorted((path, 0) for path, _ in places(result, tmp_path))
        assert found == pipeline(units, query, False), query


def test_names_come_in_fzfs_own_order(tmp_path):
    rng = random.Random(0)
    names = sorted(random_tree(rng, tmp_path))
    queries = [random_query(rng) for _ in range(60)]
    for query in (q for q in queries if not re.search(r"'\S+'", q)):
        found = fuzzy_search_files(query, str(tmp_path), limit=0)["matches"]
        expected = fzf([normalize("NFC", name) for name in names], f"--filter={query}")
        assert [normalize("NFC", p.removeprefix(f"{tmp_path}/")) for p in found] == expected, query


def test_the_accent_table_misses_nothing_that_fzf_folds():
    others = [chr(code) for code in range(0x80, 0x10000) if not 0xD800 <= code < 0xE000]
    any_ascii = " | ".join(f"^{code:c}." for code in range(ord("!"), ord("~") + 1))
    folded = {
        line[0] for line in fzf([f"{char}." for char in others], "+i", f"--filter={any_ascii}")
    }
    assert "é" in folded
    assert set("".join(accent_table(find_program("fzf")).values())) == folded
