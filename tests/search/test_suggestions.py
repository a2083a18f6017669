"""Names that a typo may have meant."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_personal.search.files.suggestions import similar_paths
from mcp_personal.search.typos import one_typo_regex, typo_count

from helpers import SEARCHES, write_tree

PATHS = [
    "mm/memcontrol.c",
    "net/tcp_bbr.c",
    "net/tcp_brc.c",
    "src/app/config.py",
    "src/UserConfigLoader.java",
    "config/notes.txt",
    "re\u0301sume\u0301.txt",
]


@pytest.mark.parametrize("tool", ["filter_files", "fuzzy_search_files"])
def test_suggestions_stand_beside_fuzzy_matches(call, tmp_path, tool):
    write_tree(tmp_path, {"mm/memcontrol.c": "", "memory/controller/url.c": ""})
    assert call(tool, path=tmp_path, **SEARCHES[tool]("memcontorl")) == {
        "matches": [f"{tmp_path}/memory/controller/url.c"],
        "suggestions": [f"{tmp_path}/mm/memcontrol.c"],
    }
    for held in ["memcontrol", "memcontrolc", "mmmemcontrol"]:
        assert "suggestions" not in call(tool, path=tmp_path, **SEARCHES[tool](held))


@pytest.mark.simple
@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["tcp_brb"], ["net/tcp_bbr.c", "net/tcp_brc.c"]),
        (["tc_pbbr.c"], ["net/tcp_bbr.c"]),
        (["confgi"], ["src/app/config.py", "src/UserConfigLoader.java", "config/notes.txt"]),
        (["src/confgi.py"], ["src/app/config.py"]),
        (["mm", "mmecontrol"], ["mm/memcontrol.c"]),
        (["rémusé"], []),
        (["résmué"], ["re\u0301sume\u0301.txt"]),
        (["tpc"], ["net/tcp_bbr.c", "net/tcp_brc.c"]),
        (["tcq"], []),
    ],
)
def test_the_likeliest_slip_comes_first(terms, expected):
    assert similar_paths(terms, PATHS) == expected


@pytest.mark.simple
@given(st.text("abc", min_size=1, max_size=4), st.text("abc", max_size=4))
def test_the_regex_and_the_count_agree(typed, meant):
    assert bool(re.fullmatch(one_typo_regex(typed), meant)) == (typo_count(typed, meant) <= 1)
