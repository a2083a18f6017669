"""Awkward values, concurrent calls and long runs, all over stdio."""

import random
from concurrent.futures import wait
from contextlib import suppress

import psutil
import pytest

import mcp_sqlite_server

from common.workspace import RUN_ONLY_ONCE, TOOLS, each_server
from helpers import size_of, wait_until
from sqlite.support import ENDLESS

pytestmark = pytest.mark.mcp
AWKWARD = [
    *["", " ", "\0", "a\0b", "\n", "a\nb", "-", "--", "--help", "-x", "x" * 100_000, "é" * 300],
    *["'", '"', "\\", "(", "[", "{", "*", "!", "|", "^$", "%s{0}", "~no-one", "\U0001f600", "٣"],
    *["-1", "1e999", "NaN", "9" * 5_000, -1, 0, 1.5, 2**31, 2**53, 10**30, 1e308],
    *[True, None, [], {}, [""], ["\0"], ["-x"], [None], [[]], [{}], {"": None}, ["x" * 100_000]],
]


def is_plainly_wrong(value, schema):
    """Whether checking the argument must fail, and so name it."""
    if schema.get("type") in ("integer", "number"):
        return value in (-1, 10**30, "x" * 100_000, [], {})
    if schema.get("type") == "boolean":
        return value in ("-x", 1.5, [])
    return schema.get("type") == "string" and value in ("a\0b", [], {})


def search_programs(server):
    """A server's children, less its Python workers, which stay for the next call."""
    with suppress(psutil.NoSuchProcess):
        return [child for child in server.children() if child.exe() != server.exe()]
    return search_programs(server)


@pytest.mark.slow
@each_server
def test_awkward_values_give_a_result_or_an_error_object(module, workspace):
    with workspace.serve(module) as call:
        for tool, good, expected in workspace.calls(module):
            assert expected in str(call(tool, **good)), tool
            for name, schema in TOOLS[tool].served_schema["properties"].items():
                for value in AWKWARD:
                    result = call(tool, **good | {name: value})
                    if is_plainly_wrong(value, schema):
                        assert result.get("error", "").startswith(f"{name} "), (tool, name, value)
                    case = f"{tool} {name}={value!r:.50}"
                    assert size_of(result) <= 40_000, case
                    if "error" in result:
                        assert not result["error"].startswith(("Internal", "[Errno")), case
            if tool not in RUN_ONLY_ONCE:
                assert expected in str(call(tool, **good)), tool
        wait_until(lambda: not search_programs(call.process))


def mixed_calls(module, workspace, count):
    """Calls whose answers do not depend on their order, good and bad."""
    unsteady = (*RUN_ONLY_ONCE, "get_statistics")
    good = [(tool, args) for tool, args, _ in workspace.calls(module) if tool not in unsteady]
    good = [(tool, {} if tool == "index_documents" else args) for tool, args in good]
    bad = [(tool, args | {name: "?"}) for tool, args in good for name in list(args)[:1]]
    return random.Random(7).choices(good * 3 + bad, k=count)


@each_server
@pytest.mark.slow
def test_50_concurrent_calls_answer_as_they_do_one_at_a_time(module, workspace):
    calls = mixed_calls(module, workspace, 50)
    with workspace.serve(module) as call:
        together = [f.result(120) for f in [call.start(tool, **args) for tool, args in calls]]
        apart = [call(tool, **args) for tool, args in calls]
    for (_, arguments), first, second in zip(calls, together, apart, strict=True):
        assert first == second and first.get("error") == second.get("error")
        assert "error" not in first or "?" in arguments.values(), first
    assert sum("error" not in result for result in together) >= 30


@pytest.mark.slow
@each_server
def test_1000_calls_leave_nothing_behind(module, workspace, stuck):
    slow_tool, slow_arguments = {
        "mcp-fd-server": ("tree", {"path": stuck}),
        "mcp-fuzzy-search": ("search_content", {"query": "a", "path": stuck}),
        "mcp-sqlite-server": ("query", {"query": f"{ENDLESS} SELECT count(*) FROM n"}),
        "mcp-pdf-library": ("index_documents", {"force_reindex": True}),
    }[module.server.name]

    def run(count):
        for number, (tool, arguments) in enumerate(mixed_calls(module, workspace, count)):
            slow = call.start(slow_tool, **slow_arguments) if number % 25 == 0 else None
            result = call(tool, **arguments)
            assert "error" not in result or "?" in arguments.values(), result
            if slow:
                slow.cancel()
                wait([slow])
        wait_until(lambda: not search_programs(call.process))

    with workspace.serve(module) as call:
        run(200)
        # The SQLite server may or may not be keeping its connection at either count.
        descriptors = call.process.num_fds() + (module is mcp_sqlite_server)
        warm = call.process.memory_info().rss
        run(800)
        wait_until(lambda: call.process.num_fds() <= descriptors)
        assert call.process.memory_info().rss < 1.1 * warm
