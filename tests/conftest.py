import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

import mcp_fd_server

from helpers import call_cli, call_function, module_of, serve, ways, write_tree

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MCP_USAGE_LOG", raising=False)
        yield


@pytest.fixture(scope="session")
def mcp(private_cache):
    """Calls a tool over stdio, on servers that start once, with no options."""
    sessions = {}
    with ExitStack() as stack:

        def call(tool, /, **arguments):
            module = module_of(tool)
            if module not in sessions:
                sessions[module] = stack.enter_context(serve(module))
            return sessions[module](tool, **arguments)

        yield call


@pytest.fixture(params=ways("simple", "cli", "mcp"))
def call(request, mcp):
    """Runs the test three times: on the functions, on the CLI and over MCP."""
    return {"simple": call_function, "cli": call_cli, "mcp": mcp}[request.param]


@pytest.fixture
def stuck(tmp_path_factory):
    """A folder on which fd and rg block for good: its ignore file is a pipe that nobody fills."""
    folder = write_tree(tmp_path_factory.mktemp("stuck"), {"sub/needle.txt": "needle\n"})
    os.mkfifo(folder / "sub/.ignore")
    return folder


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if missing := [name for name in mark.args if not mcp_fd_server.find_program(name)]:
            pytest.skip(f"needs {', '.join(missing)}: run `make setup-documents`")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        print("\nA skipped test fails the run in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
