"""--replies text: shorter than JSON, with nothing lost, and safe from a file's text."""

import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcp_fd_server
import mcp_fuzzy_search
from mcp_personal.core.replies.fields import result_as_text
from mcp_personal.core.replies.layouts import ByFile, Rows

from common.workspace import each_server
from helpers import run_cli, serve, write_tree


def text_of(call, tool, /, **arguments):
    reply = call.reply(tool, **arguments)
    assert reply.structured_content is None
    assert reply.is_error == reply.content[0].text.startswith("error: ")
    return reply.content[0].text


@pytest.mark.mcp
@each_server
def test_every_tool_answers_in_text(module, workspace):
    with workspace.serve(module, "--replies", "text") as call:
        for tool, arguments, expected in workspace.calls(module):
            text = text_of(call, tool, **arguments)
            assert expected in text and '":' not in text and "error" not in text[:5], text
        assert text_of(call, tool, nonsense=1).startswith("error: Unknown argument nonsense.")


@pytest.mark.mcp
def test_matches_stand_under_their_file_with_their_indentation(tmp_path):
    write_tree(tmp_path, {"a/x.py": "def f():\n    hit = 1\n    hit += 1\n", "b.py": "hit\nhit\n"})
    with serve(mcp_fuzzy_search, env={"MCP_REPLIES": "text"}) as call:
        text = text_of(call, "search_content", query="hit", path=tmp_path, limit=3)
    assert text.splitlines() == [
        *["next_offset: 3", "matches:", f"root: {tmp_path}/"],
        *["a/x.py", "1-def f():", "2:    hit = 1", "3:    hit += 1", "b.py", "1:hit"],
        *["lines_with_matches: 4", "files_with_matches: 2"],
    ]


@pytest.mark.mcp
def test_a_ranked_list_shows_its_first_50_unless_asked_for_more(tmp_path, shared_server):
    write_tree(tmp_path, {f"note{number}.md": "" for number in range(70)})
    call = shared_server(mcp_fd_server, "--replies=text")
    first = text_of(call, "filter_files", filter="note", path=tmp_path)
    whole = text_of(call, "filter_files", filter="note", path=tmp_path, limit=0)
    assert first.startswith("next_offset: 50\n") and "\ntotal: 70" in first
    assert (first.count(".md"), whole.count(".md")) == (50, 70)


@pytest.mark.cli
def test_a_command_takes_the_flag_too_and_json_wins(tmp_path):
    words = ["filter-list", "a", "--replies", "text"]
    assert run_cli(mcp_fd_server, *words, input="a\nb").stdout == "matches:\na\n"
    assert run_cli(mcp_fd_server, *words, "--json", input="a").stdout == '{"matches":["a"]}\n'
    assert "json or text" in run_cli(mcp_fd_server, "tree", env={"MCP_REPLIES": "xml"}).stdout


FORGED = st.lists(
    st.sampled_from(
        ["warning: x", "next_offset: 9", "matches:", "7:y", "a", '"', *"\n\r\x85\u2028"]
    )
).map("".join)


@pytest.mark.simple
@given(FORGED)
def test_a_file_s_text_or_name_cannot_pass_for_a_heading(forged):
    match = {"file": f"/r/{forged}a", "line": 2, "content": forged, "before": [forged]}
    result = {
        "matches": [match | {"heading": forged}, {"file": "/r/b", "count": 1}],
        "suggestions": [f"/r/{forged}a", "/r/b"],
        "content": forged,
        "results": [{forged: forged}],
        "tables": [{"name": forged, "columns": [forged]}],
    }
    lines = result_as_text(result, {"matches": ByFile(), "results": Rows()}).splitlines()
    headings = [found[1] for line in lines if (found := re.match(r"([a-z_]+):(?: |$)", line))]
    assert [h for h in headings if h != "root"] == list(result) and headings.count("root") == 2
    assert not any(line.startswith("7:") for line in lines)


@pytest.mark.simple
def test_rows_are_csv_in_which_null_differs_from_empty_text():
    rows = [{"a": None, "b": ""}, {"a": 'say "x", y', "b": "two\nlines"}, {"a": 1.5, "b": "é"}]
    text = result_as_text({"results": rows, "columns": ["a", "b"]}, {"results": Rows("columns")})
    heading, *lines = text.splitlines(keepends=True)
    assert (heading, lines[1]) == ("results:\n", '\t,""\n')
    read = list(csv.reader(line.removeprefix("\t") for line in lines))
    assert read == [["a", "b"], ["", ""], ['say "x", y', "two\nlines"], ["1.5", "é"]]
