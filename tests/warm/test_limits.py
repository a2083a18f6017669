"""When there is no index, and how one ends. Searches are right all the same."""

import subprocess
from pathlib import Path

import psutil
import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.search.warm import keeper, signer
from mcp_personal.search.warm.content_index import ContentIndex
from mcp_personal.search.warm.file_lists import WalkCommand
from mcp_personal.search.warm.keeper import TREE_KEEPER, candidate_files, kept_files
from mcp_personal.system.mounts import are_local, mounts_holding
from mcp_personal.system.notices import NoticeQueue, WatchLimitError

from helpers import wait_until, write_tree
from warm.support import big_tree, warm_servers, watch_count

THIS_PROCESS = psutil.Process()


def listing(root):
    return WalkCommand("rg", ("--files", "--null", "./"), root)


def kept(root, served=True):
    with running(Call(served=served)):
        return kept_files(listing(root))


def candidates(root):
    with running(Call(served=True)):
        return candidate_files(listing(root), ["needle"])


def wait_for_refusal(root, ask=kept):
    wait_until(lambda: ask(root) is None and root in TREE_KEEPER.retry_at)
    assert ask(root) is None and root not in TREE_KEEPER.trees


@pytest.fixture
def no_trees_left(monkeypatch):
    monkeypatch.setattr(TREE_KEEPER, "new_text_index", ContentIndex)
    yield
    for tree in list(TREE_KEEPER.trees.values()):
        TREE_KEEPER.remove(tree)
    wait_until(lambda: watch_count(THIS_PROCESS) == 0)


@pytest.mark.simple
@pytest.mark.usefixtures("no_trees_left")
class TestTheKeeper:
    def test_watches_from_the_second_served_call(self, root):
        with running(Call(served=True)):
            assert [kept_files(listing(root)) for _ in range(3)] == [None] * 3
        assert [kept(root, served=False) for _ in range(3)] == [None] * 3
        assert not TREE_KEEPER.trees
        assert kept(root) is None and root in TREE_KEEPER.trees
        assert "src/a.c" in wait_until(lambda: kept(root)).paths

    def test_is_off_with_a_budget_of_zero(self, root, monkeypatch):
        monkeypatch.setenv("MCP_INDEX_MB", "0")
        assert [kept(root) for _ in range(3)] == [None] * 3 and not TREE_KEEPER.trees

    def test_leaves_a_small_tree_alone(self, root):
        wait_for_refusal(root / "src")

    def test_keeps_its_list_while_files_are_only_written(self, root):
        wait_until(lambda: kept(root))
        (write_tree(root, {"draft": "new"}) / "draft").replace(root / "src/a.c")
        assert "draft" not in kept(root).members
        files = kept(root)
        write_tree(root, {"src/a.c": "newer", "src/.a.c.swp": ""})
        assert kept(root) is files

    def test_ends_the_longest_unused_tree_to_fit_the_budget(self, tmp_path, monkeypatch):
        first, second, third = (big_tree(tmp_path / name, {}) for name in "abc")
        for root in (first, second, first):
            wait_until(lambda root=root: kept(root))
        size = TREE_KEEPER.trees[first].size() / 1e6
        monkeypatch.setenv("MCP_INDEX_MB", str(2.5 * size))
        wait_until(lambda: kept(third) and second not in TREE_KEEPER.trees)
        assert TREE_KEEPER.trees.keys() == {first, third}
        monkeypatch.setenv("MCP_INDEX_MB", str(0.5 * size))
        wait_for_refusal(third)

    def test_ends_an_idle_tree(self, root, monkeypatch):
        wait_until(lambda: kept(root))
        assert watch_count(THIS_PROCESS) == 13
        monkeypatch.setattr(keeper, "TREE_IDLE_SECONDS", 0)
        wait_until(lambda: not TREE_KEEPER.trees and watch_count(THIS_PROCESS) == 0)

    def test_gives_back_every_watch_when_the_kernel_refuses_one(self, root, monkeypatch):
        def refuse(queue, folder):
            raise WatchLimitError

        wait_until(lambda: kept(root))
        monkeypatch.setattr(NoticeQueue, "watch", refuse)
        write_tree(root, {"new/f": ""})
        assert kept(root) is None and root in TREE_KEEPER.past_watch_limit
        wait_until(lambda: watch_count(THIS_PROCESS) == 0)

    def test_gives_up_when_the_signer_fails(self, root, monkeypatch):
        monkeypatch.setattr(signer, "own_code_command", lambda function: ["false"])
        wait_for_refusal(root, candidates)

    def test_does_not_sign_with_a_script_that_has_changed(self, root, monkeypatch):
        monkeypatch.setattr(signer, "SIGNER_FILE_TIME", 0)
        wait_for_refusal(root, candidates)


def under_watch_limit(limit):
    """A command prefix that lowers the limit in a new user namespace, and so for that alone."""
    script = f'echo {limit} > /proc/sys/user/max_inotify_watches && exec "$@"'
    return ["unshare", "--user", "--map-root-user", "sh", "-c", script, "sh"]


@pytest.mark.mcp
def test_at_the_kernel_s_watch_limit_every_watch_is_given_back(root, tmp_path):
    if subprocess.run([*under_watch_limit(1), "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces, which this system forbids")
    with warm_servers(tmp_path / "programs", prefix=under_watch_limit(20)) as warm:
        warm.watch(root)
        made = {f"new/{number}/f": "needle\n" for number in range(20)}
        write_tree(root, made)
        assert warm.needles(root)[0] == {"src/a.c", *made}
        wait_until(lambda: watch_count(warm.session().process) == 0)
        write_tree(root, {"src/b.c": "needle\n"})
        assert warm.needles(root)[0] == {"src/a.c", "src/b.c", *made}


@pytest.mark.simple
@pytest.mark.parametrize(
    ("folder", "is_trusted"),
    [("/srv", True), ("/mnt/a b/x", False), ("/mnt/a b/disk/x", True), ("/mnt", False)],
)
def test_only_local_file_systems_are_trusted(folder, is_trusted):
    table = b"/dev/a / ext4 rw 0 0\nh:/ /mnt/a\\040b nfs4 rw 0 0\nb /mnt/a\\040b/disk xfs rw 0 0\n"
    assert are_local(mounts_holding(Path(folder), table)) == is_trusted
    assert not are_local(mounts_holding(Path(folder), b""))
