"""`history` gives git's own answers."""

import pytest

from helpers import all_pages, call_function, write_tree
from history.repositories import commit, git, subjects


@pytest.mark.parametrize(
    ("arguments", "log"),
    [
        ({"path": "."}, []),
        ({"path": "src"}, ["--", "src"]),
        ({"path": "src/cart.py"}, ["--follow", "--", "src/cart.py"]),
        ({"path": "src/basket.py"}, ["--follow", "--", "src/basket.py"]),
        ({"path": "src/cart.py", "symbol": "Cart.total"}, ["-s", "-L5,6:src/cart.py"]),
        ({"path": ".", "symbol": "add"}, ["-s", "-L2,3:src/cart.py"]),
        ({"path": "src/cart.py", "lines": "9-99"}, ["-s", "-L9,10:src/cart.py"]),
        ({"path": "src/cart.py:3"}, ["-s", "-L3,3:src/cart.py"]),
        ({"path": ".", "query": "append(item)"}, ["-Sappend(item)"]),
        ({"path": ".", "query": "CENT floats"}, ["--grep=Floats"]),
        ({"path": "src/cart.py", "query": "drifted"}, ["--grep=drifted"]),
        ({"path": "src/cart.py", "query": "append("}, ["-Sappend("]),
        ({"path": ".", "since": "2022-01-10"}, ["--since=2022-01-10 00:00"]),
        ({"path": ".", "since": "40 years ago"}, []),
        ({"path": ".", "since": "2022"}, ["--since=2022-01-01 00:00"]),
        ({"path": ".", "since": "2022-02"}, ["--since=2022-02-01 00:00"]),
        ({"path": ".", "since": "2022/01/11"}, ["--since=2022-01-11 00:00"]),
        ({"path": ".", "since": "v1..HEAD~1"}, ["v1..HEAD~1"]),
        ({"path": ".", "since": "HEAD~5..v1", "query": "the"}, ["HEAD~5..v1"]),
        ({"path": "src/cart.py::Cart::total"}, ["-s", "-L5,6:src/cart.py"]),
        ({"path": "src", "since": "v1"}, ["v1..", "--", "src"]),
    ],
)
def test_the_commits_are_those_of_git_log(call, shop, arguments, log):
    found = call("history", **arguments | {"path": f"{shop}/{arguments['path']}"})["commits"]
    lines = [f"{c['commit']} {c['date']} {c['author']} {c['subject']}" for c in found]
    assert lines
    assert lines == git(shop, "log", "--abbrev=12", "--format=%h %as %an %s", *log).splitlines()


def test_a_file_has_the_name_that_it_had_then(call, shop):
    files = [found["files"] for found in call("history", path=shop / "src/cart.py")["commits"]]
    assert files == [[f"{shop}/src/cart.py"]] * 2 + [[f"{shop}/src/basket.py"]] * 2


@pytest.mark.parametrize("about", [{"symbol": "total"}, {"lines": "6"}, {"query": "round("}])
def test_one_call_says_why(call, shop, about):
    why = call("history", path=shop / "src/cart.py", **about)["commits"][0]
    assert why["body"] == "Floats drifted by a cent."
    assert "-        return sum(self.items)\n+        return round(sum(" in why["diff"]


def test_a_plain_list_has_no_bodies_or_diffs(call, shop):
    for found in call("history", path=shop)["commits"]:
        assert list(found) == ["commit", "date", "author", "subject", "files"]


def test_messages_and_texts_are_merged_in_order_with_the_hunk_that_matters(call, tmp_path):
    filler = "".join(f"line {number}\n" for number in range(500))
    commit(tmp_path, "One", {"a.txt": filler, "b.txt": f"{filler}retry\n{filler}"})
    commit(tmp_path, "Speak of retry", {"a.txt": "other\n"})
    commit(tmp_path, "Three", {"c.txt": "nothing\n"})
    commit(tmp_path, "Four", {"b.txt": f"first\n{filler}{filler}"})
    result = call("history", path=tmp_path, query="retry")
    assert subjects(result) == ["Four", "Speak of retry", "One"]
    removed, _, added = (found["diff"] for found in result["commits"])
    assert "\n-retry\n" in removed and "first" not in removed
    assert "\n+retry\n" in added and len(added) < 200
    pages = all_pages(call, "history", "commits", path=tmp_path, query="retry", limit=1)
    assert [page[0] for page in pages] == result["commits"]


def test_pages_follow_a_rename(call, shop):
    pages = all_pages(call, "history", "commits", path=shop / "src/cart.py", limit=3)
    assert [len(page) for page in pages] == [3, 1] and pages[1][0]["subject"] == "Add a cart"


def test_lines_are_counted_in_the_file_as_it_is_now(call, own_shop):
    cart = own_shop / "src/cart.py"
    cart.write_text("def new():\n    pass\n\n" + cart.read_text(), newline="\r\n")
    for about in ({"lines": "9"}, {"symbol": "total"}):
        assert subjects(call("history", path=cart, **about)) == ["Round the total", "Add a cart"]
    assert "not committed yet" in call("history", path=cart, symbol="new")["error"]


@pytest.mark.parametrize("name", ["größe.py", 'a "b".py', "tab\t.py", "-n", "*.py", ":(top)a b"])
def test_odd_names_stay_names(call, tmp_path, name):
    commit(tmp_path, "Other", {"other.py": "y = 1\n"})
    commit(tmp_path, "Odd", {name: "x = 1\n"})
    for about in ({}, {"lines": "1"}, {"query": "x = 1"}):
        (found,) = call("history", path=tmp_path / name, **about)["commits"]
        assert found["files"] == [str(tmp_path / name)]
    (file,) = call("show_changes", path=tmp_path, revision="HEAD")["files"]
    assert file["file"] == str(tmp_path / name)


def test_a_miss_says_what_to_do(call, own_shop):
    write_tree(own_shop, {"new.py": ""})
    assert "new or ignored" in call("history", path=own_shop / "new.py")["warnings"][0]
    assert "fewer words" in call("history", path=own_shop, query="no such")["warnings"][0]
    assert "no commit has it" in call("history", path=own_shop / "src/crat.py")["error"]
    assert "2024-05-31" in call("history", path=own_shop, since="a while")["error"]
    assert "has 10 lines" in call("history", path=own_shop / "src/cart.py", lines="11")["error"]
    assert "is a folder" in call("history", path=own_shop, lines="1")["error"]
    typo = call("history", path=own_shop, symbol="chekout")
    assert "give it as query" in typo["error"] and typo["suggestions"] == ["checkout"]


def test_every_overload_and_every_range_is_followed(call, tmp_path):
    text = "class A {\nint f() {return 1;}\nint g() {return 2;}\nint f(int a) {return 3;}\n}\n"
    commit(tmp_path, "Begin", {"A.java": text})
    for number, name in enumerate(["first", "other", "second"], 1):
        text = text.replace(f"return {number}", f"return {name}")
        commit(tmp_path, name, {"A.java": text})
    for wanted in ({"symbol": "f"}, {"lines": "2-2,4-4"}):
        result = call("history", path=tmp_path / "A.java", **wanted)
        assert subjects(result) == ["second", "first", "Begin"]
        oldest = result["commits"][-1]
        assert oldest["files"] == [str(tmp_path / "A.java")]
        assert "return 1" in oldest["diff"]
        assert "return 3" in oldest["diff"]


def test_a_file_keeps_its_history_when_its_rename_is_only_staged(call, own_shop):
    before = subjects(call("history", path=own_shop / "src/cart.py"))
    git(own_shop, "mv", "src/cart.py", "src/trolley.py")
    moved = own_shop / "src/trolley.py"
    assert subjects(call("history", path=moved)) == before
    assert subjects(call("history", path=moved, symbol="total")) == [
        "Round the total",
        "Add a cart",
    ]


def test_no_commit_since_then_names_the_last_date(call, shop):
    result = call("history", path=shop / "README.md", since="last week")
    assert result["commits"] == [] and "2022-01-10" in result["warnings"][0]


def test_a_file_that_is_gone_says_where_it_went(call, own_shop):
    [moved] = call("history", path=own_shop / "src/basket.py")["warnings"]
    assert f"renamed this file to {own_shop / 'src/cart.py'}" in moved
    (own_shop / "src/tax.py").unlink()
    commit(own_shop, "Drop tax")
    [removed] = call("history", path=own_shop / "src/tax.py")["warnings"]
    revision = removed.split()[-1].rstrip(".")
    assert "RATE" in call("read_file", file=own_shop / "src/tax.py", revision=revision)["content"]


def test_a_file_is_read_under_the_name_that_it_had(call, shop):
    result = call("read_file", file=shop / "src/cart.py", revision="v1", symbol="add")
    assert "append(item)" in result["content"] and "basket.py" in result["warnings"][0]
    assert "is no file at" in call("read_file", file=shop / "src/tax.py", revision="v1")["error"]


@pytest.mark.simple
def test_other_names_outside_the_allowed_folders_stay_unknown(own_shop, monkeypatch):
    git(own_shop, "mv", "README.md", "src/README.md")
    git(own_shop, "mv", "src/tax.py", "secret.py")
    commit(own_shop, "Move")
    monkeypatch.setenv("MCP_FOLDERS", str(own_shop / "src"))
    assert "is no file at" in call_function("read_file", file="README.md", revision="v1")["error"]
    assert "secret" not in str(call_function("history", path="tax.py"))


def test_a_wrong_guess_gets_the_next_step(call, shop):
    assert "as query" in call("history", path=shop / "src/cart.py", symbol="gone")["error"]
    assert "their file" in call("history", path=shop, lines="1-2")["error"]
    assert "from HEAD" in call("history", path=shop, symbol="add", since="v1..HEAD~1")["error"]
    assert "Give no revision" in call("show_changes", path=shop, revision="--staged")["error"]


def test_a_file_is_read_from_before_a_staged_rename(call, own_shop):
    git(own_shop, "mv", "src/cart.py", "src/trolley.py")
    for revision, name in (("HEAD", "cart.py"), ("v1", "basket.py")):
        result = call("read_file", file=own_shop / "src/trolley.py", revision=revision)
        assert "class Cart" in result["content"] and name in result["warnings"][0]
