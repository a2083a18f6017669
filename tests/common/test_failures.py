"""What the machine lacks or refuses is named, with the way out."""

import json
import os
import shlex
import subprocess
import sys

import pytest

import mcp_fd_server
import mcp_fuzzy_search
import mcp_pdf_library
import mcp_sqlite_server

from common.workspace import each_server
from helpers import command, run_cli, write_tree

pytestmark = pytest.mark.cli


@each_server
def test_setup_shows_the_programs_that_it_found(module):
    programs = json.loads(run_cli(module, "setup", check=True).stdout)["programs"]
    assert programs["rg"] == module.find_program("rg") and "tesseract" in programs


def test_a_missing_program_names_the_command_that_gets_it(monkeypatch):
    monkeypatch.delenv("FD_PATH", raising=False)
    monkeypatch.setenv("PATH", "/no/such/folder")
    monkeypatch.setenv("UV", "/my tools/uv")
    monkeypatch.setattr(mcp_fd_server, "INSTALL_FOLDERS", ())
    error = mcp_fd_server.search_files("a")["error"]
    command = shlex.join(["/my tools/uv", "run", "--script", mcp_fd_server.__file__, "setup"])
    assert error == f"Cannot find the `fd` binary. Run `{command}`."


@pytest.mark.parametrize("module", [mcp_fuzzy_search, mcp_pdf_library])
def test_a_missing_package_is_no_internal_error(module, workspace, tmp_path):
    python = tmp_path / "bare/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    words = ["page-count", "manual.pdf"]
    if module is mcp_pdf_library:
        words = ["index", "--library", ".", "--index", tmp_path / "index"]
    argv = [python, module.__file__, *words]
    text = subprocess.run(argv, cwd=workspace.root, capture_output=True, text=True).stdout
    assert "pymupdf" in text.lower() and "uv run --script" in text and "Internal" not in text


def test_a_limit_on_file_size_names_the_place_and_the_limit():
    limited = ["prlimit", "--fsize=1000"]
    done = run_cli(mcp_fd_server, "filter-list", "a", input="abc\n" * 10_000, prefix=limited)
    error = json.loads(done.stdout)["error"]
    assert error.startswith("File too large: /") and "ulimit -f" in error


def test_the_c_locale_changes_no_name_or_query(tmp_path):
    write_tree(tmp_path, {"Café.txt": "crème\n"})
    env = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    done = run_cli(mcp_fuzzy_search, "search-content", "'crème Café", tmp_path, env=env)
    (match,) = json.loads(done.stdout)["matches"]
    assert (match["file"], match["content"]) == (f"{tmp_path}/Café.txt", "crème")


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize("flag", ["--json", "--format=csv", "--replies=text"])
def test_output_that_was_cut_is_a_failure_with_its_cause(tmp_path, flag, unbuffered):
    words = command(mcp_sqlite_server, "query", "SELECT printf('%.*c', 1500, 'x')", flag)
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            ["prlimit", "--fsize=1000", *words],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: Cannot write the output, so it is incomplete: File too")
