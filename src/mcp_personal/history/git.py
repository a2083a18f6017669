"""Running git so that it only reads, and starts no program that a repository's config names."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.system.processes import child_process, kill
from mcp_personal.system.programs import find_program

MAX_GIT_OUTPUT_BYTES = 100_000_000
GIT_OPTIONS = (
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    "--config-env=core.fsmonitor=EMPTY_GIT_SETTING",
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "diff.suppressBlankEmpty=false"),
    *("-c", "log.follow=false"),
)
# For every command that compares files.
GIT_DIFF_OPTIONS = (
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",  # To tell, git would run in the submodule, under its config.
    "--submodule=short",
    "--no-color",
    "--no-relative",
    "--full-index",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
GIT_VARIABLES = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # Stops the fetch in a git that predates the variable above.
    "LC_ALL": "C.UTF-8",  # Its errors are recognised by their English words.
    "LANGUAGE": "en",
    "EMPTY_GIT_SETTING": "",
}
# The user's other GIT_ variables could name another repository, a program or a trace file.
KEPT_GIT_VARIABLES = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_", "GIT_EXEC_PATH")


class NotFetchedError(ToolError):
    """A partial clone lacks an object that git needs."""


def git_program() -> str:
    if found := find_program("git"):
        return found
    raise ToolError("Cannot find the `git` binary. Install git, or set GIT_PATH to where it is.")


def git_environment() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(KEPT_GIT_VARIABLES)
    }
    return kept | GIT_VARIABLES


def git_output(folder: Path, args: Sequence[str], feed: bytes = b"") -> Iterator[bytes]:
    """What git prints, as it comes. Status 1 with no message is git's "no", and is no error."""
    call = CALL.get()
    argv = [git_program(), *GIT_OPTIONS, *args]
    with TemporaryFile() as stdin, TemporaryFile() as stderr:
        stdin.write(feed)
        stdin.seek(0)
        streams = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": stderr}
        with (
            child_process(argv, cwd=folder, env=git_environment(), **streams) as process,
            call.on_stop(partial(kill, process)),
        ):
            while process.stdout and (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                yield chunk
            process.wait()
        call.check()
        stderr.seek(0)
        message = stderr.read(1 << 16).decode(errors="replace").strip()
    if process.returncode not in (0, 1) or (process.returncode and message):
        raise git_failure(folder, message or f"exit status {process.returncode}")


def git_bytes(folder: Path, *args: str, feed: bytes = b"") -> bytes:
    output = bytearray()
    for chunk in git_output(folder, args, feed):
        output += chunk
        check_git_output_size(len(output))
    return bytes(output)


def git_text(folder: Path, *args: str) -> str:
    return git_bytes(folder, *args).decode(errors="surrogateescape").removesuffix("\n")


def check_git_output_size(size: int) -> None:
    if size > MAX_GIT_OUTPUT_BYTES:
        raise ToolError(
            f"That is over {MAX_GIT_OUTPUT_BYTES // 1_000_000} MB of text. "
            "Give a narrower path, or fewer commits."
        )


def git_failure(folder: Path, message: str) -> ToolError:
    if "not a git repository" in message:
        return ToolError(f"{folder} is not in a git repository. Give a path inside one.")
    if "must be run in a work tree" in message:
        return ToolError(f"{folder} is git's own storage. Give a path in a checked-out folder.")
    if "unknown option: --config-env" in message:
        return ToolError("This git is too old. Install git 2.31 or later.")
    if re.search("promisor remote|lazy fetching disabled", message):
        return NotFetchedError(
            "This is a partial clone that lacks the old files needed, and nothing is fetched "
            "here. Run `git fetch --refetch --no-filter` in it first."
        )
    return ToolError(f"git failed: {brief(message, 600)}")
