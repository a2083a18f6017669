"""A file's whole text as the unit."""

import pytest

from helpers import SEARCHES, write_tree

FILLER = "nothing to see\n" * 500
TOOLS = ["filter_files", "fuzzy_search_files", "fuzzy_search_content"]


@pytest.mark.parametrize("tool", TOOLS[:2])
def test_name_tools_return_path_and_text(call, tmp_path, tool):
    write_tree(tmp_path, {"a": "alpha\nomega\n", "b": "alpha\n", "c": b"alpha omega \0"})
    result = call(tool, path=tmp_path, multiline=True, **SEARCHES[tool]("omega alpha"))
    assert result == {"matches": [f"{tmp_path}/a:\nalpha\nomega\n"]}


def test_a_long_file_gives_the_parts_where_the_terms_stand(call, tmp_path):
    write_tree(tmp_path, {"a": f"{FILLER}the alpha line\n{FILLER}the omega line\n{FILLER}"})
    result = call("fuzzy_search_content", fuzzy_filter="omega alpha", path=tmp_path, multiline=True)
    content = "the alpha line\n...\nthe omega line\n..."
    assert result == {"matches": [{"file": f"{tmp_path}/a", "line": 501, "content": content}]}


@pytest.mark.parametrize("tool", TOOLS)
def test_verbatim_then_path_then_close_then_scattered(call, tmp_path, tool):
    files = {
        "1": FILLER.join("mutexlock"),
        "2": f"{FILLER}mutex_lock\n",
        "3-mutexlock": "other\n",
        "4": f"{FILLER}mutexlock\n",
    }
    result = call(
        tool, path=write_tree(tmp_path, files), multiline=True, **SEARCHES[tool]("mutexlock")
    )
    order = [str(match).split(f"{tmp_path}/")[1][0] for match in result["matches"]]
    assert order == ["4", "3", "2", "1"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_over_10_mb_is_skipped_with_a_warning(call, tmp_path, tool):
    write_tree(tmp_path, {"big": "needle\n" + FILLER * 1400, "small": "needle\n"})
    result = call(tool, path=tmp_path, multiline=True, **SEARCHES[tool]("needle"))
    assert len(result["matches"]) == 1 and "big: it is over 10 MB" in result["warnings"][0]


def test_a_binary_file_given_as_path_is_named(call, tmp_path):
    file = write_tree(tmp_path, {"a.log": b"needle\0"}) / "a.log"
    result = call("fuzzy_search_content", fuzzy_filter="needle", path=file, multiline=True)
    assert result["matches"] == [] and "is binary" in result["warnings"][0]
