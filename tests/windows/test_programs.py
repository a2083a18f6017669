"""Which programs are run, and that they end with the call or the server."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest

from mcp_personal.system.processes import child_process, kill
from mcp_personal.system.programs import OWN_PREFIX, find_program

from helpers import call_function, environment, has_ended, wait_until, write_tree

pytestmark = pytest.mark.simple
# It holds its standard output open in a child of its own, whose id it prints.
STARTER = """
import subprocess, sys
sleeper = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
subprocess.run([sys.executable, "-c", sleeper], stdout=sys.stdout)
"""
OWNER = f"""
import sys
from mcp_personal.system.processes import child_process
with child_process([sys.executable, "-c", {STARTER!r}], stdout=sys.stdout) as child:
    child.wait()
"""


def test_a_program_in_the_working_folder_is_never_run(tmp_path, monkeypatch):
    real = find_program("rg")
    for name in ("rg", "rg.bat", "rg.cmd", "rg.exe"):
        write_tree(tmp_path, {name: "exit 3\n"})
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RG_PATH", raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.path.dirname(real)]))
    assert find_program("rg") == real
    assert len(call_function("search_content", query="exit")["matches"]) == 4


@pytest.mark.windows
@pytest.mark.parametrize("folder", ["bin", "Library/bin"])
def test_what_setup_installs_is_found_and_no_batch_file_is(tmp_path, monkeypatch, folder):
    real = find_program("fzf")
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("PATH", str(write_tree(tmp_path / "first", {"fzf.bat": "exit 3\n"})))
    installed = tmp_path / OWN_PREFIX[2:] / folder
    installed.mkdir(parents=True)
    shutil.copy(real, installed)
    assert find_program("fzf") == str(installed / "fzf.exe")
    assert call_function("fuzzy_filter", items=["a", "b"], query="b") == {"matches": ["b"]}


def test_a_grandchild_ends_with_the_call():
    with child_process([sys.executable, "-c", STARTER], stdout=subprocess.PIPE) as child:
        grandchild = psutil.Process(int(child.stdout.readline()))
        kill(child)
        wait_until(lambda: has_ended(grandchild))


@pytest.mark.not_macos
def test_a_grandchild_ends_when_the_server_is_killed():
    argv = [sys.executable, "-c", OWNER]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment()) as owner:
        grandchild = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
        wait_until(lambda: has_ended(grandchild))
