"""Real clients and installers. `make test-clients` gets the clients, and runs these."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pymupdf
import pytest

import mcp_fuzzy_search
from mcp_personal.system.programs import find_program
from scripts.setup import uv

from common.workspace import each_server
from helpers import MODULES, ROOT, cli_words, connect

pytestmark = pytest.mark.clients
CLIENTS = ROOT / ".tools/clients/node_modules/.bin"
# Read before the tests move XDG_CACHE_HOME, so that `make setup` has warmed it.
REAL_ENVIRONMENT = dict(os.environ)


def run(*argv, env=REAL_ENVIRONMENT, cwd=None):
    done = subprocess.run(argv, env=env, cwd=cwd, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def printed():
    """What `make demo` prints, by heading."""
    demo = run(sys.executable, "-m", "scripts.demo", cwd=ROOT).stdout
    search, *sections = demo.split("\n# ")
    assert "def guard_root(" in search
    return {re.match(r"[\w ]+", text)[0]: text.partition("\n")[2] for text in sections}


@pytest.fixture(scope="module")
def server_env():
    """All that a server is given beside a scratch home: what `make setup` left in the real one."""
    programs = {f"{name.upper()}_PATH": find_program(name) for name in ("fd", "fzf", "rg")}
    return programs | {"UV_CACHE_DIR": run(uv(), "cache", "dir").stdout.strip(), "UV_OFFLINE": "1"}


@pytest.fixture
def client_env(tmp_path):
    folders = [os.path.dirname(program) for program in (shutil.which("node"), uv())]
    (home := tmp_path / "home").mkdir()
    return {"HOME": str(home), "PATH": os.pathsep.join([*folders, "/usr/bin", "/bin"])}


@pytest.fixture
def claude_env(client_env, server_env):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    return client_env | server_env | quiet | {"CLAUDE_CONFIG_DIR": client_env["HOME"]}


def test_claude_code_connects_to_each_server(printed, claude_env, tmp_path):
    env = claude_env
    for line in printed["Claude Code"].strip().splitlines():
        # In a folder that nobody has trusted, it checks only the servers of that folder.
        _, *words = shlex.split(line.replace("--scope user", "--scope local"))
        run(CLIENTS / "claude", *words, env=env, cwd=tmp_path)
    listing = run(CLIENTS / "claude", "mcp", "list", env=env, cwd=tmp_path).stdout
    assert listing.count("Connected") == len(MODULES), listing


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


def assert_serves(module, workspace, argv, env, cwd):
    with connect([*argv, *workspace.flags(module)], env, cwd) as call:
        for tool, arguments, expected in workspace.calls(module):
            assert expected in call.reply(tool, **arguments).content[0].text, tool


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


@each_server
def test_a_script_runs_alone_in_an_empty_folder(module, workspace, tmp_path):
    (folder := tmp_path / "alone").mkdir()
    script = shutil.copy(module.__file__, folder)
    env = REAL_ENVIRONMENT | {"PATH": f"{os.path.dirname(uv())}:/usr/bin:/bin"}
    assert_serves(module, workspace, [script], env, folder)
    assert os.listdir(folder) == [Path(script).name]


def built_wheel(folder):
    run(uv(), "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    folder.mkdir()
    for file in [*ROOT.glob("mcp_*.py"), "pyproject.toml", "README.md", "LICENSE"]:
        shutil.copy(ROOT / file, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Add"]):
        run(*git, *words)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_the_installed_commands_run_outside_the_checkout(source, workspace, tmp_path):
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run(uv(), "tool", "install", source(tmp_path / "source"), env=REAL_ENVIRONMENT | folders)
    for module in MODULES:
        command = [str(tmp_path / "bin" / module.server.name), *workspace.flags(module)]
        name, arguments, expected = workspace.calls(module)[0]
        words = cli_words(module.server.tools[name], arguments)
        assert expected in run(*command, *words, cwd=tmp_path).stdout
        assert_serves(module, workspace, command[:1], REAL_ENVIRONMENT, tmp_path)
