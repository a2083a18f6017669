"""A Windows of sorts in the cache: a Wine prefix, conda-forge's CPython and the locked wheels."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rattler

from mcp_personal.system.paths import cache_folder
from scripts.joining import ROOT
from scripts.setup import uv
from scripts.wine.builds import GCC, build_fd_and_ripgrep, build_fzf, build_git

HOME = cache_folder() / "wine"  # Not in the checkout, since a prefix holds a link to /.
PREFIX, PYTHON, PROGRAMS = HOME / "prefix", HOME / "python", HOME / "programs"
PYTHON_VERSION = "3.12"
NEEDED = {
    "wine": "apt-get install wine wine64",
    GCC: "apt-get install gcc-mingw-w64-x86-64-win32",
    "cargo": "install Rust",
    "go": "install Go",
}


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def wine_environment() -> dict[str, str]:
    """Wine hands our variables on to Windows programs, so those that hold Linux paths stay out."""
    kept = {name: os.environ[name] for name in ("PATH", "CI") if name in os.environ}
    return kept | {
        "LC_ALL": "C.UTF-8",  # For file names. Windows programs still see code page 1252.
        "HOME": str(HOME),  # Wine links its Documents folder to the one here.
        "WINEPREFIX": str(PREFIX),
        "WINEPATH": windows_path(PROGRAMS),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d",  # No dialogs.
    }


def run_in_wine(*argv: str) -> int:
    """Python under Wine can use only pipes as its streams, so its output is passed on from one."""
    streams: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
    }
    with subprocess.Popen(["wine", *argv], env=wine_environment(), **streams) as process:
        assert process.stdin and process.stdout
        process.stdin.close()
        while chunk := os.read(process.stdout.fileno(), 1 << 16):
            os.write(1, chunk)
    return process.returncode


def make_prefix() -> None:
    overrides = r"HKCU\Software\Wine\AppDefaults\python.exe\DllOverrides"
    for argv in (
        ["winecfg", "-v", "win10"],
        # numpy calls functions that only Microsoft's C runtime has. It comes with Python.
        ["reg", "add", overrides, "/v", "ucrtbase", "/d", "native,builtin", "/f"],
    ):
        subprocess.run(["wine", *argv], env=wine_environment(), check=True, capture_output=True)
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    source = Path(__file__).with_name("random_bytes.c")
    subprocess.run([GCC, "-shared", source, "-o", library, "-ladvapi32"], check=True)


def install_for_windows(package: str, prefix: Path) -> None:
    async def install() -> None:
        windows = rattler.GenericVirtualPackage(
            rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
        )
        platforms = [rattler.Platform("win-64"), rattler.Platform("noarch")]
        chosen = await rattler.solve(
            ["conda-forge"], [package], platforms=platforms, virtual_packages=[windows]
        )
        await rattler.install(chosen, prefix, platform=platforms[0], show_progress=False)

    asyncio.run(install())


def install_python() -> None:
    install_for_windows(f"python {PYTHON_VERSION}.*", PYTHON)
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # Wine would take it for Lib.
    (PYTHON / "DLLs/_wmi.pyd").unlink()  # It aborts in Wine 8, and `platform` does without it.
    without_copy_file = "import _winapi; del _winapi.CopyFile2\n"  # So too this, and `shutil`.
    (PYTHON / "Lib/site-packages/wine.pth").write_text(without_copy_file)


def install_wheels() -> None:
    export = [uv(), "export", "--quiet", "--frozen", "--no-emit-project", "--no-hashes"]
    locked = subprocess.run(export, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout
    argv = [uv(), "pip", "install", "--quiet", "--no-config", "--only-binary", ":all:"]
    argv += ["--python-platform", "windows", "--python-version", PYTHON_VERSION]
    argv += ["--target", str(PYTHON / "Lib/site-packages"), "--requirement", "-"]
    subprocess.run(argv, check=True, input=locked)


def once(name: str, step: Callable[[], None]) -> None:
    done = HOME / f"{name}.done"
    if not done.exists():
        print(f"Preparing {name} in {HOME}", file=sys.stderr)
        step()
        done.touch()


def prepare_python() -> None:
    once("python", install_python)
    install_wheels()  # Each time, since the lock may have changed.


def build_once(name: str, build: Callable[[Path, Path], None]) -> None:
    with TemporaryDirectory() as work:
        once(name, lambda: build(Path(work), PROGRAMS))


def prepare() -> None:
    if missing := [f"{name}: {fix}" for name, fix in NEEDED.items() if not shutil.which(name)]:
        sys.exit("\n".join(["These programs are missing:", *missing]))
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    builds = {"fd-and-rg": build_fd_and_ripgrep, "fzf": build_fzf, "git": build_git}
    with ThreadPoolExecutor(len(builds) + 2) as threads:  # Downloads and builds overlap.
        steps = [threads.submit(build_once, name, build) for name, build in builds.items()]
        steps += [threads.submit(once, "prefix", make_prefix), threads.submit(prepare_python)]
    for step in steps:
        step.result()
