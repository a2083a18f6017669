"""The very next search sees a change, and still uses the index."""

import mmap
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from helpers import unprivileged, wait_until, write_tree
from warm.support import big_tree, warm_servers

pytestmark = pytest.mark.mcp

A, B = "src/a.c", "src/b.c"


def git(root, *args):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *who, *args], cwd=root, check=True, capture_output=True)


def test_only_candidates_are_read_and_a_subfolder_shares_the_index(warm, root):
    assert warm.needles(root) == ({A}, False)
    warm.watch(root)
    assert A in warm.commands[0] and B not in warm.chosen()
    write_tree(root, {f"src/{number}": "" for number in range(3)})
    assert warm.needles(root / "src") == ({"a.c"}, True)


def test_an_exact_term_is_found_with_other_accents_and_no_walk(warm, root):
    write_tree(root, {"composed": "n\u00e9edle\n", "apart": "ne\u0301edle\n", "other": "\u00f8\n"})
    warm.watch(root)
    result, was_warm = warm.compare("fuzzy_search_content", fuzzy_filter="'needle", path=root)
    assert {Path(match["file"]).name for match in result["matches"]} == {"a.c", "composed", "apart"}
    assert was_warm and B not in warm.chosen()


@pytest.mark.parametrize("pattern", ["--glob", "--full-path", "*.c,!b.*"])
def test_a_name_pattern_is_not_taken_for_a_flag(warm, root, pattern):
    write_tree(root, {"docs/x--glob.md": "", "docs/x--full-path.md": ""})
    warm.watch(root)
    result, _ = warm.compare("search_files", pattern=pattern, path=root)
    assert len(result["matches"]) == 1


def test_writes_with_the_file_still_open_and_through_links(warm, root, tmp_path):
    write_tree(root, {"mapped": "......\n", "twin": "hay\n", "outer": "hay\n"})
    os.link(root / "outer", tmp_path / "outside")
    warm.watch(root)
    with open(root / B, "ab", buffering=0) as file:
        file.write(b"needle\n")
        assert warm.needles(root) == ({A, B}, True)
    with open(root / "mapped", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:6] = b"needle"
    os.link(root / "twin", root / "src/twin")
    (root / "src/twin").write_text("needle\n")
    (tmp_path / "outside").write_text("needle\n")
    assert warm.needles(root) == ({A, B, "mapped", "twin", "src/twin", "outer"}, True)


def test_new_renamed_and_swapped_folders(warm, root, tmp_path):
    write_tree(root, {"one/f": "needle\n", "two/f": "hay\n"})
    (root / "empty").mkdir()
    warm.watch(root)
    for old, new in [("one", "spare"), ("two", "one"), ("spare", "two")]:
        (root / old).rename(root / new)
    assert warm.needles(root) == ({A, "two/f"}, True)
    write_tree(root, {"new/deep/f": "needle\n", "empty/f": "needle\n", "one/f": "needle\n"})
    assert warm.needles(root) == ({A, "two/f", "new/deep/f", "empty/f", "one/f"}, True)
    for folder in ("one", "two", "empty"):
        shutil.rmtree(root / folder)
    (root / "new").rename(tmp_path / "gone")
    write_tree(tmp_path / "came", {"deep/f": "hay\n"}).rename(root / "new")
    assert warm.needles(root) == ({A}, True)
    write_tree(root, {"new/deep/g": "needle\n"})
    assert warm.needles(root) == ({A, "new/deep/g"}, True)


def test_a_branch_switch(warm, root):
    changed = {f"0/{number // 100}/{number}": "needle\n" for number in range(600)}
    git(root, "init", "-b", "first")
    git(root, "add", "src", "0/0")
    git(root, "commit", "-m", "first")
    git(root, "switch", "-c", "second")
    git(root, "mv", "src", "lib")
    write_tree(root, {"lib/b.c": "needle\n", "0/0/0": "needle\n", ".gitignore": "/local\n"})
    git(root, "add", "lib", "0/0", ".gitignore")
    git(root, "commit", "-m", "second")
    write_tree(root, {"local": "needle\n"})
    warm.watch(root)
    for _ in range(2):
        git(root, "switch", "first")
        assert warm.needles(root) == ({A, "local"}, True)
        git(root, "switch", "second")
        assert warm.needles(root) == ({"lib/a.c", "lib/b.c", "0/0/0"}, True)
    # So many changes send searches the cold way until the files are signed again.
    write_tree(root, changed | {"lib/a.c": "pin\n"})
    assert warm.needles(root)[0] == {*changed, "lib/b.c"}
    warm.warm_up("search_content", query="pin", path=root)


def test_changed_ignore_rules_wherever_they_lie(warm, root, home, tmp_path):
    linked, chosen = write_tree(tmp_path, {"linked": ""}) / "linked", tmp_path / "chosen"
    write_tree(home, {"git/config": f"[core]\n\texcludesFile = {chosen}\n"})
    (root / ".ignore").symlink_to(linked)
    write_tree(root, {"kept": "needle\n"})
    warm.watch(root)
    warm.warm_up("filter_files", filter="kept", path=root)
    places = [root / name for name in (".gitignore", "src/.ignore", ".git/info/exclude")]
    for place in [*places, root.parent / ".ignore", linked, chosen]:
        for rule, found in [("a.c", {"kept"}), ("z.c", {"kept", A})]:
            place.write_text(rule)
            assert warm.needles(root) == (found, True), place
            assert len(
                warm.compare("filter_files", filter="kept | a.c", path=root)[0]["matches"]
            ) == len(found)
    (home / "git/config").unlink()
    (root / ".gitignore").write_text("a.c")
    assert warm.needles(root) == ({"kept"}, True)
    shutil.rmtree(root / ".git")  # Outside a repository, a .gitignore does not count.
    assert warm.needles(root) == ({"kept", A}, True)


def test_a_queue_overflow_starts_the_index_anew(warm, root):
    warm.watch(root)
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    server = warm.session().process
    server.send_signal(signal.SIGSTOP)
    try:
        for number in range(capacity + 1):  # Two files by turns, as like notices are merged.
            os.utime(root / f"0/0/{number % 2}")
        write_tree(root, {B: "needle\n", "new/f": "needle\n"})  # The kernel drops these notices.
    finally:
        server.send_signal(signal.SIGCONT)
    assert warm.needles(root)[0] == {A, B, "new/f"}
    warm.watch(root)


def test_another_tree_at_the_same_path(warm, root, tmp_path):
    warm.watch(root)
    root.parent.rename(tmp_path / "old")
    big_tree(root, {B: "needle\n"})
    assert warm.needles(root)[0] == {B}


def test_binary_files_are_read_as_on_a_walk(warm, root):
    late = b"needle\n" + b"hay\n" * 100_000 + b"\0needle\n"
    write_tree(root, {"early": b"needle\0\n", "[late] *": late, "wide": "needle".encode("utf-16")})
    warm.watch(root)
    write_tree(root, {B: b"needle\n\0"})
    assert warm.needles(root) == ({A, "wide"}, True)
    assert warm.compare("fuzzy_search_content", fuzzy_filter="needle", path=root, limit=1)[1]
    write_tree(root, {"new\nline": "needle\n", os.fsdecode(b"\xff"): "needle\n", "tab\t": "needle"})
    assert len(warm.needles(root)[0]) == 5


@pytest.mark.slow
def test_unreadable_places_are_named_until_they_can_be_read(root, tmp_path):
    write_tree(root, {"closed/f": "needle\n", "secret": "needle\n"})
    for name in ("closed", "secret"):
        (root / name).chmod(0)
    with warm_servers(tmp_path / "programs", prefix=unprivileged()) as warm:
        search = warm.session()

        def unwalked():
            warm.log.write_bytes(b"")
            result = search("search_content", query="needle", path=root)
            return "node_modules" not in warm.log.read_text() and result

        cold = search("search_content", query="needle", path=root)
        assert len(cold["warnings"]) == 2 and wait_until(unwalked) == cold
        for name in ("closed", "secret"):
            (root / name).chmod(0o700)
        assert warm.needles(root) == ({A, "closed/f", "secret"}, True)
