"""Finding the programs that the servers drive."""

import os
import shutil

OWN_PREFIX = "~/.local/share/mcp-personal"  # `setup` installs into this folder.
INSTALL_FOLDERS = (
    f"{OWN_PREFIX}/bin",
    "~/.local/bin",
    "~/.cargo/bin",
    "~/.fzf/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/local/bin",
    "/usr/local/bin",
    "/usr/bin",
)
DEBIAN_NAMES = {"fd": "fdfind"}


def search_path() -> str:
    """PATH, then the usual install folders, because desktop clients pass a short PATH."""
    return os.pathsep.join([*os.get_exec_path(), *map(os.path.expanduser, INSTALL_FOLDERS)])


def path_variable(name: str) -> str:
    return f"{name.upper()}_PATH"


def find_program(name: str) -> str | None:
    """Where a program is. `FD_PATH` and its like have the last word."""
    if chosen := os.environ.get(path_variable(name)):
        names = [os.path.expanduser(chosen)]
    else:
        names = [name, DEBIAN_NAMES[name]] if name in DEBIAN_NAMES else [name]
    for folder in search_path().split(os.pathsep):
        for candidate in names:
            if found := shutil.which(candidate, path=folder):
                return os.path.abspath(found)
    return None
