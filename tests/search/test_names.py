"""Finding files by pattern, size and age, and ranking lists."""

import os
import time

import pytest

from helpers import write_tree

PYTHON = ["src/config.py", "src/main.py", "src/main_config.py"]
ALL_PYTHON = ["docs/guide.py", *PYTHON, "tests/test.py", "tests/test_main.py"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"\.py$", ALL_PYTHON),
        ("*.py", ALL_PYTHON),
        (r".*\.py$", ALL_PYTHON),
        ("**/*.py", ALL_PYTHON),
        ("*.config.*", ["app.config.js"]),
        ("src/**/*.js", ["src/ui/view.js"]),
        ("./src/*.py", PYTHON),
        ("src/main.py", ["src/main.py"]),
        (r"^src/.*\.py$", PYTHON),
        (r"src/.*\.py$", PYTHON),
        ("ui/*.js", []),
        ("project/", []),
        ("test_*", ["tests/test_main.py"]),
        ("main.*", ["src/main.go", "src/main.py"]),
        ("main.??", ["src/main.go", "src/main.py"]),
        ("*.{go,json}", ["package.json", "src/main.go"]),
        ("*.go,*.json", ["package.json", "src/main.go"]),
        ("*.go | *.json$", ["package.json", "src/main.go"]),
        ("*.(go|json)", ["package.json", "src/main.go"]),
        ("test_.*", ["tests/test_main.py"]),
        ("ui/.*.js", ["src/ui/view.js"]),
        ("main.*config", ["src/main_config.py"]),
        (r"^(app|view)\.js", ["app.js", "src/ui/view.js"]),
        ("readme", ["README"]),
        ("Readme", []),
    ],
)
def test_patterns_do_what_they_look_like(names, project, pattern, expected):
    assert names("search_files", project, pattern=pattern) == expected


def test_a_root_with_glob_characters_and_capitals_changes_nothing(names, tmp_path):
    root = write_tree(tmp_path / "My [x] {a,b} (1)*", {"src/A.js": "", "lib/src/b.js": ""})
    assert names("search_files", root, pattern="src/a*") == ["src/A.js"]
    assert names("search_files", root, pattern=f"{root}/src/*.js") == ["src/A.js"]


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [("(", "unclosed group"), ("*[", "unclosed"), ("a/*[", "unclosed ["), ("a/*{b", "unclosed {")],
)
def test_a_bad_pattern_is_an_error(call, project, pattern, problem):
    assert problem in call("search_files", pattern=pattern, path=project)["error"]


@pytest.mark.parametrize(
    ("pattern", "flags", "expected"),
    [
        ("env", "-H", [".env"]),
        ("secret", "--no-ignore", ["ignored/secret.py"]),
        ("index|^config$|env", "-u", [".env", "node_modules/pkg/index.js"]),
        ("readme", "-s", []),
        ("Readme", "-i", ["README"]),
        ("main.py", "--glob", ["src/main.py"]),
        ("app.c", "-F", ["app.config.js"]),
        ("project.src.ui", "-p", ["src/ui/view.js"]),
        ("js$", "-d1", ["app.config.js", "app.js"]),
        ("js$", "--min-depth=2", ["src/ui/view.js"]),
        ("^ui$", "-t d", ["src/ui"]),
        ("", "-He go", ["src/main.go"]),
        ("*.py", "-E 'test*' --exclude docs", PYTHON),
        ("", "--size +55b --changed-within 1d --one-file-system", ["src/main.py"]),
        ("", "--changed-before 1d", []),
    ],
)
def test_fd_flags(names, project, pattern, flags, expected):
    assert names("search_files", project, pattern=pattern, flags=flags) == expected


def test_filter_files_narrows_and_first_wins(names, project):
    search = {"tool": "filter_files", "path": project, "filter": "main"}
    assert names(**search, pattern="*.go") == ["src/main.go"]
    assert names(**search, fd_flags="-e py", first=True, limit=5) == ["src/main.py"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ["cafe", "CAFE2", "a/café", "b/c_a_f_e"]),
        ("--exact", ["cafe", "CAFE2", "a/café"]),
        ("+i -e", ["cafe", "a/café"]),
        ("--literal -e --algo=v1", ["cafe", "CAFE2"]),
        ("+s", ["CAFE2", "a/café", "b/c_a_f_e", "cafe"]),
        ("--no-sort --tac", ["cafe", "b/c_a_f_e", "a/café", "CAFE2"]),
        ("-e --tiebreak index --scheme=history", ["CAFE2", "a/café", "cafe"]),
    ],
)
def test_fzf_flags(names, tmp_path, flags, expected):
    write_tree(tmp_path, dict.fromkeys(["cafe", "CAFE2", "a/café", "b/c_a_f_e"], ""))
    assert names("filter_files", tmp_path, filter="cafe", fzf_flags=flags) == expected


@pytest.mark.parametrize(
    ("size", "count"),
    [("1MB", 2), ("1.5 mb", 1), ("1 MiB", 1), ("1,000,001", 1), ("2k", 2), ("0", 3), ("9 TB", 0)],
)
def test_min_size(names, tmp_path, size, count):
    write_tree(tmp_path, {"a": b"x" * 1_500_000, "b": b"x" * 1_000_000, "c": b"x"})
    assert names("search_files", tmp_path, pattern="", min_size=size) == ["a", "b", "c"][:count]


@pytest.mark.parametrize(
    ("age", "count"), [("30 min", 1), ("24h", 2), ("7 days", 2), ("1.5W", 3), ("9999 years", 3)]
)
def test_modified_within(names, tmp_path, age, count):
    for name, hours in {"a": 0, "b": 5, "c": 200}.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - hours * 3600,) * 2)
    found = names("search_files", tmp_path, pattern="", modified_within=age)
    assert found == ["a", "b", "c"][:count]


@pytest.mark.parametrize("text", ["big", "-5mb", "10 parsecs", "1,5 gb"])
def test_a_bad_size_or_age_gets_an_example(call, project, text):
    assert "10MB" in call("search_files", pattern="", path=project, min_size=text)["error"]
    assert "24h" in call("search_files", pattern="", path=project, modified_within=text)["error"]


def test_exclude_and_include_hidden(names, project):
    assert names("search_files", project, pattern="*.py", exclude=["tests", "g*.py"]) == PYTHON
    assert names("search_files", project, pattern="env", include_hidden=True) == [".env"]


def test_detail_levels(call, tmp_path):
    write_tree(tmp_path, {"a.txt": b"\xef\xbb\xbfone\r\ntwo\r\n", "b.bin": b"\x01\x02\0\x03\x04"})
    os.utime(tmp_path / "a.txt", (86_400, 86_400))
    facts = {"file": str(tmp_path / "a.txt"), "size": 13, "modified": "1970-01-02T00:00:00Z"}
    standard = call("filter_files", filter="txt", path=tmp_path, detail_level="standard")
    assert standard["matches"] == [facts]
    text, binary = call("search_files", pattern="", path=tmp_path, detail_level="full")["matches"]
    assert (text, binary["preview"]) == (facts | {"preview": "one\ntwo\n"}, "")


def test_fuzzy_filter_ranks_and_keeps_items_whole(call):
    items = ["x/feature", " feat ", "fix", "Feat", "f\te a t", " feat ", "fe\u0301at"]
    best = [" feat ", "Feat", " feat ", "fe\u0301at", "x/feature", "f\te a t"]
    assert call("fuzzy_filter", items=items, query="feat") == {"matches": best}
    found = call(
        "fuzzy_filter", items=items, query="feat", exact=True, case_sensitive=True, limit=3
    )
    assert found == {"matches": [best[0], *best[2:4]], "truncated": True, "next_offset": 3}
    assert call("fuzzy_filter", items=[], query="") == {"matches": []}


@pytest.mark.mcp
def test_fuzzy_filter_takes_items_of_several_lines(mcp):
    assert mcp("fuzzy_filter", items=["a\nb", "c"], query="ab")["matches"] == ["a\nb"]


@pytest.mark.parametrize(
    ("pattern", "flag"),
    [("ya?ml", "--regex"), ("report (1)", "--fixed-strings"), (".env*", "--hidden")],
)
def test_another_reading_of_a_pattern_is_offered(call, tmp_path, pattern, flag):
    write_tree(tmp_path, {"a.yaml": "", "report (1).pdf": "", ".env": ""})
    result = call("search_files", path=tmp_path, pattern=pattern)
    assert result["matches"] == [] and f'flags="{flag}"' in result["warnings"][0]
    assert len(call("search_files", path=tmp_path, pattern=pattern, flags=flag)["matches"]) == 1


def test_a_comma_in_a_name_is_no_list(names, tmp_path):
    write_tree(tmp_path, {"Smith, J.pdf": "", "J.pdf": ""})
    assert names("search_files", tmp_path, pattern="Smith, J*") == ["Smith, J.pdf"]
