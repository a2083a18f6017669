#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3", "pymupdf>=2.2,<3", "pyyaml>=6,<7"]
# ///
"""Index a collection of PDFs, and search it with citations that can be checked.

Worker processes read the pages with PyMuPDF, and one SQLite FTS5 file holds them. With no
command this serves MCP on stdio; `--help` shows the commands.
"""

import argparse
import gc
import inspect
import json
import math
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache, lru_cache, partial, wraps
from hashlib import sha256
from itertools import islice, pairwise, takewhile
from operator import attrgetter
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    IO,
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NoReturn,
    NotRequired,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)
from unicodedata import normalize

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mcp import types
    from mcp.server.mcpserver import Context

# --- Limits ----------------------------------------------------------------------------------

MAX_QUERY_CHARS = 1_000
MAX_TERMS = 32
MAX_DETAILS = 25  # Files that an MCP reply of index_documents describes.
MAX_CACHED_BYTES = 20_000_000  # Of a bigger file, a worker caches nothing between jobs.
PAGES_PER_JOB = 50
HITS_PER_BATCH = 100
SNIPPET_CHARS = 240
MAX_WORD_CHARS = 60
NEIGHBOUR_CHARS = 50
BUSY_SECONDS = 60


# >>> shared: core
# Declares a tool once, and runs it from Python, MCP and the command line alike.

VERSION = "1.0.0"
MAX_FIELD_CHARS = 2_048
MAX_WARNINGS = 20
MAX_NUMBER = 2**53
MAX_PARALLEL_CALLS = 64
PROGRESS_SECONDS = 0.5
NOT_UTF8 = re.compile("[\ud800-\udfff]")  # Lone surrogates, which undecodable bytes leave.

Result = dict[str, Any]
Schema = dict[str, Any]
Offset = Annotated[int, "Results to skip; pass the last reply's next_offset."]
Limit = Annotated[int, "Most results to return; 0 for no limit."]
P = ParamSpec("P")


class ToolError(Exception):
    """A failure that the caller can act on. The message gives the cause and the next step."""


@dataclass(frozen=True)
class Setting:
    """A positive number that an environment variable can change."""

    variable: str
    default: float

    def read(self) -> float:
        text = os.environ.get(self.variable) or self.default
        with suppress(ValueError):
            if 0 < float(text) <= 1e9:
                return float(text)
        raise ToolError(f"{self.variable} is {text!r}. Set it to a number like {self.default:g}.")


REPLY_BUDGET = Setting("MCP_MAX_REPLY_CHARS", 40_000)


# --- One call --------------------------------------------------------------------------------


@dataclass(eq=False)
class Call:
    """One running tool call: its reply budget, its warnings and the means to stop it."""

    progress: Callable[[float, float | None, str], object] = lambda done, total, message: None
    budget: float = math.inf
    warnings: dict[str, None] = field(default_factory=dict)
    interrupts: list[Callable[[], object]] = field(default_factory=list)
    stopped: str = ""

    def stop(self, reason: str = "The call was cancelled.") -> None:
        """Stop the call, from any thread."""
        self.stopped = self.stopped or reason
        for interrupt in self.interrupts.copy():
            interrupt()

    def check(self) -> None:
        if self.stopped:
            raise ToolError(self.stopped)

    @contextmanager
    def on_stop(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have `stop` call `interrupt`, to end blocking work that cannot poll `check`."""
        self.interrupts.append(interrupt)
        try:
            self.check()
            yield
        finally:
            self.interrupts.remove(interrupt)

    def shown_warnings(self) -> list[str]:
        shown = [brief(warning, 500) for warning in islice(self.warnings, MAX_WARNINGS)]
        rest = len(self.warnings) - len(shown)
        return [*shown, f"... and {rest} more warnings."] if rest else shown

    def room(self, fields: Result) -> float:
        """How many characters the reply has left beside `fields`, warnings and paging keys."""
        return self.budget - len(encode([fields, self.shown_warnings()])) - 80


CALL: ContextVar[Call] = ContextVar("call")
RUNNING: set[Call] = set()


def warn(message: str) -> None:
    CALL.get().warnings[message] = None


@contextmanager
def running(call: Call) -> Iterator[None]:
    """Make `call` the current call, and leave nothing of it running afterwards."""
    token = CALL.set(call)
    RUNNING.add(call)
    try:
        yield
    finally:
        call.stop()
        RUNNING.discard(call)
        CALL.reset(token)


@contextmanager
def time_limit(deadline: Setting) -> Iterator[None]:
    seconds = deadline.read()
    reason = f"Timed out after {seconds:g} s. Ask for less, or raise {deadline.variable}."
    timer = threading.Timer(seconds, CALL.get().stop, [reason])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def existing_path(text: str) -> Path:
    path = Path(os.path.realpath(os.path.expanduser(text)))
    if not path.exists():
        raise ToolError(f"Path does not exist: {path}. Check its spelling, or make it absolute.")
    return path


# --- Results ---------------------------------------------------------------------------------


def encode(value: object) -> str:
    """Compact JSON that can be sent."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", text)


def brief(text: str, size: int = MAX_FIELD_CHARS) -> str:
    """Shorten a message in the middle, since its end says what to do."""
    half = (size - 3) // 2
    return text if len(text) <= size else f"{text[:half]}...{text[-half:]}"


def failure(error: Exception) -> Result:
    if isinstance(error, OSError) and error.filename:
        path = brief(os.fsdecode(error.filename), 300)
        return {"error": f"{error.strerror}: {path}. Check that path and its permissions."}
    return {"error": brief(str(error))}


def paged(key: str, rest: Iterable[object], offset: int, limit: int, **fields: object) -> Result:
    """One page of a list, within `limit` and the budget. `rest` is the list from `offset` on."""
    call = CALL.get()
    items: list[object] = []
    ends = [0]
    for item in rest:
        items.append(item)
        ends.append(ends[-1] + (len(encode(item)) + 1 if call.budget < math.inf else 0))
        if 0 < limit < len(items) or (len(items) > 1 and ends[-1] > call.budget):
            break
    fitting = bisect_right(ends, call.room({key: [], **fields})) - 1
    count = max(1, min(fitting, limit or fitting))
    more = {"truncated": True, "next_offset": offset + count} if count < len(items) else {}
    return {key: items[:count], **fields, **more}


def clipped(value: Any, size: int) -> Any:
    """`value` with no string, list or object in it longer than `size`."""
    if isinstance(value, str):
        return brief(value, size)
    if isinstance(value, dict):
        return {key: clipped(item, size) for key, item in islice(value.items(), size)}
    return [clipped(item, size) for item in value[:size]] if isinstance(value, list) else value


def reply_text(result: Result, call: Call) -> str:
    """The finished reply. Cutting values is the last resort, for one item over the budget."""
    warnings = call.shown_warnings()
    text = encode(result | {"warnings": warnings} if warnings else result)
    size = call.budget
    while len(text) > call.budget and size > 16:
        size *= 0.9
        note = f"Long values were cut to fit {REPLY_BUDGET.variable}."
        notes = [note, *clipped(warnings[: int(size) // 100], int(size))]
        text = encode(clipped(result, int(size)) | {"warnings": notes})
    return text


def log_usage(tool: str, arguments: Result, result: Result, seconds: float) -> None:
    if not (log := os.environ.get("MCP_USAGE_LOG")):
        return
    entry = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "tool": tool,
        "arguments": clipped({k: v for k, v in arguments.items() if k != "password"}, 200),
        "duration_ms": round(seconds * 1000, 1),
        "error": result.get("error"),
        "truncated": "truncated" in result,
    }
    try:
        with open(os.path.expanduser(log), "ab", buffering=0) as file:
            file.write(f"{encode(entry)}\n".encode())
    except OSError as error:
        warn(f"Cannot write MCP_USAGE_LOG: {error}")


# --- Arguments -------------------------------------------------------------------------------

# The surrogates between these ranges stand for the bytes of a name that is not UTF-8.
NO_TEXT = re.compile("[\ud800-\udc7f\udd00-\udfff]")
JSON_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
# Left to the tool to check. Some clients reject the shorter way to say so, an empty schema.
ANY_VALUE = {"anyOf": [{"type": t} for t in ("string", "number", "boolean", "object", "null")]}


def schema_of(hint: Any) -> Schema:
    """The JSON schema of a type hint. The SDK could build it, but is too slow for the CLI."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return schema_of(args[0]) | {"description": args[1]}
    if origin is NotRequired:
        return schema_of(args[0])
    if origin is Literal:
        return {"type": "string", "enum": list(args)}
    if origin in (Union, UnionType):
        choices = [schema_of(arg) for arg in args if arg is not NoneType]
        return {"anyOf": choices} if len(choices) > 1 else choices[0]
    if is_typeddict(hint):
        fields = {name: schema_of(item) for name, item in hint.__annotations__.items()}
        return object_schema(fields, [name for name in fields if name in hint.__required_keys__])
    if origin is list:
        return {"type": "array", "items": ANY_VALUE if args[0] is Any else schema_of(args[0])}
    return {"type": JSON_TYPES[origin or hint]}


def object_schema(fields: dict[str, Schema], required: list[str]) -> Schema:
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def signature_schema(function: Callable[..., object]) -> Schema:
    fields, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        fields[name] = schema_of(parameter.annotation)
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            fields[name]["default"] = parameter.default
    return object_schema(fields, required)


def is_string_list(schema: Schema) -> bool:
    return schema.get("items") == {"type": "string"}


def coerced(value: Any, kinds: list[str]) -> Any:
    """Forgive the slips that models make: "5" or 5.0 for 5, "true" for true, 5 for "5"."""
    if isinstance(value, str) and "string" not in kinds:
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if type(value) is float and value.is_integer() and "integer" in kinds:
        return int(value)
    if type(value) is int and "string" in kinds:
        return str(value)
    return value


def checked(name: str, given: Any, schema: Schema) -> Any:
    """`given` as the type that `schema` asks for, or an error that says what is expected."""
    kinds = [choice["type"] for choice in schema.get("anyOf", [schema])]
    value = coerced(given, kinds)
    if is_string_list(schema) and isinstance(given, str) and not isinstance(value, list):
        value = [given]
    kind = "number" if type(value) is int and "number" in kinds else JSON_TYPES.get(type(value))
    if kind not in kinds or value not in schema.get("enum", [value]):
        expected = " or ".join(schema.get("enum") or (f"a JSON {kind}" for kind in kinds))
        got = repr(given) if isinstance(given, str) else f"a JSON {kind or 'null'}"
        raise ToolError(f"{name} must be {expected}, not {brief(got, 80)}.")
    if kind in ("integer", "number") and not 0 <= value <= MAX_NUMBER:
        raise ToolError(f"{name} must not be negative or over {MAX_NUMBER}.")
    if kind == "string" and ("\0" in value or (not value.isascii() and NO_TEXT.search(value))):
        raise ToolError(f"{name} holds a NUL or half of a surrogate pair. Remove it.")
    if is_string_list(schema):
        with suppress(TypeError):
            checked(name, "".join(value), schema["items"])  # Much faster than item by item.
            return value
    if schema.get("items", ANY_VALUE) is not ANY_VALUE:
        return [checked(f"{name}[{i}]", item, schema["items"]) for i, item in enumerate(value)]
    return checked_fields(name, value, schema) if "properties" in schema else value


def checked_fields(owner: str, given: Result, schema: Schema) -> Result:
    fields = schema["properties"]
    expected = f"{owner} takes: {', '.join(fields) or 'no arguments'}."
    if unknown := [name for name in given if name not in fields]:
        raise ToolError(f"Unknown argument {', '.join(unknown)}. {expected}")
    if missing := [name for name in schema.get("required", []) if given.get(name) is None]:
        raise ToolError(f"Missing argument {', '.join(missing)}. {expected}")
    return {k: checked(k, value, fields[k]) for k, value in given.items() if value is not None}


# --- Tools and servers -----------------------------------------------------------------------


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Result]
    schema: Schema
    command: str
    positional: Sequence[str]
    example: str
    show: Callable[[Result], str] | None
    deadline: Setting | None
    effect: Literal["reads", "adds", "changes"]
    stdin: str | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.getdoc(self.function) or "")

    def run(self, arguments: Result, call: Call) -> str:
        """Check the arguments and run the function. Every outcome is a JSON object."""
        started, accepted = time.perf_counter(), {}
        with running(call):
            try:
                accepted = checked_fields(self.name, arguments, self.schema)
                with time_limit(self.deadline) if self.deadline else nullcontext():
                    result = self.function(**accepted)
            except (ToolError, OSError) as error:
                result = failure(error)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
                result = {"error": brief(f"Internal error in {self.name}: {error!r}. Report it.")}
            log_usage(self.name, accepted, result, time.perf_counter() - started)
        return reply_text(result, call)


@dataclass
class Server:
    name: str
    instructions: str
    tools: dict[str, Tool] = field(default_factory=dict)
    configure: Callable[..., None] = lambda: None

    def tool(
        self,
        command: str,
        *positional: str,
        example: str,
        show: Callable[[Result], str] | None = None,
        deadline: Setting | None = None,
        effect: Literal["reads", "adds", "changes"] = "reads",
        stdin: str | None = None,
    ) -> Callable[[Callable[P, Result]], Callable[P, Result]]:
        """Declare a function as an MCP tool and as the subcommand `command`.

        On the command line, the `positional` parameters need no flag, the one named by `stdin`
        is read from there, and `show` draws the result for a terminal. Called from Python, the
        function returns the same object as it does there, errors included.
        """

        def declare(function: Callable[P, Result]) -> Callable[P, Result]:
            schema = signature_schema(function)
            tool = Tool(
                function, schema, command, positional, example, show, deadline, effect, stdin
            )
            self.tools[tool.name] = tool

            @wraps(function)
            def call(*args: P.args, **kwargs: P.kwargs) -> Result:
                named = inspect.signature(function).bind_partial(*args).arguments
                return dict(json.loads(tool.run(named | kwargs, Call())))

            return call

        return declare

    def options(self, configure: Callable[P, None]) -> Callable[P, None]:
        """Declare a function's parameters as flags of the server and of every subcommand."""
        self.configure = configure
        return configure


def shut_down(status: int) -> NoReturn:
    """Stop every call and exit at once: no stray `print` is flushed, no thread waited for."""
    for call in RUNNING.copy():
        call.stop()
    os._exit(status)


# --- MCP -------------------------------------------------------------------------------------


async def answer(tool: Tool, arguments: Result, pool: "Executor", context: "Context") -> str:
    """Run a tool in a thread, relay its progress, and stop it if the request is cancelled."""
    import asyncio

    reports: deque[tuple[float, float | None, str]] = deque(maxlen=1)
    call = Call(lambda *report: reports.append(report), REPLY_BUDGET.read())
    work = asyncio.get_running_loop().run_in_executor(pool, tool.run, arguments, call)
    sent = 0.0
    try:
        while not work.done():
            await asyncio.wait([work], timeout=PROGRESS_SECONDS)
            done, total, message = reports[0] if reports else (0, None, "Working")
            if done > sent or not work.done():
                sent = max(done, sent + 0.001)  # The protocol wants every report to rise.
                await context.report_progress(sent, total, message)
        return work.result()
    finally:
        call.stop()


def listed(tool: Tool) -> "types.Tool":
    from mcp import types

    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads",
        destructive_hint=tool.effect == "changes",
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


def serve(server: Server) -> NoReturn:
    from concurrent.futures import ThreadPoolExecutor

    from mcp import types
    from mcp.server.mcpserver import MCPServer

    pool = ThreadPoolExecutor(MAX_PARALLEL_CALLS)

    class Adapter(MCPServer):
        async def list_tools(self) -> list[types.Tool]:
            return [listed(tool) for tool in server.tools.values()]

        async def call_tool(
            self, name: str, arguments: Result, context: Any = None
        ) -> types.CallToolResult:
            if name in server.tools:
                text = await answer(server.tools[name], arguments, pool, context)
            else:
                known = ", ".join(server.tools)
                text = encode({"error": f"Unknown tool {brief(name, 80)}. The tools are: {known}."})
            result = json.loads(text)
            return types.CallToolResult(
                content=[types.TextContent(type="text", text=text)],
                structured_content=result,
                is_error="error" in result,
            )

    # The collector would go through the SDK's many objects again and again during a big search.
    gc.freeze()
    gc.set_threshold(20_000)
    REPLY_BUDGET.read()  # A bad value should fail the start, not every call.
    signal.signal(signal.SIGINT, lambda number, _: shut_down(128 + number))
    Adapter(
        server.name, instructions=server.instructions, version=VERSION, log_level="WARNING"
    ).run()
    shut_down(0)


# --- Command line ----------------------------------------------------------------------------


def add_flag(parser: argparse.ArgumentParser, name: str, schema: Schema) -> None:
    default = schema.get("default")
    text = schema["description"] + (f" (default: {default})" if default else "")
    options: dict[str, Any] = {"help": text.replace("%", "%%"), "default": argparse.SUPPRESS}
    if schema.get("type") == "boolean":
        options["action"] = argparse.BooleanOptionalAction if default else "store_true"
    elif is_string_list(schema):
        options["action"] = "append"
    else:
        options["type"] = {"integer": int, "number": float}.get(schema.get("type", ""))
        options["choices"] = schema.get("enum")
    parser.add_argument("--" + name.replace("_", "-"), **options)


def new_parser(prog: str, about: str, epilog: str, flags: Schema) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog,
        description="\n\n".join(textwrap.fill(part, 79) for part in about.split("\n\n")),
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{prog.split()[0]} {VERSION}")
    for name, schema in flags.items():
        add_flag(parser, name, schema)
    return parser


def server_parser(server: Server, flags: Schema) -> argparse.ArgumentParser:
    about = f"{server.instructions}\n\nWith no command, serves MCP on stdio."
    examples = (f"  {server.name} {t.command} {t.example}".rstrip() for t in server.tools.values())
    epilog = "\n".join(["commands, by example (COMMAND --help says more):", *examples])
    return new_parser(server.name, about, epilog, flags)


def tool_parser(server: Server, tool: Tool, flags: Schema) -> argparse.ArgumentParser:
    prog, fields = f"{server.name} {tool.command}", tool.schema["properties"]
    required = tool.schema.get("required", [])
    optional = {name: schema for name, schema in fields.items() if name not in required}
    epilog = f"example:\n  {prog} {tool.example}\n\nPut -- before text that looks like a flag."
    parser = new_parser(prog, tool.description, epilog, optional | flags)
    parser.add_argument("--json", action="store_true", help="Print JSON on a terminal too.")
    for name in tool.positional:
        parser.add_argument(
            name,
            nargs=None if name in required else "?",
            default=argparse.SUPPRESS,
            metavar=name.upper(),
            help=fields[name]["description"].replace("%", "%%"),
        )
    return parser


def split_argv(argv: Sequence[str], fields: Schema) -> tuple[list[str], list[str]]:
    """Tell flags from words. argparse alone takes `->next`, or a flag's value `-i`, for flags."""
    valued = {"--" + k.replace("_", "-") for k, v in fields.items() if v.get("type") != "boolean"}
    flags: list[str] = []
    words: list[str] = []
    tokens = iter(argv)
    for token in tokens:
        if token == "--":
            words.extend(tokens)
        elif token in valued and (value := next(tokens, None)) is not None:
            flags.append(f"{token}={value}")
        else:
            is_flag = re.fullmatch(r"--?[a-zA-Z][\w-]*(=.*)?", token, re.DOTALL)
            (flags if is_flag else words).append(token)
    return flags, words


def parse_argv(server: Server, argv: Sequence[str]) -> tuple[Tool | None, Result]:
    options = signature_schema(server.configure)["properties"]
    every = {k: v for t in server.tools.values() for k, v in t.schema["properties"].items()}
    flags, words = split_argv(argv, every | options)
    if not words:
        return None, vars(server_parser(server, options).parse_args(flags))
    tools = {tool.command: tool for tool in server.tools.values()}
    if words[0] not in tools:
        server_parser(server, options).error(f"no command {words[0]!r}; try {', '.join(tools)}")
    tool = tools[words[0]]
    rest = ["--", *words[1:]] if words[1:] else []
    return tool, vars(tool_parser(server, tool, options).parse_args(flags + rest))


def draw_progress(done: float, total: float | None, message: str) -> None:
    if total:
        bar = "#" * round(20 * done / total)
        print(f"\r\x1b[K[{bar:20}] {printable(message)[:55]}", end="", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Keep control characters in users' files from driving the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def print_readable(result: Result, show: Callable[[Result], str] | None) -> None:
    notes = [f"warning: {warning}" for warning in result.pop("warnings", [])]
    if "error" in result:
        notes.append(f"error: {result['error']}")
    else:
        print(printable(show(result) if show else json.dumps(result, indent=2, ensure_ascii=False)))
    if "next_offset" in result:
        notes.append(f"There is more: add --offset {result['next_offset']}")
    for note in notes:
        print(printable(note), file=sys.stderr)


def run_command(tool: Tool, arguments: Result, as_json: bool) -> int:
    if tool.stdin:
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
        arguments[tool.stdin] = re.findall(r"[^\r\n]+", text)
    with redirect_stdout(sys.stderr):  # PyMuPDF prints.
        text = tool.run(arguments, Call(draw_progress) if sys.stderr.isatty() else Call())
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    if as_json or not sys.stdout.isatty():
        sys.stdout.buffer.write(f"{text}\n".encode())
    else:
        print_readable(json.loads(text), tool.show)
    sys.stdout.flush()
    return int(text.startswith('{"error":'))


def run_server(server: Server, argv: Sequence[str] | None) -> int:
    """Serve MCP or, given a subcommand, run that tool. Returns the exit status."""
    tool, values = parse_argv(server, sys.argv[1:] if argv is None else argv)
    signal.signal(signal.SIGTERM, lambda number, _: shut_down(128 + number))
    options = [name for name in inspect.signature(server.configure).parameters if name in values]
    try:
        server.configure(**{name: values.pop(name) for name in options})
        if not tool:
            serve(server)
        return run_command(tool, values, as_json=values.pop("json"))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        shut_down(0)
    except (ToolError, OSError) as error:
        print(encode(failure(error)), file=sys.stdout if tool else sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


# <<< shared: core


# >>> shared: machine
# Where programs and caches are, how long a search may take, and which folder is too big for one.

SEARCH_DEADLINE = Setting("MCP_SEARCH_TIMEOUT", 60)
ConfirmRoot = Annotated[bool, "Allow walking the file system's root."]
INSTALL_FOLDERS = (
    "~/.local/share/mcp-personal/bin",  # `make setup` fills this one.
    "~/.local/bin",
    "~/.cargo/bin",
    "~/.fzf/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/local/bin",
    "/usr/local/bin",
    "/usr/bin",
)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "mcp-personal"


def search_path() -> str:
    """PATH, then the usual install folders, because desktop clients pass a short PATH."""
    return os.pathsep.join([*os.get_exec_path(), *map(os.path.expanduser, INSTALL_FOLDERS)])


def find_program(name: str) -> str | None:
    """Where a program is. `FD_PATH` and its like have the last word."""
    chosen = os.environ.get(f"{name.upper()}_PATH")
    names = [os.path.expanduser(chosen)] if chosen else [name, *["fdfind"] * (name == "fd")]
    for folder in search_path().split(os.pathsep):
        for candidate in names:
            if found := shutil.which(candidate, path=folder):
                return os.path.abspath(found)
    return None


def guard_root(path: Path, confirm_root: bool) -> None:
    if path == path.parent and not confirm_root:
        raise ToolError(
            "Searching from root directory (/) is likely incorrect and could be very slow. "
            "Give a narrower path, or set confirm_root=true (--confirm-root)."
        )


# <<< shared: machine


# >>> shared: pdf
# Opens PDFs and reads their labels and text. PyMuPDF allows one thread at a time.

OCR_DPI = 200
MAX_STAMP_CHARS = 40  # A picture of a page with no more text than this is a scan,
MAX_ORNAMENT_SHAPES = 50  # and so is a page with no text and more shapes than this.
BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]+)-\n(?!(?:and|or) \w+-)(\w[\w-]*)")  # Not pre- or post-


@cache
def load_pymupdf() -> Any:
    """Import PyMuPDF on first use: it is slow to load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For onnxruntime, which PyMuPDF brings.
    import pymupdf

    library: Any = pymupdf  # Its annotations are too incomplete for strict checking.
    library.set_messages(stream=sys.stderr)
    library.TOOLS.mupdf_display_errors(False)
    return library


def open_pdf(path: Path, password: str = "") -> Any:
    """Open a PDF, or say whether it is empty, no PDF, damaged or encrypted."""
    if not path.is_file():
        raise ToolError(f"{path} is not a file. Give the path of one PDF.")
    with path.open("rb") as file:
        head = file.read(1024)
    if not head:
        raise ToolError(f"{path} is empty (0 bytes). Get a new copy.")
    if b"%PDF-" not in head:
        kind = "HTML" if re.search(rb"(?i)<(!doctype )?html", head) else "something else"
        raise ToolError(f"{path} is not a PDF: it holds {kind}. Check where it came from.")
    pymupdf = load_pymupdf()
    with suppress(RuntimeError, pymupdf.mupdf.FzErrorBase):
        # MuPDF takes only UTF-8 names, so a file with any other name is passed as bytes.
        odd_name = NOT_UTF8.search(str(path))
        source = {"stream": path.read_bytes()} if odd_name else {"filename": path}
        document = pymupdf.open(**source, filetype="pdf")
        if document.needs_pass and not document.authenticate(password):
            problem = "that password is wrong" if password else "needs a password"
            raise ToolError(f"{path} is encrypted, and {problem}.")
        if document.is_pdf and document.page_count:
            return document
    raise ToolError(f"{path} is damaged: no page can be read. Get a new copy.")


def page_labels(document: Any) -> list[str]:
    """Each page's label as a viewer shows it, or else its physical number."""
    labels = [str(number + 1) for number in range(document.page_count)]
    rules = sorted(document.get_page_labels(), key=lambda rule: rule["startpage"])
    construct = load_pymupdf().utils.construct_label
    for rule, following in pairwise([*rules, {"startpage": len(labels)}]):
        style, start = rule.get("style", ""), rule["startpage"]
        # Letters count from 0. A huge start would spell a label of a million letters.
        first = max(1, rule["firstpagenum"]) - (style in ("a", "A"))
        style = style if first < 10_000 or not style else "D"
        for index in range(max(0, start), min(following["startpage"], len(labels))):
            label = construct(style, rule["prefix"], first + index - start)
            labels[index] = label.strip() or labels[index]
    return labels


def text_flags() -> int:
    """Expand ligatures. Hyphens are left to `mended`: MuPDF would make POL358 of POL-358."""
    pymupdf = load_pymupdf()
    unwanted = pymupdf.TEXT_PRESERVE_LIGATURES | pymupdf.TEXT_DEHYPHENATE
    return int(pymupdf.TEXTFLAGS_TEXT & ~unwanted)


def rejoined(head: str, tail: str) -> str:
    """The likelier reading of a word that is broken at a line's end."""
    word = head + tail
    one_case = word.isupper() or word[1:].islower()  # Not S-Plus or HTML-based.
    is_one_word = word.isalpha() and one_case and len(head) > 1  # Not POL-358 or x-axis.
    return word if is_one_word else f"{head}-{tail}"


def mended(text: str) -> str:
    text = text if text.isascii() else re.sub("[\xad\u2010\u2011]\n", "-\n", text)
    return BROKEN_WORD.sub(lambda word: rejoined(*word.groups()), text) if "-\n" in text else text


def kind_of(page: Any, text: str) -> str:
    """Whether a page is `text`, a `scan` or `damaged`. A scanner's stamp is not its text."""
    if len(text.strip()) > MAX_STAMP_CHARS:
        return "text"
    if page.parent.is_repaired and not page.read_contents():  # As after a cut-off download.
        return "damaged"
    drawn = page.get_bboxlog()
    pictures = [box for kind, box in drawn if kind in ("fill-image", "fill-imgmask")]
    if text.strip():
        is_scan = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in pictures) > abs(page.rect) / 2
    else:
        is_scan = bool(pictures) or len(drawn) > MAX_ORNAMENT_SHAPES
    return "scan" if is_scan else "text"


@cache
def tessdata_folder(language: str) -> str:
    """Where Tesseract keeps its languages. PyMuPDF has the engine, but not this data."""
    if not (tesseract := find_program("tesseract")):
        raise ToolError("Cannot find the `tesseract` binary. Run `make setup-documents`.")
    listing = subprocess.run(
        [tesseract, "--list-langs"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    heading, *languages = listing.stdout.splitlines() or [""]
    folder = re.search(r'"(.+)"', heading)
    if not folder or not set(language.split("+")) <= set(languages):
        raise ToolError(
            f"Tesseract lacks the language {language!r}. Install it, or use one of: "
            f"{', '.join(languages) or 'none'}."
        )
    return folder[1]


def ocr_textpage(page: Any, language: str = "eng") -> Any:
    """Read a page's picture. Pass the result to `page.get_text` as `textpage`."""
    tessdata = tessdata_folder(language)
    return page.get_textpage_ocr(text_flags(), language, OCR_DPI, full=True, tessdata=tessdata)


# <<< shared: pdf


PAGE_DEADLINE = Setting("MCP_PAGE_TIMEOUT", 120)


# --- Configuration ---------------------------------------------------------------------------

CONFIG_KEYS = {
    "library_paths": list[str],
    "index_path": str,
    "extraction.detect_scans": bool,
    "extraction.enable_ocr": bool,
    "extraction.ocr_language": str,
    "search.max_results": int,
    "search.min_score": float,
}
NO_LIBRARY = (
    "No library is set. Start mcp-pdf-library with --library FOLDER, "
    "or with --config FILE that lists library_paths."
)


@dataclass(frozen=True)
class Config:
    library_paths: Sequence[Path] = ()
    index_path: Path | None = None
    detect_scans: bool = True
    enable_ocr: bool = False
    ocr_language: str = "eng"
    max_results: int = 20
    min_score: float = 0

    @property
    def database(self) -> Path:
        if self.index_path:
            return self.index_path / "librarian.db"
        if not self.library_paths:
            raise ToolError(NO_LIBRARY)
        folders = b"\0".join(sorted(set(map(os.fsencode, self.library_paths))))
        return cache_folder() / "library" / sha256(folders).hexdigest()[:16] / "librarian.db"


CONFIG = Config()


def dotted(settings: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    """The settings as `section.key` and value. A section left empty has none."""
    for key, value in settings.items():
        if key not in ("extraction", "search"):
            yield str(key), value
        elif isinstance(value, dict | None):
            yield from ((f"{key}.{name}", item) for name, item in (value or {}).items())
        else:
            raise ToolError(f"{key} is a section. Indent its keys on the lines below it.")


def parse_config(content: bytes) -> Result:
    import yaml

    try:
        settings = yaml.safe_load(content) or {}
    except (yaml.YAMLError, ValueError) as error:
        raise ToolError(f"Fix its YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise ToolError("Write it as `key: value` lines, such as `library_paths: ~/papers`.")
    values = {}
    for key, value in dotted(settings):
        if key not in CONFIG_KEYS:
            raise ToolError(f"Unknown key {key}. The keys are: {', '.join(CONFIG_KEYS)}.")
        if value is not None:
            values[key.rpartition(".")[2]] = checked(key, value, schema_of(CONFIG_KEYS[key]))
    if values.get("min_score", 0) > 1:
        raise ToolError("search.min_score must lie between 0 and 1.")
    return values


def folders_in(settings: Result, base: Path) -> Result:
    """`settings` with its paths made absolute. They need not exist: a drive may be unmounted."""

    def resolved(key: str, text: str) -> Path:
        if not text.strip():
            raise ToolError(f"{key} holds an empty path. Name a folder.")
        return Path(os.path.realpath(base / os.path.expanduser(text)))

    paths: Result = {}
    if "library_paths" in settings:
        paths["library_paths"] = [resolved("library_paths", p) for p in settings["library_paths"]]
    if "index_path" in settings:
        paths["index_path"] = resolved("index_path", settings["index_path"])
    return settings | paths


def read_config(file: Path) -> Result:
    try:
        return folders_in(parse_config(file.read_bytes()), file.parent)
    except (ToolError, OSError) as error:
        raise ToolError(f"Cannot use the config file {file}. {error}") from None


# --- Text ------------------------------------------------------------------------------------
# SQLite's tokenizer knows only spaces and punctuation, so pages and queries alike get invisible
# marks that steer it. They are part of the index format.

GAP, PLUSES, SHARP = "\u200b", "\u2064", "\u2063"
UNSPACED = (  # Thai, Lao, Burmese, Khmer, kana, Han; and Hangul, whose particles cling to words.
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
LETTER_FORMS = (  # Radicals, ligatures, Arabic shapes, wide and narrow letters, maths alphabets.
    "\u0132\u0133\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
    "\uff66-\uff9f\U0001d400-\U0001d7ff"
)
# A tilde or a circumflex counts only inside a word, since URLs and formulas have them too.
LOOSE_ACCENT = re.compile(
    "[¨´][aeiıouy]|ˇ[cenrsz]|˚[au]|¸c|˜(?<=[A-Za-z].)[ano]|ˆ(?<=[A-Za-z].)[aeiıou](?=[a-z])"
)
FOOTNOTED_WORD = re.compile(r"\b([^\W\d¹²³⁰-⁹_]{4,}+)[0-9¹²³⁰-⁹]{1,3}\b")
COMBINING = dict(zip("¨´ˆ˜ˇ˚¸", "\u0308\u0301\u0302\u0303\u030c\u030a\u0327", strict=True))


def cleaned(text: str) -> str:
    """Text as one would type it. Full NFKC would go too far, and quote 10⁶ as 106."""
    text = re.sub("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\u200b]", " ", text)
    if text.isascii():
        return text
    text = re.sub("[\u2010\u2011]|\xad(?=\n)", "-", text)
    text = re.sub("[\xad\u2060-\u2064\ufeff]", "", text)
    text = re.sub(f"[{LETTER_FORMS}]+", lambda forms: normalize("NFKC", forms[0]), text)
    text = LOOSE_ACCENT.sub(accented, text)
    return normalize("NFC", text)


def accented(pair: re.Match[str]) -> str:
    """TeX sets an accent as a character of its own, before the letter."""
    accent, letter = pair[0][0], pair[0][1]
    return letter.replace("ı", "i") + COMBINING[accent]


def other_readings(text: str) -> Iterator[str]:
    """What else the page may say: a broken word's hyphen can belong to it or not, and a number
    can be a footnote mark. Each comes with its neighbours, so that a phrase finds it too."""

    def in_place(word: re.Match[str], reading: str) -> str:
        before = text[max(0, word.start() - NEIGHBOUR_CHARS) : word.start()].split()[1:]
        after = text[word.end() : word.end() + NEIGHBOUR_CHARS].split()[:-1]
        return " ".join([*before[-2:], reading, *after[:2]])

    for word in BROKEN_WORD.finditer(text) if "-\n" in text else []:
        head, tail = word.groups()
        if (head[-1] + tail[0]).isalpha():
            is_joined = rejoined(head, tail) == head + tail
            yield in_place(word, f"{head}-{tail}" if is_joined else head + tail)
    yield from (in_place(word, word[1]) for word in FOOTNOTED_WORD.finditer(text))


def marked(text: str) -> str:
    """Make a word of each character of an unspaced script, and tell C++ and C# from C."""
    text = re.sub(r"\+(?<=(?<![A-Za-z0-9])[A-Za-z]\+)\+", f"{PLUSES}++{GAP}", text)
    text = re.sub(r"#(?<=(?<![A-Za-z0-9])[A-Za-z]#)", f"{SHARP}#", text)
    return re.sub(f"[{UNSPACED}]+", lambda run: GAP + GAP.join(run[0]) + GAP, text)


def unmarked(text: str) -> str:
    return text.replace(GAP, "").replace(PLUSES, "").replace(SHARP, "")


def one_line(text: str) -> str:
    return " ".join(text.split())


# --- The index -------------------------------------------------------------------------------
# docs/index-format.md describes it. Whatever a release has written, every later one must read.

APPLICATION_ID = 0x5044464C  # "PDFL"
SCHEMA_VERSION = 1
TOKENIZER = (
    f"porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '{PLUSES}{SHARP}'"
)
SCHEMA = f"""
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    indexed_at TEXT NOT NULL,
    title TEXT,
    author TEXT,
    subject TEXT,
    keywords TEXT,
    created TEXT,
    modified TEXT,
    pages INTEGER NOT NULL DEFAULT 0,
    scanned_pages INTEGER NOT NULL DEFAULT 0,
    damaged_pages INTEGER NOT NULL DEFAULT 0,
    ocr_language TEXT,
    error TEXT,
    retry INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE files (
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    document_id TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
) WITHOUT ROWID;
CREATE INDEX files_by_document ON files (document_id);
CREATE TABLE folders (path BLOB PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    document_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (document_id, number)
);
CREATE INDEX pages_by_label ON pages (document_id, label);
CREATE VIRTUAL TABLE page_text USING fts5 (
    text,
    readings,
    tokenize = "{TOKENIZER}"
);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
"""
NOT_INDEXED = "Nothing is indexed yet. Call index_documents (CLI: index) first."

Database = sqlite3.Connection
Status = Literal["indexed", "ocr_required", "error"]


class File(NamedTuple):
    """A file as it was at one time. While its stamp holds, so does its content."""

    path: bytes
    stamp: str

    @property
    def name(self) -> str:
        return os.fsdecode(self.path)

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])

    def is_current(self) -> bool:
        try:
            return stamp_of(os.stat(self.path)) == self.stamp
        except OSError:
            return False


class Page(NamedTuple):
    number: int
    label: str
    kind: str  # text, scan, ocr or damaged
    text: str
    readings: str


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def scalar(db: Database, sql: str, *parameters: object) -> Any:
    """The first value that a query yields, or None."""
    row = db.execute(sql, parameters).fetchone()
    return row[0] if row else None


@contextmanager
def connected(file: Path, timeout: float = BUSY_SECONDS) -> Iterator[Database]:
    """A connection that stops with the call, and whose failures say what to do."""
    call = CALL.get()
    try:
        with closing(sqlite3.connect(file, timeout=timeout, check_same_thread=False)) as db:
            db.row_factory = sqlite3.Row
            db.set_progress_handler(lambda: bool(call.stopped), 20_000)
            yield db
    except sqlite3.DatabaseError as error:
        call.check()
        if is_error(error, "BUSY"):
            advice = "Another program is writing to it: try again shortly."
        elif is_error(error, "CANTOPEN", "READONLY", "FULL", "IOERR"):
            advice = "Check its permissions and the free space, or choose another --index."
        else:
            advice = "It is damaged or no index: delete it, then call index_documents."
        raise ToolError(f"Cannot use {file}: {error}. {advice}") from None


def is_error(error: sqlite3.Error, *kinds: str) -> bool:
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(kinds)


def has_schema(db: Database) -> bool:
    """Whether the file is an index or still blank. Anything else is refused."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise ToolError(f"{CONFIG.database} is another program's database. Choose another --index.")
    if version > SCHEMA_VERSION:
        raise ToolError(
            f"{CONFIG.database} has the newer format {version}, and this release reads up to "
            f"{SCHEMA_VERSION}. Upgrade mcp-pdf-library, or choose another --index."
        )
    return bool(tables)


@contextmanager
def reading() -> Iterator[Database]:
    """One consistent view of the index, whatever a run commits meanwhile."""
    file = CONFIG.database
    if not file.exists():
        raise ToolError(NOT_INDEXED)
    with connected(file) as db:
        db.execute("BEGIN")
        if not has_schema(db):
            raise ToolError(NOT_INDEXED)
        if not last_run(db).get("finished"):
            warn("Indexing is under way or was interrupted. index_documents completes it.")
        yield db


@contextmanager
def writing() -> Iterator[Database]:
    """The index, created if need be, for one run at a time."""
    file = CONFIG.database
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ToolError(f"Cannot make the index folder: {error}. Choose another --index.") from None
    with connected(file.with_suffix(".lock"), timeout=0.1) as lock:
        take_turn(lock)
        with connected(file) as db:
            if not has_schema(db):
                db.execute("PRAGMA page_size = 8192")
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
            db.execute("PRAGMA synchronous = NORMAL")
            db.isolation_level = "IMMEDIATE"
            yield db


def take_turn(lock: Database) -> None:
    """Wait for other runs. SQLite's lock is portable, and dies with its process."""
    while True:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if not is_error(error, "BUSY"):
                raise
        CALL.get().check()
        CALL.get().progress(0, 100, "Waiting for another run on this index")


def last_run(db: Database) -> Result:
    return dict(json.loads(scalar(db, "SELECT value FROM state WHERE key = 'last_run'") or "{}"))


def record_run(db: Database, **facts: object) -> None:
    db.execute("REPLACE INTO state VALUES ('last_run', ?)", [encode(facts)])


def find_document(db: Database, document_id: str) -> Result:
    """A document's row, or nothing."""
    row = db.execute("SELECT * FROM documents WHERE id = ?", [document_id]).fetchone()
    return dict(row or {})


def named_document(db: Database, given: str) -> Result:
    """The document that a caller means by its id, or by the id of one of its pages."""
    if document := find_document(db, cleaned(given).strip().partition(":")[0].lower()):
        return document
    raise ToolError(
        f"No document has the id {brief(given, 80)!r}. Take an id from search or list_documents."
    )


def readable_document(db: Database, given: str) -> Result:
    document = named_document(db, given)
    if document["error"]:
        raise ToolError(f"That document could not be read. {document['error']}")
    return document


def document_at(db: Database, file: File) -> Any:
    return scalar(db, "SELECT document_id FROM files WHERE (path, stamp) = (?, ?)", *file)


def files_of(db: Database, document_id: str) -> list[File]:
    rows = db.execute("SELECT path, stamp FROM files WHERE document_id = ?", [document_id])
    return sorted(map(File._make, rows))


def status_sql() -> str:
    unread = "scanned_pages AND ocr_language IS NULL" if CONFIG.detect_scans else "0"
    return f"iif(error NOTNULL, 'error', iif({unread}, 'ocr_required', 'indexed'))"


def status_of(db: Database, document_id: str) -> str:
    return str(scalar(db, f"SELECT {status_sql()} FROM documents WHERE id = ?", document_id))


def count_statuses(db: Database) -> Counter[str]:
    return Counter(dict(db.execute(f"SELECT {status_sql()}, count(*) FROM documents GROUP BY 1")))


def warn_of_gaps(db: Database) -> None:
    """Say what a search cannot see, lest finding nothing be taken for proof."""
    counts = count_statuses(db)
    if not counts:
        warn("The index holds no PDFs. Add some to the library, then call index_documents.")
    if counts["ocr_required"]:
        warn(
            f"Documents with scanned pages that are not searched: {counts['ocr_required']}. "
            "Start the server with --ocr and index again; list_documents(status) names them."
        )
    if counts["error"]:
        warn(f"Documents that could not be read: {counts['error']}. See list_documents(status).")


def delete_document(db: Database, document_id: str) -> None:
    for sql in (
        "DELETE FROM page_text WHERE rowid IN (SELECT id FROM pages WHERE document_id = ?)",
        "DELETE FROM pages WHERE document_id = ?",
        "DELETE FROM documents WHERE id = ?",
    ):
        db.execute(sql, [document_id])


def store_document(db: Database, document: Result, pages: Iterable[Page]) -> None:
    delete_document(db, document["id"])
    marks = ", ".join("?" * len(document))
    sql = f"INSERT INTO documents ({', '.join(document)}) VALUES ({marks})"
    db.execute(sql, list(document.values()))
    base = scalar(db, "SELECT max(id) FROM pages") or 0
    for page in pages:
        row = (base + page.number, document["id"], page.number, page.label, page.kind)
        db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        db.execute(
            "INSERT INTO page_text (rowid, text, readings) VALUES (?, ?, ?)",
            (row[0], page.text, page.readings),
        )


def mark_for_retry(db: Database, document_id: str, retry: bool) -> None:
    db.execute("UPDATE documents SET retry = ? WHERE id = ?", [retry, document_id])


def unlink_file(db: Database, file: File) -> None:
    """Forget a file, and its document with the last copy."""
    document_id = document_at(db, file)
    db.execute("DELETE FROM files WHERE (path, stamp) = (?, ?)", file)
    if document_id and not files_of(db, document_id):
        delete_document(db, document_id)


def link_file(db: Database, file: File, document_id: str) -> None:
    if document_at(db, file) != document_id:
        unlink_file(db, file)
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (*file, document_id))


def is_sound(db: Database, thorough: bool) -> bool:
    counts_agree = """SELECT (SELECT total(pages) FROM documents) = (SELECT count(*) FROM pages)
        AND (SELECT count(*) FROM pages) = (SELECT count(*) FROM page_text_docsize)
        AND (SELECT count(*) FROM documents) = (SELECT count(DISTINCT document_id) FROM files)"""
    try:
        if scalar(db, "PRAGMA quick_check(1)") != "ok" or not scalar(db, counts_agree):
            return False
        if thorough:
            db.rollback()  # FTS5 spells its check as a write, which needs the newest view.
            db.execute("INSERT INTO page_text (page_text) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if is_error(error, "CORRUPT"):
            return False
        raise
    return True


# --- Walking the library ---------------------------------------------------------------------


@dataclass
class Walk:
    """The PDFs of a library, found with one `stat` each."""

    roots: list[bytes]
    known_folders: dict[bytes, str]
    files: set[File] = field(default_factory=set)
    folders: dict[bytes, str] = field(default_factory=dict)
    out_of_reach: list[bytes] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)
    pending: deque[bytes] = field(default_factory=deque)

    def run(self) -> None:
        self.pending.extend(self.roots)
        while self.pending:
            CALL.get().check()
            folder = self.pending.popleft()
            try:
                self.enter(folder)
            except OSError as error:
                self.skip(folder, error.strerror)

    def skip(self, path: bytes, reason: str | None) -> None:
        self.out_of_reach.append(path)
        warn(
            f"Cannot read {os.fsdecode(path)}: {reason}. Check the path, its drive and its "
            "permissions. Whatever was indexed there is kept."
        )

    def enter(self, folder: bytes) -> None:
        status = os.stat(folder)
        identity = f"{status.st_dev}:{status.st_ino}"
        if identity in self.visited:
            return
        self.visited.add(identity)
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(b".")]
        # An emptied folder is still the same folder. A bare mount point is another.
        if entries:
            self.folders[folder] = identity
        elif self.known_folders.get(folder, identity) != identity:
            self.skip(folder, "it looks like an empty mount point (if not, put any file in it)")
        for entry in sorted(entries, key=attrgetter("name")):
            try:
                self.visit(entry)
            except OSError as error:
                self.skip(entry.path, error.strerror)

    def visit(self, entry: os.DirEntry[bytes]) -> None:
        if entry.is_dir(follow_symlinks=False):
            self.pending.appendleft(entry.path)
        elif entry.name.lower().endswith(b".pdf") and entry.is_file():
            self.files.add(File(entry.path, stamp_of(entry.stat())))
        elif entry.is_dir():  # Links go last, so that a folder is known by its own name.
            here, target = map(os.path.realpath, (os.path.dirname(entry.path), entry.path))
            if not is_within(here, target):  # A link upwards would take in the whole disk.
                self.pending.append(entry.path)
        elif entry.path in self.known_folders and entry.is_symlink():
            self.skip(entry.path, "the folder that it links to is missing")


def walk_library(db: Database) -> Walk:
    roots = sorted(map(os.fsencode, CONFIG.library_paths))
    walk = Walk(roots, dict(db.execute("SELECT path, identity FROM folders")))
    walk.run()
    with db:
        for folder in walk.known_folders.keys() - walk.folders.keys():
            if is_within(folder, *roots) and not is_within(folder, *walk.out_of_reach):
                db.execute("DELETE FROM folders WHERE path = ?", [folder])
        changed = walk.folders.items() - walk.known_folders.items()
        db.executemany("REPLACE INTO folders VALUES (?, ?)", changed)
    return walk


def is_within(path: bytes, *folders: bytes) -> bool:
    prefixes = tuple(os.path.join(folder, b"") for folder in folders)
    return path in folders or path.startswith(prefixes)


# --- Inside a worker process -----------------------------------------------------------------
# MuPDF can crash or hang on a bad file, so it runs only here. A job is a line of JSON on stdin.

SCRIPT = os.path.abspath(__file__)
WORKER_FLAG = "--worker"


def watchdog(seconds: float) -> None:
    """Die unless called again in time; 0 disarms. No thread could do it: MuPDF holds the GIL."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)


def hash_file(file: File) -> str:
    digest = sha256()
    with open(file.path, "rb") as stream:
        while block := stream.read(1 << 20):
            watchdog(PAGE_DEADLINE.read())
            digest.update(block)
    return digest.hexdigest()


@lru_cache(maxsize=1)
def opened(file: File) -> tuple[Any, list[str]]:
    """A PDF and its labels, kept for the next part of the same file."""
    document = open_pdf(Path(file.name))
    return document, [one_line(cleaned(label)) for label in page_labels(document)]


def iso_date(text: str) -> str | None:
    """A PDF date, such as D:20230120164927+01'00', in ISO 8601."""
    digits = re.sub("^D:|'", "", text.strip()).replace("Z0000", "Z")
    with suppress(ValueError):
        if digits[8:]:
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").isoformat()
        return date.fromisoformat(digits).isoformat()
    return None


def describe_file(file: File) -> Result:
    document, _ = opened(file)
    info = {key: one_line(cleaned(value or "")) for key, value in document.metadata.items()}
    names = {
        key: brief(info[key], 300) or None for key in ("title", "author", "subject", "keywords")
    }
    dates = {"created": iso_date(info["creationDate"]), "modified": iso_date(info["modDate"])}
    return names | dates | {"pages": document.page_count}


def page_content(page: Any, language: str | None) -> tuple[str, str]:
    text = page.get_text(flags=text_flags())
    if language:
        seen = page.get_text(textpage=ocr_textpage(page, language))
        return "ocr", seen if one_line(text) in one_line(seen) else f"{text}\n{seen}"
    return kind_of(page, text), text


def read_pages(file: File, first: int, last: int, language: str | None) -> list[Page]:
    document, labels = opened(file)
    pymupdf, pages = load_pymupdf(), []
    for number in range(first, last + 1):
        watchdog(PAGE_DEADLINE.read())
        try:
            kind, raw = page_content(document[number - 1], language)
        except (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase):
            if language:
                raise
            kind, raw = "damaged", ""
        raw = cleaned(raw).strip()
        texts = mended(raw), "\n".join(other_readings(raw))
        pages.append(Page(number, labels[number - 1], kind, *map(marked, texts)))
    if language or file.size > MAX_CACHED_BYTES:  # MuPDF would keep 256 MB of pictures.
        pymupdf.TOOLS.store_shrink(100)
    pymupdf.TOOLS.reset_mupdf_warnings()
    return pages


JOBS: dict[str, Callable[..., object]] = {
    job.__name__: job for job in (hash_file, describe_file, read_pages)
}


def run_job(job: str, name: str, stamp: str, *arguments: object) -> Result:
    try:
        return {"value": JOBS[job](File(os.fsencode(name), stamp), *arguments)}
    except ToolError as error:
        return {"error": str(error).replace(name, "The file"), "retry": False}
    except OSError as error:
        return {"error": f"The file cannot be read: {error.strerror}.", "retry": True}
    except Exception as error:
        return {"error": f"The PDF reader failed on the file: {error!r}.", "retry": True}


def work() -> int:
    """Answer jobs until the server closes the pipe or dies."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: even in mid-page.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # MuPDF and Tesseract print.
    for line in sys.stdin:
        watchdog(PAGE_DEADLINE.read())
        reply = run_job(*json.loads(line))
        watchdog(0)
        print(json.dumps(reply), file=replies, flush=True)
    return 0


# --- The crew of workers ---------------------------------------------------------------------


T = TypeVar("T")


@dataclass
class FileError(Exception):
    """One file cannot be indexed. With `retry`, the cause may pass while the file stays as is."""

    reason: str
    retry: bool = True


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def thread_pool(size: int) -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size, initializer=CALL.set, initargs=(CALL.get(),))


def share(threads: "Executor", task: Callable[[T], object], items: Sequence[T]) -> None:
    """Run a task for each item, on all of a pool's threads. After a failure, no more are begun."""
    pending = iter(items)

    def drain() -> None:
        try:
            for item in pending:
                task(item)
        finally:
            deque(pending, maxlen=0)

    lanes = [threads.submit(drain) for _ in range(min(len(items), cores() + 1))]
    if failures := [error for lane in lanes if (error := lane.exception())]:
        raise failures[0]


class Crew:
    """One thread for each core, each with a worker process that starts when it is needed."""

    def __init__(self) -> None:
        self.timeout = PAGE_DEADLINE.read()
        self.threads = thread_pool(cores())
        self.workers: dict[int, subprocess.Popen[bytes]] = {}
        self.dismissed = False

    def dismiss(self) -> None:
        self.dismissed = True
        for worker in self.workers.copy().values():
            worker.kill()

    def close(self) -> None:
        self.dismiss()
        self.threads.shutdown()
        for thread in list(self.workers):
            self.bury(thread)

    def bury(self, thread: int) -> int:
        worker = self.workers.pop(thread)
        worker.kill()
        worker.communicate()
        return worker.returncode

    def check(self) -> None:
        if self.dismissed:
            raise ToolError("Indexing was stopped. Call index_documents to resume.")

    def own_worker(self) -> subprocess.Popen[bytes]:
        self.check()
        thread = threading.get_ident()
        if thread in self.workers and self.workers[thread].poll() is not None:
            self.bury(thread)
        if thread not in self.workers:
            self.workers[thread] = subprocess.Popen(
                [sys.executable, "-P", SCRIPT, WORKER_FLAG],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Tesseract: the cores are taken.
                start_new_session=True,  # Ctrl-C must not look like a crash.
            )
            self.check()
        return self.workers[thread]

    def exchange(self, job: Callable[..., object], file: File, *arguments: object) -> Any:
        """Run a job in this thread's worker."""
        worker, line = self.own_worker(), b""
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError):
            request = json.dumps([job.__name__, file.name, file.stamp, *arguments])
            worker.stdin.write(f"{request}\n".encode())
            worker.stdin.flush()
            line = worker.stdout.readline()
        self.check()
        if not line.endswith(b"\n"):
            raise self.cause_of_death()
        reply = json.loads(line)
        if "error" in reply:
            raise FileError(reply["error"], reply["retry"])
        return reply["value"]

    def cause_of_death(self) -> FileError:
        status = self.bury(threading.get_ident())
        if sys.platform != "win32" and status == -signal.SIGALRM:
            return FileError(
                f"A page took over {self.timeout:g} s. Raise {PAGE_DEADLINE.variable}.",
                retry=False,
            )
        return FileError(f"The PDF reader crashed on the file (exit status {status}).")

    def ask(self, job: Callable[..., object], file: File) -> Any:
        return self.threads.submit(self.exchange, job, file).result()


# --- Indexing --------------------------------------------------------------------------------


@dataclass
class Extraction:
    """One document on its way in. Its pages wait on disk, so that its size costs no memory."""

    crew: Crew
    file: File
    language: str | None
    spool: IO[bytes]
    advance: Callable[[float, str], None]
    count: int = 0
    kinds: dict[int, str] = field(default_factory=dict)

    def run(self) -> Result:
        facts: Result = self.crew.ask(describe_file, self.file)
        self.count = facts["pages"]
        share(self.crew.threads, self.read_part, range(1, self.count + 1, PAGES_PER_JOB))
        scans = sorted(number for number, kind in self.kinds.items() if kind == "scan")
        damaged = list(self.kinds.values()).count("damaged")
        if damaged == self.count:
            raise FileError("The file is damaged: no page can be read. Get a new copy.", False)
        if self.language:
            share(self.crew.threads, lambda page: self.read(page, page, self.language), scans)
        return facts | {
            "scanned_pages": len(scans),
            "damaged_pages": damaged,
            "ocr_language": self.language if scans else None,
        }

    def read_part(self, first: int) -> None:
        self.read(first, min(first + PAGES_PER_JOB - 1, self.count), None)

    def read(self, first: int, last: int, language: str | None) -> None:
        rows = self.crew.exchange(read_pages, self.file, first, last, language)
        pages = [Page(*row) for row in rows]
        self.kinds.update({page.number: page.kind for page in pages})
        finished = [page for page in pages if not (self.language and page.kind == "scan")]
        self.spool.write(f"{json.dumps(finished)}\n".encode())
        self.advance(len(finished) / self.count, f"page {last} of {self.count}")

    def pages(self) -> Iterator[Page]:
        self.spool.seek(0)
        for line in self.spool:
            yield from map(Page._make, json.loads(line))


class Progress:
    """How far a run is, in percent. A file weighs by its size."""

    def __init__(self, files: Sequence[File]) -> None:
        self.count, self.total = len(files), sum(file.size + 1 for file in files)
        self.finished, self.done = 0, 0.0
        self.shares: defaultdict[File, float] = defaultdict(float)
        self.lock = threading.RLock()

    def advance(self, file: File, share: float, note: str) -> None:
        with self.lock:
            self.shares[file] += share
            self.done += share * (file.size + 1)
            message = f"{self.finished}/{self.count} files: {os.path.basename(file.name)}, {note}"
            CALL.get().progress(round(100 * self.done / self.total, 2), 100, cleaned(message))

    def finish(self, file: File) -> None:
        with self.lock:
            self.finished += 1
            self.advance(file, 1 - self.shares[file], "done")
            del self.shares[file]


class Run:
    """Brings files into the index, several at a time. Each document is one transaction."""

    def __init__(self, db: Database, files: list[File], language: str | None) -> None:
        self.db, self.files, self.language = db, files, language
        self.db_lock = threading.Lock()
        self.content_locks: dict[str, threading.Lock] = {}  # Copies wait for the first.
        self.details: list[Result] = []
        self.progress = Progress(files)
        self.crew = Crew()

    def index_all(self) -> list[Result]:
        # One thread more than cores keeps the workers busy while a document is stored.
        with (
            thread_pool(cores() + 1) as threads,
            closing(self.crew),
            CALL.get().on_stop(self.crew.dismiss),
        ):
            share(threads, self.index_file, self.files)
        return self.details

    def index_file(self, file: File) -> None:
        try:
            digest = self.crew.ask(hash_file, file)
            document = {"id": digest[:16], "sha256": digest, "size": file.size, "indexed_at": now()}
            with self.content_locks.setdefault(document["id"], threading.Lock()):
                outcome = self.index_content(file, document)
        except FileError as error:
            again = "on the next run" if error.retry else "once it is changed or touched"
            problem = f"{file.name}: {error.reason} It is tried again {again}."
            outcome = {"status": "error", "chunks": 0, "is_scan": False, "error": problem}
        self.details.append({"filename": os.path.basename(file.name), **outcome})
        self.progress.finish(file)

    def index_content(self, file: File, document: Result) -> Result:
        with self.db_lock:
            stored = find_document(self.db, document["id"])
        if self.needs_extraction(stored):
            self.extract(file, document, stored)
            return self.outcome(document["id"])
        with self.committing(file, document["id"]):
            others = set(files_of(self.db, document["id"])) - {file}
        if any(map(File.is_current, others)):
            return self.outcome(document["id"], "duplicate")
        touched = all(other.path == file.path for other in others)
        return self.outcome(document["id"], "unchanged" if touched else "moved")

    def needs_extraction(self, stored: Result) -> bool:
        if not stored or stored["error"] or stored["retry"]:
            return True
        return bool(stored["scanned_pages"]) and self.language not in (None, stored["ocr_language"])

    def extract(self, file: File, document: Result, stored: Result) -> None:
        language = self.language or stored.get("ocr_language")  # Never trade OCR for no text.
        with tempfile.TemporaryFile(dir=CONFIG.database.parent) as spool:
            advance = partial(self.progress.advance, file)
            extraction = Extraction(self.crew, file, language, spool, advance)
            try:
                facts = extraction.run()
            except FileError as error:
                with self.committing(file, document["id"]):
                    if not stored or stored["error"]:  # Text that was read once stays.
                        store_document(self.db, document | {"error": cleaned(error.reason)}, [])
                    mark_for_retry(self.db, document["id"], error.retry)
                raise
            with self.committing(file, document["id"]):
                store_document(self.db, document | facts, extraction.pages())

    @contextmanager
    def committing(self, file: File, document_id: str) -> Iterator[None]:
        """A transaction that ends by recording the file as a copy of the document."""
        if not file.is_current():
            raise FileError("The file changed while it was read.")
        with self.db_lock, self.db:
            yield
            link_file(self.db, file, document_id)

    def outcome(self, document_id: str, status: str | None = None) -> Result:
        with self.db_lock:
            document = find_document(self.db, document_id)
            status = status or status_of(self.db, document_id)
        if document["damaged_pages"]:
            warn(f"Document {document_id} has unreadable pages. Get a new copy of it.")
        return {
            "status": status,
            "chunks": document["pages"],
            "is_scan": CONFIG.detect_scans and document["scanned_pages"] > 0,
            "document_id": document_id,
        }


def usable_ocr_language() -> str | None:
    if not CONFIG.enable_ocr:
        return None
    try:
        tessdata_folder(CONFIG.ocr_language)
    except ToolError as error:
        warn(f"Scans are not read. {error}")
        return None
    return CONFIG.ocr_language


def unfinished_files(db: Database, language: str | None) -> set[File]:
    """Files to read though they are unchanged: after a crash, on demand, or for OCR."""
    sql = """SELECT path, stamp FROM documents CROSS JOIN files ON id = document_id
        WHERE retry OR (scanned_pages AND ?1 NOTNULL AND ocr_language IS NOT ?1)"""
    return set(map(File._make, db.execute(sql, [language])))


def remove_absent(db: Database, absent: set[File], walk: Walk, moved: set[str]) -> int:
    """Forget the files that are proved gone or replaced. Returns how many were deleted."""
    present = {file.path for file in walk.files}
    deleted, foreign = set(), 0
    for file in absent:
        if file.path in present:  # It has changed. The old text stays until the new is read.
            if scalar(db, "SELECT count(*) FROM files WHERE path = ?", file.path) > 1:
                unlink_file(db, file)
        elif is_within(file.path, *walk.out_of_reach):
            continue
        elif document_at(db, file) in moved and not file.is_current():
            unlink_file(db, file)
        elif is_within(file.path, *walk.roots):
            unlink_file(db, file)
            deleted.add(file.path)
        else:
            foreign += 1
    if foreign:  # They may be another server's, or the folder's name may be mistyped.
        warn(
            f"Indexed files that lie outside the library folders, and are kept: {foreign}. "
            f"To drop them, delete {CONFIG.database} and index again."
        )
    return len(deleted)


def update_index(db: Database, force: bool) -> tuple[Result, list[Result]]:
    """Make the index mirror the library. Returns the counts, and what became of each file."""
    started, language = now(), usable_ocr_language()
    CALL.get().progress(0, 100, "Looking for new and changed files")
    walk = walk_library(db)
    known = set(map(File._make, db.execute("SELECT path, stamp FROM files")))
    if force:  # Marked in the index, so that the next run completes an interrupted one.
        with db:
            for file in walk.files:
                mark_for_retry(db, document_at(db, file), True)
    details = []
    if files := sorted(walk.files - (known - unfinished_files(db, language))):
        with db:
            record_run(db, started=started, finished=None)
        details = Run(db, files, language).index_all()
    statuses = Counter(detail["status"] for detail in details)
    moved = {detail["document_id"] for detail in details if detail["status"] == "moved"}
    with db:  # Removal comes last, so that a moved file is first met at its new place.
        counts = {
            "indexed": statuses["indexed"],
            "skipped": len(walk.files) - len(files) + statuses["moved"] + statuses["unchanged"],
            "removed": remove_absent(db, known - walk.files, walk, moved),
            "duplicates": statuses["duplicate"],
            "errors": statuses["error"],
            "ocr_required": statuses["ocr_required"],
        }
        record_run(db, started=started, finished=now(), **counts)
    return counts, details


def shown_details(details: list[Result], counts: Result) -> list[Result]:
    """Problems first, and for a model only a few: a second call could not page through them."""
    call = CALL.get()
    details.sort(
        key=lambda d: (d["status"] != "error", d["status"] != "ocr_required", d["filename"])
    )
    if call.budget == math.inf:
        return details
    note = f"details shows only some of {len(details)} files. list_documents has them all."
    shown: list[Result] = paged("details", details, 0, MAX_DETAILS, note=note, **counts)["details"]
    if len(shown) < len(details):
        warn(note)
    return shown


# --- Queries ---------------------------------------------------------------------------------

STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about all am an and any are aren't as at be been being between but by can can't could
        did didn't do does doesn't don't explain for from goes had has have how i i'm if in into is
        isn't it its me my no not of on or our please say says shall should so some tell than that
        the their them then there these they this those to us was we were what when where which who
        whom whose why will with would you your""",
    )
)


@dataclass(frozen=True)
class Query:
    """What a page must hold. Each term is a phrase to FTS5, so no text is ever syntax."""

    terms: list[str]
    pieces: list[str]  # Any one of these makes a partial match.

    @property
    def every(self) -> str:
        return " AND ".join(map(phrase, self.terms))

    @property
    def some(self) -> str:
        return " OR ".join(map(phrase, self.pieces))


def phrase(term: str) -> str:
    return '"' + marked(term).replace('"', " ") + '"'


def is_stop_word(word: str) -> bool:
    is_acronym = word.isupper() and len(word) > 1 and word not in ("AND", "OR", "NOT")
    return word.lower() in STOP_WORDS and not is_acronym


def words_of(text: str) -> Iterator[str]:
    """Split at spaces and at sentence punctuation. POL-358, 38.101 and 1,000 stay whole."""
    spaced = re.sub(f"[{UNSPACED}]+", r" \g<0> ", text.replace("’", "'"))
    for word in re.split(r"""[\s"“”;?!|()\[\]{}—…、。，；：？！]+|,(?!\d)""", spaced):
        yield re.sub(r"'s$", "", word.strip("'‘.:*-"))


def pieces_of(term: str) -> list[str]:
    """A run of unspaced text may be a whole sentence, so its pairs of characters count too."""
    if len(term) > 2 and re.fullmatch(f"[{UNSPACED}]+", term):
        return [term, *map("".join, pairwise(term))]
    return [term]


def distinct(terms: Iterable[str]) -> list[str]:
    return list({term.lower(): term for term in terms if any(map(str.isalnum, term))}.values())


def parse_query(text: str) -> Query:
    quoted = re.compile(r'["“„]([^"“”„]*)["”“]')
    kept = cleaned(text[:MAX_QUERY_CHARS])
    phrases = distinct(map(one_line, quoted.findall(kept)))
    words = distinct(words_of(quoted.sub(" ", kept)))
    telling = [word for word in words if not is_stop_word(word)]
    terms = distinct(phrases + telling) or words
    if len(terms) > MAX_TERMS or len(text) > MAX_QUERY_CHARS:
        warn(f"Only the first {MAX_TERMS} words and {MAX_QUERY_CHARS} characters were searched.")
    terms = terms[:MAX_TERMS]
    pieces = [piece for term in terms for piece in ([term] if term in phrases else pieces_of(term))]
    return Query(terms, distinct(terms + pieces)[: 2 * MAX_TERMS])


# --- Searching -------------------------------------------------------------------------------

OPEN, CLOSE = "\x01", "\x02"  # Around matched words. `cleaned` keeps both out of the text.
FULL_MATCH = 0.5


@dataclass(frozen=True)
class Scope:
    """The pages to search. A document's pages have consecutive ids."""

    db: Database
    first: int = 0
    last: int = MAX_NUMBER

    def select(self, columns: str, expression: str, rest: str = "", *more: str) -> sqlite3.Cursor:
        # Even idle bounds would cost a comparison on each row.
        bounds = f"AND rowid BETWEEN {self.first} AND {self.last}" if self.first else ""
        sql = f"SELECT {columns} FROM page_text WHERE page_text MATCH ? {bounds} {rest}"
        return self.db.execute(sql, [expression, *more])

    def count(self, expression: str) -> int:
        return int(self.select("count(*)", expression).fetchone()[0])

    def has(self, expression: str) -> bool:
        return bool(self.select("1", expression, "LIMIT 1").fetchone())


def scope_of(db: Database, document_id: str) -> Scope:
    if not document_id.strip():
        return Scope(db)
    document = readable_document(db, document_id)
    first = scalar(db, "SELECT id FROM pages WHERE document_id = ? AND number = 1", document["id"])
    return Scope(db, first, first + document["pages"] - 1)


def scaled(
    rows: Iterable[tuple[int, float]], low: float, high: float
) -> Iterator[tuple[int, float]]:
    """BM25 has no upper bound, so scores are relative to the best."""
    best = 0.0
    for page_id, weight in rows:
        best = best or weight
        yield page_id, round(low + (high - low) * weight / best, 3)


def ranked(scope: Scope, query: Query, depth: int | None) -> Iterator[tuple[int, float]]:
    """Page ids and scores, best first: all, or at least `depth` of them."""
    columns = "rowid, bm25(page_text, 1, 0.5)"  # Another reading counts half.
    order = f"ORDER BY 2, 1 LIMIT {depth or -1}"
    yield from scaled(scope.select(columns, query.every, order), FULL_MATCH, 1)
    if len(query.pieces) > 1:
        rest = f"AND +rowid NOT IN (SELECT rowid FROM page_text WHERE page_text MATCH ?) {order}"
        yield from scaled(scope.select(columns, query.some, rest, query.every), 0.001, 0.499)


def explain_misses(scope: Scope, query: Query) -> None:
    if absent := [term for term in query.terms if not scope.has(phrase(term))]:
        warn(
            f"No page has: {brief(', '.join(absent), 300)}. Check the spelling, try other words, "
            "or call index_documents if files were added."
        )
    else:
        warn("No page has all the words, only some of them.")
    warn_of_gaps(scope.db)


def matching_pages(
    scope: Scope, query: Query, floor: float, depth: int | None
) -> tuple[int, Iterable[tuple[int, float]]]:
    """How many pages score `floor` or more, and at least `depth` of the best."""
    if not query.terms:
        warn("The query has no words. Only letters and digits are indexed.")
        return 0, []
    total = scope.count(query.some)
    if not total or (len(query.pieces) > 1 and not scope.has(query.every)):
        explain_misses(scope, query)
    if not floor:
        return total, ranked(scope, query, depth)
    pages = list(takewhile(lambda page: page[1] >= floor, ranked(scope, query, None)))
    if total and not pages:
        warn(f"All {total} matching pages score under {floor:g}. Lower min_score to see them.")
    return len(pages), pages


def highlighted(scope: Scope, query: Query, page_ids: Iterable[int]) -> dict[int, str]:
    """Pages' texts with their matches marked, by the tokenizer that found them."""
    columns = ", ".join(f"highlight(page_text, {n}, '{OPEN}', '{CLOSE}')" for n in (0, 1))
    # The + asks for one pass over the matches, which beats a new look-up for each page.
    chosen = f"AND +rowid IN ({', '.join(map(str, page_ids))})"
    rows = scope.select(f"rowid, {columns}", query.some, chosen)
    return {page_id: as_asked(unmarked(text), unmarked(other)) for page_id, text, other in rows}


def as_asked(text: str, readings: str) -> str:
    """Where another reading matched, mark it in the text, with the hyphens that were asked for."""

    def bare(words: str) -> list[str]:
        return re.sub(f"[-{OPEN}{CLOSE}]", "", words).split()

    matches = re.findall(rf"(?<![\w-])(?:[\w-]*{OPEN}[^{OPEN}{CLOSE}]*{CLOSE})+\w*", readings)
    for match in dict.fromkeys(matches):
        letters = rf"(?:\d{{0,3}}[^\w{OPEN}{CLOSE}])*?".join(re.findall(r"\w", match))
        if place := re.search(rf"(?<![\w{OPEN}]){letters}(?![a-z{CLOSE}])", text):
            shown = match if bare(place[0]) == bare(match) else f"{OPEN}{place[0]}{CLOSE}"
            text = text[: place.start()] + shown + text[place.end() :]
    return text


def densest_stretch(text: str) -> tuple[int, int]:
    """Where the most different matches of a highlighted page lie close together."""
    matches = list(re.finditer(f"{OPEN}[^{OPEN}{CLOSE}]*{CLOSE}", text))
    starts = [match.start() for match in matches]
    stems = [match[0][1:-1][:5].lower() for match in matches]
    best, stretch = (0, 0), (0, 0)
    for first, start in enumerate(starts):
        stop = bisect_right(starts, start + SNIPPET_CHARS * 3 // 4)
        if (worth := (len(set(stems[first:stop])), stop - first)) > best:
            best, stretch = worth, (start, matches[stop - 1].end())
    return stretch


def snippet_of(text: str) -> str:
    """The best stretch of a highlighted page, with some context, in whole words."""
    start, end = densest_stretch(text)
    start = max(0, start - max(0, SNIPPET_CHARS - (end - start)) // 3)
    end = min(max(end, start + SNIPPET_CHARS), start + MAX_FIELD_CHARS - 3 * MAX_WORD_CHARS)
    start -= rest_of_word(text[max(0, start - MAX_WORD_CHARS) : start][::-1])
    end += rest_of_word(text[end : end + MAX_WORD_CHARS])
    body = one_line(text[start:end].replace(OPEN, "").replace(CLOSE, ""))
    return "..." * (start > 0) + body + "..." * (end < len(text))


def rest_of_word(text: str) -> int:
    """How far it is to a space. Unspaced text has none near, and may be cut anywhere."""
    size = len(f".{text}".split(maxsplit=1)[0]) - 1
    return size if size < MAX_WORD_CHARS else 0


# --- Citations -------------------------------------------------------------------------------

PAGE_CAVEATS = {
    "scan": "This page is a scan that was not read. Start the server with --ocr and index again.",
    "ocr": "This text was read by OCR, and may hold mistakes.",
    "damaged": "This page is damaged, and could not be read. Get a new copy of the file.",
}


def located(db: Database, document: Result) -> Result:
    """Where a document is now, and what to call it."""
    files = files_of(db, document["id"])
    file = next(filter(File.is_current, files), None)
    if not file:
        file = files[0]
        warn(f"{file.name} is gone or changed since it was indexed. Call index_documents.")
    return {"path": file.name, "title": document["title"] or os.path.basename(file.name)[:-4]}


def summary(db: Database, document: Result) -> Result:
    result = {"document_id": document["id"], **located(db, document), "pages": document["pages"]}
    result["status"] = status_of(db, document["id"])
    return result | {"error": document["error"]} if document["error"] else result


def citation(db: Database, page_id: int) -> Result:
    """How to cite a page. Its label is `shadowed` when it would open an earlier page."""
    page = db.execute(
        """SELECT documents.id, title, number, label, EXISTS (
            SELECT 1 FROM pages AS p INDEXED BY pages_by_label
            WHERE (p.document_id, p.label) = (documents.id, pages.label) AND p.id < pages.id
        ) AS shadowed FROM pages JOIN documents ON documents.id = document_id WHERE pages.id = ?""",
        [page_id],
    ).fetchone()
    place = located(db, page)
    if page["shadowed"]:
        warn(
            f"Page labels repeat in {place['path']}. "
            "In extract_pdf_pages, give its page_number with one_based=true."
        )
    return {
        "document_id": page["id"],
        "document_path": place["path"],
        "document_title": place["title"],
        "page_number": page["number"],
        "page_label": page["label"],
        "chunk_id": f"{page['id']}:page:{page['number']}",
    }


def hits(scope: Scope, query: Query, pages: Iterator[tuple[int, float]]) -> Iterator[Result]:
    """Results, made in batches as they are asked for."""
    while scores := dict(islice(pages, HITS_PER_BATCH)):
        texts = highlighted(scope, query, scores)
        for page_id, score in scores.items():
            snippet = snippet_of(texts[page_id])
            yield citation(scope.db, page_id) | {"snippet": snippet, "score": score}


def stored_page(db: Database, document: Result, number: int) -> tuple[int, str, str]:
    """A page's id, kind and text."""
    sql = """SELECT id, kind, text FROM pages JOIN page_text ON page_text.rowid = id
        WHERE (document_id, number) = (?, ?)"""
    if not (page := db.execute(sql, [document["id"], number]).fetchone()):
        raise ToolError(f"There is no page {number}. Give a number from 1 to {document['pages']}.")
    return page["id"], page["kind"], unmarked(page["text"])


def fitting_text(text: str, room: float) -> str:
    """As much of `text` as takes `room` characters in JSON, and never nothing."""
    size = bisect_right(range(len(text) + 1), room, key=lambda size: len(encode(text[:size])))
    return text[: max(1, size - 1)]


# --- On a terminal ---------------------------------------------------------------------------


def show_fields(result: Result) -> str:
    def shown(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {item}" for key, item in value.items())
        return ", ".join(value) if isinstance(value, list) else str(value)

    return "\n".join(f"{key:16}{shown(value)}" for key, value in result.items())


def show_run(result: Result) -> str:
    lines = [
        f"{d['status']:13}" + (d.get("error") or f"{d['filename']} ({d['chunks']} pages)")
        for d in result.pop("details")
    ]
    return "\n".join([*lines, ", ".join(f"{count} {key}" for key, count in result.items())])


def show_place(page: Result) -> str:
    return f"{page['document_path']}, page {page['page_label']} ({page['chunk_id']})"


def show_hits(result: Result) -> str:
    entries = [
        f"{page['score']:.2f} {show_place(page)}\n"
        + textwrap.fill(page["snippet"], 100, initial_indent="     ", subsequent_indent="     ")
        for page in result["results"]
    ]
    return "\n\n".join([*entries, f"{len(entries)} of {result['total_results']} pages"])


def show_page(page: Result) -> str:
    return f"{show_place(page)}\n\n{page['text']}"


def show_documents(result: Result) -> str:
    lines = [
        f"{d['document_id']}  {d['status']:12} {d['pages']:5} pages  {d['path']}"
        for d in result["documents"]
    ]
    return "\n".join([*lines, f"{len(lines)} of {result['total']} documents"])


# --- Tools -----------------------------------------------------------------------------------

server = Server(
    "mcp-pdf-library",
    "A full-text index of the user's PDF library, with page citations. Call index_documents once "
    "and after files change, search to find pages, and get_snippet to read one.",
)
DocumentId = Annotated[str, "A document_id from search or list_documents."]


@server.options
def configure(
    library: Annotated[list[str] | None, "A folder of PDFs. Repeat it for several."] = None,
    index: Annotated[str | None, "The folder for the index (default: in your cache)."] = None,
    ocr: Annotated[bool, "Read scanned pages with Tesseract."] = False,
    config: Annotated[str | None, "A YAML file of settings. Flags win over it."] = None,
) -> None:
    global CONFIG
    settings = read_config(Path(os.path.abspath(os.path.expanduser(config)))) if config else {}
    flags = {"library_paths": library, "index_path": index, "enable_ocr": ocr or None}
    settings |= folders_in({k: v for k, v in flags.items() if v is not None}, Path())
    if config and not settings.get("library_paths"):
        raise ToolError(f"{config} has no library_paths. Add that key, or pass --library FOLDER.")
    CONFIG = Config(**settings)


@server.tool("index", example="--library ~/papers", show=show_run, effect="adds")
def index_documents(
    force_reindex: Annotated[bool, "Read every file again, changed or not. Slow."] = False,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Bring the index up to date with the library's folders. Call it before the first search, and
    after PDFs were added, changed, moved or deleted.

    Only new and changed files are read, so a repeat is quick, and an interrupted run resumes.
    The PDFs are never written. The counts are of files in this run; `details` lists those that
    were read, problems first.
    """
    if not CONFIG.library_paths:
        raise ToolError(NO_LIBRARY)
    for folder in CONFIG.library_paths:
        guard_root(folder, confirm_root)
    with writing() as db:
        counts, details = update_index(db, force_reindex)
        warn_of_gaps(db)
    return counts | {"details": shown_details(details, counts)}


@server.tool(
    "search",
    "query",
    example="--library ~/papers 'how do I fit a mixed model'",
    show=show_hits,
    deadline=SEARCH_DEADLINE,
)
def search(
    query: Annotated[str, 'Words or a plain question. Put an "exact phrase" in double quotes.'],
    max_results: Annotated[int | None, "Most pages to return (default 20); 0 for no limit."] = None,
    min_score: Annotated[float | None, "0 to 1. 0.5 keeps only pages with all the words."] = None,
    document_id: Annotated[str | None, "Search only this document."] = None,
    offset: Offset = 0,
) -> Result:
    """Find the pages of the indexed PDF library that are about something, best first. Pick it for
    "what does my library say about X"; for a folder outside the library, or for fuzzy matching,
    use fuzzy_search_documents.

    Case, accents and English word endings are ignored, and so are words like "the" and "how".
    Spelling must be right, and there are no operators or wildcards. Pages with all the words
    score 0.5 to 1 and come first; pages with some follow.

    Cite a hit by document_title and page_label, the number printed on the page. get_snippet
    reads the whole page; page_label also works as `pages` in extract_pdf_pages.
    """
    limit = CONFIG.max_results if max_results is None else max_results
    floor = CONFIG.min_score if min_score is None else min_score
    if floor > 1:
        raise ToolError("min_score must lie between 0 and 1. 0.5 keeps pages with all the words.")
    parsed, echo = parse_query(query), {"query": brief(query, 200)}
    with reading() as db:
        scope = scope_of(db, document_id or "")
        end = offset + limit + 1 if limit else None  # One more shows that there is more.
        total, pages = matching_pages(scope, parsed, floor, end)
        if 0 < total <= offset:
            warn(f"offset {offset} is past the last of {total} results.")
        found = hits(scope, parsed, islice(pages, offset, end))
        return echo | paged("results", found, offset, limit, **echo, total_results=total)


@server.tool(
    "snippet", "chunk_id", example="--library ~/papers 3f2a9c1b7d4e8f60:page:12", show=show_page
)
def get_snippet(
    chunk_id: Annotated[str, "From a search result: <document_id>:page:<page_number>."],
    offset: Annotated[int, "Characters to skip; pass the last reply's next_offset."] = 0,
) -> Result:
    """Read the whole text of one page from the index, with its citation. Pick it when a search
    result's snippet is too short. Change the number in chunk_id to read a neighbouring page.
    For tables and layout, use extract_pdf_pages.
    """
    if not (parts := re.fullmatch(r"\s*(\w+):page:([0-9]{1,9})\s*", chunk_id)):
        raise ToolError("chunk_id must be <document_id>:page:<page_number>, as search gives it.")
    with reading() as db:
        page_id, kind, text = stored_page(db, readable_document(db, parts[1]), int(parts[2]))
        result = citation(db, page_id)
    if kind in PAGE_CAVEATS:
        warn(PAGE_CAVEATS[kind])
    if offset > len(text):
        raise ToolError(f"offset is past the page's {len(text)} characters. Start from 0.")
    shown = fitting_text(text[offset:], CALL.get().room(result) - 60)
    result |= {"text": shown, "char_offset": offset, "char_length": len(shown)}
    end = offset + len(shown)
    return result | {"truncated": True, "next_offset": end} if end < len(text) else result


@server.tool("list", example="--library ~/papers --status error", show=show_documents)
def list_documents(
    limit: Limit = 50,
    offset: Offset = 0,
    status: Annotated[Status | None, "Only documents with this status."] = None,
) -> Result:
    """List the indexed documents in order of path, with id, title, page count and status. Pick it
    to see what the library holds, to get a document_id, or to learn which files failed or need
    OCR. To find documents by subject, use search.
    """
    chosen = f"FROM documents WHERE ?1 ISNULL OR ?1 = {status_sql()}"
    with reading() as db:
        total = scalar(db, f"SELECT count(*) {chosen}", status)
        rows = db.execute(
            f"""SELECT id {chosen} ORDER BY
            (SELECT min(path) FROM files WHERE document_id = id), id LIMIT -1 OFFSET ?2""",
            [status, offset],
        )
        documents = (summary(db, find_document(db, document_id)) for (document_id,) in rows)
        return paged("documents", documents, offset, limit, total=total)


@server.tool(
    "metadata", "document_id", example="--library ~/papers 3f2a9c1b7d4e8f60", show=show_fields
)
def get_document_metadata(document_id: DocumentId) -> Result:
    """Describe one document: title, author, dates, pages, size in bytes, hash, status, and the
    path of every copy. Pick it to write a full reference, or to find duplicates.
    """
    with reading() as db:
        document = named_document(db, document_id)
        paths = list(dict.fromkeys(file.name for file in files_of(db, document["id"])))
        facts = {k: v for k, v in document.items() if v and k not in ("id", "retry")}
        return summary(db, document) | {"author": None} | facts | {"paths": paths}


@server.tool("stats", example="--library ~/papers", show=show_fields)
def get_statistics(
    thorough: Annotated[bool, "Also check every indexed word against its page. Slow."] = False,
) -> Result:
    """Report on the index as a whole: its folders, counts of documents, pages, duplicates, scans
    and failures, its size in bytes, the last run, and an integrity check. Pick it to learn
    whether the index is current and sound.
    """
    damaged = f"damaged: delete {CONFIG.database}, then call index_documents"
    with reading() as db:
        statuses = count_statuses(db)
        documents, scans = statuses.total(), "SELECT count(*) FROM documents WHERE scanned_pages"
        return {
            "library_paths": list(map(str, CONFIG.library_paths)),
            "index_path": str(CONFIG.database.parent),
            "documents": documents,
            "pages": scalar(db, "SELECT count(*) FROM pages"),
            "duplicates": scalar(db, "SELECT count(*) FROM files") - documents,
            "scans": scalar(db, scans) if CONFIG.detect_scans else 0,
            "ocr_required": statuses["ocr_required"],
            "failures": statuses["error"],
            "index_size": scalar(db, "PRAGMA page_count") * scalar(db, "PRAGMA page_size"),
            "last_run": last_run(db),
            "integrity": "ok" if is_sound(db, thorough) else damaged,
        }


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(work() if sys.argv[1:] == [WORKER_FLAG] else main())
