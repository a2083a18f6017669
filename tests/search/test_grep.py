"""search_content and search_keyword."""

import random

import pytest

from helpers import all_pages, write_tree


def test_regex_with_smart_case_in_path_and_line_order(names, tmp_path):
    write_tree(tmp_path, {"b": "foo1\nFoo2\nfoo.\n", "a/z": "x\nfoo3\n"})
    assert names("search_content", tmp_path, query=r"foo\d") == ["a/z:2", "b:1", "b:2"]
    assert names("search_content", tmp_path, query=r"Foo\d") == ["b:2"]
    assert names("search_content", tmp_path, query="foo.", literal=True) == ["b:3"]


def test_exclude_hidden_and_no_ignore(names, project):
    search = {"tool": "search_content", "path": project, "query": "needle"}
    assert names(**search, exclude=["src", "*.c"], hidden=True) == [".env:1"]
    unignored = ["debug.log:1", "ignored/secret.py:1", "node_modules/pkg/index.js:1"]
    assert names(**search, exclude=["src", "*.c"], no_ignore=True) == unignored


@pytest.mark.parametrize("query", ["(", "a{2,1}", "(?<=a)b"])
def test_a_bad_regex_is_an_error(call, project, query):
    error = call("search_content", query=query, path=project)["error"]
    assert "regex parse error" in error and "literal=true" in error


def test_overlapping_context_is_not_repeated(call, tmp_path):
    write_tree(tmp_path, {"a": "1\n2\n3\nhit\n5\nhit\n7\n8\n9\nhit\n", "b": "1\nhit\n"})
    matches = call("search_content", query="hit", path=tmp_path)["matches"]
    assert [(m["before"], m["line"], m["after"]) for m in matches] == [
        (["2", "3"], 4, ["5"]),
        ([], 6, ["7", "8"]),
        (["9"], 10, []),
        (["1"], 2, []),
    ]


def test_detail_levels(call, tmp_path):
    write_tree(tmp_path, {"a": "hit hit\nhit\n", "b": "hit\n"})
    assert call("search_content", query="hit", path=tmp_path, detail_level="minimal") == {
        "matches": [{"file": f"{tmp_path}/a", "count": 2}, {"file": f"{tmp_path}/b", "count": 1}],
        "lines_with_matches": 3,
        "files_with_matches": 2,
    }
    full = call("search_content", query="hit", path=tmp_path, detail_level="full")["matches"][0]
    assert full["size"] == 12 and full["modified"].endswith("Z") and full["line"] == 1


def test_pages_hold_every_line_once(mcp, tmp_path):
    rng = random.Random(0)
    files = {
        f"{folder}/{n}": [
            f"{rng.choice(['hit', 'miss', 'miss'])} {folder}{n}-{i}" for i in range(30)
        ]
        for folder in ("a", "a.b", "a-b")
        for n in range(3)
    }
    write_tree(tmp_path, {name: "\n".join(lines) for name, lines in files.items()})
    pages = all_pages(mcp, "search_content", query="hit", path=tmp_path, limit=7, context_lines=30)
    read = [
        line for page in pages for m in page for line in [*m["before"], m["content"], *m["after"]]
    ]
    assert read == [line for name in sorted(files) for line in files[name]]


def test_keyword_counts_cover_the_whole_file(call, tmp_path):
    file = write_tree(tmp_path, {"a": "a.b A.B\naxb\n  a.b\n"}) / "a"
    assert call("search_keyword", file_path=file, keyword="a.b", offset=1) == {
        "matches": [{"line": 3, "content": "a.b", "count": 1}],
        "total_matches": 3,
        "lines_with_matches": 2,
    }
    cased = call("search_keyword", file_path=file, keyword="A.B", case_sensitive=True)
    assert cased["matches"] == [{"line": 1, "content": "a.b A.B", "count": 1}]
    assert call("search_keyword", file_path=file, keyword="none")["total_matches"] == 0


def test_keyword_needs_a_file_and_a_keyword(call, project):
    assert "is a folder" in call("search_keyword", file_path=project, keyword="a")["error"]
    assert "one line" in call("search_keyword", file_path=project / "README", keyword="")["error"]
