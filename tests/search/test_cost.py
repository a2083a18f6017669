"""Work and memory that must not grow with a line's length, or with the matches before a page."""

import json
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcp_fuzzy_search
from mcp_personal.core.calls import Call, running
from mcp_personal.search.file_lines import INDEX_BLOCK_BYTES, FileLines

from helpers import ROOT, run_cli, write_tree

# Linux counts every private writable page against this limit, which rg inherits.
UNDER_200_MB = ["sh", "-c", 'ulimit -d 200000 && exec "$@"', "sh"]
# Runs a tool, then prints how often Python called a function or opened a given file.
COUNTING = """
import json, sys, mcp_fuzzy_search
tool, arguments = sys.argv[1], json.loads(sys.argv[2])
counts = {"calls": 0, "opens": 0}
def count_call(frame, event, arg): counts["calls"] += 1
def count_open(event, args): counts["opens"] += event == "open" and args[0] == arguments["path"]
sys.addaudithook(count_open)
sys.setprofile(count_call)
result = getattr(mcp_fuzzy_search, tool)(**arguments)
sys.setprofile(None)
print(json.dumps(result | counts))
"""


def counted(tool, **arguments):
    argv = [sys.executable, "-c", COUNTING, tool, json.dumps(arguments, default=str)]
    return json.loads(subprocess.check_output(argv, cwd=ROOT))


@pytest.fixture(scope="module")
def minified(tmp_path_factory):
    line = '{"a":1},' * 1_200_000 + '"needle"'
    return write_tree(tmp_path_factory.mktemp("minified"), {"a.json": f"{line}\nnext\n"}) / "a.json"


@pytest.mark.cli
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["grep", r"\w"], {"line": 1}),
        (["grep", r"[\s\S]", "--multiline"], {"line": 1}),
        (["grep", "^next"], {"line": 2}),
        (["keyword", "A"], {"count": 1_200_000}),
        (["search-content", "needle", "--rg-flags", "-o -C1"], {"column": 9_600_002}),
    ],
)
def test_ten_mb_on_one_line_fit_in_200_mb(minified, words, expected):
    done = run_cli(mcp_fuzzy_search, *words, minified, prefix=UNDER_200_MB)
    assert json.loads(done.stdout)["matches"][0].items() >= expected.items()
    assert len(done.stdout) < 10_000


@pytest.mark.mcp
def test_the_window_finds_a_match_far_into_a_line(mcp, minified):
    (match,) = mcp("search_content", query=r"ne+dle", path=minified)["matches"]
    assert match["content"].startswith("...") and match["content"].endswith('"needle"')


@pytest.mark.simple
def test_matches_before_the_page_are_not_parsed(tmp_path):
    write_tree(tmp_path, {"log": "".join(f"hit {n}\n" for n in range(100_000))})
    result = counted("search_content", query="hit", path=tmp_path / "log", offset=99_999)
    assert [match["content"] for match in result["matches"]] == ["hit 99999"]
    assert result["calls"] < 99_999


@pytest.mark.simple
def test_context_does_not_open_a_file_for_each_match(tmp_path):
    write_tree(tmp_path, {"log": "fill\n" * 5_000 + "needle\nfill\n" * 60})
    search = {"fuzzy_filter": "needle", "path": tmp_path / "log", "limit": 50, "rg_flags": "-C1"}
    result = counted("fuzzy_search_content", **search)
    assert [match["after"] for match in result["matches"]] == [["fill"]] * 50
    assert result["opens"] < 10


@pytest.mark.simple
@settings(max_examples=40)
@given(
    lengths=st.lists(st.sampled_from([0, 1, 700, INDEX_BLOCK_BYTES // 2 - 1]), max_size=12),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    data=st.data(),
)
def test_lines_are_found_in_any_order(tmp_path, lengths, encoding, data):
    expected = [f"{number % 10}{'é' * length}" for number, length in enumerate(lengths)]
    (tmp_path / "a").write_text("\n".join(expected), encoding)
    with running(Call()), closing(FileLines(str(tmp_path / "a"))) as lines:
        for index in data.draw(st.permutations(range(len(expected)))):
            assert lines.each(index + 1, index + 1) == [expected[index]]
            assert lines.line_at(lines.start_of(index + 1)) == index + 1
        assert lines.each(-1, len(expected) + 2) == expected
