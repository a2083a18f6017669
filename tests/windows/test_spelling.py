"""Paths, globs and commands as people and shells write them on Windows."""

import json
import os
import subprocess
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import mcp_fd_server
from mcp_personal.search.programs.patterns import globs_in, path_query, separator_readings
from mcp_personal.system.installer import shell_command
from mcp_personal.system.paths import with_drive

from helpers import call_function, command, environment, write_tree

pytestmark = pytest.mark.simple
ROOT = PureWindowsPath(r"C:\My App")
MAIN, DATA, UTIL = "src/app/main.py", "src/data/rows.py", "src/util/text.py"
FILES = ["src/.env", "src/__init__.py", MAIN, DATA, UTIL, "src7ata.md", "top.py"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("tree") / "My App", dict.fromkeys(FILES, "x\n"))


def found(tree, tool, **arguments):
    matches = call_function(tool, path=tree, **arguments)["matches"]
    files = [match if isinstance(match, str) else match["file"] for match in matches]
    assert all(file.startswith(f"{tree}\\") and "/" not in file for file in files)
    return sorted(PureWindowsPath(file).relative_to(tree).as_posix() for file in files)


def in_git_bash(path):
    return f"/{path.drive[0].lower()}{path.as_posix()[2:]}"


@pytest.mark.parametrize(
    ("typed", "readings"),
    [
        (r"src\*.py", [("src/*.py", None)]),
        (r"src\\*.py", [("src/*.py", None)]),
        (r"src\app", [("src/app", None)]),
        (r"src\util\data.py", [("src/util/data.py", None)]),
        (r"c:\my app\src\*.py", [("C:/My App/src/*.py", None)]),
        ("/c/My App/src/*.py", [("C:/My App/src/*.py", None)]),
        (r"src\data", [(r"src\data", "regex"), ("src/data", "text")]),
        (r"main\.py", [(r"main\.py", "regex")]),
        (r"^src\\\w+\.py$", [(r"^src/\w+\.py$", "regex")]),
    ],
)
def test_a_backslash_is_read_as_what_it_can_be(typed, readings):
    assert separator_readings(typed, None, ROOT, hidden=False) == readings
    assert separator_readings(typed, None, PurePosixPath("/c"), hidden=False) == [(typed, None)]


def test_globs_and_fuzzy_queries_get_slashes():
    assert globs_in(r"c:\my app\a\*.c, /c/My App/b/*.c", ROOT) == ["/a/*.c", "/b/*.c"]
    assert path_query(r"src\app my\ file", ROOT) == r"src/app my\ file"
    assert path_query(r"a\b", PurePosixPath("/")) == r"a\b"


def test_a_drive_may_be_written_as_other_shells_do():
    for typed in ("/c/a", "/C:/a", "/mnt/c/a", "/cygdrive/c/a"):
        assert with_drive(typed) == "C:/a"
    for typed in ("/code/a", "c/a", "//c/share", "/mnt/data"):
        assert with_drive(typed) == typed


def test_a_command_is_quoted_for_its_shell():
    words = [r"C:\bin\uv.exe", "--script", r"C:\R&D\a.py", r"C:\My App"]
    assert shell_command(words, True) == 'C:/bin/uv.exe --script "C:/R&D/a.py" "C:/My App"'
    assert shell_command(["uv", "/My App"], False) == "uv '/My App'"


@pytest.mark.windows
@pytest.mark.parametrize(
    ("pattern", "flags", "expected"),
    [
        (r"src\*.py", "", ["src/__init__.py"]),
        (r"**\*.py", "", ["src/__init__.py", MAIN, DATA, UTIL, "top.py"]),
        (r".\src\app\*", "", [MAIN]),
        (r"src\app", "", [MAIN]),
        (r"src\data", "", [DATA, "src7ata.md"]),
        (r"src\__init__.py", "", ["src/__init__.py"]),
        (r"src\.env", "-H", ["src/.env"]),
        (r"src\util", "-F", [UTIL]),
        (r"src\util\*.py", "-g", [UTIL]),
        ("**/util/*.py", "-p -g", [UTIL]),
        (r"**\util\*.py", "-p -g", [UTIL]),
        (r"src\\util\\.*\.py$", "", [UTIL]),
        (r"util\\text", "-p", [UTIL]),
        (r"[\\/]util[\\/]", "", [UTIL]),
        (r"\d\w+\.md$", "", ["src7ata.md"]),
        ("*.py", r"-E src\app -E src\data -E src\*.py", [UTIL, "top.py"]),
    ],
)
def test_a_pattern_finds_the_files(tree, pattern, flags, expected):
    assert found(tree, "search_files", pattern=pattern, flags=flags) == expected


@pytest.mark.windows
def test_every_kind_of_filter_takes_backslashes(tree):
    glob = r"src\util\*.py"
    assert found(tree, "search_content", query="x", file_pattern=glob) == [UTIL]
    assert found(tree, "search_content", query="x", exclude=[r"src\**"]) == FILES[-2:]
    assert found(tree, "fuzzy_search_content", fuzzy_filter="x", rg_flags=f"-g {glob}") == [UTIL]
    assert found(tree, "fuzzy_search_files", fuzzy_filter=r"src\util") == [UTIL]
    assert found(tree, "filter_files", filter=r"util\text") == [UTIL]


@pytest.mark.windows
@pytest.mark.parametrize("spell", [str, lambda path: str(path).lower(), in_git_bash])
def test_an_absolute_path_may_be_spelt_in_any_way(tree, spell, monkeypatch):
    monkeypatch.setenv("MCP_FOLDERS", spell(tree))
    assert found(tree, "search_files", pattern=spell(tree / "src/util/*.py")) == [UTIL]
    assert call_function("search_files", pattern="text", path=spell(tree))["matches"] == [
        str(tree / UTIL)
    ]
    assert call_function("read_file", file=f"{spell(tree / UTIL)}:1")["file"] == str(tree / UTIL)
    assert "outside the allowed" in call_function("tree", path=spell(tree.parent))["error"]


@pytest.mark.cli
def test_the_hint_to_run_setup_can_be_pasted(tmp_path, monkeypatch):
    program = write_tree(tmp_path / "R&D tools", {"show.py": "print(__import__('sys').argv[1:])"})
    line = shell_command([command(mcp_fd_server)[0], str(program / "show.py"), "a b", "setup"])
    assert subprocess.check_output(line, shell=True, text=True) == "['a b', 'setup']\n"
    monkeypatch.delenv("FD_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("UV", str(program / "uv"))
    monkeypatch.setattr(mcp_fd_server, "INSTALL_FOLDERS", ())
    hint = shell_command([os.environ["UV"], "run", "--script", mcp_fd_server.__file__, "setup"])
    assert f"Run `{hint}`." in mcp_fd_server.search_files("a")["error"]


@pytest.mark.cli
def test_output_is_utf8_whatever_the_locale(tmp_path):
    write_tree(tmp_path, {"東京.txt": ""})
    env = environment({"PYTHONIOENCODING": "cp1252"})  # As a pipe is on Windows.

    def output(*words):
        done = subprocess.run(command(mcp_fd_server, *words), capture_output=True, env=env)
        return (done.stdout + done.stderr).decode()

    assert "東京.txt" in output("search", "東京", tmp_path, "--replies=text")
    assert "大阪 is no folder" in json.loads(output("tree", f"--folder={tmp_path}/大阪"))["error"]
    assert "大阪" in output("大阪")
