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


@pytest.mark.mcp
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


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_a_multiline_match_has_all_its_lines(call, tmp_path, encoding, newline):
    text = "é\nif (a) {\n  b\n} else {\n  c\n}\n{ {\nend\n"
    (tmp_path / "a").write_text(text, encoding, newline=newline)
    search = {"path": tmp_path, "multiline": True, "context_lines": 1}
    matches = call("search_content", query=r"\{\n[^}]*\}", **search)["matches"]
    assert [(m["before"], m["line"], m["content"], m["end_line"], m["after"]) for m in matches] == [
        (["é"], 2, "if (a) {\n  b\n} else {", 4, []),
        ([], 4, "} else {\n  c\n}", 6, ["{ {"]),
    ]
    pasted = call("search_content", query="(a) {\n  b", literal=True, **search)
    assert [match["end_line"] for match in pasted["matches"]] == [3]
    pages = all_pages(call, "search_content", query=r"\{", limit=2, **search)
    assert [[match["line"] for match in page] for page in pages] == [[2, 4], [7]]


@pytest.mark.mcp
@pytest.mark.parametrize("query", [r"a\nb", "a\nb", r"main[\s\S]*TODO", "(?s)main.*TODO"])
def test_a_regex_that_needs_multiline_is_told_so(mcp, project, query):
    result = mcp("search_content", query=query, path=project)
    assert "multiline=true" in (result.get("error") or result["warnings"][0])


@pytest.mark.mcp
def test_a_file_with_too_many_multiline_matches_is_named(mcp, tmp_path):
    write_tree(tmp_path, {"a": "x\n" * 200_001, "b": "x\n"})
    result = mcp("search_content", query=r"x\n", path=tmp_path, multiline=True)
    assert len(result["matches"]) == 1 and "a: it has over 200,000" in result["warnings"][0]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("^$", [2]),
        ("x*", [1, 2, 3, 4]),
        ("(?x) a  b", [1]),
        (r"\x00", [4]),
        ("b|c", [1, 3]),
    ],
)
def test_unusual_regexes_give_each_line_once(mcp, tmp_path, query, lines):
    file = write_tree(tmp_path, {"a": b"ab\r\n\r\n\xffc\n\0"}) / "a"
    assert [m["line"] for m in mcp("search_content", query=query, path=file)["matches"]] == lines


@pytest.mark.mcp
def test_a_line_s_count_agrees_with_the_total(mcp, tmp_path):
    file = write_tree(tmp_path, {"a": "bir BIR b\u0131r B\u0130R\n"}) / "a"
    for keyword in ["bir", "b\u0131r"]:
        result = mcp("search_keyword", file_path=file, keyword=keyword)
        assert result["matches"][0]["count"] == result["total_matches"]
