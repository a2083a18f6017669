"""Git writes nothing, runs nothing that a repository names, and shows nothing past --folder."""

import json
import os
import shutil

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.core.errors import ToolError
from mcp_personal.history.renames import file_at_revision

from helpers import call_function, write_tree
from history.repositories import CART, by_name, commit, git, subjects

pytestmark = pytest.mark.simple
CALLS = [
    ("history", {}),
    ("history", {"query": "round"}),
    ("history", {"path": "src/cart.py"}),
    ("history", {"path": "src/cart.py", "symbol": "total"}),
    ("history", {"path": "src/cart.py", "query": "round"}),
    ("show_changes", {}),
    ("show_changes", {"revision": "HEAD"}),
    ("show_changes", {"revision": "v1...HEAD"}),
]


def every_answer(root):
    return [
        call_function(tool, **arguments | {"path": root / arguments.get("path", "")})
        for tool, arguments in CALLS
    ]


def read_at(path, revision):
    with running(Call()):
        return file_at_revision(path, revision)


def snapshot(root):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in root.rglob("*")}


def test_nothing_is_written_even_with_a_stale_index_and_a_held_lock(own_shop):
    write_tree(own_shop, {"src/tax.py": "RATE = 1\n", "new.txt": "new\n"})
    os.utime(own_shop / "README.md", (1, 1))
    before = snapshot(own_shop)
    answers = every_answer(own_shop)
    assert snapshot(own_shop) == before and not any("error" in answer for answer in answers)
    (own_shop / ".git/index.lock").touch()
    assert every_answer(own_shop) == answers


def sign_last_commit(root):
    header, _, message = git(root, "cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    signed = f"{header}\n{signature}\n\n{message}"
    name = git(root, "hash-object", "-w", "-t", "commit", "--stdin", input=signed)
    git(root, "update-ref", "HEAD", name.strip())


def name_program_everywhere(root, program, driver):
    write_tree(root, {".git/info/attributes": f"* diff=own filter={driver}\n*.md filter=long\n"})
    for key in (
        *("core.pager", "pager.log", "diff.external", "diff.own.command", "diff.own.textconv"),
        *(f"filter.{driver}.clean", f"filter.{driver}.smudge", "filter.long.process"),
        *("core.fsmonitor", "gpg.program", "core.editor", "core.alternateRefsCommand"),
    ):
        git(root, "config", key, str(program))
    for key in ("log.showSignature", f"filter.{driver}.required", "diff.own.cachetextconv"):
        git(root, "config", key, "true")
    git(root, "config", "diff.submodule", "diff")
    (root / ".git/hooks").mkdir(exist_ok=True)
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        shutil.copy(program, root / ".git/hooks" / hook)


def test_no_program_that_a_repository_names_is_run(own_shop, tmp_path):
    program, ran = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\necho \"$@\" >> '{ran}'\n")
    program.chmod(0o755)
    module = own_shop / "module"
    commit(module, "Start", {"a.txt": "a\n"})
    commit(own_shop, "Add a submodule", {".gitmodules": '[submodule "m"]\npath = module\n'})
    commit(module, "Go on", {"a.txt": "b\n"})
    sign_last_commit(own_shop)
    write_tree(
        own_shop, {"src/tax.py": "RATE = 0.3\n", "README.md": "B shop\n", "module/a.txt": "c\n"}
    )
    expected = every_answer(own_shop)
    name_program_everywhere(own_shop, program, "odd=name.x")
    name_program_everywhere(module, program, "inner")

    answers = every_answer(own_shop)
    assert read_at(own_shop / "src/basket.py", "HEAD~6") == CART.encode()
    assert not ran.exists()
    assert "filter was not run" in answers[5].pop("warnings")[-1]
    del expected[5]["warnings"]
    assert answers == expected and not any("error" in answer for answer in answers)
    git(own_shop, "log", "-1")
    assert ran.exists()


def test_the_user_s_settings_do_not_change_an_answer(own_shop, tmp_path, monkeypatch):
    write_tree(own_shop, {"src/cart.py": CART})
    expected = every_answer(own_shop)
    for key, value in {
        "color.ui": "always",
        "diff.noprefix": "true",
        "diff.mnemonicPrefix": "true",
        "diff.suppressBlankEmpty": "true",
        "diff.renames": "false",
        "format.pretty": "oneline",
        "log.decorate": "full",
        "log.showRoot": "false",
        "grep.patternType": "perl",
        "i18n.logOutputEncoding": "UTF-16",
    }.items():
        git(own_shop, "config", key, value)
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    assert every_answer(own_shop) == expected


def test_a_partial_clone_fetches_nothing(own_shop, tmp_path):
    git(own_shop, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", own_shop.as_uri(), "partial")
    partial = tmp_path / "partial"
    before = snapshot(partial)
    for path in (partial, partial / "src/cart.py"):
        assert "Put new items first" in subjects(call_function("history", path=path))
    assert "partial clone" in call_function("history", path=partial, query="round")["error"]
    assert "partial clone" in call_function("show_changes", path=partial, revision="v1")["error"]
    with pytest.raises(ToolError, match="partial clone"):
        read_at(partial / "src/basket.py", "v1")
    assert snapshot(partial) == before


@pytest.mark.parametrize(
    "revision",
    ["--output=out", "-p", "HEAD..--output=out", "HEAD:src", "HEAD^{tree}", "^HEAD", "x"],
)
def test_a_revision_is_only_ever_a_commit(shop, revision):
    assert "is no commit" in call_function("show_changes", path=shop, revision=revision)["error"]
    refusal = "is no commit" if ".." in revision else "since is"
    assert refusal in call_function("history", path=shop, since=revision)["error"]
    assert call_function("history", path=shop, query=f"{revision}!")["commits"] == []
    with pytest.raises(ToolError, match="is no commit"):
        read_at(shop / "README.md", revision)
    assert not (shop / "out").exists()


def test_only_the_allowed_folder_of_a_repository_is_shown(tmp_path, monkeypatch):
    commit(tmp_path, "SECRET start", {"private/cart.py": f"{CART}SECRET = 1\n", "open/a.txt": ""})
    git(tmp_path, "commit", "-q", "--amend", "-m", "Start")
    commit(tmp_path, "A SECRET plan", {"private/plan.txt": "SECRET\n"})
    (tmp_path / "private/cart.py").unlink()
    commit(tmp_path, "Publish", {"open/cart.py": CART})
    write_tree(tmp_path, {"private/plan.txt": "SECRET 2\n", "private/new.txt": "SECRET\n"})
    (tmp_path / "open/link.py").symlink_to("../plain.py")
    write_tree(tmp_path, {"plain.py": "def SECRET(): ...\n"})
    monkeypatch.setenv("MCP_FOLDERS", str(tmp_path / "open"))
    answers = [
        call_function("history"),
        call_function("history", query="SECRET"),
        *(call_function("show_changes", revision=r) for r in ("", "HEAD", "HEAD~", "HEAD~2..")),
    ]
    for about in ({}, {"lines": "1-10"}, {"symbol": "checkout"}, {"query": "Publish"}):
        answers.append(call_function("history", path="cart.py", **about))
        assert (
            subjects(answers[-1]) in (["Publish"], []) and "outside" in answers[-1]["warnings"][0]
        )
    text = json.dumps(answers)
    assert "SECRET" not in text and "private/" not in text and '"error"' not in text
    assert subjects(answers[0]) == ["Publish", "Start"]
    assert by_name(answers[3], tmp_path)["open/cart.py"]["status"] == "added"


def test_no_repository_no_git_and_no_commits(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    for tool in ("history", "show_changes"):
        assert "is not in a git repository" in call_function(tool, path=tmp_path)["error"]
    git(tmp_path, "init", "-q")
    write_tree(tmp_path, {"a.txt": "a\n", "b.txt": "b\n"})
    git(tmp_path, "add", "a.txt")
    assert "no commits yet" in call_function("history", path=tmp_path)["error"]
    result = call_function("show_changes", path=tmp_path)
    assert list(by_name(result, tmp_path)) == ["a.txt", "b.txt"]
    assert "no commits yet" in result["warnings"][0]
    assert "own storage" in call_function("history", path=tmp_path / ".git")["error"]
    monkeypatch.setenv("GIT_PATH", str(tmp_path / "none"))
    assert "Install git" in call_function("history", path=tmp_path)["error"]


def test_a_shallow_clone_says_so(shop, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", shop.as_uri(), ".")
    result = call_function("history", path=tmp_path)
    assert subjects(result) == ["Add tax"] and "--unshallow" in result["warnings"][0]
    last = call_function("show_changes", path=tmp_path, revision="HEAD")
    assert "--unshallow" in last["warnings"][0]
    assert "--unshallow" in call_function("show_changes", path=tmp_path, revision="HEAD~")["error"]


def test_a_file_at_a_revision(shop):
    assert read_at(shop / "README.md", "HEAD~5") == b"Shop\n"
    for path in (shop, shop / "src", shop / "src/tax.py"):
        with pytest.raises(ToolError, match="is no file at v1"):
            read_at(path, "v1")
