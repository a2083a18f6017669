"""The index outlives its server, and whatever happens to its files, searches stay right."""

import hashlib
import os
import stat
import time
from dataclasses import replace

import pytest

from mcp_personal.search.warm.signatures import gram_hashes
from mcp_personal.search.warm.signer_child import signed_segments
from mcp_personal.search.warm.stamps import CLOCK_STEP_SECONDS, NO_STAMP, lasting_stamp
from mcp_personal.search.warm.store import STORE_FORMAT, STORE_IDLE_SECONDS, SegmentStore

from helpers import wait_until, write_tree
from warm.support import big_tree, rewrite_keeping_times, warm_servers

A, B = "src/a.c", "src/b.c"
NEEDLE = [gram_hashes([b"needle"])]


def wait_to_age(file):
    wait_until(lambda: lasting_stamp(file.stat()) != NO_STAMP)


@pytest.mark.mcp
@pytest.mark.parametrize("notices", [pytest.param(1, marks=pytest.mark.linux), 0])
def test_a_later_server_is_warm_at_once_and_sees_what_changed_meanwhile(root, tmp_path, notices):
    write_tree(root, {"gone": "needle\n", "same size": "hay hay"})
    wait_to_age(root / "same size")
    with warm_servers(tmp_path / "first", MCP_INDEX_NOTICES=notices) as first:
        first.watch(root)
        children = first.session().process.children
        wait_until(lambda: len(children()) <= (os.name == "nt"))  # There, its console is one.
    (root / "gone").unlink()
    write_tree(root, {"new/f": "needle\n"})
    rewrite_keeping_times(root / "same size", b"needle\n")
    with warm_servers(tmp_path / "later", MCP_INDEX_NOTICES=notices) as later:
        assert later.needles(root) == ({A, "new/f", "same size"}, True)
        assert B not in later.chosen()

        store = SegmentStore(root)
        for name in store.names():  # Zeroed rows would rule out every file.
            store.file_of(name).write_bytes(bytes(store.file_of(name).stat().st_size))
        assert later.needles(root)[0] == {A, "new/f", "same size"}
        later.watch(root)


@pytest.mark.mcp
def test_with_no_room_on_disk_the_index_stays_in_memory(root, tmp_path):
    with warm_servers(tmp_path / "programs", MCP_INDEX_DISK_MB=0) as servers:
        servers.watch(root)
    assert not SegmentStore(root).folder.exists()


@pytest.mark.mcp
def test_without_notices_every_kind_of_write_is_seen(without_notices, tmp_path):
    names = ["kept times", "replaced", "linked", "twice"]
    root = big_tree(
        tmp_path / "root", {A: "needle\n", B: "hay\n"} | dict.fromkeys(names, "hay hay")
    )
    without_notices.watch(root)
    wait_until(lambda: without_notices.needles(root)[1] and "twice" not in without_notices.chosen())
    rewrite_keeping_times(root / "kept times", b"needle\n")
    (write_tree(tmp_path, {"draft": "needle\n"}) / "draft").replace(root / "replaced")
    os.link(root / "linked", tmp_path / "outside")
    (tmp_path / "outside").write_text("needle\n")
    for text, found in [("needle\n", names), ("hay hay", names[:-1])]:
        rewrite_keeping_times(root / "twice", text.encode())
        assert without_notices.needles(root) == ({A, *found}, True)
    assert without_notices.needles(root / "src") == ({"a.c"}, True)


@pytest.mark.simple
class TestTheStore:
    @pytest.fixture
    def segment(self, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.chdir(write_tree(tmp_path / "tree", {"a": "Née_dle 東京", "b": "hay"}))
        [segment] = signed_segments(["a", "b"])
        return segment

    def test_a_change_to_signatures_needs_a_new_format(self, segment):
        digest = hashlib.sha256(segment.rows).hexdigest()[:12]
        assert (STORE_FORMAT, digest) == (1, "caca2d822960")

    def test_a_file_just_written_has_no_stamp(self, segment, monkeypatch):
        status = os.stat("a")
        for age, is_trusted in [
            (CLOCK_STEP_SECONDS - 0.5, False),
            (CLOCK_STEP_SECONDS + 0.5, True),
        ]:
            monkeypatch.setattr(time, "time", lambda age=age: status.st_mtime + age)
            assert (lasting_stamp(status) != NO_STAMP) == is_trusted

    @pytest.mark.posix
    def test_it_is_for_its_user_alone(self, segment, tmp_path):
        store = SegmentStore(tmp_path)
        store.save(segment)
        assert stat.S_IMODE(store.folder.parent.stat().st_mode) == 0o700

    def test_any_damage_removes_a_segment(self, segment, tmp_path):
        store = SegmentStore(tmp_path)
        store.save(segment)
        assert list(store.load(segment.name).holding(NEEDLE)) == ["a"]
        whole = store.file_of(segment.name).read_bytes()
        for place in range(0, len(whole), 37):
            flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
            for damaged in (flipped, whole[:place]):
                store.file_of(segment.name).write_bytes(damaged)
                assert store.load(segment.name) is None and not store.names()

    def test_the_longest_unused_tree_makes_room(self, segment, tmp_path, monkeypatch):
        def stores(names):
            return [SegmentStore(tmp_path / name) for name in names]

        for store, age in zip(stores("abc"), [10, 20, STORE_IDLE_SECONDS + 1], strict=True):
            store.save(segment)
            size = store.file_of(segment.name).stat().st_size
            os.utime(store.folder, (time.time() - age,) * 2)
        stores("a")[0].mark_used()
        assert [bool(store.names()) for store in stores("abc")] == [True, True, False]
        monkeypatch.setenv("MCP_INDEX_DISK_MB", str(2.5 * size / 1e6))
        [new] = stores("d")
        new.save(segment)
        assert [bool(store.names()) for store in stores("abd")] == [True, False, True]
        saved = [new.save(replace(segment, name=name)) for name in "xy"]
        assert [isinstance(each.rows, bytes) for each in saved] == [False, True]

    def test_a_cache_that_cannot_be_written_leaves_the_rows_in_memory(self, segment, tmp_path):
        (tmp_path / "cache").write_text("a file, where the folder should be")
        store = SegmentStore(tmp_path)
        assert list(store.save(segment).holding(NEEDLE)) == ["a"] and not store.names()
