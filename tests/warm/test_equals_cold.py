"""Over random trees, edits and queries, a served search gives just what a cold one gives."""

import random
import shutil
from collections import Counter
from contextlib import suppress
from unicodedata import normalize

import pytest

from warm.support import big_tree, rewrite_keeping_times

pytestmark = pytest.mark.mcp

WORDS = [
    "queue",
    "purge",
    "mutex",
    "lock",
    "café",
    "straße",
    "kelvin",
    "Жизнь",
    "東京都",
    "x86",
    "io",
]
FOLDERS = ["src", "lib", "queue", "a b", "[id]", "build", ".hid", "node_modules", "é"]
NAMES = [
    "a.c",
    "b.py",
    "mutex_lock.c",
    "Purge.md",
    "x:y.txt",
    "-n",
    "*{a}!",
    "é.py",
    ".env",
    "o.log",
]
RULES = ["*.log", "build/", "/src", "!b.py", "*.py", "lib/*", "!o.log", "[", "queue"]
RULE_FILES = [".gitignore", ".ignore", ".rgignore", ".fdignore"]
RG_FLAGS = ["-i", "-w", "-c", "-t py", "-g *.log", "-uuu", "-d 2", "-L", "--max-filesize 99"]
TEXT_OPTIONS = [{"file_pattern": "*.py"}, {"hidden": True}, {"offset": 2}, {"multiline": True}]
OPTIONS = {
    "search_content": [
        *TEXT_OPTIONS,
        {"literal": True},
        {"exclude": ["lib"]},
        {"no_ignore": True},
        {"detail_level": "minimal"},
    ],
    "fuzzy_search_content": [
        *TEXT_OPTIONS,
        {"limit": 0},
        {"exact": True},
        *({"rg_flags": flags} for flags in RG_FLAGS),
    ],
    "find_definition": [{"file_pattern": "*.py"}],
    "fuzzy_search_files": [{"hidden": True}, {"offset": 2}, {"exact": True}],
    "filter_files": [{"pattern": "*.c"}, {"fzf_flags": "--tac"}, {"fd_flags": "-e py"}],
    "search_files": [
        {"min_size": "99"},
        {"exclude": ["lib"]},
        {"flags": "-t d"},
        {"flags": "-d 2"},
    ],
}


def phrase(rng, words=2):
    return rng.choice(["_", "_", " ", "", "-", "."]).join(rng.choices(WORDS, k=words))


def respelt(rng, text):
    spellings = [
        str.upper,
        str.title,
        lambda t: normalize("NFD", t),
        lambda t: t.replace("k", "\u212a"),
    ]
    return rng.choice(spellings)(text) if rng.random() < 0.3 else text


def content(rng):
    def line():
        shape = rng.choice(["{}", "  {}();", "def {}():\n    pass", "int {}(void) {{}}"])
        return shape.format(respelt(rng, phrase(rng, rng.randint(1, 3))))

    text = rng.choice(["\n", "\n", "\r\n"]).join(line() for _ in range(rng.randint(0, 12)))
    encoding = rng.choice([*["utf-8"] * 8, "utf-8-sig", "utf-16", "latin-1"])
    return rng.choice([*[b""] * 12, b"\0"]) + text.encode(encoding, "replace")


class RandomTree:
    def __init__(self, rng, root):
        # No edit or rule reaches these, so that a name is often defined: a miss always walks.
        lasting = {"anchor": "anchor\n", "words.js": "".join(f"class {w} {{}}\n" for w in WORDS)}
        self.rng, self.root = rng, big_tree(root, lasting)
        for _ in range(80):
            self.edit(self.write)

    def folder(self):
        return self.root.joinpath(*self.rng.choices(FOLDERS, k=self.rng.randint(0, 2)))

    def new_path(self, names=NAMES):
        path = self.folder() / self.rng.choice(names)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def existing(self, is_folder=False):
        tops = [self.root / name for name in FOLDERS]
        paths = sorted([*tops, *(path for top in tops for path in top.rglob("*"))])
        return self.rng.choice([p for p in paths if (p.is_dir() if is_folder else p.is_file())])

    def write(self):
        self.new_path().write_bytes(content(self.rng))

    def append(self):
        with self.existing().open("ab") as file:
            file.write(f"\n{phrase(self.rng)}\n".encode())

    def rewrite_keeping_times(self):
        path = self.existing()
        size = path.stat().st_size
        rewrite_keeping_times(path, content(self.rng).ljust(size)[:size])

    def save_atomically(self):
        path = self.existing()
        draft = path.with_name(self.rng.choice(["draft", ".draft"]))
        draft.write_bytes(content(self.rng))
        draft.replace(path)

    def edit(self, change=None):
        rng = self.rng
        changes = [
            self.write,
            self.write,
            self.append,
            self.rewrite_keeping_times,
            self.save_atomically,
            lambda: self.existing().unlink(),
            lambda: self.existing().replace(self.new_path()),
            lambda: self.new_path().hardlink_to(self.existing()),
            lambda: self.new_path().symlink_to(self.existing()),
            lambda: self.existing(is_folder=True).rename(self.new_path(FOLDERS)),
            lambda: shutil.rmtree(self.existing(is_folder=True) / rng.choice(FOLDERS)),
            lambda: self.new_path(RULE_FILES).write_text("\n".join(rng.sample(RULES, 2))),
            lambda: (self.root / ".git/info/exclude").write_text(rng.choice(RULES)),
        ]
        with suppress(OSError):  # The name is taken, or the like.
            (change or rng.choice(changes))()

    def search(self):
        rng = self.rng
        word, other, text = *rng.sample(WORDS, 2), respelt(rng, phrase(rng))
        regexes = [text, word, rf"{word}\W*{other}", f"({word}|{other})_", f"{word}.*{other}", "("]
        filters = [text, word, word + other, f"{word} {other}", f"'{word} | ^{other}", "cafe"]
        filters += [f"{word} !{other}", f"{word} .py$", f"'{text}'", "'cafe", "'strasse"]
        names = [word, "mutexlock", "src c$", "purge | apy", "e.py", "!0 !c", "^lib 'b.", "PURGE"]
        patterns = ["*.py", "mutex*", "purge", r"^[ab]\.", "src/**/a.c", "é.py", "*{lock,urge}*"]
        queries = {
            "search_content": {"query": rng.choice(regexes)},
            "fuzzy_search_content": {"fuzzy_filter": rng.choice(filters), "limit": 3},
            "find_definition": {"name": rng.choice([word, f"{word}_{other}"])},
            "fuzzy_search_files": {"fuzzy_filter": rng.choice(names)},
            "filter_files": {"filter": rng.choice(names)},
            "search_files": {"pattern": rng.choice(patterns)},
        }
        tool = rng.choice([*queries, "search_content", "fuzzy_search_content"])
        path = self.existing(is_folder=True) if rng.random() < 0.2 else self.root
        options = rng.choice(OPTIONS[tool]) if rng.random() < 0.5 else {}
        return tool, queries[tool] | {"path": path} | options


SEEDS = [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 4))]


def warm_answers(servers, tree, rounds):
    """Edit and search by turns, and count each tool's matches that came from the index."""
    answered = Counter()
    for _ in range(rounds):
        for _ in range(tree.rng.randint(1, 3)):
            tree.edit()
        for _ in range(4):
            tool, arguments = tree.search()
            result, was_warm = servers.compare(tool, **arguments)
            answered[tool] += was_warm and bool(result.get("matches"))
    return +answered


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold(warm, tmp_path, seed):
    tree = RandomTree(random.Random(seed), tmp_path)
    warm.warm_up("search_content", query="anchor", path=tmp_path)
    warm.warm_up("filter_files", filter="anchor", path=tmp_path)
    answered = warm_answers(warm, tree, rounds=40)
    # Equal results would prove nothing if the servers had searched cold.
    assert len(answered) == 6 and answered.total() >= 30, answered


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_without_notices(without_notices, tmp_path, seed):
    tree = RandomTree(random.Random(seed), tmp_path)
    without_notices.warm_up("search_content", query="anchor", path=tmp_path)
    answered = warm_answers(without_notices, tree, rounds=20)
    assert answered.total() >= 10, answered
