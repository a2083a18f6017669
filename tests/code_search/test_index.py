"""The index sees every edit, leaves the folder alone, and gives way to rg on a large tree."""

import os

import pytest

import mcp_fuzzy_search

from code_search.projects import PROJECT, places
from helpers import call_function, write_tree


def names(call, root, query):
    return places(call("find_code", query=query, path=root), root)


def test_an_edit_just_before_the_call_is_seen(call, tmp_path):
    write_tree(tmp_path, {"a.py": "def apple():\n    pass\n", "b.py": "def berry():\n    pass\n"})
    assert names(call, tmp_path, "apple") == [("a.py", "apple")]
    before = (tmp_path / "a.py").stat()
    write_tree(tmp_path, {"a.py": "def mango():\n    pass\n", "new/c.py": "def apple(): ...\n"})
    os.utime(tmp_path / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "b.py").unlink()
    assert names(call, tmp_path, "mango") == [("a.py", "mango")]
    assert names(call, tmp_path, "apple") == [("new/c.py", "apple")]
    assert names(call, tmp_path, "berry") == []
    write_tree(tmp_path, {".ignore": "new/\n"})
    assert names(call, tmp_path, "apple") == []


@pytest.mark.simple
def test_an_edit_to_a_file_whose_stamp_was_trusted_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp_fuzzy_search, "COARSEST_CLOCK_NS", -(10**12))
    write_tree(tmp_path, {"a.py": "def apple(): ...\n"})
    assert names(call_function, tmp_path, "apple") == [("a.py", "apple")]
    write_tree(tmp_path, {"a.py": "\ndef banana(): ...\n"})
    assert names(call_function, tmp_path, "banana") == [("a.py", "banana")]


def test_nothing_is_written_and_no_link_is_followed(call, tmp_path):
    root = write_tree(tmp_path / "project", PROJECT)
    write_tree(tmp_path, {"outside.py": "def secret_token(): ...\n"})
    (root / "link.py").symlink_to(tmp_path / "outside.py")
    before = {path: path.lstat().st_mtime_ns for path in [root, *root.rglob("*")]}
    found = names(call, root, "secret token")
    assert found and "link.py" not in dict(found)
    assert {path: path.lstat().st_mtime_ns for path in [root, *root.rglob("*")]} == before


@pytest.mark.simple
def test_with_no_memory_budget_nothing_is_kept(project, monkeypatch):
    monkeypatch.setenv("MCP_INDEX_MB", "0")
    assert names(call_function, project, "renew")[0] == ("src/sessions.py", "renew")
    assert project not in mcp_fuzzy_search.KEPT_TREES.trees


@pytest.mark.simple
@pytest.mark.parametrize("limit", ["MAX_INDEXED_TREE_FILES", "MAX_INDEXED_TREE_BYTES"])
def test_a_large_tree_is_shortlisted_first(project, monkeypatch, limit):
    queries = ["refusing expired tokens", "redirected", "SSE", "订单", "prices", "what is written"]
    queries += ["follow_redirect", "maxAge"]
    expected = [names(call_function, project, query)[0] for query in queries]
    monkeypatch.setattr(mcp_fuzzy_search, limit, 1)
    monkeypatch.setattr(mcp_fuzzy_search, "MAX_SHORTLIST_FILES", 2)
    assert [names(call_function, project, query)[0] for query in queries] == expected
    assert len(dict(names(call_function, project, "token"))) == 2
    assert names(call_function, project, "kubernetes") == []
