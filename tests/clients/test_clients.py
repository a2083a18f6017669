"""Real clients. `make test-clients` gets the clients, and runs these."""

import json
import re
import shlex
import subprocess
import sys
from base64 import b64decode

import pymupdf
import pytest

import mcp_fuzzy_search

from clients.support import CLIENTS, assert_serves, run
from common.workspace import each_server
from helpers import MODULES, ROOT, wait_until

pytestmark = pytest.mark.clients


@pytest.fixture(scope="module")
def printed():
    """What `make demo` prints, by heading."""
    demo = run(sys.executable, "-m", "scripts.demo", cwd=ROOT).stdout
    search, *sections = demo.split("\n# ")
    assert "def guard_root(" in search
    return {re.match(r"[\w ]+", text)[0]: text.partition("\n")[2] for text in sections}


def test_claude_code_connects_to_each_server(printed, claude_env, tmp_path):
    env = claude_env
    for line in printed["Claude Code"].strip().splitlines():
        # In a folder that nobody has trusted, it checks only the servers of that folder.
        _, *words = shlex.split(line.replace("--scope user", "--scope local"))
        run(CLIENTS / "claude", *words, env=env, cwd=tmp_path)
    listing = run(CLIENTS / "claude", "mcp", "list", env=env, cwd=tmp_path).stdout
    assert listing.count("Connected") == len(MODULES), listing


def ask_claude_code(process, **request):
    """Send one control request, which Claude Code answers itself, without a model."""
    message = {"type": "control_request", "request_id": request["subtype"], "request": request}
    print(json.dumps(message), file=process.stdin, flush=True)
    events = map(json.loads, process.stdout)
    return next(e["response"] for e in events if e["type"] == "control_response")["response"]


@pytest.mark.parametrize("replies", ["json", "text"])
def test_a_rendered_page_arrives_in_claude_code(claude_env, workspace, replies):
    server = {"command": sys.executable, "args": [mcp_fuzzy_search.__file__, "--replies", replies]}
    argv = [CLIENTS / "claude", "--print", "--verbose", "--strict-mcp-config"]
    argv += ["--input-format=stream-json", "--output-format=stream-json"]
    argv += ["--mcp-config", json.dumps({"mcpServers": {"f": server}})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, env=claude_env, cwd=workspace.root, **pipes) as claude:
        ask_claude_code(claude, subtype="initialize")
        wait_until(lambda: "'connected'" in str(ask_claude_code(claude, subtype="mcp_status")))
        page = {"file": "manual.pdf", "page": "ii", "dpi": 30}
        reply = ask_claude_code(
            claude, subtype="mcp_call", tool="mcp__f__render_page", arguments=page
        )
    (image,) = [block["source"] for block in reply["content"] if block["type"] == "image"]
    assert pymupdf.Pixmap(b64decode(image["data"])).width > 100


def inspector(module, workspace, server_env):
    target = [CLIENTS / "mcp-inspector", "--cli", module.__file__, *workspace.flags(module), "--"]
    return target + [word for item in server_env.items() for word in ("-e", "=".join(item))]


@each_server
def test_inspector_finds_clean_schemas_and_calls_every_tool(
    module, workspace, client_env, server_env
):
    target = inspector(module, workspace, server_env)
    listing = run(*target, "--method", "tools/list", "--strict", env=client_env)
    assert [tool["name"] for tool in json.loads(listing.stdout)["tools"]] == [*module.server.tools]
    assert "Warning" not in listing.stderr, listing.stderr
    for tool, arguments, expected in workspace.calls(module):
        call = ["--method", "tools/call", "--tool-name", tool]
        done = run(*target, *call, "--tool-args-json", json.dumps(arguments), env=client_env)
        reply = json.loads(done.stdout)
        assert not reply["isError"] and expected in json.dumps(reply["structuredContent"]), tool


def test_inspector_receives_an_image(workspace, client_env, server_env):
    arguments = {"file": str(workspace.root / "manual.pdf"), "page": "ii"}
    call = ["--method", "tools/call", "--tool-name", "render_page"]
    target = inspector(mcp_fuzzy_search, workspace, server_env)
    done = run(*target, *call, "--tool-args-json", json.dumps(arguments), env=client_env)
    reply = json.loads(done.stdout)
    (image,) = [part for part in reply["content"] if part["type"] == "image"]
    assert pymupdf.Pixmap(b64decode(image["data"])).width == reply["structuredContent"]["width"]


def test_the_desktop_commands_start_from_the_root_with_a_short_path(
    printed, workspace, client_env, server_env
):
    servers = json.loads(printed["Claude Desktop"])["mcpServers"]
    assert json.loads(printed["VS Code"])["servers"] == {
        name: {"type": "stdio"} | entry for name, entry in servers.items()
    }
    env = client_env | server_env | {"PATH": "/usr/bin:/bin"}
    for module, entry in zip(MODULES, servers.values(), strict=True):
        assert_serves(module, workspace, [entry["command"], *entry["args"]], env, "/")
