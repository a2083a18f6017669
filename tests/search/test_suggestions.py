"""Names that a typo may have meant."""

import re
from dataclasses import replace
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.search.files.names import paths_holding
from mcp_personal.search.files.suggestions import paths_near, paths_with_typo, similar_paths
from mcp_personal.search.fuzzy.query import parse_fuzzy_query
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
PLACES = [(at, cut) for at in range(6) for cut in (0, 1, 2)]


def listing_of(paths):
    return "".join(f"{path}\0" for path in paths).encode()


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
    assert similar_paths(terms, listing_of(PATHS)) == expected


@pytest.mark.simple
def test_names_that_differ_only_by_case_are_both_suggested():
    paths = ["xt_MARK.h", "xt_mark.h"]
    assert similar_paths(["xt_mrak"], listing_of(paths)) == paths


@pytest.mark.simple
@settings(max_examples=300)
@given(
    st.lists(st.text("abc.é", min_size=1, max_size=6), min_size=1, max_size=2),
    st.lists(st.text("abcAB_/.é", min_size=1, max_size=9), max_size=30),
)
def test_passing_over_a_listing_loses_no_suggestion(words, paths):
    paths += [word[:at] + "b" + word[at + cut :] for word in words for at, cut in PLACES]
    near = paths_near(max(words, key=len), listing_of(paths))
    assert paths_with_typo(words, near) == paths_with_typo(words, paths)


@pytest.mark.simple
@given(
    st.lists(st.text("abAé_/", min_size=1, max_size=3), min_size=1, max_size=2),
    st.lists(st.text("abAB_/. e\u0301", max_size=6), max_size=20),
)
def test_passing_over_paths_loses_none_that_holds_the_query(terms, paths):
    query = parse_fuzzy_query(" | ".join(terms))
    test = replace(query, content_only=True).text_test("", "joined")
    texts = {path: normalize("NFC", path) for path in paths}
    expected = [p for p in paths if {test(texts[p]), test(texts[p].replace("/", " "))} != {None}]
    assert list(paths_holding(query, paths)) == expected


@pytest.mark.simple
@given(st.text("abc", min_size=1, max_size=4), st.text("abc", max_size=4))
def test_the_regex_and_the_count_agree(typed, meant):
    assert bool(re.fullmatch(one_typo_regex(typed), meant)) == (typo_count(typed, meant) <= 1)
