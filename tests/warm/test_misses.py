"""A miss names a match among the skipped files, and walks for it only after files came or went."""

import shutil

import pytest

from helpers import write_tree

pytestmark = pytest.mark.mcp


def hint(warm, root, tool="search_content"):
    """The warning of a search that finds nothing. It is asked twice, to use what was kept."""
    for _ in range(2):
        result, _ = warm.compare(tool, query="wombat", path=root)
    assert not result["matches"]
    return " ".join(result.get("warnings", [])).replace(f"{root}/", "")


def took_a_walk(warm):
    return " --files " in warm.chosen()


def test_a_second_miss_takes_no_walk(warm, root):
    write_tree(root, {".github/a.yml": "hay\n", "node_modules/m/a.js": "hay\n"})
    (root / "link").symlink_to("src")
    warm.watch(root)
    assert hint(warm, root) == "" and not took_a_walk(warm)
    assert "link/b.c" not in warm.chosen()  # It is src/b.c, which was searched.
    assert hint(warm, root, "fuzzy_search_files") == "" and not took_a_walk(warm)


def test_changes_past_the_watches_are_seen(warm, root, tmp_path):
    write_tree(root, {".github/a.yml": "hay\n", ".gitignore": "/build\n", "build/a": "hay\n"})
    outside = write_tree(tmp_path / "outside", {"a": "hay\n"})
    (root / "file link").symlink_to(outside / "later")
    warm.watch(root)
    for path in [".env", "src/.a", ".github/a.yml", ".github/new/b", "build/b", "venv/lib/c"]:
        assert hint(warm, root) == ""
        write_tree(root, {path: "wombat\n"})
        assert hint(warm, root).startswith(f"{path} matches, but is")
        (root / path).unlink()
    assert hint(warm, root) == ""
    write_tree(outside, {"later": "wombat\n"})
    assert hint(warm, root).startswith("file link matches, but is behind a link")
    shutil.rmtree(outside)
    (root / "folder link").symlink_to(write_tree(outside, {"a": "hay\n"}))
    assert hint(warm, root) == ""
    write_tree(outside, {"deep/b": "wombat\n"})
    assert hint(warm, root).startswith("folder link/deep/b matches, but is behind a link")
