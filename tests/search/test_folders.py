"""Under --folder, a walk that follows links shows nothing from outside."""

import pytest

import mcp_fd_server
import mcp_fuzzy_search

from helpers import serve, write_tree

pytestmark = pytest.mark.mcp


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"outside/private.txt": "needle classified\n", "root/real/open.txt": "needle\n"}
    root = write_tree(tmp_path_factory.mktemp("confined"), files) / "root"
    (root / "inner").symlink_to("real")
    (root / "folder").symlink_to("../outside")
    (root / "file.txt").symlink_to("../outside/private.txt")
    (root / "dangling").symlink_to("../outside/gone")
    (root / "../outside/private-back").symlink_to(root / "real")
    (root / "../outside/private-loop").symlink_to(".")
    (root / "../outside/private-gone").symlink_to("gone")
    return root


@pytest.fixture(scope="module")
def confined(root):
    with (
        serve(mcp_fd_server, "--folder", root) as names,
        serve(mcp_fuzzy_search, "--folder", root) as texts,
    ):
        yield lambda tool, **arguments: (names if tool in mcp_fd_server.server.tools else texts)(
            tool, **arguments
        )


def assert_reveals_nothing(result):
    assert "error" not in result
    for word in ["private", "classified", "file.txt", "dangling", "folder/"]:
        assert word not in str(result)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_files", {"pattern": "", "flags": "-L", "detail_level": "full"}),
        ("search_files", {"pattern": "", "flags": "-t l", "detail_level": "full"}),
        ("filter_files", {"filter": "needle", "fd_flags": "-L", "multiline": True}),
        ("tree", {"follow_links": True}),
        ("tree", {}),
        ("search_content", {"query": "needle", "follow_links": True}),
        ("fuzzy_search_content", {"fuzzy_filter": "needle", "rg_flags": "-L"}),
        ("fuzzy_search_content", {"fuzzy_filter": "needle", "rg_flags": "-L", "multiline": True}),
    ],
)
def test_links_are_followed_only_inside(confined, tool, arguments):
    result = confined(tool, **arguments)
    assert_reveals_nothing(result)
    assert "inner" in str(result)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_files", {"pattern": "privtae", "flags": "-L"}),
        ("search_files", {"pattern": "private"}),
        ("fuzzy_search_files", {"fuzzy_filter": "private"}),
        ("search_content", {"query": "classified"}),
        ("search_content", {"query": "classified", "follow_links": True}),
        ("fuzzy_search_content", {"fuzzy_filter": "classified"}),
    ],
)
def test_hints_name_nothing_outside(confined, tool, arguments):
    result = confined(tool, **arguments)
    assert_reveals_nothing(result)
    assert result["matches"] == []


def test_a_linked_ignore_file_is_not_quoted(tmp_path):
    root = write_tree(tmp_path, {"rules": "classified[\n", "root/a": "needle\n"}) / "root"
    (root / ".ignore").symlink_to("../rules")
    with serve(mcp_fuzzy_search, "--folder", root) as call:
        result = call("search_content", query="needle", path=root)
    assert len(result["matches"]) == 1 and "classified" not in str(result)
