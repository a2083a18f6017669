"""Globs with brackets or slashes, and patterns on Windows paths."""

import re
from pathlib import PureWindowsPath

import pytest

from mcp_personal.search.programs.fd import fd_pattern
from mcp_personal.search.programs.patterns import absolute_path, globs_in

from helpers import write_tree

ROUTES = ["app/[id]/page.tsx", "app/[[...slug]]/page.tsx", "app/[user-id].tsx", "app/i/page.tsx"]


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("routes"), dict.fromkeys(ROUTES, "x\n"))


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("app/[id]/*.tsx", [ROUTES[0], ROUTES[3]]),
        ("app/[id]/page.tsx", [ROUTES[0], ROUTES[3]]),
        ("**/[[...slug]]/*", [ROUTES[1]]),
        ("app/[user-id].tsx", [ROUTES[2]]),
    ],
)
def test_brackets_may_be_part_of_a_name(names, routes, glob, expected):
    assert names("search_files", routes, pattern=glob) == expected
    chosen = names("search_content", routes, query="x", file_pattern=glob)
    assert chosen == [f"{name}:1" for name in expected]
    rest = names("search_files", routes, pattern="", exclude=[glob])
    assert rest == sorted(set(ROUTES) - set(expected))


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("src/**", 5),
        ("src/*", 4),
        ("**/ui/*.js", 1),
        ("{src,docs}/**/*.py", 4),
        ("src/[!m]*.py", 1),
        ("src/main.??", 2),
    ],
)
def test_globs_on_the_path(names, project, glob, expected):
    assert len(names("search_files", project, pattern=glob)) == expected


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    files = ["src/a.py", "lib/src/b.py", "lib/c.md", "test_d.py", "lib/test_e.py", "lib/latest.py"]
    files += ["#draft.md", "Dr. Smith, Jo.txt"]
    return write_tree(tmp_path_factory.mktemp("paths"), dict.fromkeys(files, "x\n"))


@pytest.mark.parametrize(
    "regex", [r"^src/|\.md$", r"\.md$|^src/", "(^|/)test", "(?i)^SRC/", "^(src|lib)/[^/]+$", "src/"]
)
def test_a_path_regex_fits_as_it_would_the_relative_path(names, paths, regex):
    files = [path.relative_to(paths).as_posix() for path in paths.rglob("*.*")]
    expected = [file for file in files if re.search(regex, file)]
    assert sorted(names("search_files", paths, pattern=regex)) == sorted(expected)


def test_a_path_regex_may_start_at_the_absolute_root(names, paths):
    assert names("search_files", paths, pattern=f"^{paths}/src/") == ["src/a.py"]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py,!test_*.py", ["lib/latest.py", "lib/src/b.py", "src/a.py"]),
        ("Dr. Smith, J*", ["Dr. Smith, Jo.txt"]),
        ("#*.md", ["#draft.md"]),
    ],
)
def test_a_glob_means_the_same_to_names_and_content(names, paths, glob, expected):
    assert sorted(names("search_files", paths, pattern=glob)) == expected
    chosen = names("search_content", paths, query="x", file_pattern=glob)
    assert sorted(chosen) == [f"{name}:1" for name in expected]


@pytest.mark.parametrize("regex", ["run.sh: line 5: [: too many", "(os error 2)["])
@pytest.mark.parametrize(
    ("tool", "parameter"), [("search_content", "query"), ("search_files", "pattern")]
)
def test_a_bad_regex_that_reads_like_an_error_is_one(call, paths, tool, parameter, regex):
    assert "regex parse error" in call(tool, path=paths, **{parameter: regex})["error"]


@pytest.mark.simple
@pytest.mark.parametrize("root", ["C:\\", r"C:\My Files\app", r"\\server\share\app"])
@pytest.mark.parametrize(
    ("pattern", "style"),
    [("src/*/*.js", "glob"), ("^src/[^/]+/a", "regex"), (r"^src\/ui", "regex")],
)
def test_a_pattern_with_slashes_fits_windows_paths(root, pattern, style):
    root = PureWindowsPath(root)
    regex = re.sub(r"\(\?s?-u:", "(?:", fd_pattern(pattern, style, root, False)[-1])
    assert re.search(regex, str(root / "src/ui/a.js"))
    assert not re.search(regex, str(root / "lib/src/ui/a.js"))


@pytest.mark.simple
def test_windows_globs_and_results():
    root = PureWindowsPath(r"C:\app")
    assert globs_in(r"C:\app\src\*.py, .\lib\*.c", root) == ["/src/*.py", "/lib/*.c"]
    assert absolute_path(root, "src/ui/") == r"C:\app\src\ui"
