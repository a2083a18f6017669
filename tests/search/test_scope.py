"""Which files are searched, and the help that an empty answer gives."""

import pytest

import mcp_fd_server
import mcp_fuzzy_search

from helpers import SEARCHES, serve, write_tree


@pytest.mark.parametrize("tool", ["fuzzy_search_content", "search_content"])
def test_ignored_hidden_and_binary_files_are_skipped(names, project, tool):
    found = names(tool, project, **SEARCHES[tool]("needle"))
    assert sorted(found) == ["build/out.c:1", "src/main_config.py:1"]


@pytest.mark.parametrize("tool", ["search_files", "filter_files", "fuzzy_search_files"])
def test_name_tools_see_the_same_files(names, project, tool):
    found = names(tool, project, **SEARCHES[tool](""), limit=0)
    assert len(found) == 17
    assert not [name for name in found if name.startswith((".", "ignored", "node_modules"))]


@pytest.mark.parametrize("tool", SEARCHES)
def test_a_path_inside_a_skipped_folder_is_searched(names, tmp_path, tool):
    files = {".git/x": "", ".venv/.gitignore": "*\n", ".venv/lib/venv/needle.txt": "needle\n"}
    write_tree(tmp_path, files)
    assert names(tool, tmp_path, **SEARCHES[tool]("needle")) == []
    assert len(names(tool, tmp_path / ".venv/lib", **SEARCHES[tool]("needle"))) == 1


@pytest.mark.parametrize("tool", ["fuzzy_search_content", "search_content"])
@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", ["src/main_config.py:1"]),
        ("*", ["build/out.c:1", "src/main_config.py:1"]),
        ("./build/**", ["build/out.c:1"]),
        ("*.c, *.log", ["build/out.c:1"]),
    ],
)
def test_file_pattern_narrows_and_never_widens(names, project, tool, glob, expected):
    assert sorted(names(tool, project, **SEARCHES[tool]("needle"), file_pattern=glob)) == expected


@pytest.mark.parametrize("tool", ["fuzzy_search_content", "search_content"])
def test_a_pattern_that_fits_no_file_is_warned_of(call, project, tool):
    result = call(tool, path=project, **SEARCHES[tool]("needle"), file_pattern=".py")
    assert result["matches"] == [] and "No file under" in result["warnings"][0]


@pytest.mark.parametrize("tool", ["fuzzy_search_content", "search_content"])
def test_one_file_is_searched_even_if_ignored(call, project, tool):
    (match,) = call(tool, path=project / "debug.log", **SEARCHES[tool]("needle"))["matches"]
    assert (match["file"], match["content"]) == (str(project / "debug.log"), "needle logged")


@pytest.mark.parametrize("tool", SEARCHES)
def test_a_missing_path_is_an_error(call, tmp_path, tool):
    assert "does not exist" in call(tool, path=tmp_path / "gone", **SEARCHES[tool]("x"))["error"]


@pytest.mark.parametrize("tool", [*SEARCHES, "tree"])
@pytest.mark.parametrize("path", ["/", "/usr/.."])
def test_the_root_is_refused(call, tool, path):
    error = call(tool, path=path, **SEARCHES.get(tool, lambda _: {})("x"))["error"]
    assert error.startswith("Searching from root directory (/) is likely incorrect and could be")


@pytest.mark.mcp
def test_a_server_started_in_the_root_guards_its_default_path():
    with serve(mcp_fd_server, cwd="/") as call:
        assert "confirm_root" in call("search_files", pattern="x")["error"]
        found = call("search_files", pattern="^usr$", flags="-d 1 -t d", confirm_root=True)
        assert found["matches"] == ["/usr"]


@pytest.mark.mcp
def test_relative_and_home_paths_give_absolute_results(project):
    with serve(
        mcp_fuzzy_search, cwd=project, env={"HOME": project, "PATH": mcp_fd_server.search_path()}
    ) as call:
        for path in ["src", "~/src", "./docs/../src/"]:
            found = call("fuzzy_search_files", fuzzy_filter="go$", path=path)
            assert found == {"matches": [str(project / "src/main.go")]}


NAME_TOOLS = ["search_files", "filter_files", "fuzzy_search_files"]


@pytest.mark.parametrize("tool", NAME_TOOLS)
@pytest.mark.parametrize("typo", ["confgi", "cnofig.py", "confiig", "konfig"])
def test_a_typo_gets_suggestions(call, tmp_path, tool, typo):
    write_tree(tmp_path, dict.fromkeys(["a/config.py", "main_config.py", "conifer.py"], ""))
    result = call(tool, path=tmp_path, **SEARCHES[tool](typo))
    expected = [str(tmp_path / "a/config.py"), str(tmp_path / "main_config.py")]
    assert result == {"matches": [], "suggestions": expected, "searched": str(tmp_path)}


def test_a_name_in_another_case_is_named(call, tmp_path):
    search = {"pattern": "*.PDF", "path": write_tree(tmp_path, {"a.pdf": ""})}
    assert 'add flags="--ignore-case"' in call("search_files", **search)["warnings"][0]
    assert call("search_files", **search, flags="--ignore-case")["matches"] == [f"{tmp_path}/a.pdf"]


@pytest.mark.parametrize("tool", NAME_TOOLS)
def test_suggestions_are_few_and_near(call, tmp_path, tool):
    write_tree(tmp_path, {f"{n}/config.py": "" for n in range(9)})
    assert len(call(tool, path=tmp_path, **SEARCHES[tool]("confgi"))["suggestions"]) == 5
    assert "suggestions" not in call(tool, path=tmp_path, **SEARCHES[tool]("ocnfgi"))


@pytest.mark.parametrize("tool", NAME_TOOLS)
@pytest.mark.parametrize(
    ("text", "cause"), [(".env", "hidden"), ("secret.py", "ignored"), ("index.js", "ignored")]
)
def test_a_skipped_match_is_named(call, project, tool, text, cause):
    result = call(tool, path=project, **SEARCHES[tool](text))
    assert result["matches"] == []
    assert f"{text} matches, but is {cause}" in result["warnings"][0]


@pytest.mark.parametrize("pattern", ["env", "secret", "^ui$"])
def test_following_the_advice_finds_the_match(call, project, pattern):
    (warning,) = call("search_files", pattern=pattern, path=project)["warnings"]
    found = call("search_files", pattern=pattern, path=project, flags=warning.split('"')[1])
    assert found["matches"] == [warning.split()[0]]


@pytest.mark.parametrize("glob", ["./tests", "{root}/tests", "tests/", "!tests"])
def test_an_exclude_may_be_written_as_a_path(names, tmp_path, glob):
    write_tree(tmp_path, {"a": "a", "tests/a": "a"})
    exclude = [glob.format(root=tmp_path)]
    assert names("search_files", tmp_path, pattern="a", exclude=exclude) == ["a"]
    assert names("search_content", tmp_path, query="a", exclude=exclude) == ["a:1"]


@pytest.mark.parametrize(
    "choice",
    [
        {"rg_flags": "-g '*.py' -T test"},
        {"file_pattern": "*.py,!test_*"},
        {"file_pattern": "*.py", "rg_flags": "-g '{a,test_a}.*' -T test"},
    ],
)
def test_every_file_filter_holds(names, tmp_path, choice):
    write_tree(tmp_path, {"a.py": "x", "test_a.py": "x", "a.js": "x"})
    assert names("fuzzy_search_content", tmp_path, fuzzy_filter="x", **choice) == ["a.py:1"]


def test_a_text_search_that_meets_documents_names_their_tool(call, tmp_path):
    file = write_tree(tmp_path, {"a.PDF": b"%PDF-\0"}) / "a.PDF"
    for result in [
        call("search_keyword", file_path=file, keyword="zebra"),
        call("search_content", path=tmp_path, query="zebra"),
        call("fuzzy_search_content", path=tmp_path, fuzzy_filter="zebra"),
    ]:
        assert "fuzzy_search_documents" in result["warnings"][0]
