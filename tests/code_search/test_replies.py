"""What a reply of `find_code` holds, and what a miss says."""

from collections import Counter

import pytest

from code_search.projects import CLIENT, places
from helpers import all_pages, write_tree


def test_a_match_is_a_whole_function(call, project):
    assert call("find_code", query="drop the authorization header", path=project)["matches"][0] == {
        "file": f"{project}/src/client.ts",
        "line": 1,
        "end_line": 6,
        "name": "followRedirect",
        "parent": None,
        "content": CLIENT.partition("\n\n")[0],
    }


def test_three_have_their_code_and_a_file_has_three_at_most(call, tmp_path):
    functions = "".join(f"def step{n}():\n    return 'retry'\n\n" for n in range(8))
    write_tree(tmp_path, {f"{n:02}.py": functions for n in range(30)})
    matches = call("find_code", query="retry", path=tmp_path, limit=0)["matches"]
    assert ["\n" in match["content"] for match in matches] == [True] * 3 + [False] * 87
    assert set(Counter(match["file"] for match in matches).values()) == {3}
    pages = all_pages(call, "find_code", query="retry", path=tmp_path, limit=40)
    assert [match for page in pages for match in page] == matches


def test_of_a_long_function_the_part_that_matters_is_shown(call, tmp_path):
    filler = "    step()\n" * 200
    write_tree(tmp_path, {"a.py": f"def run():\n{filler}    flush_cache()\n{filler}"})
    (match,) = call("find_code", query="flush the cache", path=tmp_path)["matches"]
    lines = match["content"].split("\n")
    assert (match["line"], match["end_line"]) == (1, 402)
    assert lines[:2] == ["def run():", "... (lines 2-181)"] and lines[22] == "    flush_cache()"
    assert lines[-1] == "... (read_file has the rest: lines 222-402)"


def test_a_poor_match_says_so(call, project):
    good = call("find_code", query="renew the session token", path=project)
    poor = call("find_code", query="kubernetes ingress certificate token", path=project)
    assert "warnings" not in good and poor["matches"]
    assert "poor: it lacks kubernetes, ingress, certificate." in poor["warnings"][0]


def test_no_match_says_where_it_looked_and_what_it_skipped(call, tmp_path):
    write_tree(tmp_path, {"a.py": "x = 1\n", "dump.json": "kubernetes\n" * 100_000})
    result = call("find_code", query="kubernetes", path=tmp_path)
    assert (result["matches"], result["searched"]) == ([], str(tmp_path))
    assert "No file has" in result["warnings"][0] and "dump.json" in result["warnings"][1]
    result = call("find_code", query="x", path=tmp_path, file_pattern="*.go")
    assert "Check file_pattern" in result["warnings"][0]
    assert "no words" in call("find_code", query="?!", path=tmp_path)["error"]


def test_a_pattern_or_a_file_narrows_the_search(call, project):
    for narrow in ({"path": project, "file_pattern": "*.ts"}, {"path": project / "src/client.ts"}):
        found = places(call("find_code", query="token request", **narrow), project)
        assert found == [("src/client.ts", "followRedirect")]


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\n\n",
        b"needle",
        b"needle\r\n",
        b"needle\rx\r",
        "needle\n".encode("utf-16"),
        b"needle " * 9_000,
    ],
    ids=range(7),
)
def test_odd_files_are_searched(call, tmp_path, text):
    write_tree(tmp_path, {"needle.py": text})
    (match,) = call("find_code", query="the needle", path=tmp_path)["matches"]
    assert match["line"] == 1 and len(match["content"]) <= 300
    assert match["content"].startswith("needle") or not text.strip()
