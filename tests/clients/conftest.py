import os
import shutil

import pytest

from mcp_personal.system.programs import find_program
from scripts.setup import uv

from clients.support import run


@pytest.fixture(scope="session")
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
