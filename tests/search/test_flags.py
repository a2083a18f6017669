"""ripgrep's flags act on the query, and flags outside the allow-lists are refused."""

import pytest

import mcp_fd_server
import mcp_fuzzy_search

from helpers import serve, write_tree

FILES = {
    ".git/x": "lock\n",
    ".gitignore": "skip.txt\n",
    ".hidden": "lock\n",
    "a.py": "one\n  lock\nLock it\nunlocked\nl_o_c_k\nmy_lock\n",
    "deep/test_b.py": "lock\n",
    "c.JS": "lock " + "x" * 2000 + "\n",
    "skip.txt": "lock\n",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("flags"), FILES)


@pytest.fixture
def lines(call, root):
    def search(query, flags):
        return call("fuzzy_search_content", fuzzy_filter=query, path=root / "a.py", rg_flags=flags)

    return search


@pytest.mark.parametrize(
    ("query", "flags", "expected"),
    [
        ("LOCK", "-i", [2, 3, 4, 5, 6]),
        ("lock", "--case-sensitive", [2, 4, 5, 6]),
        ("Lock", "-i -S", [3]),
        ("lock", "-F", [2, 3, 4, 6]),
        ("lock", "-w", [2, 3]),
        ("lock", "-sw", [2]),
        ("lock", "-x", [2]),
        ("lock it", "--line-regexp", [3]),
        ("lock", "-v", [1]),
        ("lock", "-vF", [1, 5]),
    ],
)
def test_flags_change_the_query(lines, query, flags, expected):
    assert sorted(match["line"] for match in lines(query, flags)["matches"]) == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "a.py c.JS deep/test_b.py"),
        ("-t py", "a.py deep/test_b.py"),
        ("-T test -tpy", "a.py"),
        ("--type=test", "deep/test_b.py"),
        ("-g '!*.py'", "c.JS"),
        ("--iglob *.js", "c.JS"),
        ("--hidden -T py", ".hidden c.JS"),
        ("--no-ignore -T py", "c.JS skip.txt"),
        ("-u -T py", "c.JS skip.txt"),
        ("-uu -T py", ".hidden c.JS skip.txt"),
        ("--max-depth 1", "a.py c.JS"),
        ("--max-filesize 1K", "a.py deep/test_b.py"),
    ],
)
def test_flags_choose_files(names, root, flags, expected):
    found = names("fuzzy_search_content", root, fuzzy_filter="lock", rg_flags=f"-l {flags}")
    assert sorted(found) == expected.split()


def test_uuu_names_the_binary_files_that_match(call, project):
    result = call("fuzzy_search_content", fuzzy_filter="'needle", path=project, rg_flags="-uuu")
    assert len(result["matches"]) == 6
    assert "image.bin matches, but is binary" in result["warnings"][0]


def test_binary_files_are_named_in_the_order_of_their_paths(call, tmp_path):
    names = [f"{letter}/data.bin" for letter in "abcdefgh"]
    root = write_tree(tmp_path, dict.fromkeys(names, "\0needle\n"))
    result = call("fuzzy_search_content", fuzzy_filter="'needle", path=root, rg_flags="-uuu")
    named = [text.split(" matches, but")[0] for text in result["warnings"] if " is binary" in text]
    assert named == [f"{root}/{name}" for name in names]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-C1", {"before": ["Lock it"], "after": ["l_o_c_k"]}),
        ("-A 9", {"before": [], "after": ["l_o_c_k", "my_lock"]}),
        ("-B=2 --context 1", {"before": ["lock", "Lock it"], "after": ["l_o_c_k"]}),
        ("--column", {"column": 3}),
        ("-o", {"column": 3, "content": "locke"}),
    ],
)
def test_flags_shape_a_match(lines, root, flags, expected):
    plain = {"file": str(root / "a.py"), "line": 4, "content": "unlocked"}
    assert lines("locke", flags) == {"matches": [plain | expected]}


def test_one_match_a_file(lines, root):
    assert lines("lock", "-l") == {"matches": [{"file": str(root / "a.py")}]}
    assert lines("lock", "--count") == {"matches": [{"file": str(root / "a.py"), "count": 5}]}


def test_type_list(lines):
    types = lines("", "--type-list")["types"]
    assert "*.py" in types["py"] and "test" in types


@pytest.mark.parametrize(("flag", "pointer"), [("-U", "multiline=true"), ("-P", "search_content")])
def test_flags_that_do_nothing_point_elsewhere(lines, flag, pointer):
    result = lines("unlocked", flag)
    assert len(result["matches"]) == 1 and pointer in result["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("-t nope", "nope"),
        ("-C x", "from 0 to 100"),
        ("-g '['", "glob"),
        ("-g ''", "needs a value"),
    ],
)
def test_a_bad_value_is_an_error(call, root, flags, problem):
    result = call("fuzzy_search_content", fuzzy_filter="lock", path=root, rg_flags=flags)
    assert problem in result["error"]


REFUSED = {
    "rg_flags": ["--pre=touch", "--pre touch", "-z", "-iz", "--hostname-bin=x", "--files", "-- -z"],
    "fd_flags": ["-x touch made", "-HX touch made", "-l", "--exec=touch", "/", "'open", "-d"],
    "fzf_flags": ["--bind=start:execute(touch made)", "--history=made", "--exact=1", "--preview x"],
}


@pytest.mark.parametrize(("name", "flags"), [(k, f) for k, v in REFUSED.items() for f in v])
def test_other_flags_are_refused(call, tmp_path, name, flags):
    write_tree(tmp_path, {"a": "a\n"})
    tool, key = ("filter_files", "filter")
    if name == "rg_flags":
        tool, key = "fuzzy_search_content", "fuzzy_filter"
    error = call(tool, path=tmp_path, **{key: "a", name: flags})["error"]
    assert error.startswith(name) and "--ignore-case" in error
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.mcp
def test_the_users_settings_change_nothing(mcp, root, tmp_path):
    write_tree(tmp_path, {"rg": "--glob=!*.py\n--max-count=1\n", "fzf": "--exact --tac"})
    settings = {
        "RIPGREP_CONFIG_PATH": tmp_path / "rg",
        "FZF_DEFAULT_OPTS": "--exact --print-query",
        "FZF_DEFAULT_OPTS_FILE": tmp_path / "fzf",
    }
    for module, tool, arguments in [
        (mcp_fuzzy_search, "fuzzy_search_content", {"fuzzy_filter": "lock"}),
        (mcp_fd_server, "filter_files", {"filter": "tpy"}),
    ]:
        with serve(module, env=settings) as call:
            assert call(tool, path=root, **arguments) == mcp(tool, path=root, **arguments)
