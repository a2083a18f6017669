"""Install the programs that the servers drive, without root, where the servers look for them."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import rattler

from mcp_personal.system.programs import INSTALL_FOLDERS, find_program, search_path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(INSTALL_FOLDERS[0]).expanduser().parent
# Programs, and the conda-forge packages that hold them.
SEARCH = {"fd": "fd-find", "fzf": "fzf", "rg": "ripgrep"}
DOCUMENTS = {"pdftotext": "poppler", "pandoc": "pandoc", "tesseract": "tesseract"}
USAGE = "usage: python -m scripts.setup search | documents | check | newest FOLDER"


def uv() -> str:
    """The uv that runs this script."""
    return os.environ.get("UV") or shutil.which("uv") or sys.exit("Run this through make.")


async def conda_install(packages: Iterable[str], prefix: Path) -> None:
    # An install removes what it was not asked for, so name what is there as well.
    present = [record.name.rsplit("-", 2)[0] for record in prefix.glob("conda-meta/*.json")]
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [*packages, *present], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def install_missing(programs: dict[str, str]) -> None:
    if missing := [package for name, package in programs.items() if not find_program(name)]:
        print(f"Installing {', '.join(missing)} from conda-forge into {PREFIX}", flush=True)
        asyncio.run(conda_install(missing, PREFIX))


def install_rga() -> None:
    if find_program("rga"):
        return
    if brew := shutil.which("brew", path=search_path()):
        subprocess.run([brew, "install", "rga"], check=True)
    elif cargo := shutil.which("cargo", path=search_path()):
        print(f"Building ripgrep-all into {PREFIX}. This takes some minutes.", flush=True)
        build = [cargo, "install", "--quiet", "--locked", "ripgrep_all", "--root", str(PREFIX)]
        subprocess.run(build, check=True)
    else:
        sys.exit("ripgrep-all needs Homebrew or Rust's cargo. Install one, then run this again.")


def warm_servers() -> None:
    """Build each script's environment now, because a client waits only 30 s for a server."""
    for script in sorted(ROOT.glob("mcp_*.py")):
        sync = [uv(), "sync", "--quiet", "--compile-bytecode", "--script", str(script)]
        subprocess.run(sync, check=True)


def version_of(path: str) -> str:
    flag = "-v" if Path(path).name == "pdftotext" else "--version"
    done = subprocess.run([path, flag], capture_output=True, text=True)
    return (done.stdout or done.stderr).partition("\n")[0]


def check() -> int:
    for name in [*SEARCH, "rga", *DOCUMENTS]:
        advice = "make setup" if name in SEARCH else "make setup-documents (optional)"
        path = find_program(name)
        print(f"{name:10}", f"{path}  ({version_of(path)})" if path else f"missing: run {advice}")
    return int(not all(map(find_program, SEARCH)))


def main(argv: list[str]) -> int:
    match argv:
        case ["search"]:
            install_missing(SEARCH)
            warm_servers()
        case ["documents"]:
            install_missing(DOCUMENTS)
            install_rga()
        case ["newest", folder]:
            asyncio.run(conda_install(SEARCH.values(), Path(folder).resolve()))
        case ["check"]:
            return check()
        case _:
            sys.exit(USAGE)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
