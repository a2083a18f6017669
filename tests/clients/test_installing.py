"""Each way to install: a lone script, the wheel, a git URL, the plugin and the bundles."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import mcp_pdf_library
import mcp_sqlite_server
from scripts.bundles import BUNDLES
from scripts.joining import PROJECT
from scripts.setup import uv

from clients.support import CLIENTS, REAL_ENVIRONMENT, assert_serves, run
from common.workspace import Workspace, each_server
from helpers import MODULES, ROOT, cli_words, connect, wait_until, write_tree

pytestmark = pytest.mark.clients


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


def assert_confined(module, argv, workspace, env):
    """A host's own command line answers in text, and only from inside the chosen folder."""
    tool, arguments, expected = workspace.calls(module)[0]
    with connect(argv, env, "/") as call:
        if module is mcp_pdf_library:
            wait_until(
                lambda: "scientific" in call.reply("search", query="approach").content[0].text, 120
            )
            wait_until(lambda: not call.reply("index_documents").is_error)
            assert "results: none" in call.reply("search", query="classified").content[0].text
        elif module is mcp_sqlite_server:
            assert (
                call.reply("list_tables", db_path="shop.db")
                .content[0]
                .text.startswith("tables: items")
            )
            assert "Writing is off" in call.reply("execute", query="VACUUM").content[0].text
            assert "allowed folders" in call.reply("list_tables", db_path="../a.db").content[0].text
        else:
            assert f"\n{expected}" in call.reply(tool, **arguments).content[0].text
            assert (
                "allowed folders" in call.reply(tool, **arguments | {"path": ".."}).content[0].text
            )


@pytest.mark.parametrize("is_configured", [True, False])
def test_the_plugin_installs_and_its_servers_start(claude_env, tmp_path, is_configured):
    plugin = tmp_path / "plugin"
    shutil.copytree(ROOT / ".claude-plugin", plugin / ".claude-plugin")
    for file in [*ROOT.glob("mcp_*.py"), ROOT / "README.md"]:
        shutil.copy(file, plugin)
    assert (
        json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"]
        == PROJECT["version"]
    )

    def claude(*words):
        return run(CLIENTS / "claude", *words, env=claude_env, cwd=tmp_path).stdout

    workspace = Workspace.create(tmp_path / "work")  # The listing below does not quote spaces.
    config = [f"--config={key}={workspace.root}" for key in ("folders", "library") if is_configured]
    assert "Validation passed" in claude("plugin", "validate", plugin)
    claude("plugin", "marketplace", "add", plugin)
    claude("plugin", "install", "mcp-personal@mcp-personal", *config)
    # Claude Code starts no server in a folder that nobody has trusted, but lists what it would run.
    commands = re.findall(r"(?m)^plugin:\S+ (.*?) - ", claude("mcp", "list"))
    for module, line in zip(MODULES, commands, strict=True):
        if is_configured:
            assert_confined(module, line.split(), workspace, claude_env)
        else:
            with connect(line.split(), claude_env, tmp_path) as call:
                assert [tool.name for tool in call.tools()] == list(module.server.tools)


@pytest.mark.parametrize(
    ("module", "bundle"), [*zip(MODULES, BUNDLES, strict=True)], ids=[b.script for b in BUNDLES]
)
def test_a_bundle_is_valid_and_runs_by_its_own_command(module, bundle, workspace, tmp_path):
    folder = tmp_path / "unpacked"
    run(CLIENTS / "mcpb", "unpack", bundle.write(tmp_path), folder)
    run(CLIENTS / "mcpb", "validate", folder / "manifest.json")
    manifest = json.loads((folder / "manifest.json").read_text())
    values = {"${__dirname}": str(folder)}
    for name, option in manifest["user_config"].items():
        value = workspace.root if option["type"] == "directory" else option["default"]
        text = json.dumps(value) if isinstance(value, bool) else str(value)
        values[f"${{user_config.{name}}}"] = text
    command = manifest["server"]["mcp_config"]
    argv = [
        command["command"],
        *(re.sub(r"\$\{.*?\}", lambda m: values[m[0]], a) for a in command["args"]),
    ]
    env = REAL_ENVIRONMENT | {"PATH": f"{os.path.dirname(uv())}:{os.environ['PATH']}"}
    env |= {
        "UV_CACHE_DIR": run(uv(), "cache", "dir").stdout.strip(),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    outside = write_tree(tmp_path / "outside", {"private.txt": "scientific classified"})
    (workspace.root / "link.txt").symlink_to(outside / "private.txt")
    assert_confined(module, argv, workspace, env)


@pytest.mark.parametrize("first", [["setup"], ["--auto-setup", "search", "a"]])
def test_programs_are_fetched_only_when_asked_for(tmp_path, first):
    write_tree(tmp_path, {"a.txt": "", "home/.keep": ""})
    env = {name: value for name, value in REAL_ENVIRONMENT.items() if not name.endswith("_PATH")}
    env |= {"HOME": str(tmp_path / "home"), "PATH": "/no/such/folder", "PYTHONPATH": str(ROOT)}
    # As on a machine that has no fd in any of the usual folders.
    code = "import mcp_fd_server as m; m.INSTALL_FOLDERS = m.INSTALL_FOLDERS[:1]; m.main()"

    def server(*words):
        return json.loads(run(sys.executable, "-c", code, *words, env=env, cwd=tmp_path).stdout)

    assert "Cannot find the `fd` binary" in server("search", "a")["error"]
    written = {file.parent.name for file in (tmp_path / "home").rglob("*") if file.is_file()}
    assert written == {"home", "bytecode"}  # Its own program, compiled, and nothing fetched.
    assert "error" not in server(*first)
    assert server("search", "a.txt")["matches"] == [str(tmp_path / "a.txt")]
    assert (tmp_path / "home/.local/share/mcp-personal/bin/fzf").exists()
