"""A search that misses says how the query would have matched."""

import pytest

from helpers import SEARCHES, call_function, write_tree

pytestmark = pytest.mark.simple


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    files = {
        "src/a.py": "def load_config(path):\n    return getUser(rows[0])\n",
        "b.txt": "load_config\n",
        "c.txt": "load_confit\n",
    }
    return write_tree(tmp_path_factory.mktemp("readings"), files)


@pytest.mark.parametrize(
    ("search", "advice", "mended"),
    [
        ({"query": "load_config(path)"}, "literal=true", {"literal": True}),
        ({"query": "rows[0]"}, "literal=true", {"literal": True}),
        ({"query": r"get\w+", "literal": True}, "literal=false", {"literal": False}),
        ({"query": r"return\|yield"}, "no backslash", {"query": "return|yield"}),
        ({"query": "GetUser"}, "ignore_case=true", {"ignore_case": True}),
        ({"fuzzy_filter": "GetUser ROWS"}, "ignore_case=true", {"ignore_case": True}),
        ({"query": "load_confix"}, "Did you mean load_config?", {"query": "load_config"}),
        ({"fuzzy_filter": "getusre"}, "Did you mean getUser?", {"fuzzy_filter": "getUser"}),
    ],
)
def test_the_advice_finds_the_match(source, search, advice, mended):
    tool = "search_content" if "query" in search else "fuzzy_search_content"
    missed = call_function(tool, path=source, **search)
    assert not missed["matches"] and advice in missed["warnings"][0]
    found = call_function(tool, path=source, **search | mended)
    assert f"{source}/src/a.py" in [match["file"] for match in found["matches"]]


@pytest.mark.parametrize(
    "search",
    [
        {"query": "wombat(s)"},
        {"query": "Wombat"},
        {"query": "pith"},
        {"query": r"x\|(", "literal": True},
        {"query": "GetUser", "file_pattern": "*.txt"},
        {"query": "getusre", "file_pattern": "*.txt"},
    ],
)
def test_no_advice_is_given_that_would_not_help(source, search):
    result = call_function("search_content", path=source, **search)
    assert not result["matches"] and "warnings" not in result


@pytest.mark.parametrize("tool", ["filter_files", "fuzzy_search_files"])
def test_a_whole_path_as_the_query_of_a_name_search(source, tool):
    result = call_function(tool, path=source, **SEARCHES[tool](f"{source}/src/a.py"))
    assert result["warnings"] == [f"Paths are matched below {source}. Try: src/a.py"]


@pytest.mark.parametrize("tool", ["search_content", "fuzzy_search_content", "search_files"])
def test_a_glob_as_path(source, tool):
    result = call_function(tool, path=source / "src/**/*.py", **SEARCHES[tool]("a"))
    assert f"Give {source}/src as path" in result["error"]
