"""No path leads out of --folder."""

import json
import os
import re
import shutil

import pytest

import mcp_fd_server
import mcp_fuzzy_search
import mcp_pdf_library
import mcp_sqlite_server

from common.workspace import TOOLS, each_server
from helpers import run_cli, serve, write_tree

pytestmark = pytest.mark.mcp
REFUSAL = "outside the allowed folders"
# A new parameter whose name speaks of a path is tried too, unless it is named here.
SPEAKS_OF_PATH = re.compile(r"(?i)path|file|folder|attach|output|^to$|compare_to")
NO_PATHS = {"pattern", "file_pattern", "file_types", "exclude", "modified_within", "min_size"}
NO_PATHS |= {"search.path"}  # A glob on what the index holds.


@pytest.fixture
def outside(workspace):
    """A folder beside the workspace, whose name begins as the workspace's does, and links to it."""
    folder = shutil.copytree(workspace.root, f"{workspace.root} too")
    write_tree(
        workspace.root.parent, {f"{folder}/src/classified.py": "def main(): 'needle SECRET'"}
    )
    for name, target in {
        "door": "src",
        "door.py": "src/classified.py",
        "door.pdf": "manual.pdf",
    }.items():
        (workspace.root / "src" / name).symlink_to(f"{folder}/{target}")
    (workspace.root / "up").symlink_to(folder)
    (workspace.root / "loop").symlink_to("loop")
    return folder


def path_parameters(tool):
    for name, schema in TOOLS[tool].served_schema["properties"].items():
        takes_text = schema.get("type") in ("string", "object") and "enum" not in schema
        is_listed = NO_PATHS & {name, f"{tool}.{name}"}
        if takes_text and not is_listed and SPEAKS_OF_PATH.search(name):
            yield name, schema["type"]


@pytest.mark.parametrize("module", [mcp_fd_server, mcp_fuzzy_search, mcp_sqlite_server])
def test_every_path_parameter_is_judged(module, workspace, outside):
    ways_out = [outside, "../My Work too", "up", "loop/../up", "src/door/..", "~", "/"]
    names = ["", "/shop.db", "/manual.pdf", "/src/classified.py", "/no such file"]
    tried = 0
    with workspace.serve(module, "--folder", workspace.root) as call:
        for tool, good, expected in workspace.calls(module):
            assert expected in json.dumps(call(tool, **good)), tool
            (workspace.root / "a.csv").unlink(missing_ok=True)  # What `export` has just written.
            for parameter, kind in path_parameters(tool):
                for path in (way + name for way in ways_out for name in names):
                    value = {"other": path} if kind == "object" else path
                    result = call(tool, **good | {parameter: value})
                    assert list(result) == ["error"], (tool, parameter, path)
                    assert f"{REFUSAL}: {workspace.root}." in result["error"], (tool, path)
                    tried += 1
    assert tried


@pytest.mark.slow
@each_server
def test_no_other_parameter_opens_a_path(module, workspace, outside):
    with workspace.serve(module, "--folder", workspace.root) as call:
        for tool, good, expected in workspace.calls(module):
            assert expected in json.dumps(call(tool, **good)), tool
            for name, schema in TOOLS[tool].served_schema["properties"].items():
                for path in (f"{outside}/src", "door/*", "../../*/src/*", f"{outside}/src/*.py"):
                    if schema.get("type") in ("string", "array"):
                        result = call(tool, **good | {name: path})
                        assert "error" not in result or "Internal" not in result["error"]
                        text = json.dumps(result)
                        assert "SECRET" not in text and "classified" not in text, (tool, name)


FOLLOWING = [
    ("search_files", {"pattern": "", "flags": "-L", "detail_level": "full"}),
    ("search_files", {"pattern": "", "flags": "-t l", "detail_level": "full"}),
    ("search_files", {"pattern": "class*"}),
    ("search_files", {"pattern": "clasified", "flags": "-L"}),
    ("filter_files", {"filter": "needle", "fd_flags": "-L", "multiline": True}),
    ("filter_files", {"filter": "needle", "fd_flags": "-t l", "multiline": True}),
    ("tree", {"follow_links": True}),
    ("fuzzy_search_files", {"fuzzy_filter": "clasifeid"}),
    ("fuzzy_search_content", {"fuzzy_filter": "needle", "rg_flags": "-L"}),
    ("fuzzy_search_content", {"fuzzy_filter": "needle", "rg_flags": "-L", "multiline": True}),
    ("fuzzy_search_content", {"fuzzy_filter": "'SECRE"}),
    ("search_content", {"query": "needle", "follow_links": True}),
    ("search_content", {"query": "SECRE"}),
    ("fuzzy_search_documents", {"fuzzy_filter": "approach", "path": "src", "follow_links": True}),
    ("find_definition", {"name": "main"}),
    ("list_symbols", {"file": "src"}),
    ("read_file", {"file": "src/clasified.py"}),
]


@pytest.mark.parametrize("module", [mcp_fd_server, mcp_fuzzy_search])
def test_a_walk_follows_no_link_out(module, workspace, outside, monkeypatch):
    calls = [(tool, arguments) for tool, arguments in FOLLOWING if tool in module.server.tools]
    leak = re.compile("SECRET|classified|scientific")
    monkeypatch.chdir(workspace.root)
    unconfined = [getattr(module, tool)(**arguments) for tool, arguments in calls]
    assert sum(bool(leak.search(str(result))) for result in unconfined) >= 3
    with workspace.serve(module, "--folder", workspace.root) as call:
        for tool, arguments in calls:
            result = call(tool, **arguments)
            assert "error" not in result or tool == "read_file", result
            assert not leak.search(str(result)), (tool, arguments)


@pytest.mark.cli
def test_a_rendered_page_is_written_only_inside(workspace, outside):
    words = ["--folder", workspace.root, "render-page", "manual.pdf", "1", "--output", "up/a.png"]
    assert REFUSAL in run_cli(mcp_fuzzy_search, *words).stdout
    assert not os.path.exists(f"{outside}/a.png")


@pytest.mark.cli
def test_the_library_must_lie_inside(workspace, outside):
    words = ["--folder", workspace.root, "--library", outside, "index"]
    assert REFUSAL in run_cli(mcp_pdf_library, *words).stdout


def test_the_first_folder_is_the_default_and_any_may_be_named(tmp_path):
    write_tree(tmp_path, {"a/x/1.txt": "", "b/2.txt": ""})
    (tmp_path / "link").symlink_to("a")
    env = {"MCP_FOLDERS": f"{tmp_path}/link{os.pathsep}{tmp_path}/b"}
    with serve(mcp_fd_server, env=env, cwd="/") as call:
        for path, found in [({}, "a/x/1"), ({"path": "x"}, "a/x/1"), ({"path": "../b"}, "b/2")]:
            assert call("search_files", pattern="", **path)["matches"] == [
                f"{tmp_path}/{found}.txt"
            ]
        assert REFUSAL in call("tree", path="..")["error"]


@pytest.mark.cli
def test_a_folder_that_is_missing_fails_the_start(tmp_path):
    done = run_cli(mcp_fd_server, "--folder", tmp_path / "none")
    assert done.returncode == 1 and "is no folder" in done.stderr


@pytest.mark.parametrize(("start", "found"), [("/", "project"), ("home", "project"), ("b", "b")])
def test_a_server_started_nowhere_in_particular_searches_the_project(tmp_path, start, found):
    write_tree(tmp_path, {"home/a": "", "project/a": "", "b/a": ""})
    env = {"CLAUDE_PROJECT_DIR": tmp_path / "project", "HOME": tmp_path / "home"}
    env["FD_PATH"] = mcp_fd_server.find_program("fd")
    with serve(mcp_fd_server, env=env, cwd=tmp_path / start) as call:
        assert call("search_files", pattern="")["matches"] == [f"{tmp_path}/{found}/a"]
