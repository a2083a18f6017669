"""No source file can hang or end a server, or leave it large."""

import psutil
import pytest

import mcp_fuzzy_search
from mcp_personal.code.source_files import MIN_FILES_FOR_PARSER_JOBS, symbols_of_files
from mcp_personal.core.calls import Call, running

from helpers import call_function, serve, write_tree

HUGE_LIST = "DATA = [" + "a," * 1_950_000 + "]\n"
DEEP_YAML = "- " * 600 + "a\n"


def names_in(result):
    return [symbol["name"] for symbol in result["symbols"]]


@pytest.mark.simple
def test_a_function_with_20000_comment_lines_is_read(tmp_path):
    text = "def first():\n" + "    # It's a comment.\n" * 20_000 + "    pass\ndef last(): pass\n"
    result = call_function("list_symbols", file=write_tree(tmp_path, {"a.py": text}) / "a.py")
    assert [(s["name"], s["end_line"]) for s in result["symbols"]] == [
        ("first", 20_002),
        ("last", 20_003),
    ]


@pytest.mark.simple
def test_a_long_list_of_numbers_is_passed_over(tmp_path):
    text = "DATA = [" + "1,\n" * 1_300_000 + "]\ndef last(): pass\n"
    result = call_function("list_symbols", file=write_tree(tmp_path, {"a.py": text}) / "a.py")
    assert [symbol["end_line"] for symbol in result["symbols"]] == [1_300_001, 1_300_002]


def test_a_file_that_crashes_its_parser_costs_one_call(call, tmp_path):
    write_tree(tmp_path, {"deep.yaml": DEEP_YAML, "a.yaml": "a: 1\n"})
    error = call("list_symbols", file=tmp_path / "deep.yaml")["error"]
    assert "deep.yaml could not be parsed" in error and "search_content" in error
    assert call("read_file", file=tmp_path / "deep.yaml", lines="1-1")["total_lines"] == 1
    assert names_in(call("list_symbols", file=tmp_path / "a.yaml")) == ["a"]


@pytest.mark.simple
def test_deep_nesting_is_no_error(tmp_path):
    files = {"a.json": '{"a":' * 5_000 + "1" + "}" * 5_000, "a.c": f"int {'*' * 5_000}a;\n"}
    write_tree(tmp_path, files)
    for name in files:
        assert names_in(call_function("list_symbols", file=tmp_path / name))[0] == "a"


@pytest.mark.simple
@pytest.mark.slow
def test_one_bad_file_among_many_costs_a_warning(tmp_path):
    files = {f"m{n}.py": f"def f{n}(): pass\n" for n in range(MIN_FILES_FOR_PARSER_JOBS)}
    write_tree(tmp_path, files | {"deep.yaml": DEEP_YAML})
    with running(call := Call()):
        found = dict(symbols_of_files(map(str, tmp_path.iterdir())))
    assert sum(map(len, found.values())) == len(files) and found[str(tmp_path / "deep.yaml")] == []
    assert list(call.warnings) == [f"Skipped {tmp_path / 'deep.yaml'}: it could not be parsed."]


@pytest.mark.mcp
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "setting", "problem"),
    [
        ("a.py", HUGE_LIST, {"MCP_SEARCH_TIMEOUT": 1}, "Timed out"),
        ("a.swift", "/*" * 50_000, {"MCP_SEARCH_TIMEOUT": 1}, "Timed out"),
        ("a.py", HUGE_LIST, {"MCP_WORKER_MB": 400}, "ran out of memory"),
    ],
    ids=["large", "small but slow", "memory"],
)
def test_a_parse_stops_at_a_limit_and_the_server_stays_small(
    tmp_path, name, text, setting, problem
):
    write_tree(tmp_path, {name: text, "b.py": "def small(): pass\n"})
    before = set(psutil.Process().children(recursive=True))
    with serve(mcp_fuzzy_search, env=setting) as session:
        assert problem in session("list_symbols", file=tmp_path / name)["error"]
        assert names_in(session("list_symbols", file=tmp_path / "b.py")) == ["small"]
        started = set(psutil.Process().children(recursive=True)) - before
        assert sum(process.memory_info().rss for process in started) < 200e6


@pytest.mark.simple
@pytest.mark.slow
@pytest.mark.parametrize(
    "filler",
    [
        "int data[] = {" + "1,2,3,4,5,\n" * 2_760_000 + "};\n",
        "int f(int a) { return a + 1; }\n" * 980_000,
    ],
    ids=["one table", "short functions"],
)
def test_a_c_file_of_29_mb_is_read(tmp_path, filler):
    text = f"int first(void)\n{{\n}}\n{filler}int last(void)\n{{\n}}\n"
    file = write_tree(tmp_path, {"a.c": text}) / "a.c"
    assert call_function("read_file", file=file, symbol="last")["end_line"] == text.count("\n")
    assert call_function("find_definition", name="last", path=file)["matches"][0]["name"] == "last"


def test_a_very_long_chain_of_calls_does_not_hide_the_other_symbols(call, tmp_path):
    write_tree(tmp_path, {"a.js": f"let x = f(){'.a()' * 50_000}\nfunction after() {{}}\n"})
    symbols = call("list_symbols", file=tmp_path / "a.js")["symbols"]
    assert [symbol["name"] for symbol in symbols] == ["x", "after"]
