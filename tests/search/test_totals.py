"""Under --totals at-least, search_content gives the same pages, and counts only as far as each."""

import json

import pytest

import mcp_fuzzy_search
from scripts.demo import commands

from helpers import call_function, run_cli, serve, write_tree

FILES = {f"{number:02}.txt": "hit hit\nhay\n" * (1 + number % 3) for number in range(12)}


def without_totals(result):
    return {key: value for key, value in result.items() if not key.endswith("_matches")}


@pytest.mark.simple
@pytest.mark.parametrize("options", [{}, {"detail_level": "minimal"}, {"multiline": True}])
def test_every_page_is_the_same_and_its_totals_are_true(tmp_path, monkeypatch, options):
    search = {"query": "hit", "path": write_tree(tmp_path, FILES), "limit": 3} | options
    kinds = set()
    for offset in range(0, 26, 2):
        monkeypatch.delenv("MCP_TOTALS", raising=False)
        exact = call_function("search_content", **search, offset=offset)
        monkeypatch.setenv("MCP_TOTALS", "at-least")
        quick = call_function("search_content", **search, offset=offset)
        assert without_totals(quick) == without_totals(exact)
        for key in exact.keys() - without_totals(exact).keys():
            kinds.add(type(quick[key]))
            if quick[key] != exact[key]:
                assert quick["truncated"] and quick[key].startswith("at least ")
                assert int(quick[key].split()[-1]) <= exact[key]
    assert kinds == {int, str}


@pytest.mark.mcp
def test_the_flag_and_a_page_that_the_budget_ends(tmp_path):
    write_tree(tmp_path, FILES)
    env = {"MCP_MAX_REPLY_CHARS": 1_000}
    with serve(mcp_fuzzy_search, "--totals=at-least", env=env) as call:
        page = call("search_content", query="hit", path=tmp_path, limit=12)
        whole = call("search_content", query="hit", path=tmp_path, limit=0)
    assert (page["lines_with_matches"], page["files_with_matches"]) == ("at least 13", "at least 7")
    assert (whole["lines_with_matches"], whole["files_with_matches"]) == (24, 12)
    assert without_totals(page) == without_totals(whole) and page["next_offset"] < 12


@pytest.mark.cli
def test_a_wrong_setting_names_the_right_ones(tmp_path):
    done = run_cli(mcp_fuzzy_search, "grep", "a", tmp_path, env={"MCP_TOTALS": "some"})
    assert "exact or at-least" in json.loads(done.stdout)["error"]


@pytest.mark.simple
def test_the_demo_gives_the_flag_to_the_server_that_has_it():
    having = [name for name, words in commands(".").items() if "--totals=at-least" in words]
    assert having == ["fuzzy-search"]
