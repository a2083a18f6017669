"""What every server does alike over MCP, seen through the SDK's client and on the bare wire."""

import json
import signal
import subprocess
from contextlib import contextmanager
from functools import partial

import psutil
import pytest
from mcp.types import LATEST_PROTOCOL_VERSION

import mcp_fd_server

from common.workspace import each_server
from helpers import (
    command,
    environment,
    has_ended,
    stuck_child,
    wait_until,
)

pytestmark = pytest.mark.mcp
WRITERS = {"execute", "create_table", "export", "index_documents"}


@each_server
def test_the_tool_list_is_complete(module, shared_server):
    server = shared_server(module)
    tools = server.tools()
    assert server.client.instructions
    assert server.client.protocol_version == LATEST_PROTOCOL_VERSION
    assert [tool.name for tool in tools] == list(module.server.tools)
    for tool in tools:
        assert 0 < len(tool.description) < 1_200 and "  " not in tool.description
        assert tool.annotations.read_only_hint == (tool.name not in WRITERS)
        assert all(field["description"] for field in tool.input_schema["properties"].values())


def test_a_wrong_name_is_answered_with_the_right_ones(mcp, shared_server):
    assert "Unknown argument dept. tree takes: path, depth," in mcp("tree", dept=1)["error"]
    assert "Missing argument pattern." in mcp("search_files")["error"]
    error = shared_server(mcp_fd_server)("find")["error"]
    assert "The tools are: search_files, filter_files," in error


def test_a_model_s_slips_of_type_are_forgiven(mcp):
    slips = {"items": '["a1", "b", "c1"]', "query": 1, "limit": "1", "exact": "true", "offset": 1.0}
    assert mcp("fuzzy_filter", **slips, case_sensitive=None) == {"matches": ["c1"]}
    assert mcp("fuzzy_filter", items=["[1]", "null"], query="[1]") == {"matches": ["[1]"]}


class Wire:
    """A client of the 2025-06-18 protocol that owes nothing to the SDK."""

    def __init__(self, process):
        self.process, self.number = process, 0
        client = {"capabilities": {}, "clientInfo": {"name": "wire", "version": "1"}}
        self.greeting = self.ask("initialize", protocolVersion="2025-06-18", **client)
        self.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def write(self, line):
        self.process.stdin.write(line.encode(errors="surrogateescape") + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        self.number += 1
        request = {"jsonrpc": "2.0", "id": self.number, "method": method, "params": params}
        self.write(json.dumps(request))

    def ask(self, method, **params):
        self.send(method, **params)
        replies = map(json.loads, self.process.stdout)
        return next(reply["result"] for reply in replies if reply.get("id") == self.number)


@contextmanager
def wire(module, *args):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen(command(module, *args), env=environment(), **pipes) as process:
        yield Wire(process)


@each_server
def test_the_2025_06_18_protocol_calls_every_tool_on_a_clean_wire(module, workspace):
    with wire(module, *workspace.flags(module)) as client:
        assert client.greeting["protocolVersion"] == "2025-06-18"
        assert len(client.ask("tools/list")["tools"]) == len(module.server.tools)
        for tool, arguments, expected in workspace.calls(module):
            arguments.pop("format", None)  # Markdown is the one that prints.
            reply = client.ask("tools/call", name=tool, arguments=arguments)
            assert not reply["isError"] and expected in reply["content"][0]["text"], tool
        assert client.process.communicate(timeout=30)[0] == b""
        assert client.process.returncode == 0


def test_a_line_that_is_no_request_leaves_the_server_answering():
    with wire(mcp_fd_server) as client:
        for line in ["", "not json", "[]", '{"id": 1e999}', "\udcff", '"\\ud800"', "[" * 100_000]:
            client.write(line)
        assert client.ask("tools/list")["tools"]


@pytest.mark.parametrize("rounds", [1, pytest.param(8, marks=pytest.mark.slow)])
@pytest.mark.parametrize("way", ["stdin", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_children_end_with_the_server(stuck, way, rounds):
    for _ in range(rounds):
        with wire(mcp_fd_server) as client:
            client.send("tools/call", name="tree", arguments={"path": str(stuck)})
            child = wait_until(partial(stuck_child, client.process, stuck))
            if way == "stdin":
                client.process.stdin.close()
            else:
                client.process.send_signal(getattr(signal, way))
            client.process.wait(30)
        wait_until(partial(has_ended, child))


def test_warnings_and_the_way_to_go_on_come_first(mcp):
    result = mcp("fuzzy_filter", items=["a.*b", "a.*bc"], query="a.*b", limit=1)
    assert list(result) == ["warnings", "truncated", "next_offset", "matches"]


def test_the_deadline_comes_before_a_client_gives_up():
    assert mcp_fd_server.SEARCH_DEADLINE.default <= 50
