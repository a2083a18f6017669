"""What the benchmarks share: corpora, served tools, timing and the printed rows."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters

from mcp_personal.system.paths import cache_folder
from mcp_personal.system.programs import find_program

ROOT = Path(__file__).resolve().parents[2]
CORPORA = Path(os.environ.get("BENCH_CORPORA") or cache_folder() / "corpora")
MB = 1_000_000


# --- Corpora ---------------------------------------------------------------------------------


@contextmanager
def unpacked(package: str) -> Iterator[Path]:
    """A Debian package's files, fetched without root."""
    CORPORA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CORPORA) as folder:
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", *Path(folder).glob("*.deb"), folder], check=True)
        yield Path(folder)


def corpus(package: str) -> Path:
    """The folder that holds a Debian package's files, fetched on first use."""
    folder = CORPORA / package
    if not folder.exists():
        with unpacked(package) as files:
            folder.mkdir()
            (files / "usr").rename(folder / "usr")
    return folder


def linux_tree() -> Path:
    tree = CORPORA / "linux-source-6.1"
    if not tree.exists():
        with unpacked("linux-source-6.1") as files:
            subprocess.run(["tar", "xf", "usr/src/linux-source-6.1.tar.xz"], cwd=files, check=True)
            # Debian adds a rule that would hide the whole tree inside a git repository.
            ignore = files / tree.name / ".gitignore"
            ignore.write_text(ignore.read_text().replace("\n/*\n", "\n"))
            (files / tree.name).rename(tree)
    return tree


def r_manuals() -> Path:
    manuals = CORPORA / "manuals"
    if not manuals.exists():
        with unpacked("r-doc-pdf") as files:
            folder = files / "usr/share/R/doc/manual"
            (folder / "fullrefman.pdf").unlink()  # A copy of refman.pdf.
            folder.rename(manuals)
    return manuals


# --- Subjects --------------------------------------------------------------------------------


def program(name: str) -> str:
    return find_program(name) or sys.exit(f"The benchmark needs {name}: run make setup-documents")


def run(*argv: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    """Run a bare program and read all that it prints."""
    done = subprocess.run(argv, cwd=cwd, input=stdin, stdout=subprocess.PIPE)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{argv[0]} failed")
    return done.stdout


@dataclass(frozen=True)
class Served:
    """A running server, called over stdio through the SDK's client."""

    portal: BlockingPortal
    client: Client
    process: psutil.Process

    def __call__(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        reply = self.portal.call(self.client.call_tool, tool, arguments)
        if reply.is_error:
            raise RuntimeError(f"{tool} failed: {reply.content}")
        return dict(reply.structured_content or {})


@contextmanager
def served(script: str, *args: str, env: dict[str, str] | None = None) -> Iterator[Served]:
    parameters = StdioServerParameters(
        command=sys.executable, args=[str(ROOT / script), *args], env=os.environ | (env or {})
    )
    before = set(psutil.Process().children())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(parameters)) as client,
    ):
        (process,) = set(psutil.Process().children()) - before
        yield Served(portal, client, process)


# --- Measures --------------------------------------------------------------------------------


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Time the works in turn, so that noise falls on all alike. One more round warms up."""
    times = [[seconds(work) for work in works] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def peak_bytes(process: psutil.Process, work: Callable[[], object]) -> int:
    """The most resident memory that a process and its descendants held together during `work`."""
    samples, finished = [process.memory_info().rss], threading.Event()

    def sample() -> None:
        while not finished.wait(0.01):
            with suppress(psutil.Error):
                # Until it has started its program, a child shows its parent's memory as its own.
                sizes = {p.memory_info() for p in [process, *process.children(recursive=True)]}
                samples.append(sum(size.rss for size in sizes))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        finished.set()
        sampler.join()
    return max(samples)


# --- Rows ------------------------------------------------------------------------------------


@dataclass(frozen=True)
class Row:
    name: str
    measured: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    met: bool = True


def ratio_row(name: str, ours: float, bare: float, factor: float, plus_ms: float = 0) -> Row:
    target = f"{factor:g}x" + (f" + {plus_ms:g} ms" if plus_ms else "")
    met = ours <= factor * bare + plus_ms / 1000
    times = [f"{time * 1000:,.{0 if time >= 0.1 else 1}f} ms" for time in (ours, bare)]
    return Row(name, times[0], times[1], f"{ours / bare:.2f}x", target, met)


def compare(
    name: str,
    ours: Callable[[], object],
    bare: Callable[[], object],
    factor: float,
    plus_ms: float = 0,
    rounds: int = 7,
) -> Row:
    our_time, bare_time = medians([ours, bare], rounds)
    return ratio_row(name, our_time, bare_time, factor, plus_ms)
