"""Finding the programs that the servers drive."""

import os
import shutil
import sys

OWN_PREFIX = "~/.local/share/mcp-personal"  # `setup` installs into this folder.
HOME_FOLDERS = (f"{OWN_PREFIX}/bin", "~/.local/bin", "~/.cargo/bin", "~/.fzf/bin")
POSIX_FOLDERS = (
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/local/bin",
    "/usr/local/bin",
    "/usr/bin",
)
WINDOWS_FOLDERS = (
    f"{OWN_PREFIX}/Library/bin",  # Some of conda-forge's packages use this, and some use bin.
    "~/scoop/shims",
    "~/AppData/Local/Microsoft/WinGet/Links",
    "%ProgramFiles%/Git/cmd",
    "%ProgramFiles%/Tesseract-OCR",
)
INSTALL_FOLDERS = HOME_FOLDERS + (WINDOWS_FOLDERS if sys.platform == "win32" else POSIX_FOLDERS)
DEBIAN_NAMES = {"fd": "fdfind"}


def search_path() -> str:
    """PATH, then the usual install folders, because desktop clients pass a short PATH.

    A relative entry is left out: it would run what happens to lie in the folder being searched.
    """
    usual = (os.path.expanduser(os.path.expandvars(folder)) for folder in INSTALL_FOLDERS)
    return os.pathsep.join(filter(os.path.isabs, [*os.get_exec_path(), *usual]))


def path_variable(name: str) -> str:
    return f"{name.upper()}_PATH"


def program_file(name: str) -> str:
    """On Windows only an .exe will do, since cmd.exe would interpret a batch file's arguments."""
    return f"{name}.exe" if sys.platform == "win32" and name[-4:].lower() != ".exe" else name


def find_program(name: str) -> str | None:
    """Where a program is. `FD_PATH` and its like have the last word."""
    if chosen := os.environ.get(path_variable(name)):
        names = [os.path.expanduser(chosen)]
    else:
        names = [name, DEBIAN_NAMES[name]] if name in DEBIAN_NAMES else [name]
    for folder in search_path().split(os.pathsep):
        for candidate in map(program_file, names):
            # Given a bare name, `which` on Windows looks in the working folder first.
            path = candidate if os.path.dirname(candidate) else os.path.join(folder, candidate)
            if os.path.dirname(path) and shutil.which(path):
                return os.path.abspath(path)
    return None
