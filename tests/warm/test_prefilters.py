"""A fuzzy search that passes over files and lines finds what fzf finds among all of them."""

import random

import pytest

from mcp_personal.search.fuzzy.prefilters import MIN_SIEVED_BYTES
from mcp_personal.search.programs.rg import FIRST_PART_FILES

from search.test_lossless import pipeline, places
from warm.support import big_tree, warm_servers

pytestmark = pytest.mark.mcp

LINES = [
    "retry the failed request",
    "RE_QUEST fail-ed, re try",
    "request failed",
    "requést fai\u0308led to retry",
    "failed: a real queue's list",
    "requestretry",
    "retry",
    "some_mutex_unlock(k)",
    "some mute\u1e8b loc\u212a",
]
FOLDERS = ["src", "retry", "fa/il/ed", "request", "ré"]
QUERIES = [
    "retry failed request",
    "request retry !failed",
    "request estret",
    "request ^retry | 'failed",
    "request 1.c: failed",
    "request .c$ retry$",
    "request fai\u0308led",
    "somemutxlock",
    "somemutxlock | faildqueue",
]


def test_the_matches_are_those_of_every_line(tmp_path):
    rng = random.Random(0)
    files = {
        f"{rng.choice(FOLDERS)}/{number}.c": ["request " + "-" * 400, *rng.sample(LINES, 2)]
        for number in range(2 * FIRST_PART_FILES)
    }
    files["word"] = ["needle"]  # What `watch` looks for.
    assert 400 * len(files) > MIN_SIEVED_BYTES
    root = big_tree(tmp_path / "root", {path: "\n".join(lines) for path, lines in files.items()})
    units = [(path, n, text) for path, lines in files.items() for n, text in enumerate(lines, 1)]
    with warm_servers(tmp_path / "programs") as warm:
        warm.watch(root)
        commands = ""
        for query in QUERIES:
            result, _ = warm.compare("fuzzy_search_content", fuzzy_filter=query, path=root, limit=0)
            assert sorted(places(result, root)) == pipeline(units, query, False) != [], query
            commands += warm.chosen()
        assert "--text --regexp=" in commands  # Lines were sieved.

        warm.compare("fuzzy_search_content", fuzzy_filter="request retry", path=root, limit=1)
        needless = [p for p, lines in files.items() if p[:3] == "src" and "try" not in str(lines)]
        scans = "".join(command for command in warm.commands if "--line-number" in command)
        read = [path for path in needless if f"./{path}" in scans]
        assert len(read) < len(needless) / 2  # A signature lets a few through by chance.
