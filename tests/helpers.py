"""Three ways to call a tool, behind one signature: `call(tool_name, **arguments) -> dict`."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from mcp_personal.system.programs import find_program
from scripts.servers import SERVERS

from unseen_errors import is_failure, watched

ROOT = Path(__file__).resolve().parent.parent
MODULES = [import_module(entry.stem) for entry in SERVERS]
# The tools that search a folder, each with a way to make its arguments from a text.
SEARCHES = {
    "search_files": lambda text: {"pattern": text},
    "filter_files": lambda text: {"filter": text},
    "fuzzy_search_files": lambda text: {"fuzzy_filter": text},
    "fuzzy_search_content": lambda text: {"fuzzy_filter": text},
    "search_content": lambda text: {"query": text},
    "fuzzy_search_documents": lambda text: {"fuzzy_filter": text},
}


@cache
def fzf_has_word_boundaries():
    version = subprocess.check_output([find_program("fzf"), "--version"], text=True)
    return [int(part) for part in version.split()[0].split(".")[:2]] >= [0, 55]


def ways(*names):
    """Fixture parameters for ways to call a tool, each with the mark of its make target."""
    return [pytest.param(name, marks=getattr(pytest.mark, name)) for name in names]


def module_of(tool):
    return next(module for module in MODULES if tool in module.server.tools)


def environment(env=None):
    """The test's environment, less the variable that would hide an unflushed print."""
    merged = os.environ | {name: str(value) for name, value in (env or {}).items()}
    return {name: value for name, value in merged.items() if name != "PYTHONUNBUFFERED"}


def command(module, *args):
    """Runs a script as a module, since Python then keeps its bytecode between starts."""
    return [sys.executable, "-P", "-m", module.__name__, *map(str, args)]


def plain(arguments):
    """The arguments as JSON would carry them, so that tests can pass paths."""
    return json.loads(json.dumps(arguments, default=os.fspath))


def call_function(tool, /, **arguments):
    return watched(getattr(module_of(tool), tool)(**plain(arguments)))


def run_cli(module, *args, env=None, prefix=(), **options):
    options.setdefault("input", "")
    argv = [*prefix, *command(module, *args)]
    return subprocess.run(
        argv, capture_output=True, encoding="utf-8", env=environment(env), **options
    )


def on_terminal(module, *args, cwd=None):
    """All that a command shows on a terminal."""
    ours, theirs = os.openpty()
    with subprocess.Popen(command(module, *args), stdout=theirs, stderr=theirs, cwd=cwd):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux's way to end.
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode().replace("\r\n", "\n")


def cli_words(tool, arguments):
    """The command line that stands for a tool call."""
    required = [name for name in tool.positional if name in tool.schema.get("required", [])]
    flags = []
    for name, value in arguments.items():
        flag, schema = "--" + name.replace("_", "-"), tool.schema["properties"][name]
        if name in required or name == tool.stdin:
            continue
        if isinstance(value, bool):
            if value != schema["default"]:
                flags.append(flag if value else f"--no-{flag[2:]}")
        elif schema.get("items") == {"type": "string"}:
            flags += [word for item in value for word in (flag, item)]
        else:
            flags += [flag, as_word(value)]
    words = [as_word(arguments[name]) for name in required]
    return [tool.command, *flags, "--", *words]


def as_word(value):
    return value if isinstance(value, str) else json.dumps(value)


def call_cli(tool, /, server_args=(), **arguments):
    module, arguments = module_of(tool), plain(arguments)
    declared = module.server.tools[tool]
    stdin = "\n".join(arguments.get(declared.stdin, []))
    done = run_cli(module, *server_args, *cli_words(declared, arguments), input=stdin)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == is_failure(result)
    return watched(result)


class Session:
    """A server on real stdio, behind the SDK's client. Call it like a function."""

    def __init__(self, portal, client, process):
        self.portal, self.client, self.process = portal, client, process

    def start(self, tool, /, on_progress=None, **arguments):
        """Begin a call. Cancelling the returned future cancels the request."""
        return self.portal.start_task_soon(self._call, tool, plain(arguments), on_progress)

    def __call__(self, tool, /, **arguments):
        return self.start(tool, **arguments).result(timeout=120)

    def reply(self, tool, /, **arguments):
        """The SDK's whole reply: for images, and for text replies."""
        return self.portal.call(self.client.call_tool, tool, plain(arguments))

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    async def _call(self, tool, arguments, on_progress):
        async def relay(*report):
            on_progress(*report)

        reply = await self.client.call_tool(
            tool, arguments, progress_callback=on_progress and relay
        )
        result = json.loads(reply.content[0].text)
        assert result == reply.structured_content
        assert reply.is_error == is_failure(result)
        return watched(result)


def serve(module, *args, env=None, cwd=None, prefix=()):
    return connect([*prefix, *command(module, *args)], environment(env), cwd)


@contextmanager
def connect(argv, env, cwd):
    parameters = StdioServerParameters(command=argv[0], args=argv[1:], env=env, cwd=cwd)
    before = set(psutil.Process().children())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(parameters)) as client,
    ):
        (process,) = set(psutil.Process().children()) - before
        yield Session(portal, client, process)


def size_of(result):
    """The length of the reply text that carried `result`."""
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")))


def all_pages(call, tool, key="matches", **arguments):
    """Follow `next_offset` to the end, and return the pages' lists."""
    fetch = partial(call, tool, **arguments)
    results = [fetch()]
    while results[-1].get("truncated"):
        results.append(fetch(offset=results[-1]["next_offset"]))
    return [result[key] for result in results]


def write_tree(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def wait_until(condition, seconds=30):
    """Wait for something that must happen. The bound only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def stuck_child(process, folder):
    """The child of `process` that runs in `folder`, once it is blocked there."""
    with suppress(psutil.Error):
        for child in process.children():
            if child.cwd() == str(folder) and child.num_threads() > 1:
                return child
    return None


def has_ended(process):
    """An orphan stays a zombie until something reaps it, which in a container can be never."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def unprivileged():
    """A command prefix under which file permissions bind, even for root."""
    drop = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    return drop if os.geteuid() == 0 else []
