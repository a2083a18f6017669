"""Served searches beside cold ones, with the means to tell whether the index was used."""

import os
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mcp_personal.search.warm.kept_tree import MIN_INDEXED_FILES
from mcp_personal.system.programs import find_program

from helpers import call_function, module_of, serve, wait_until, write_tree

NAME_TOOLS = ("fuzzy_search_files", "filter_files", "search_files")
# Python runs this at its start. On Windows the event has no program, and its words are one text.
NOTING = """
import sys

def note(event, details):
    if event == "subprocess.Popen":
        line = details[1] if isinstance(details[1], str) else " ".join(map(str, details[1]))
        for program, name in {names!r}.items():
            if line.lstrip('"').startswith(program):
                with open({log!r}, "ab") as log:
                    log.write((name + line.partition(program)[2] + chr(0)).encode(errors="replace"))

sys.addaudithook(note)
"""


def big_tree(root, files):
    """These files, in a repository with enough others to be worth an index."""
    padding = {f"0/{number // 100}/{number}": "0\n" for number in range(MIN_INDEXED_FILES)}
    (root / ".git/info").mkdir(parents=True, exist_ok=True)
    return write_tree(root, padding | files)


def rewrite_keeping_times(file, data):
    """On Windows the times move, since it has no change time that would give the write away."""
    status = file.stat()
    file.write_bytes(data)
    if os.name != "nt":
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def watch_count(process):
    count = 0
    for info in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):  # It was closed meanwhile.
            count += info.read_text().count("inotify wd:")
    return count


class WarmServers:
    """Both servers. They note each command line with which they start rg or fd."""

    def __init__(self, folder, stack, env, prefix):
        self.log, self.stack, self.prefix, self.sessions = folder / "log", stack, prefix, {}
        self.env = {"MCP_MAX_REPLY_CHARS": 10_000_000} | env  # A cold call has no budget.
        if sys.platform != "linux":  # Else a tree this small would not be thought worth an index.
            self.env["MCP_INDEX_NOTICES"] = 0
        names = {find_program(name): name for name in ("rg", "fd")}
        write_tree(folder, {"sitecustomize.py": NOTING.format(names=names, log=str(self.log))})
        self.env["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])

    def session(self, tool="search_content"):
        module = module_of(tool)
        if module not in self.sessions:
            server = serve(module, env=self.env, prefix=self.prefix)
            self.sessions[module] = self.stack.enter_context(server)
        return self.sessions[module]

    def compare(self, tool, **arguments):
        """Search, check the result against a cold search's, and say whether it took no walk."""
        self.log.write_bytes(b"")
        result = self.session(tool)(tool, **arguments)
        self.commands = self.log.read_text("utf-8").split("\0")[:-1]
        cold = call_function(tool, **arguments)
        assert result == cold, f"{tool} {arguments}\n{result}\n{cold}"
        if "error" in result:  # Some of the random regexes are invalid.
            assert "regex" in cold["error"], result
        walks = [command for command in self.commands if "node_modules" in command]
        if tool not in NAME_TOOLS:  # Listing the files anew reads none of them.
            walks = [command for command in walks if " --files " not in command]
        return result, not walks

    def chosen(self):
        """The last search's command lines, as one text."""
        return "".join(self.commands)

    def warm_up(self, tool, **arguments):
        wait_until(
            lambda: self.compare(tool, **arguments)[1], seconds=180 if os.name == "nt" else 40
        )

    def needles(self, root):
        """The files that hold the word, and whether the index chose them."""
        result, was_warm = self.compare("search_content", query="needle", path=root, limit=0)
        found = {Path(match["file"]).relative_to(root).as_posix() for match in result["matches"]}
        return found, was_warm

    def watch(self, root):
        self.warm_up("search_content", query="needle", path=root)


@contextmanager
def warm_servers(folder, prefix=(), **env):
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        yield WarmServers(folder, stack, env, prefix)
