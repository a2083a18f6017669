"""The parts of set-up that belong to a checkout. Each server's `setup` command gets programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from mcp_personal.core.errors import ToolError
from mcp_personal.system.installer import (
    DOCUMENT_PROGRAMS,
    SEARCH_PROGRAMS,
    install_packages,
    setup,
)
from mcp_personal.system.programs import find_program
from scripts.joining import ROOT
from scripts.servers import SERVERS

USAGE = (
    "usage: python -m scripts.setup search | documents | warm | check | newest DIR | actionlint DIR"
)


def uv() -> str:
    """The uv that runs this script."""
    return (
        os.environ.get("UV") or shutil.which("uv") or sys.exit("Run this through make or uv run.")
    )


def warm_servers() -> None:
    """Build each script's environment now, because a client waits only 30 s for a server."""
    for entry in SERVERS:
        sync = [uv(), "sync", "--quiet", "--compile-bytecode", "--script", str(ROOT / entry.script)]
        subprocess.run(sync, check=True)


def version_of(path: str) -> str:
    flag = "-v" if Path(path).name == "pdftotext" else "--version"
    done = subprocess.run([path, flag], capture_output=True, text=True)
    return (done.stdout or done.stderr).partition("\n")[0]


def check() -> int:
    for name in [*SEARCH_PROGRAMS, "rga", *DOCUMENT_PROGRAMS]:
        advice = "make setup" if name in SEARCH_PROGRAMS else "make setup-documents (optional)"
        path = find_program(name)
        print(f"{name:10}", f"{path}  ({version_of(path)})" if path else f"missing: run {advice}")
    return int(not all(map(find_program, SEARCH_PROGRAMS)))


def main(argv: list[str]) -> int:
    match argv:
        case ["search" | "documents" as part]:
            setup(documents=part == "documents")
        case ["warm"]:
            warm_servers()
        case ["newest", folder]:
            install_packages(list(SEARCH_PROGRAMS.values()), Path(folder).resolve())
        case ["actionlint", folder]:
            install_packages(["actionlint"], Path(folder).resolve())
        case ["check"]:
            return check()
        case _:
            sys.exit(USAGE)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except ToolError as error:
        sys.exit(str(error))
