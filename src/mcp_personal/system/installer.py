"""Getting missing programs without root. It happens only by `setup`, or under --auto-setup."""

import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief
from mcp_personal.system.programs import OWN_PREFIX, find_program, path_variable

# Programs, and the conda-forge packages that hold them.
SEARCH_PROGRAMS = {"fd": "fd-find", "fzf": "fzf", "rg": "ripgrep"}
DOCUMENT_PROGRAMS = {"pdftotext": "poppler", "pandoc": "pandoc", "tesseract": "tesseract"}
AUTO_SETUP = threading.Event()
INSTALL_LOCK = threading.Lock()


def shell_command(words: Iterable[str], windows: bool = sys.platform == "win32") -> str:
    """A line to paste. On Windows it suits cmd.exe, which keeps single quotes, and Git Bash,
    which drops backslashes."""
    if not windows:
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in words]
    return " ".join(word if re.fullmatch(r"[\w./:=-]+", word) else f'"{word}"' for word in words)


def setup_command(documents: bool = False) -> str:
    """The shell command that sets this very server up."""
    script = os.path.abspath(sys.argv[0])
    if not os.path.basename(script).startswith("mcp-"):  # No installed command.
        script = os.path.abspath(__file__)
    runner = [os.environ.get("UV", "uv"), "run", "--script"] if script.endswith(".py") else []
    return shell_command([*runner, script, "setup", *(["--documents"] if documents else [])])


def require_program(name: str) -> str:
    """Where a program is, or an error that says how to get it."""
    if found := find_program(name):
        return found
    missing, variable = f"Cannot find the `{name}` binary", path_variable(name)
    if chosen := os.environ.get(variable):
        raise ToolError(f"{missing}: {variable} is {chosen}. Make it name the binary, or unset it.")
    programs = SEARCH_PROGRAMS if name in SEARCH_PROGRAMS else DOCUMENT_PROGRAMS
    if AUTO_SETUP.is_set() and name in programs:
        install_missing(programs if programs is SEARCH_PROGRAMS else {name: programs[name]})
        if found := find_program(name):
            return found
    raise ToolError(f"{missing}. Run `{setup_command(documents=name not in SEARCH_PROGRAMS)}`.")


def install_packages(packages: Iterable[str], prefix: Path) -> None:
    import asyncio

    import rattler

    async def install() -> None:
        # An install removes what it was not asked for, so name what is there as well.
        present = [record.name.rsplit("-", 2)[0] for record in prefix.glob("conda-meta/*.json")]
        machine = rattler.VirtualPackage.detect()
        chosen = await rattler.solve(
            ["conda-forge"], [*packages, *present], virtual_packages=machine
        )
        await rattler.install(chosen, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # Its errors have no common base.
        raise ToolError(
            f"Cannot install {', '.join(packages)} from conda-forge: {brief(str(error), 300)}. "
            "Check the network, or install them with Homebrew, apt or winget."
        ) from None


def install_missing(programs: dict[str, str]) -> None:
    prefix = Path(OWN_PREFIX).expanduser()
    with INSTALL_LOCK:
        if missing := [package for name, package in programs.items() if not find_program(name)]:
            print(
                f"Installing {', '.join(missing)} from conda-forge into {prefix}", file=sys.stderr
            )
            install_packages(missing, prefix)


def install_rga() -> None:
    """conda-forge has no ripgrep-all."""
    prefix = os.path.expanduser(OWN_PREFIX)
    if brew := find_program("brew"):
        command = [brew, "install", "rga"]
    elif cargo := find_program("cargo"):
        print(f"Building ripgrep-all into {prefix}. This takes some minutes.", file=sys.stderr)
        command = [cargo, "install", "--quiet", "--locked", "ripgrep_all", "--root", prefix]
    else:
        raise ToolError("ripgrep-all needs Homebrew or Rust's cargo. Install one, and try again.")
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise ToolError(f"`{shell_command(command)}` failed. See what it printed.")


def setup(
    documents: Annotated[bool, "Also get Tesseract for OCR, and ripgrep-all."] = False,
) -> Result:
    """Get fd, fzf and ripgrep if they are missing, into ~/.local/share/mcp-personal, and show
    where each program is. It needs no root."""
    install_missing(SEARCH_PROGRAMS)
    if documents:
        install_missing(DOCUMENT_PROGRAMS)
        if not find_program("rga"):
            install_rga()
    required = {name: require_program(name) for name in SEARCH_PROGRAMS}
    optional = {name: find_program(name) for name in ["rga", *DOCUMENT_PROGRAMS]}
    return {"programs": required | optional}


def show_programs(result: Result) -> str:
    missing = "missing (optional): add --documents"
    return "\n".join(f"{name:10} {path or missing}" for name, path in result["programs"].items())
