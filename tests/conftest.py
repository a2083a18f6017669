import os
import signal
import sys
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from mcp_personal.system.programs import find_program

from common.workspace import Workspace
from helpers import ROOT, call_function, module_of, serve, ways, write_tree

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules loaded so far, so that a seed's examples would
# depend on which tests ran before.
providers._get_local_constants = providers.Constants

# nohup and background jobs ignore these signals. Children would inherit that, but not a handler.
for number in () if sys.platform == "win32" else (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(ROOT / "src")]))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Each start would compile anew.
        for name in [name for name in os.environ if name.startswith(("MCP_", "CLAUDE_PROJECT"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_server(private_cache):
    """Gives a server on stdio, which starts once for each set of flags. Tests must not end it."""
    with ExitStack() as stack:
        yield cache(lambda module, *flags: stack.enter_context(serve(module, *flags)))


@pytest.fixture(scope="session")
def mcp(shared_server):
    """Calls a tool over stdio, on the shared servers that have no options."""
    return lambda tool, /, **arguments: shared_server(module_of(tool))(tool, **arguments)


@pytest.fixture(params=ways("simple", "mcp"))
def call(request, mcp):
    """Runs the test twice: on the functions, and over MCP. test_cli_twin.py covers the CLI."""
    return mcp if request.param == "mcp" else call_function


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "My Work")


@pytest.fixture
def stuck(tmp_path_factory):
    """A folder on which fd and rg block for good: its ignore file is a pipe that nobody fills."""
    folder = write_tree(tmp_path_factory.mktemp("stuck"), {"sub/needle.txt": "needle\n"})
    os.mkfifo(folder / "sub/.ignore")
    return folder


OTHER_SYSTEMS = {
    "linux": {"windows"},
    "darwin": {"windows", "linux", "not_macos"},
    "win32": {"posix", "linux"},
}
FIXTURE_SYSTEMS = {"stuck": "posix", "warm": "linux"}  # They need a named pipe, and inotify.


def is_for_this_system(item):
    marks = {mark.name for mark in item.iter_markers()}
    marks |= {FIXTURE_SYSTEMS.get(name) for name in item.fixturenames}
    return not marks & OTHER_SYSTEMS[sys.platform]


def pytest_collection_modifyitems(config, items):
    """Tests for another system are left out. A skip would fail CI."""
    config.hook.pytest_deselected(items=[item for item in items if not is_for_this_system(item)])
    items[:] = filter(is_for_this_system, items)


def pytest_runtest_setup(item):
    if not any(map(item.get_closest_marker, ["simple", "cli", "mcp", "clients"])):
        pytest.fail("Mark it simple, cli or mcp, so that a test-* target runs it.", pytrace=False)
    for mark in item.iter_markers("needs"):
        if missing := [name for name in mark.args if not find_program(name)]:
            pytest.skip(f"needs {', '.join(missing)}: run `make setup-documents`")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        print("\nA skipped test fails the run in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
