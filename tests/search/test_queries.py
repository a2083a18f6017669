"""Each form of the query syntax."""

import pytest

from helpers import call_function, fzf_has_word_boundaries, write_tree

MAINS = {"src/main.go", "src/main.py", "src/main_config.py", "tests/test_main.py", "domain.pyc.txt"}


@pytest.mark.parametrize("tool", ["filter_files", "fuzzy_search_files"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("main config", {"src/main_config.py"}),
        ("go$ | json$", {"src/main.go", "package.json"}),
        ("'main", MAINS),
        ("^src/ main py$ | js$ | go$", {"src/main.go", "src/main.py", "src/main_config.py"}),
        ("^README$", {"README"}),
        ("'main !test !^src !.tmp$", {"domain.pyc.txt"}),
        ("Main", set()),
        ("'above | 'project", set()),
    ],
)
def test_name_queries(names, project, tool, query, expected):
    key = "filter" if tool == "filter_files" else "fuzzy_filter"
    assert set(names(tool, project, **{key: query})) == expected


def test_the_best_name_comes_first(names, project):
    assert names("fuzzy_search_files", project, fuzzy_filter="mainpy")[0] == "src/main.py"


def test_word_boundaries_or_a_warning(names, project):
    found = set(names("fuzzy_search_files", project, fuzzy_filter="'main.py'"))
    excluded = names("fuzzy_search_files", project, fuzzy_filter="^back !'backup'")
    result = call_function("fuzzy_search_files", fuzzy_filter="'main.py'", path=project)
    if fzf_has_word_boundaries():
        assert (found, excluded) == ({"src/main.py", "tests/test_main.py"}, ["backups/new.txt"])
        assert "warnings" not in result
    else:
        assert (found, excluded) == ({"src/main.py", "tests/test_main.py", "domain.pyc.txt"}, [])
        assert "0.55" in result["warnings"][0]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("'async def'", ["src/main.py:1"]),
        ("'async\\ def", ["src/main.py:1"]),
        ("'class '", ["src/config.py:1"]),
        ("test.py: update", ["tests/test.py:2"]),
        ("TODO .py$ | .js$ !README !docs/", ["app.js:2", "src/main.py:2"]),
        ("error 'main.py:' | 'app.js:'", ["app.js:2", "src/main.py:2"]),
        ("'def ' .py$ !test !spec", ["src/main.py:1"]),
        ("'classy !'class '", ["src/config.py:2"]),
        ("'2", []),
    ],
)
def test_content_queries(names, project, query, expected):
    assert sorted(names("fuzzy_search_content", project, fuzzy_filter=query)) == expected


def test_content_only_leaves_the_path_out(names, project):
    search = {"fuzzy_filter": "'guide", "path": project}
    assert names("fuzzy_search_content", **search) == ["docs/guide.py:1"]
    assert names("fuzzy_search_content", **search, content_only=True) == []


def test_exact_and_case_sensitive(names, tmp_path):
    write_tree(tmp_path, {"f": "Alpha\nalpha\na_l_p_h_a\n", "Beta": "", "b_e_t_a": ""})
    lines = {"tool": "fuzzy_search_content", "path": tmp_path, "fuzzy_filter": "alpha"}
    assert names(**lines) == ["f:1", "f:2", "f:3"]
    assert names(**lines, exact=True) == ["f:1", "f:2"]
    assert names(**lines, case_sensitive=True) == ["f:2", "f:3"]
    files = {"tool": "fuzzy_search_files", "path": tmp_path, "fuzzy_filter": "beta"}
    assert names(**files, exact=True) == ["Beta"]
    assert names(**files, case_sensitive=True) == ["b_e_t_a"]


def test_order_is_verbatim_then_own_text_then_score_then_place(names, tmp_path):
    files = {
        "a.txt": "l_o_c_k\nunlocked\n",
        "b.txt": "a lock\nunlocked\n",
        "lock.c": "other\n",
    }
    found = names("fuzzy_search_content", write_tree(tmp_path, files), fuzzy_filter="lock")
    assert found == ["b.txt:1", "a.txt:2", "b.txt:2", "lock.c:1", "a.txt:1"]


@pytest.mark.parametrize(
    ("query", "rewrite"),
    [
        ("def.*main", "def main"),
        (r"class\s+\w+", "class"),
        ("foo|bar", "foo | bar"),
        ("*.py", ".py$"),
    ],
)
def test_a_regex_gets_a_rewrite(call, project, query, rewrite):
    result = call("fuzzy_search_content", fuzzy_filter=query, path=project)
    assert result["warnings"][0].endswith(f"Try: {rewrite}")


@pytest.mark.parametrize("text", ["--pre=x", "->next", "-v", "$(id)", "a\\b", "[x", "50%", "it's"])
def test_a_query_stays_text(names, tmp_path, text):
    write_tree(tmp_path, {f"{text}/{text}": f"see {text} here\n", "other": "nothing\n"})
    line = [f"{text}/{text}:1"]
    assert names("fuzzy_search_content", tmp_path, fuzzy_filter=text, content_only=True) == line
    assert names("search_content", tmp_path, query=text, literal=True) == line
    assert names("filter_files", tmp_path, filter=text) == [f"{text}/{text}"]
    assert names("search_files", tmp_path / text, pattern=text, flags="-F") == [text]


def test_pasted_code_keeps_its_not_equals(names, tmp_path):
    write_tree(tmp_path, {"a": "if (ret < 0)\nif (ret != 0)\n"})
    assert names("fuzzy_search_content", tmp_path, fuzzy_filter="if (ret != 0)") == ["a:2"]


@pytest.mark.parametrize(("query", "advice"), [('"a b"', "single quotes"), ("ui/*.js", "ui/ .js$")])
def test_another_syntax_gets_a_rewrite(call, project, query, advice):
    assert advice in call("fuzzy_search_files", path=project, fuzzy_filter=query)["warnings"][0]


@pytest.mark.parametrize(("query", "lines"), [("fork", [2]), ("fork.c: spoon", [1])])
def test_a_lone_file_s_name_matches_only_when_spelt_out(call, tmp_path, query, lines):
    file = write_tree(tmp_path, {"fork.c": "spoon\nfork\n"}) / "fork.c"
    matches = call("fuzzy_search_content", path=file, fuzzy_filter=query)["matches"]
    assert [match["line"] for match in matches] == lines
