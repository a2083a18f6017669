"""A parameter can be given by the name that a model would guess."""

import json

import pytest

import mcp_fd_server
from mcp_personal.core.synonyms import PARAMETER_SYNONYMS

from common.workspace import TOOLS
from helpers import run_cli, write_tree


@pytest.fixture
def folder(tmp_path):
    return write_tree(tmp_path, {"a.txt": "one\ntwo\n", "b.txt": "two\n", ".c.txt": "two\n"})


def test_a_synonym_gives_what_the_listed_name_gives(call, folder):
    assert "two" in call("read_file", path=folder / "a.txt")["content"]
    guessed = call("search_content", pattern="two", directory=folder, include_hidden=True)
    assert guessed == call("search_content", query="two", path=folder, hidden=True)
    assert guessed["files_with_matches"] == 3
    for tool in ("filter_files", "fuzzy_search_files", "search_files"):
        assert len(call(tool, query="txt", path=folder, max_results=1)["matches"]) == 1
    assert call("query", sql="SELECT 7 AS n")["results"] == [{"n": 7}]


def test_giving_both_names_is_an_error_unless_one_is_null(call, folder):
    file = folder / "a.txt"
    error = call("read_file", file=file, path=file)["error"]
    assert error == "file and path mean the same. Give only file."
    assert "mean the same" in call("read_file", file_path=file, path=file)["error"]
    assert "two" in call("read_file", path=file, file=None)["content"]


def test_a_name_that_could_mean_two_parameters_is_refused(call):
    error = call("export", query="SELECT 1", path="a.csv")["error"]
    assert error.startswith("Unknown argument path. export takes: query, to, db_path")


@pytest.mark.cli
def test_a_flag_has_the_same_synonyms_and_help_does_not_list_them(folder):
    done = run_cli(mcp_fd_server, "search", "txt", "--max-results", 1, "--hidden", cwd=folder)
    assert json.loads(done.stdout)["matches"] == [f"{folder}/.c.txt"]
    assert "--max-results" not in run_cli(mcp_fd_server, "search", "--help").stdout


@pytest.mark.simple
def test_every_synonym_is_for_a_parameter_that_exists():
    parameters = {name for tool in TOOLS.values() for name in tool.schema["properties"]}
    assert PARAMETER_SYNONYMS.keys() <= parameters


@pytest.mark.cli
@pytest.mark.parametrize("command", ["search_files", "search-files"])
def test_a_tool_s_name_works_as_its_command(folder, command):
    done = run_cli(mcp_fd_server, command, "a.txt", cwd=folder)
    assert json.loads(done.stdout)["matches"] == [str(folder / "a.txt")]
