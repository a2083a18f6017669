import json

import pytest

import mcp_fd_server

from helpers import call_function, run_cli, serve, size_of, write_tree

FILES = dict.fromkeys(["b.txt", "A.txt", "src/x/y/deep", "src/m\nn", ".hid/h", "venv/v"], "")


def drawn(result):
    return result["tree"].split("\n")[1:]


def test_folders_come_first_and_skipped_files_stay_out(call, tmp_path):
    result = call("tree", path=write_tree(tmp_path, FILES))
    assert result["tree"].startswith(f"{tmp_path}\n")
    assert drawn(result) == [
        "├── src/",
        "│   ├── x/y/",
        "│   │   └── deep",
        "│   └── m\\nn",
        "├── A.txt",
        "└── b.txt",
    ]
    assert (result["directories"], result["files"], len(result)) == (3, 4, 3)


def test_depth_hidden_and_dirs_only(call, tmp_path):
    write_tree(tmp_path, FILES)
    top = call("tree", path=tmp_path, depth=1, include_hidden=True, dirs_only=True)
    assert drawn(top) == ["├── .hid/", "└── src/x/y/"]
    assert call("tree", path=tmp_path, depth=0)["files"] == 4


def test_a_folder_at_the_depth_s_edge_says_what_it_holds(call, tmp_path):
    names = ["main/java/com/app/A.java", "main/java/com/app/ui/B.java", "test/T.java"]
    write_tree(tmp_path / "src", dict.fromkeys(names, ""))
    (tmp_path / "src/empty").mkdir()
    result = call("tree", path=tmp_path, depth=2)
    assert drawn(result) == [
        "└── src/",
        "    ├── empty/",
        "    ├── main/java/com/app/ (1 folder, 2 files)",
        "    └── test/ (1 file)",
    ]
    assert "truncated" not in result


@pytest.mark.simple
def test_counts_in_a_tree_too_large_to_list_say_at_least(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp_fd_server, "MAX_COUNTED_ENTRIES", 4)
    write_tree(tmp_path, dict.fromkeys(["a/1", "a/b/2", "c/3", "d/e/f/4"], ""))
    assert drawn(call_function("tree", path=tmp_path, depth=1)) == [
        "├── a/ (1+ folders, 1+ files)",
        "├── c/ (1 file)",
        "└── d/e/ (not listed)",
    ]


def test_an_empty_folder(call, tmp_path):
    assert call("tree", path=tmp_path) == {"tree": str(tmp_path), "directories": 0, "files": 0}


@pytest.mark.mcp
def test_over_budget_the_deepest_and_largest_folders_fold(tmp_path):
    big = {f"big/{folder}/file{n}": "" for folder in range(300) for n in range(2)}
    write_tree(tmp_path, big | {"small/one": "", "top": ""})
    with serve(mcp_fd_server, env={"MCP_MAX_REPLY_CHARS": 2000}) as call:
        result = call("tree", path=tmp_path)
        crowded = call("tree", path=tmp_path / "big")
    assert drawn(result) == [
        "├── big/ (300 folders, 600 files)",
        "├── small/",
        "│   └── one",
        "└── top",
    ]
    assert (result["directories"], result["files"], result["truncated"]) == (302, 602, True)
    assert size_of(crowded) <= 2000 and drawn(crowded)[-1].endswith(" more")
    assert "search_files" in crowded["warnings"][0]


@pytest.mark.mcp
def test_folding_fills_the_budget_and_keeps_the_top_level(mcp, tmp_path):
    write_tree(
        tmp_path,
        {f'{a}/{b}/"file" {c}': "" for a in range(20) for b in range(20) for c in range(9)},
    )
    result = mcp("tree", path=tmp_path)
    assert 36_000 < size_of(result) <= 40_000
    assert sum(line[0] in "├└" for line in drawn(result)) == 20


def test_links_are_named_and_followed_on_request(call, tmp_path):
    root = write_tree(tmp_path, {"elsewhere/a": "", "root/b": ""}) / "root"
    (root / "link").symlink_to("../elsewhere")
    assert f"{root}/link are left out" in call("tree", path=root)["warnings"][0]
    assert drawn(call("tree", path=root, follow_links=True)) == ["├── link/", "│   └── a", "└── b"]


@pytest.mark.cli
def test_an_fd_that_prints_no_slash_after_a_folder_draws_the_same(mcp, tmp_path):
    """fd 8.3, which Ubuntu 22.04 has, is played by this fd with those slashes taken off."""
    root, old_fd = write_tree(tmp_path / "root", FILES), tmp_path / "fd"
    fd = mcp_fd_server.find_program("fd")
    old_fd.write_text(f"#!/bin/sh\n'{fd}' \"$@\" | perl -pe 's,/\\0,\\0,g'\n")
    old_fd.chmod(0o755)
    done = run_cli(mcp_fd_server, "tree", root, env={"FD_PATH": old_fd})
    assert json.loads(done.stdout)["tree"] == mcp("tree", path=root)["tree"]


@pytest.mark.simple
def test_only_links_that_the_walk_would_show_are_counted(tmp_path):
    write_tree(tmp_path, {".ignore": "ignored\n", "a/b/c": "", "a/file": ""})
    for link in ["a/link", "a/ignored", "a/.hidden", "a/b/too-deep"]:
        (tmp_path / link).symlink_to(tmp_path / "a/file")
    (tmp_path / "z").symlink_to("a")
    result = call_function("tree", path=tmp_path, depth=2)
    assert f"{tmp_path}/a/link are left out (2 in all)" in result["warnings"][0]
    assert drawn(result) == ["└── a/", "    ├── b/ (1 file)", "    └── file"]
    result = call_function("tree", path=tmp_path, dirs_only=True)
    assert f"{tmp_path}/z are left out." in result["warnings"][0]
    assert drawn(result) == ["└── a/b/"]
