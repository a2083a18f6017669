"""What every server's command line does alike."""

import json
import shlex
import signal
import subprocess

import psutil
import pytest

import mcp_fd_server
import mcp_fuzzy_search
import mcp_sqlite_server

from common.workspace import each_server
from helpers import cli_words, command, on_terminal, run_cli, stuck_child, wait_until, write_tree
from sqlite.support import ENDLESS

pytestmark = pytest.mark.cli


@each_server
def test_help_shows_an_example_of_each_command(module):
    text = run_cli(module, "--help", check=True).stdout
    for tool in module.server.tools.values():
        assert f"{module.server.name} {tool.command} {tool.example}" in text
        example = shlex.split(tool.example.partition(" < ")[0])
        assert module.parse_argv(module.server, [tool.command, *example])[0] is tool
    assert run_cli(module, "--version").stdout == f"{module.server.name} {module.VERSION}\n"


@each_server
def test_help_names_every_parameter(module):
    for tool in module.server.tools.values():
        text = module.tool_parser(module.server, tool).format_help()
        for name in tool.schema["properties"].keys() - {tool.stdin}:
            assert f"--{name.replace('_', '-')}" in text or f"\n  {name.upper()} " in text


@each_server
@pytest.mark.parametrize("words", [["nonsense"], ["--nonsense"]])
def test_bad_usage_exits_with_2(module, words):
    done = run_cli(module, *words)
    assert (done.returncode, done.stdout) == (2, "") and "nonsense" in done.stderr


@pytest.mark.slow
@each_server
def test_a_terminal_gets_text(module, workspace):
    for name, arguments, expected in workspace.calls(module):
        if not (tool := module.server.tools[name]).stdin:
            arguments |= workspace.local_arguments(name)
            text = on_terminal(module, *workspace.flags(module), *cli_words(tool, arguments))
            assert expected in text and '":' not in text, text


def test_json_can_be_had_on_a_terminal(tmp_path):
    assert '{"matches":[],' in on_terminal(mcp_fd_server, "search", "", tmp_path, "--json")


def test_a_terminal_shows_where_a_match_is_and_obeys_no_escape(tmp_path):
    write_tree(tmp_path, {"a.txt": "needle \x1b[31m\nneedle too\n"})
    text = on_terminal(mcp_fuzzy_search, "search-content", "needle", tmp_path, "--limit", 1)
    assert f"{tmp_path}/a.txt:1: needle \ufffd[31m\nThere is more: add --offset 1\n" in text


@pytest.mark.parametrize(
    ("words", "count"),
    [
        (["NEXT", "--rg-flags", "-i"], 1),
        (["->next"], 1),
        (["--", "--pre=x"], 1),
        (["--", "-v"], 0),
    ],
)
def test_text_may_begin_with_a_dash(tmp_path, words, count):
    write_tree(tmp_path, {"a.c": "p->next\nrg --pre=x\n"})
    done = run_cli(mcp_fuzzy_search, "search-content", *words, cwd=tmp_path, check=True)
    assert len(json.loads(done.stdout)["matches"]) == count


def test_a_reader_that_leaves_early_causes_no_traceback():
    sql = f"{ENDLESS} SELECT i FROM n"
    ours = shlex.join(command(mcp_sqlite_server, "query", sql, "--limit", 100_000))
    done = subprocess.run(["sh", "-c", f"{ours} | head -c 11"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ('{"truncated', "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_search_and_its_children(stuck, number):
    with psutil.Popen(command(mcp_fd_server, "search", "", stuck), stderr=subprocess.PIPE) as cli:
        child = wait_until(lambda: stuck_child(cli, stuck))
        cli.send_signal(number)
        assert cli.communicate(timeout=30)[1] == b"" and cli.returncode == 128 + number
    assert not child.is_running()


@pytest.mark.parametrize("module", [mcp_fd_server, mcp_fuzzy_search])
def test_a_search_imports_neither_the_sdk_nor_pymupdf(module, workspace):
    name, arguments, _ = workspace.calls(module)[1]
    words = cli_words(module.server.tools[name], arguments)
    done = run_cli(module, *words, env={"PYTHONPROFILEIMPORTTIME": 1}, check=True)
    imported = set(done.stderr.split())
    assert "argparse" in imported and not imported & {
        "mcp",
        "pymupdf",
        "asyncio",
        "numpy",
        "rattler",
        "lxml",
    }
