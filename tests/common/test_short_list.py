"""--tools short lists what a model needs, and never points it to the rest."""

import ast
import re

import pytest

import mcp_fd_server
from scripts.joining import SOURCE

from common.workspace import TOOLS
from helpers import MODULES, run_cli, serve, size_of

# fuzzy_filter is also the name of a parameter, which messages may well mention.
UNLISTED = [name for name, tool in TOOLS.items() if tool.covered_by and name != "fuzzy_filter"]
NAMES_UNLISTED = re.compile(rf"\b({'|'.join(UNLISTED)})\b")


@pytest.mark.mcp
@pytest.mark.parametrize(("flags", "env"), [(["--tools=short"], {}), ([], {"MCP_TOOLS": "short"})])
def test_a_tool_that_is_left_out_can_still_be_called(flags, env):
    with serve(mcp_fd_server, *flags, env=env) as call:
        assert [tool.name for tool in call.tools()] == ["search_files", "tree"]
        assert call("fuzzy_filter", items=["hay", "needle"], query="ndl")["matches"] == ["needle"]
        assert call("find")["error"].endswith("The tools are: search_files, tree.")


@pytest.mark.cli
def test_a_wrong_choice_names_the_right_ones():
    assert "all or short" in run_cli(mcp_fd_server, "tree", env={"MCP_TOOLS": "few"}).stdout


@pytest.mark.simple
def test_both_lists_are_small():
    def size(tools):
        listed = [MODULES[0].mcp_tool(tool) for tool in tools]
        return size_of([tool.model_dump(by_alias=True, exclude_none=True) for tool in listed])

    assert size(TOOLS.values()) < 38_000
    assert size(tool for tool in TOOLS.values() if not tool.covered_by) < 22_000


@pytest.mark.simple
def test_what_covers_a_tool_is_listed():
    covering = {tool.covered_by for tool in TOOLS.values() if tool.covered_by}
    assert covering and [name for name in covering if TOOLS[name].covered_by] == []


def messages_in(node):
    """The strings of some code, less its docstrings, `__all__`, and the tools that are left out."""
    if isinstance(node, ast.FunctionDef) and node.name in (*UNLISTED, "fuzzy_filter"):
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from messages_in(child)


@pytest.mark.simple
def test_no_description_or_hint_names_a_tool_that_is_left_out():
    texts = [tool.description for tool in TOOLS.values() if not tool.covered_by]
    for file in SOURCE.rglob("*.py"):
        texts += messages_in(ast.parse(file.read_text("utf-8")))
    assert len(texts) > 500 and list(filter(NAMES_UNLISTED.search, texts)) == []
