"""Searches of the Linux tree by a server that has indexed it, beside ripgrep and fff.

Each term is asked once, so nothing is gained by remembering an answer. A row is the median over
its terms. Its baseline is the median of `rg -n -F` for four names, timed right after them.
"""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from scripts.bench.harness import (
    CORPORA,
    MB,
    Row,
    Served,
    linux_tree,
    peak_bytes,
    program,
    ratio_row,
    run,
    seconds,
    served,
)

FFF = "@ff-labs/fff-node"
FFF_VERSION = "0.11.0"
QUIET_SECONDS = 1

# From some 40 lines of the tree to some 17,000.
NAMES = [
    "spin_lock_irqsave",
    "skb_queue_purge",
    "kmalloc_array",
    "copy_from_user",
    "hrtimer_start",
    "dma_alloc_coherent",
    "sched_clock",
    "ext4_journal_start",
    "get_task_struct",
    "of_property_read_u32",
    "iov_iter_count",
    "netif_napi_add",
]
REGEXES = [
    r"kmalloc_array\(\w+",
    r"(get|put)_task_struct",
    r"struct\s+inode_operations\s+\w+",
    r"^SYSCALL_DEFINE\d\(open",
    r"TODO.*implement",
    r"\btcp_v[46]_connect\b",
    r"EXPORT_SYMBOL(_GPL)?\(vfs_",
    r"#include <linux/rhashtable\.h>",
    r"wait_event_\w+_timeout",
    r"[Oo]ut of memory",
    r"CONFIG_PREEMPT_\w+",
    r"pr_err\(.*firmware",
]
RARE_NAMES = ["bbr_update_gains", "oom_badness", "ksm_scan_thread"]
ABSENT_NAMES = ["wombat_marker", "quokka_count", "numbat_init", "free_platypus", "dingo_lock"]
FILE_NAMES = [
    "schedcore",
    "tcp bbr",
    "memcontrol",
    "ext4 inode",
    "kconfig",
    "usbserial",
    "i915 gem",
    "readme",
    "slab",
    "netfilter conntrack",
    "arm64 dts rockchip",
    "mutex.h",
]
GLOBS = ["memcontrol.*", "*bbr*", "inode.c", r"^tcp_\w+\.h$", "*.rs", "Kconfig.debug"]

Timer = Callable[[str], float]  # The seconds that a search for a term takes.


@contextmanager
def fff_finder(tree: Path) -> Iterator[tuple[Callable[..., float], Row]]:
    """A way to time a method of fff within its own process, and what it took to get ready."""
    folder = CORPORA / f"fff-{FFF_VERSION}"
    entry = folder / "node_modules" / FFF / "dist/index.js"
    if not entry.exists():
        install = ["npm", "install", "--ignore-scripts", "--prefix", str(folder)]
        subprocess.run([*install, f"{FFF}@{FFF_VERSION}"], check=True, capture_output=True)
    argv = ["node", str(Path(__file__).with_name("fff.mjs")), str(entry), str(tree)]
    started = time.perf_counter()
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def timed(method: str, query: str, **options: object) -> float:
            assert node.stdout
            print(json.dumps([method, query, options]), file=node.stdin, flush=True)
            return float(node.stdout.readline())

        if not node.stdout or not node.stdout.readline():
            raise RuntimeError("fff failed")
        memory = psutil.Process(node.pid).memory_info().rss / MB
        ready = f"{time.perf_counter() - started:.0f} s, {memory:.0f} MB"
        yield timed, Row(f"fff {FFF_VERSION}: time to get ready, and memory", ready)


def timer(call: Served, tool: str, parameter: str, **arguments: object) -> Timer:
    """Times a tool, which must find something."""

    def search(term: str) -> None:
        if not call(tool, path=str(linux_tree()), **{parameter: term}, **arguments)["matches"]:
            raise RuntimeError(f"{tool} did not find {term}")

    return lambda term: seconds(partial(search, term))


def rg_seconds(term: str) -> float:
    return seconds(partial(run, program("rg"), "-n", "-F", "--", term, linux_tree()))


def case_rows(
    name: str, terms: Sequence[str], ours: Timer, factor: float, fff: Timer | None = None
) -> Iterator[Row]:
    times = list(map(ours, terms))
    bare = statistics.median(map(rg_seconds, NAMES[::3]))
    row = ratio_row(name, statistics.median(times), bare, factor)
    row = replace(row, measured=f"{row.measured} {spread(times)}")
    yield row
    if fff:
        times = list(map(fff, terms))
        row = ratio_row("the same in fff, first page", statistics.median(times), bare, 0)
        yield replace(row, measured=f"{row.measured} {spread(times)}", target="", met=True)


def spread(times: Sequence[float]) -> str:
    return f"({min(times) * 1000:,.0f} to {max(times) * 1000:,.0f})"


def wait_until_quiet(server: psutil.Process) -> None:
    """Wait until the server has had no child for a while."""
    quiet_since = time.monotonic()
    while time.monotonic() < quiet_since + QUIET_SECONDS:
        time.sleep(0.05)
        if server.children():
            quiet_since = time.monotonic()


def limit_row(name: str, measured: float, unit: str, most: float) -> Row:
    figure = f"{measured:,.{1 if measured < 100 else 0}f} {unit}"
    return Row(name, figure, target=f"{most:g} {unit}", met=measured <= most)


def search_server(cache: Path, **settings: str) -> AbstractContextManager[Served]:
    return served("mcp_fuzzy_search.py", env={"XDG_CACHE_HOME": str(cache)} | settings)


def build_rows(cache: Path) -> Iterator[Row]:
    """The first search, and those made while the index is built, against a server without one."""
    with search_server(cache, MCP_INDEX_MB="0") as plain:
        cold = timer(plain, "search_content", "query")
        cold_first, cold_times = cold(NAMES[0]), list[float]()
        # Sampling memory takes processor time, so both sides bear it.
        peak_bytes(plain.process, lambda: cold_times.extend(map(cold, NAMES[1:5])))
    with search_server(cache) as call:
        ours, times = timer(call, "search_content", "query"), list[float]()
        first = ours(NAMES[0])

        def build() -> None:
            times.extend(map(ours, NAMES[1:5]))
            wait_until_quiet(call.process)

        peak = peak_bytes(call.process, build) / MB
    yield ratio_row("first search, against a server with no index", first, cold_first, 1.1)
    name = "a search while the index is built, against the same"
    yield ratio_row(name, statistics.median(times), statistics.median(cold_times), 1.5)
    yield limit_row("peak memory, children included", peak, "MB", 250)


def ready_rows(cache: Path) -> Iterator[Row]:
    """How long an undisturbed server takes to make the index, from the search that starts it."""
    shutil.rmtree(cache / "mcp-personal/trees")
    with search_server(cache) as call:
        search = timer(call, "search_content", "query")
        search(NAMES[0])
        ready = search(NAMES[1]) + seconds(partial(wait_until_quiet, call.process)) - QUIET_SECONDS
    yield limit_row("time to get ready, the first time", ready, "s", 8)
    stored = sum(file.stat().st_size for file in cache.glob("mcp-personal/trees/*/*"))
    yield Row("the index on disk", f"{stored / MB:.0f} MB")


def later_server_row(call: Served) -> Row:
    """Its first search waits for the stored index."""
    first = timer(call, "search_content", "query")(RARE_NAMES[0])
    return limit_row("a later server's first search, from the stored index", first, "s", 1)


def miss_timer(call: Served) -> Timer:
    def search(term: str) -> None:
        if call("search_content", path=str(linux_tree()), query=term)["matches"]:
            raise RuntimeError(f"search_content found {term}")

    return lambda term: seconds(partial(search, term))


def first_page_row(cache: Path, fff: Callable[..., float]) -> Row:
    """Like fff, the server then stops at its first page."""
    with search_server(cache, MCP_TOTALS="at-least") as call:
        search = timer(call, "search_content", "query")
        search(RARE_NAMES[0])
        time.sleep(QUIET_SECONDS)
        ours = statistics.median(map(search, NAMES))
    bare = statistics.median(fff("grep", name, mode="plain", pageSize=50) for name in NAMES)
    return ratio_row("a name under `--totals at-least`, against fff", ours, bare, 1, plus_ms=10)


def without_notices_rows(cache: Path) -> Iterator[Row]:
    with search_server(cache, MCP_INDEX_NOTICES="0") as call:
        search = timer(call, "search_content", "query")
        search(RARE_NAMES[0])
        yield from case_rows("search_content, a name, without notices", NAMES, search, 0.6)


def search_rows(call: Served, fff: Callable[..., float]) -> Iterator[Row]:
    grep = timer(call, "search_content", "query")
    fuzzy = timer(call, "fuzzy_search_content", "fuzzy_filter")
    joined = [name.replace("_", "") for name in NAMES]
    fff_plain = partial(fff, "grep", mode="plain", pageSize=50)
    fff_regex = partial(fff, "grep", mode="regex", pageSize=50)
    fff_fuzzy = partial(fff, "grep", mode="fuzzy", pageSize=20)
    yield from case_rows("search_content, a name", NAMES, grep, 0.1, fff_plain)
    yield from case_rows("search_content, no match", ABSENT_NAMES, miss_timer(call), 0.05)
    yield from case_rows("search_content, a regex", REGEXES, grep, 0.1, fff_regex)
    yield from case_rows("find_definition", NAMES, timer(call, "find_definition", "name"), 0.1)
    yield from case_rows("fuzzy_search_content, verbatim", NAMES, fuzzy, 0.15)
    yield from case_rows("fuzzy_search_content, run together", joined, fuzzy, 0.3, fff_fuzzy)
    yield from case_rows("fuzzy_search_content, under a page of hits", RARE_NAMES, fuzzy, 0.15)
    names = timer(call, "fuzzy_search_files", "fuzzy_filter")
    fff_names = partial(fff, "fileSearch", pageSize=20)
    yield from case_rows("fuzzy_search_files", FILE_NAMES, names, 0.08, fff_names)
    yield limit_row("memory after these", call.process.memory_info().rss / MB, "MB", 250)


def fd_rows() -> Iterator[Row]:
    with served("mcp_fd_server.py") as call:
        names = timer(call, "filter_files", "filter", limit=20)
        for _ in range(2):
            names("main")
        wait_until_quiet(call.process)
        yield from case_rows("filter_files", FILE_NAMES, names, 0.08)
        yield from case_rows("search_files", GLOBS, timer(call, "search_files", "pattern"), 0.08)
        trips = [seconds(partial(call, "fuzzy_filter", items=[], query="a")) for _ in range(15)]
        yield Row("a call that does no work", f"{statistics.median(trips) * 1000:.1f} ms")


def rows() -> Iterator[Row]:
    if not shutil.which("npm"):
        raise SystemExit("The benchmark needs Node.js and npm, for fff.")
    for name in NAMES[:3]:
        rg_seconds(name)  # Brings the tree into the page cache.
    with TemporaryDirectory(dir=CORPORA) as folder:
        cache = Path(folder)
        yield from build_rows(cache)
        yield from ready_rows(cache)
        with search_server(cache) as call:
            yield later_server_row(call)
            with fff_finder(linux_tree()) as (fff, fff_ready):
                yield fff_ready
                yield from search_rows(call, fff)
                yield first_page_row(cache, fff)
        yield from without_notices_rows(cache)
    yield from fd_rows()
