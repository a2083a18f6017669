"""`show_changes` gives git's own diffs, and names what they touch."""

import pytest

import mcp_fuzzy_search

from helpers import size_of, write_tree
from history.repositories import CART, by_name, commit, git


@pytest.mark.parametrize(
    ("revision", "compared"),
    [("HEAD~1", "HEAD~2..HEAD~1"), ("v1..HEAD", "v1..HEAD"), ("HEAD~5..", "HEAD~5..HEAD")],
)
def test_the_diffs_are_those_of_git_diff(call, shop, revision, compared):
    files = call("show_changes", path=shop, revision=revision)["files"]
    counts = [line.split()[:2] for line in git(shop, "diff", "--numstat", compared).splitlines()]
    assert [[str(file["added"]), str(file["removed"])] for file in files] == counts
    for file in files:
        assert file["diff"].startswith("@@") and file["diff"] in git(shop, "diff", compared)


def test_a_commit_has_its_message_and_functions(call, shop):
    result = call("show_changes", path=shop, revision="HEAD~4")
    assert (result["subject"], result["body"]) == ("Round the total", "Floats drifted by a cent.")
    assert result["files"][0]["symbols"] == ["Cart.total"]
    (moved,) = call("show_changes", path=shop, revision="HEAD~2")["files"]
    assert (moved["status"], moved["old_file"]) == ("renamed", f"{shop}/src/basket.py")
    first = call("show_changes", path=shop / "src", revision="HEAD~5")["files"]
    assert [(file["status"], file["added"]) for file in first] == [("added", 10)]


def test_three_dots_leave_out_the_other_branch_and_a_merge_says_so(call, own_shop):
    git(own_shop, "switch", "-q", "-c", "topic", "v1")
    commit(own_shop, "Topic", {"topic.txt": "new\n"})
    result = call("show_changes", path=own_shop, revision="main...HEAD")
    assert list(by_name(result, own_shop)) == ["topic.txt"]
    git(own_shop, "switch", "-q", "main")
    git(own_shop, "merge", "-q", "topic", "-m", "Merge")
    result = call("show_changes", path=own_shop, revision="HEAD")
    assert list(by_name(result, own_shop)) == ["topic.txt"] and "merge" in result["warnings"][0]


def test_what_is_uncommitted(call, own_shop):
    assert 'revision="HEAD"' in call("show_changes", path=own_shop)["warnings"][0]
    cart = (own_shop / "src/cart.py").read_text()
    write_tree(own_shop, {"staged.txt": "staged\n", ".gitignore": "*.log\n", "a.log": "ignored"})
    git(own_shop, "add", "staged.txt", ".gitignore")
    edited = cart.replace("def checkout(cart):\n    return cart.total()\n", "")
    write_tree(own_shop, {"src/cart.py": edited.replace("(0,", "(1,"), "logo.png": b"\x89\0"})
    write_tree(own_shop, {"new/pay.py": "def pay():\n    pass\n"})
    (own_shop / "src/tax.py").unlink()
    (own_shop / "README.md").touch()
    files = by_name(call("show_changes", path=own_shop), own_shop)
    assert {name: (f["status"], f["added"], f["removed"]) for name, f in files.items()} == {
        ".gitignore": ("added", 1, 0),
        "logo.png": ("added", 0, 0),
        "new/pay.py": ("added", 2, 0),
        "src/cart.py": ("modified", 1, 3),
        "src/tax.py": ("deleted", 0, 1),
        "staged.txt": ("added", 1, 0),
    }
    assert files["src/cart.py"]["symbols"] == ["Cart.add", "checkout"]
    assert files["new/pay.py"]["symbols"] == ["pay"] and files["logo.png"]["binary"]
    assert files["new/pay.py"]["diff"] == "@@ -0,0 +1,2 @@\n+def pay():\n+    pass"


def test_a_conflict_shows_its_markers(call, tmp_path):
    commit(tmp_path, "Start", {"cart.py": CART})
    git(tmp_path, "branch", "topic")
    commit(tmp_path, "Ours", {"cart.py": CART.replace("sum", "max")})
    git(tmp_path, "switch", "-q", "topic")
    commit(tmp_path, "Theirs", {"cart.py": CART.replace("sum", "min")})
    with pytest.raises(Exception, match="exit status 1"):
        git(tmp_path, "merge", "-q", "main")
    (file,) = call("show_changes", path=tmp_path)["files"]
    assert "+<<<<<<< HEAD" in file["diff"]


def pages_within(budget, **arguments):
    tool = mcp_fuzzy_search.server.tools["show_changes"]
    pages = [tool.run(arguments, mcp_fuzzy_search.Call(budget=budget)).data]
    while "next_offset" in pages[-1]:
        offset = {"offset": pages[-1]["next_offset"]}
        pages.append(tool.run(arguments | offset, mcp_fuzzy_search.Call(budget=budget)).data)
    assert len(pages) > 2 and all(size_of(page) <= budget for page in pages)
    return pages


@pytest.mark.simple
def test_over_the_budget_the_list_stays_whole_and_lock_files_come_last(tmp_path):
    long = "".join(f'line "{number}"\n' for number in range(400))
    commit(tmp_path, "All", {"Cargo.lock": long, "a.txt": "a\n", "b.txt": long, "z.txt": "z\n"})
    diffs = {}
    for page in pages_within(3_000, path=str(tmp_path), revision="HEAD"):
        files = by_name(page, tmp_path)
        assert list(files) == ["a.txt", "b.txt", "z.txt", "Cargo.lock"] and "warnings" not in page
        for name, file in files.items():
            diffs.setdefault(name, []).extend(file["diff"].split("\n") if "diff" in file else [])
    for name, lines in diffs.items():
        assert [line[1:] for line in lines[1:]] == (tmp_path / name).read_text().splitlines()


@pytest.mark.simple
def test_a_list_too_long_for_one_reply_is_paged_too(tmp_path):
    names = [f"{number:03}.txt" for number in range(60)]
    commit(tmp_path, "All", dict.fromkeys(names, ""))
    pages = pages_within(3_000, path=str(tmp_path), revision="HEAD")
    assert [name for page in pages for name in by_name(page, tmp_path)] == names
    assert "60 files changed" in pages[0]["warnings"][0]


def test_a_function_is_named_for_a_field_that_it_sets_and_in_any_encoding(call, tmp_path):
    text = "# Größe und Maße der Körper\nclass Box:\n    def größe(self):\n        self.size = 1\n"
    commit(tmp_path, "Start", {"box.py": text.encode("cp1252")})
    commit(tmp_path, "Grow", {"box.py": text.replace("1", "2").encode("cp1252")})
    (file,) = call("show_changes", path=tmp_path, revision="HEAD")["files"]
    assert file["symbols"] == ["Box.größe"] and "def größe" in file["diff"]


def test_a_change_of_permissions_alone_says_so(call, own_shop):
    git(own_shop, "update-index", "--chmod=+x", "src/tax.py")
    git(own_shop, "commit", "-q", "-m", "Make it executable")
    [file] = call("show_changes", path=own_shop, revision="HEAD")["files"]
    assert (file["new_mode"], file["diff"]) == ("100755", "")


def test_a_path_in_place_of_the_revision_is_a_path_unless_a_branch_has_that_name(call, own_shop):
    write_tree(own_shop, {"src/new.py": "a = 1\n", "other.txt": "b\n"})
    [file] = call("show_changes", path=own_shop, revision="src")["files"]
    assert file["file"] == str(own_shop / "src/new.py")
    git(own_shop, "branch", "src")
    assert call("show_changes", path=own_shop, revision="src")["subject"] == "Add tax"
