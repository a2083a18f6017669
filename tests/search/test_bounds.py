"""Paging, the reply budget, caps, deadlines and cancellation."""

import shutil

import pytest

import mcp_fd_server
import mcp_fuzzy_search
from mcp_fuzzy_search import CULL_BYTES, LARGE_TREE_FILES, MAX_CANDIDATES

from helpers import (
    SEARCHES,
    all_pages,
    call_function,
    module_of,
    serve,
    size_of,
    wait_until,
    write_tree,
)
from search.marks import slow_but


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    files = {f"{n % 7}/needle-{'x' * 40}-{n}.txt": f"needle {n}\n" for n in range(700)}
    return write_tree(tmp_path_factory.mktemp("many"), files)


@pytest.mark.parametrize("tool", SEARCHES)
def test_pages_join_to_the_whole(call, tmp_path, tool):
    write_tree(
        tmp_path, {f"{name}.txt": f"{name}\n" for name in ["ab", "xab", "ab2", "ab3", "ab_"]}
    )
    search = {"path": tmp_path, **SEARCHES[tool]("ab")}
    pages = all_pages(call, tool, **search, limit=2)
    assert [len(page) for page in pages] == [2, 2, 1]
    assert [match for page in pages for match in page] == call(tool, **search, limit=0)["matches"]


@pytest.mark.simple
@pytest.mark.slow
def test_a_large_trees_fuzzy_matches_start_on_a_page_of_their_own(tmp_path):
    def lines(**options):
        search = {"fuzzy_filter": "needle", "path": tmp_path} | options
        pages = all_pages(call_function, "fuzzy_search_content", **search)
        return [[match.get("line") for match in page] for page in pages]

    write_tree(tmp_path, {"a": "n-e-x-e-d-l-e\nneedle\nnee_dle\n", "b": ""})
    assert lines() == [[2, 3, 1]]
    for number in range(LARGE_TREE_FILES):
        (tmp_path / str(number)).hardlink_to(tmp_path / "b")
    assert lines() == [[2, 3], [1]]
    assert lines(limit=1) == [[2], [3], [1]]
    assert lines(limit=0) == [[2, 3, 1]]
    assert lines(fuzzy_filter="nxdle") == [[1]]
    assert lines(fuzzy_filter="'needle") == [[2]]
    assert lines(rg_flags="-c") == [[None]]


@pytest.mark.mcp
def test_matching_lines_join_across_batches_of_files(mcp, many):
    pages = all_pages(mcp, "search_content", query="needle", path=many, limit=45)
    found = [match["content"] for page in pages for match in page]
    assert sorted(found) == sorted(f"needle {n}" for n in range(700))


@pytest.mark.mcp
@pytest.mark.parametrize("tool", SEARCHES)
def test_the_end_of_the_list_is_not_truncated(mcp, many, tool):
    search = {"path": many, **SEARCHES[tool]("needle")}
    assert "truncated" not in mcp(tool, **search, offset=698, limit=2)
    assert mcp(tool, **search, offset=900)["matches"] == []
    assert "negative" in mcp(tool, **search, limit=-1)["error"]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", SEARCHES)
def test_the_budget_cuts_between_items(mcp, many, tool):
    search = {"path": many, "limit": 0, **SEARCHES[tool]("needle")}
    assert 39_000 < size_of(mcp(tool, **search)) <= 40_000
    whole = getattr(module_of(tool), tool)(**search | {"path": str(many)})["matches"]
    assert len(whole) == 700
    assert [match for page in all_pages(mcp, tool, **search) for match in page] == whole


@pytest.mark.mcp
def test_an_item_over_the_budget_still_advances(tmp_path):
    write_tree(tmp_path, {"a": f"needle {'x' * 1500}\n" * 3})
    with serve(mcp_fuzzy_search, env={"MCP_MAX_REPLY_CHARS": 600}) as call:
        first = call("fuzzy_search_content", fuzzy_filter="needle", path=tmp_path)
        pages = all_pages(call, "fuzzy_search_content", fuzzy_filter="needle", path=tmp_path)
    assert size_of(first) <= 600 and "MCP_MAX_REPLY_CHARS" in first["warnings"][0]
    assert [page[0]["line"] for page in pages] == [1, 2, 3]


@pytest.mark.mcp
@pytest.mark.slow
@pytest.mark.parametrize("query", ["e", "!x"])
def test_past_the_cap_the_result_is_partial_and_repeatable(mcp, tmp_path, query):
    write_tree(tmp_path, {f"{n:02}": "e\n" * (MAX_CANDIDATES // 20) for n in range(20)})
    search = {"fuzzy_filter": query, "path": tmp_path, "rg_flags": "-c", "limit": 0}
    whole = mcp("fuzzy_search_content", **search)
    assert "warnings" not in whole and sum(m["count"] for m in whole["matches"]) == MAX_CANDIDATES
    write_tree(tmp_path, {"99": "e\n" * 100})
    partial = mcp("fuzzy_search_content", **search)
    assert partial["matches"] == whole["matches"] and "Narrow the query" in partial["warnings"][0]


@pytest.mark.parametrize("tool", SEARCHES)
def test_a_very_long_query_is_refused(call, many, tool):
    assert "over 1,000 characters" in call(tool, path=many, **SEARCHES[tool]("x" * 1001))["error"]
    assert call(tool, path=many, **SEARCHES[tool]("é" * 1000))["matches"] == []


def test_a_very_long_list_is_refused(call):
    assert "over 500,000" in call("fuzzy_filter", items=["a"] * 500_001, query="a")["error"]


@pytest.mark.mcp
def test_a_line_over_10_mb_is_skipped_with_a_warning(mcp, tmp_path):
    write_tree(tmp_path, {"a": "needle" + "x" * 10_000_000 + "\nneedle\n"})
    result = mcp("fuzzy_search_content", fuzzy_filter="needle", path=tmp_path)
    assert [match["line"] for match in result["matches"]] == [2]
    assert "Skipped line 1" in result["warnings"][0]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", slow_but("search_files", SEARCHES))
def test_the_deadline_is_an_error_and_leaves_no_child(stuck, tool):
    with serve(module_of(tool), env={"MCP_SEARCH_TIMEOUT": 0.3}) as call:
        assert "MCP_SEARCH_TIMEOUT" in call(tool, path=stuck, **SEARCHES[tool]("needle"))["error"]
        assert call.process.children() == []


@pytest.mark.mcp
@pytest.mark.parametrize(
    "tool", slow_but("fuzzy_search_content", ["search_files", "fuzzy_search_content"])
)
def test_a_slow_call_reports_progress_blocks_nothing_and_can_be_cancelled(stuck, many, tool):
    reports = []
    with serve(module_of(tool)) as call:
        search = SEARCHES[tool]("needle")
        slow = call.start(tool, lambda *report: reports.append(report), path=stuck, **search)
        wait_until(lambda: reports)
        assert call(tool, path=many, **search)["matches"] and call.process.children()
        slow.cancel()
        wait_until(lambda: not call.process.children())
        assert call(tool, path=many, **search)["matches"]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("variable", "needs", "works"),
    [("FD_PATH", "search_files", "fuzzy_filter"), ("FZF_PATH", "fuzzy_filter", "search_files")],
)
def test_a_missing_binary_fails_only_its_tools(many, variable, needs, works):
    arguments = {
        "search_files": {"pattern": "needle", "path": many},
        "fuzzy_filter": {"items": ["a"], "query": "a"},
    }
    with serve(mcp_fd_server, env={variable: many / "gone"}) as call:
        error = call(needs, **arguments[needs])["error"]
        assert f"Cannot find the `{variable[:-5].lower()}` binary" in error and variable in error
        assert call(works, **arguments[works])["matches"]


@pytest.mark.mcp
@pytest.mark.parametrize(
    "tool", slow_but("search_content", ["search_content", "fuzzy_search_content"])
)
def test_a_killed_child_is_not_taken_for_no_match(stuck, tool):
    with serve(mcp_fuzzy_search) as call:
        pending = call.start(tool, path=stuck, **SEARCHES[tool]("needle"))
        wait_until(lambda: [c for c in call.process.children() if c.name() == "rg"])[0].kill()
        assert "rg failed" in pending.result(30)["error"]


@pytest.mark.mcp
def test_binaries_are_found_under_a_short_path(many, tmp_path):
    folder = tmp_path / ".local/share/mcp-personal/bin"
    folder.mkdir(parents=True)
    shutil.copy(mcp_fd_server.find_program("fd"), folder / "fdfind")
    with serve(mcp_fd_server, env={"HOME": tmp_path, "PATH": "/nowhere", "FD_PATH": ""}) as call:
        assert call("search_files", pattern="-1.txt", path=many)["matches"]


@pytest.mark.parametrize("tool", ["filter_files", "fuzzy_search_files"])
@pytest.mark.slow
def test_a_listing_that_is_culled_in_blocks_loses_no_name(call, tmp_path, tool):
    folder = "/".join(["x" * 250] * 3)
    count = 3 * CULL_BYTES // len(folder)
    write_tree(tmp_path, {f"{folder}/{n:04}.{'ab'[n % 2]}": "" for n in range(count)})
    pages = all_pages(call, tool, path=tmp_path, limit=0, **SEARCHES[tool]("'.a"))
    found = [name[-6:] for page in pages for name in page]
    assert found == [f"{n:04}.a" for n in range(0, count, 2)]
