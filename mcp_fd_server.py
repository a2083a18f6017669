#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3"]
# ///
"""An MCP server that finds files by name, with fd and fzf.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import argparse
import gc
import getopt
import inspect
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial, wraps
from itertools import accumulate, chain, filterfalse, groupby, islice, takewhile
from pathlib import Path
from tempfile import TemporaryFile
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NoReturn,
    NotRequired,
    ParamSpec,
    TextIO,
    TypeVar,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)
from unicodedata import name as unicode_name
from unicodedata import normalize

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mcp import types
    from mcp.server.mcpserver import Context


# --- Limits ----------------------------------------------------------------------------------

MAX_ITEMS = 500_000
PREVIEW_CHARS = 300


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


# >>> shared: search
# Runs the search programs, and matches and ranks fzf queries.

HINT_DEADLINE = Setting("MCP_HINT_TIMEOUT", 5)
MAX_QUERY_CHARS = 1_000
MAX_PATHS = 2_000_000
MAX_CANDIDATES = 200_000
MAX_CANDIDATE_CHARS = 40_000_000
MAX_TEXT_BYTES = 10_000_000
DIGEST_CHARS = 200
CULL_BYTES = 1_000_000
SKIPPED = ("node_modules", "__pycache__", ".pytest_cache", ".venv", "venv", ".next", ".nuxt")

T = TypeVar("T")
Folder = Annotated[str, "Folder to search."]
Filter = Annotated[str, "fzf query, not a regex: fuzzy 'exact 'a phrase' ^start end$ !not a | b"]
Hidden = Annotated[bool, "Include hidden files and folders."]
Exclude = Annotated[list[str] | None, "Globs of files or folders to leave out."]
Multiline = Annotated[bool, "Match each file's whole text, so terms may be on different lines."]
CaseSensitive = Annotated[bool, "Always match case. By default only a term with a capital does."]
Exact = Annotated[bool, "Match terms as substrings, not fuzzily."]
Detail = Literal["minimal", "standard", "full"]


# --- Child processes -------------------------------------------------------------------------

PACKAGES = {"fd": ("fd", "fd-find"), "fzf": ("fzf", "fzf"), "rg": ("ripgrep", "ripgrep")}
ONE_FILE_FAILED = re.compile(r"\(os error \d+\)|File system loop|: line \d+: ")


def program(name: str) -> str:
    if found := find_program(name):
        return found
    brew, apt = PACKAGES[name]
    raise ToolError(
        f"Cannot find the `{name}` binary. Run `make setup`, `brew install {brew}` or "
        f"`apt install {apt}`. If {name.upper()}_PATH is set, it must name the binary."
    )


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a child and whatever it started, and reap it."""
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def output(
    name: str, args: Sequence[str], cwd: Path | None = None, feed: bytes = b""
) -> Iterator[bytes]:
    """What a program prints, as it comes. The program ends when the reader or the call does."""
    call = CALL.get()
    env = {k: v for k, v in os.environ.items() if not k.startswith(("FZF_", "RIPGREP_"))}
    # Files, unlike pipes, need no thread to keep them from filling up.
    with TemporaryFile() as stdin, TemporaryFile() as stderr:
        stdin.write(feed)
        stdin.seek(0)
        with subprocess.Popen(
            [program(name), *args],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=cwd,
            env=env | {"PATH": search_path()},
            start_new_session=True,
        ) as process:
            try:
                with call.on_stop(partial(kill, process)):
                    while process.stdout and (chunk := process.stdout.read(1 << 16)):
                        yield chunk
                    process.wait()
            finally:
                kill(process)
        call.check()
        stderr.seek(0)
        check_exit(name, process.returncode, os.fsdecode(stderr.read(1 << 20)).strip(), cwd)


def check_exit(name: str, status: int, errors: str, cwd: Path | None) -> None:
    """A failure on one file is a warning. Any other failure must not look like no match."""
    no_match = status == 1 and name != "fd" and not errors
    if status and not no_match and not (status in (1, 2) and ONE_FILE_FAILED.search(errors)):
        raise ToolError(f"{name} failed: {errors or f'exit status {status}. Try again.'}")
    for line in sorted(filter(ONE_FILE_FAILED.search, errors.splitlines())):
        problem = re.sub(r"^(rg|\[fd error\]):", "", line).strip()
        warn(f"Skipped {f' {problem}'.replace(' ./', f' {cwd}/').strip()}")


def blocks(chunks: Iterable[bytes], end: str = "\0", size: int = 0) -> Iterator[str]:
    """A program's output in runs of whole records, each run at least `size` bytes but the last."""
    pending = bytearray()
    for chunk in chain(chunks, [b""]):
        pending += chunk
        is_due = len(pending) > size or not chunk
        if is_due and (cut := pending.rfind(end.encode(), -len(chunk))) >= 0:
            yield pending[:cut].decode("utf-8", "surrogateescape")
            del pending[: cut + 1]


def records(chunks: Iterable[bytes], end: str = "\0") -> Iterator[str]:
    """Cut a program's output into the records that it ends with `end`."""
    return chain.from_iterable(block.split(end) for block in blocks(chunks, end))


def parse_flags(parameter: str, text: str, allowed: str) -> list[tuple[str, str]]:
    """Split flags as a shell would, into long names and values. `allowed` reads `-x --ex=, ...`."""
    entries = [entry.split() for entry in allowed.split(",")]
    names = {form.rstrip("="): entry[-1].rstrip("=") for entry in entries for form in entry}
    shorts = [e[0][1] + ":" * e[-1].endswith("=") for e in entries if re.fullmatch(r"-\w", e[0])]
    try:
        words = [names.get(word, word) for word in shlex.split(checked_length(parameter, text))]
        flags, rest = getopt.getopt(words, "".join(shorts), [entry[-1][2:] for entry in entries])
        typed = [word.partition("=")[0] for word in words]
        # getopt would take --files for --files-with-matches.
        if rest := rest or [word for word in typed if word[:2] == "--" and word not in names]:
            raise ValueError(f"{rest[0]} is not an allowed flag")
    except (ValueError, getopt.GetoptError) as error:
        raise ToolError(f"{parameter}: {error}. Allowed: {' '.join(allowed.split())}.") from None
    return [(names[flag], value.removeprefix("=")) for flag, value in flags]


def flag_words(flags: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{flag}={value}" if value else flag for flag, value in flags]


def last_choice(flags: Sequence[tuple[str, str]], meanings: Mapping[str, T], default: T) -> T:
    """Of flags that contradict each other, the last one holds."""
    return next((meanings[flag] for flag, _ in reversed(flags) if flag in meanings), default)


def checked_length(parameter: str, text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise ToolError(f"{parameter} is over {MAX_QUERY_CHARS:,} characters. Shorten it.")
    return text


# --- Files -----------------------------------------------------------------------------------


def search_root(path: str, confirm_root: bool) -> Path:
    root = existing_path(path)
    guard_root(root, confirm_root)
    if not root.is_dir() and not root.is_file():
        raise ToolError(f"{root} is a pipe, socket or device. Give a folder or a regular file.")
    if not os.access(root, os.R_OK):
        raise ToolError(f"Permission denied: {root}. Give a path that this user can read.")
    return root


def walk_flags(root: Path, hidden: bool, no_ignore: bool, exclude: str) -> list[str]:
    """What fd and rg skip alike. `exclude` is the start of their flag that skips a glob."""
    outside_repository = takewhile(lambda f: not os.path.exists(f / ".git"), [root, *root.parents])
    inside = any(folder.name in SKIPPED for folder in outside_repository)
    # A virtual environment ignores itself, with a .gitignore of its own.
    flags = ["--no-ignore"] if no_ignore else ["--no-ignore-vcs"] if inside else []
    globs = [".git", *(f"{folder}/" for folder in SKIPPED if not flags)]
    # Hidden files are left out by a glob, which no `!.name` rule in an ignore file can undo.
    return [*flags, "--hidden", *(exclude + glob for glob in globs + [".*"] * (not hidden))]


def globs_in(text: str, root: Path) -> list[str]:
    """Globs as fd and rg read them, from a list as people write it: `./a/*.(c|h), *.py$`."""
    text = re.sub(
        r"\(([^()]*\|[^()]*)\)", lambda either: f"{{{either[1].replace('|', ',')}}}", text
    )
    parts = re.split(r"[,|](?![^{\[]*[}\]])", checked_length("A glob", text))
    if not all("*" in part or "." in part for part in parts):  # As in `Smith, J*`.
        parts = [text]
    from_root = re.compile(rf"^(!?)(?:\.|{re.escape(str(root))})/")
    return [from_root.sub(r"\1/", glob) for part in parts if (glob := part.strip().rstrip("$"))]


def exclude_flags(exclude: Sequence[str] | None, root: Path) -> list[tuple[str, str]]:
    globs = (glob for text in exclude or [] for glob in globs_in(text, root))
    return [("--exclude", glob.removeprefix("!")) for glob in globs]


def sorted_paths(paths: Iterable[str]) -> list[str]:
    found = list(islice(paths, MAX_PATHS + 1))
    if len(found) > MAX_PATHS:
        raise ToolError(f"There are over {MAX_PATHS:,} files here. Give a narrower path.")
    return sorted(found)


def spellings(pattern: str, literal: bool = True) -> list[str]:
    """A pattern with its accents composed and, as macOS writes them, decomposed."""
    # In a class or before a repeat, one character cannot become two.
    if not literal and re.search(r"\[[^]]*[^\0-~]|[^\0-~][?*+{]", pattern):
        return [pattern]
    return list(dict.fromkeys([pattern, normalize("NFC", pattern), normalize("NFD", pattern)]))


def open_text(path: str) -> TextIO:
    """Open a file as ripgrep reads it: a byte-order mark is obeyed, and only LF ends a line."""
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return open(path, encoding=encoding, errors="replace", newline="\n")


def file_facts(path: str) -> Result:
    try:
        status = os.stat(path)
    except OSError as error:
        warn(f"Cannot read the size and date of {path}: {error.strerror}")
        return {"size": None, "modified": None}
    modified = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(status.st_mtime))
    return {"size": status.st_size, "modified": modified}


def window(text: str, start: int = 0, end: int = 0, size: int = MAX_FIELD_CHARS) -> str:
    """At most `size` characters of `text`, around the part from `start` to `end`."""
    if len(text) <= size:
        return text
    width = size - 6
    first = max(0, min(start - max(0, width - (end - start)) // 2, len(text) - width))
    return "..." * (first > 0) + text[first : first + width] + "..." * (first + width < len(text))


def show_matches(result: Result) -> str:
    def lines(match: str | Result) -> Iterator[str]:
        if isinstance(match, str):
            yield match
            return
        place = [str(match[key]) for key in ("file", "member", "line") if key in match]
        if "page_label" in match:
            place[-1] = f"page {match['page_label']}"
        facts = [str(match[key]) for key in ("count", "size", "modified") if key in match]
        text = match.get("content") or match.get("match_text") or match.get("preview") or ""
        yield from (f"    {line}" for line in match.get("before", []))
        yield f"{':'.join(place)}: {'  '.join([*facts, text])}".rstrip().removesuffix(
            ":" * (not text)
        )
        yield from (f"    {line}" for line in match.get("after", []))

    shown = [line for match in result.get("matches", []) for line in lines(match)]
    shown += [f"{name}: {' '.join(globs)}" for name, globs in result.get("types", {}).items()]
    hints = [f"Did you mean {path}?" for path in result.get("suggestions", [])]
    return "\n".join(shown or ["No matches.", *hints])


# --- Queries ---------------------------------------------------------------------------------

Kind = Literal["fuzzy", "exact", "boundary", "word", "prefix", "suffix", "equal"]
Case = Literal["smart", "ignore", "respect"]
# How closely a term must fit: as typed, with short gaps and any accents, or as fzf allows.
Fit = Literal["verbatim", "near", "fuzzy"]
FITS: tuple[Fit, ...] = ("verbatim", "near", "fuzzy")

# A quoted phrase, or else a run of anything but unescaped space.
TOKEN = re.compile(r"!?'(?:[^']|(?<=\w)'(?=\w))+'(?!\S)|(?:\\ |\S)+")
REGEX_LIKE = re.compile(r"\.[*+]|\\[wdsb.(]|\[\^?\w-\w|\w\|\w|^\*+[./]|\*\.\w+$")
ODD_CAPITALS = "\u0130\u1e9e\u03f4\u2126\u212a\u212b"  # No letter's upper() gives these.
FZF_SYNTAX = {"boundary": "'{}'", "prefix": "^{}", "suffix": "{}$", "equal": "^{}$"}


@dataclass(frozen=True)
class Term:
    """One word of a query. It matches in Python exactly what it would match in fzf."""

    text: str
    kind: Kind
    negated: bool = False
    cased: bool = False
    folds: bool = True

    def syntax(self) -> str:
        text = self.text.replace(" ", r"\ ")
        if self.kind in FZF_SYNTAX:
            return "!" * self.negated + FZF_SYNTAX[self.kind].format(text)
        # A quote makes a term exact, but a negated one fuzzy. fzf drops the `$` after it.
        quoted = (self.kind == "fuzzy") == self.negated
        return "!" * self.negated + (f"'{text}$" if quoted else text)

    def letters(self, fit: Fit) -> list[str]:
        """For each character of the term, the characters that may stand for it."""
        text = self.text if self.cased else lowered(self.text)
        folds = self.folds and fit != "verbatim"
        accents = accent_table(program("fzf")) if folds else {}
        if set(lowered(text)) & set("".join(accents.values())):
            accents = {}  # An accent in the term makes accents count.
        forms = [char + accents.get(char, "") for char in text]
        if self.cased:
            return forms
        odd = "" if fit == "verbatim" else ODD_CAPITALS
        return [f + "".join(c for c in f.upper() + odd if lowered(c) in f) for f in forms]

    def compile(self, fit: Fit) -> re.Pattern[str]:
        """A regex that never backtracks, with the matched part as group 1."""
        first, *rest = map(re.escape, self.letters(fit))
        if self.kind == "fuzzy" and fit == "fuzzy":
            body = "".join(f"[^{letters}]*+[{letters}]" for letters in rest)
            return re.compile(rf"\A[^{first}]*+([{first}]{body})")
        gap = r"[^{}\n]{{0,8}}+" if self.kind == "fuzzy" and fit == "near" else ""
        body = "".join(f"{gap.format(letters)}[{letters}]" for letters in rest)
        start = r"\A" if self.text[0].isspace() else r"\A\s*+"
        end = r"\Z" if self.text[-1].isspace() else r"\s*+\Z"
        before, after = {
            "boundary": (r"(?<![^\W_])", r"(?![^\W_])"),
            "word": (r"(?<!\w)", r"(?!\w)"),
            "prefix": (start, ""),
            "suffix": ("", end),
            "equal": (start, end),
        }.get(self.kind, ("", ""))
        return re.compile(f"{before}([{first}]{body}){after}")

    @cached_property
    def finder(self) -> Callable[[Fit], Callable[[str], re.Match[str] | None]]:
        """The search function for a fit. What a term excludes does not depend on the fit."""
        return cache(lambda fit: self.compile("fuzzy" if self.negated else fit).search)


Group = tuple[Term, ...]  # Terms joined by `|`.
Judge = Callable[[str], int | None]


@dataclass(frozen=True)
class Query:
    groups: tuple[Group, ...]
    case: Case = "smart"
    content_only: bool = False
    inverted: bool = False
    fzf_flags: Sequence[str] = ()

    @cached_property
    def needed(self) -> list[Group]:
        """The groups that a match must visibly hold, with the most selective first."""
        groups = [g for g in self.groups if not self.inverted and not any(t.negated for t in g)]
        return sorted(groups, key=lambda group: -min(len(term.text) for term in group))

    @cached_property
    def wanted(self) -> list[Term]:
        return [t for group in self.groups for t in group if not (t.negated or self.inverted)]

    def fits(self, *fits: Fit) -> Sequence[Fit]:
        """The passes to make. With nothing to look for, there is only one way to match."""
        return fits if self.wanted else ["fuzzy"]

    def on_path(self, term: Term, path: str, fit: Fit) -> bool:
        """A path matches as it is, and with the colon that ends it in `path:line`."""
        if self.content_only:
            return False
        find, path = term.finder(fit), normalize("NFC", path)
        return bool(find(f"{path}:") or (term.kind in ("suffix", "equal") and find(path)))

    def rules_out(self, path: str) -> bool:
        """Whether negated terms exclude everything in `path`."""
        return any(
            all(t.negated and self.on_path(t, path, "fuzzy") for t in g) for g in self.groups
        )

    def judge(self, path: str, fit: Fit) -> Judge:
        """A test for texts in `path`: None for no match, else how many groups need the path."""
        checks = []
        for group in self.groups:
            in_path = [term for term in group if self.on_path(term, path, fit)]
            tests = [(t.finder(fit), t.negated) for t in group if not (t.negated and t in in_path)]
            checks.append((tests, not all(term.negated for term in in_path)))

        def judged(text: str) -> int | None:
            by_path = 0
            for tests, path_serves in checks:
                for find, negated in tests:
                    if (find(text) is None) == negated:
                        break
                else:
                    if not path_serves:
                        return None
                    by_path += 1
            return by_path

        return (lambda text: 0 if judged(text) is None else None) if self.inverted else judged

    def spans(self, text: str, fits: Sequence[Fit] = FITS) -> list[tuple[int, int]]:
        """Where the terms stand in `text`, each at its closest fit."""
        found = (next(filter(None, (t.finder(f)(text) for f in fits)), None) for t in self.wanted)
        return sorted(match.span(1) for match in found if match)


def around_match(line: str, query: Query) -> str:
    """A line, or if it is too long, a window on its first term."""
    if len(line) <= MAX_FIELD_CHARS:
        return line
    line = normalize("NFC", line)
    start, end = next(iter(spans := query.spans(line)), (0, 0))
    last = max((end for _, end in spans), default=0)
    return window(line, start, last if last - start < MAX_FIELD_CHARS - 6 else end)


def lowered(text: str) -> str:
    """Lower case as fzf has it: one character for one, whatever stands beside it."""
    return "".join(char.lower()[0] for char in text)


@cache
def accent_table(fzf: str) -> dict[str, str]:
    """For each ASCII character, those that this fzf takes for it. Releases differ, so ask."""
    guesses = ["097\u0251.", "046\uff61."]  # The names of these two give no hint.
    for char in map(chr, chain(range(0xC0, 0x370), range(0x1D00, 0x2185), range(0xFF01, 0xFF5F))):
        initials = "".join(word for word in unicode_name(char, "").split() if len(word) == 1)
        plain = {*initials, *initials.lower(), normalize("NFKD", char)[0]}
        guesses += [f"{ord(c):03}{char}." for c in plain if "!" <= c <= "~"]
    tests = " | ".join(f"^{code:03}{code:c}." for code in range(ord("!"), ord("~") + 1))
    table: dict[str, str] = defaultdict(str)
    for line in sorted(run_fzf("\0".join(guesses), ["+i", f"--filter={tests}"])):
        table[chr(int(line[:3]))] += line[3]
    return dict(table)


@cache
def has_word_boundaries(fzf: str) -> bool:
    return any(run_fzf("a", ["--filter='a'"]))


def parse_term(token: str, plain: Kind) -> tuple[str, Kind, bool]:
    """A token's text and kind, and whether it is negated, by fzf's rules and with phrases."""
    negated, text = token[0] == "!", token.removeprefix("!").replace("\\ ", " ")
    exact: Kind = "exact" if plain == "fuzzy" else plain
    if token in ("!=", "!=="):  # Pasted code, which does not mean "without =".
        return token, exact, False
    kind = exact if negated else plain
    if text != "$" and text.endswith("$"):
        kind, text = "suffix", text[:-1]
    if len(text) > 2 and text[0] == text[-1] == "'":
        kind, text = exact if " " in text or plain == "word" else "boundary", text[1:-1]
    elif text.startswith("'"):
        kind, text = plain if negated else exact, text[1:]
    elif text.startswith("^"):
        kind, text = "equal" if kind == "suffix" else "prefix", text[1:]
    if kind == "boundary" and not has_word_boundaries(program("fzf")):
        warn(f"{token} matched as a substring: word boundaries need fzf 0.55 or later.")
        kind = "exact"
    return text, kind, negated


def parse_query(
    source: str, plain: Kind = "fuzzy", case: Case = "smart", folds: bool = True
) -> Query:
    """Parse fzf's extended syntax. `plain` is the kind of a term that has no operator."""
    source = " ".join(composed(checked_length("The query", source)).splitlines())
    whole = plain == "equal"
    groups: list[list[Term]] = []
    joined = after_bar = False
    for token in [source.strip()] if whole else TOKEN.findall(source):
        after_bar = token == "|" and bool(groups) and not after_bar
        text, kind, negated = (token, plain, False) if whole else parse_term(token, plain)
        if after_bar:
            joined = True
        elif text:
            cased = case == "respect" or (case == "smart" and text != lowered(text))
            groups += [] if joined else [[]]
            groups[-1].append(Term(text, kind, negated, cased, folds))
            joined = False
    if any(t.kind == "fuzzy" and REGEX_LIKE.search(t.text) for group in groups for t in group):
        warn(f"A filter is no regex or glob, so this was taken literally. Try: {rewritten(source)}")
    if re.fullmatch(r'"[^"]+"', source.strip()):
        warn("Double quotes were matched as text. Put an exact phrase in single quotes.")
    return Query(tuple(map(tuple, groups)), case)


def plain_query(source: str, case_sensitive: bool, exact: bool) -> Query:
    return parse_query(
        source, "exact" if exact else "fuzzy", "respect" if case_sensitive else "smart"
    )


def rewritten(regex: str) -> str:
    """The nearest fzf query to a regex or glob."""
    text = re.sub(r"\*(\.\w+)(?!\S)", r" \1$", regex)
    text = re.sub(r"(?:\\[wdsbWDS]|\[[^]]*\])[*+?]?|\.[*+]\??|\*+/?|(?<!\\)[()]", " ", text)
    words = text.replace("\\", "").replace("|", " | ").split()
    return " ".join(word for word in words if word not in ("^", "$"))


def composed(text: str) -> str:
    """Text as fzf should see it: accents composed, and undecodable bytes replaced."""
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", normalize("NFC", text))


# --- Ranking ---------------------------------------------------------------------------------


class Hit(NamedTuple):
    """A matching line or file. Sorting puts first those that owe least to their path."""

    by_path: int
    path: str
    line: int
    text: str


Scan = Callable[[bool], Iterable[Hit]]  # Told whether it must keep to a repeatable order.


def run_fzf(feed: str, flags: Sequence[str]) -> Iterator[str]:
    ending = "\0" if feed[-1:] in ("", "\0") else ""  # Only an empty item needs one.
    return records(output("fzf", ["--read0", "--print0", *flags], feed=(feed + ending).encode()))


def fzf_words(query: Query) -> list[str]:
    syntax = " ".join(" | ".join(term.syntax() for term in group) for group in query.groups)
    case = {"smart": [], "ignore": ["-i"], "respect": ["+i"]}[query.case]
    return [*case, *(flag for flag in query.fzf_flags if flag != "--tac"), f"--filter={syntax}"]


def fzf_filter(items: Sequence[str], query: Query) -> Iterator[str]:
    """The items that match, best first."""
    items = items[::-1] if "--tac" in query.fzf_flags else items  # fzf's own undoes --no-sort.
    feed = "\0".join(items)
    originals = defaultdict(list)  # By the spelling that fzf is given.
    if not feed.isascii():
        feed = composed(feed)
        for item in filterfalse(str.isascii, reversed(items)):
            originals[composed(item)].append(item)
    found = run_fzf(feed, fzf_words(query)) if items else iter(())
    return (originals[text].pop() if originals.get(text) else text for text in found)


def best_paths(listing: Iterable[bytes], query: Query) -> Iterator[str]:
    """The listed paths that match, best first. Sorting makes ties repeatable, and letting fzf
    cull the listing first leaves little to split and sort."""

    def culled(block: str) -> Iterable[str]:
        if block.startswith("./"):  # As rg lists them.
            block = block[2:].replace("\0./", "\0")
        return run_fzf(block, fzf_words(query)) if composed(block) == block else block.split("\0")

    paths = sorted_paths(chain.from_iterable(map(culled, blocks(listing, size=CULL_BYTES))))
    return fzf_filter(paths, query)


def best_first(hits: Iterable[Hit], query: Query) -> Iterator[Hit]:
    """Order hits by fzf's score, then by path and line. They are known to match."""
    # fzf sees path and text as one line, in which anchors would not hold.
    groups = [
        tuple(term if term.kind == "fuzzy" else replace(term, kind="exact") for term in group)
        for group in query.needed
    ]
    scoring = Query(tuple(groups), query.case, fzf_flags=["--tiebreak=index", *query.fzf_flags])
    for by_path, found in groupby(sorted(hits), lambda hit: hit.by_path):
        tier = list(found)
        texts = [f"{hit.path}: {hit.text}" if by_path else hit.text for hit in tier]
        by_text = defaultdict(list)
        for text, hit in zip(reversed(texts), reversed(tier), strict=True):
            by_text[text].append(hit)
        if groups and len(tier) > 1:
            yield from (by_text[text].pop() for text in fzf_filter(texts, scoring))
        yield from sorted(chain.from_iterable(by_text.values()))  # Terms were cut off these.


@dataclass
class Candidates:
    """Admits each hit once, up to a cap that keeps memory from growing with the tree."""

    seen: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    room: int = MAX_CANDIDATES
    chars: int = MAX_CANDIDATE_CHARS
    full: bool = False

    def fitting(self, hits: Iterable[Hit]) -> list[Hit]:
        kept: list[Hit] = []
        chars = self.chars
        for hit in hits:
            if hit.line not in self.seen.get(hit.path, ()):
                chars -= len(hit.text)
                self.full = len(kept) == self.room or chars < 0
                if self.full:
                    break
                kept.append(hit)
        return kept

    def admit(self, scan: Scan) -> list[Hit]:
        if self.full:
            return []
        hits = self.fitting(scan(False))
        if self.full:
            hits.clear()
            hits = self.fitting(scan(True))  # So that every page is cut from the same hits.
            count = MAX_CANDIDATES - self.room + len(hits)
            warn(f"The result is partial: only {count:,} matches were ranked. Narrow the query.")
        for hit in hits:
            self.seen[hit.path].add(hit.line)
        self.room -= len(hits)
        self.chars -= sum(len(hit.text) for hit in hits)
        return hits


def ranked(passes: Iterable[Sequence[Scan]], query: Query) -> Iterator[Hit]:
    """Hits in their final order. A scan runs only if the reader gets that far.

    Each pass is looser than the one before. Within a pass, the first scan must find every
    hit that owes nothing to its path.
    """
    candidates = Candidates()
    for first, *others in passes:
        hits = candidates.admit(first)
        yield from best_first((hit for hit in hits if not hit.by_path), query)
        hits = [hit for hit in hits if hit.by_path]
        yield from best_first(chain(hits, *map(candidates.admit, others)), query)


# --- Whole files -----------------------------------------------------------------------------


def whole_text(path: str) -> str | None:
    """A file's text, unless it is binary, too big or unreadable."""
    CALL.get().check()
    try:
        if not os.path.isfile(path):
            return None
        with open_text(path) as file:
            if "\0" in (text := file.read(4096)):
                return None
            if os.path.getsize(path) > MAX_TEXT_BYTES:
                warn(f"Skipped {path}: it is over 10 MB. Search it without multiline.")
                return None
            text += file.read()
    except OSError as error:
        warn(f"Skipped {path}: {error.strerror}")
        return None
    return None if "\0" in text else normalize("NFC", text).replace("\r\n", "\n")


def excerpt(text: str, spans: Sequence[tuple[int, int]], size: int = MAX_FIELD_CHARS) -> str:
    """The whole text if it is short, else the lines where the spans stand."""
    if len(text) <= size or not spans:
        return window(text, size=size)
    spans = spans[: size // 40]
    share = (size - 4) // len(spans) - 5
    parts: list[str] = []
    for start, end in spans:
        first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        line = text[first : last if last >= 0 else None]
        parts.append(window(line, start - first, end - first, share))
    return "\n...\n".join(dict.fromkeys(parts)) + "\n..."


def matching_files(root: Path, likely: Callable[[Fit], list[str]], query: Query) -> Iterator[Hit]:
    """Files whose whole text matches, best first. `likely` lists those to read for a fit."""

    def scan(fit: Fit, ordered: bool) -> Iterator[Hit]:
        paths = likely(fit)
        for done, path in enumerate(paths):
            CALL.get().progress(done, len(paths), path)
            text = whole_text(os.path.join(root, path))
            if text is not None and (by_path := query.judge(path, fit)(text)) is not None:
                yield Hit(by_path, path, 0, excerpt(text, query.spans(text, [fit]), DIGEST_CHARS))

    # Any long file holds a term's letters in order, so those that hold them closely go first.
    gaps = any(term.kind == "fuzzy" for term in query.wanted)
    fits = query.fits(*FITS) if gaps else query.fits("verbatim", "fuzzy")
    return ranked(([partial(scan, fit)] for fit in fits), query)


def file_match(path: str, query: Query) -> Result:
    text = whole_text(path) or ""
    spans = query.spans(text)
    line = text.count("\n", 0, spans[0][0] if spans else 0) + 1
    return {"file": path, "line": line, "content": excerpt(text, spans)}


# --- Help when no name matches ---------------------------------------------------------------


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalize("NFC", text).lower())


def one_typo_away(word: str, vocabulary: set[str]) -> set[str]:
    """The words that `word` is, but for one letter added, dropped, changed or swapped."""
    if len(word) < 4:
        return {word}
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = [f"{a}(?:.{b}|.?{b[1:]}|{b[1:2]}{b[:1]}{b[2:]})" for a, b in cuts]
    return set(filter(re.compile("|".join(edits)).fullmatch, vocabulary))


def similar_paths(typed: str, paths: Sequence[str]) -> list[str]:
    """Up to five paths that hold every word of `typed`, one of them perhaps misspelt."""
    words = sorted(set(words_in(typed)), key=len, reverse=True)
    if not words or not 4 <= len(words[0]) <= 100:
        return []
    vocabulary = set(words_in("\0".join(paths)))
    choices = [one_typo_away(word, vocabulary) for word in words]
    scored = []
    for path in paths if all(choices) else []:
        held = set(words_in(path))
        if all(held & near for near in choices) and (typos := len(set(words) - held)) <= 1:
            name = words_in(os.path.basename(path))
            scored.append(
                (sum(n.isdisjoint(name) for n in choices), typos, len(name), len(path), path)
            )
    return [entry[-1] for entry in sorted(scored)[:5]]


def no_name_matches(
    root: Path,
    typed: str,
    visible: Callable[[], Sequence[str]],
    wider: Mapping[str, Callable[[], Iterable[str]]],
) -> Result:
    """An empty result that helps. `wider` maps advice to the search that following it makes."""
    result: Result = {"matches": []}
    outer, extra = CALL.get(), Call()
    # The answer is known, so this extra work may neither fail the call nor take long.
    with suppress(ToolError), running(extra), outer.on_stop(extra.stop), time_limit(HINT_DEADLINE):
        if similar := similar_paths(typed, visible()):
            result["suggestions"] = [os.path.join(root, path) for path in similar]
        for advice, search in wider.items():
            with suppress(ToolError):  # A glob may be no regex.
                if skipped := next(iter(search()), None):
                    outer.warnings[f"{root / skipped} matches, but {advice}"] = None
                    break
    return result


# <<< shared: search


# --- Listing with fd -------------------------------------------------------------------------


FD_FLAGS = """-H --hidden, -I --no-ignore, --no-ignore-vcs, -u --unrestricted, -s --case-sensitive,
    -i --ignore-case, -g --glob, --regex, -F --fixed-strings, -p --full-path, -L --follow,
    -d --max-depth=, --min-depth=, --exact-depth=, -t --type=, -e --extension=, -E --exclude=,
    -S --size=, --changed-within=, --changed-before=, --one-file-system"""
FZF_FLAGS = """-e --exact, -i --ignore-case, +i --no-ignore-case, --smart-case, --literal, --algo=,
    --scheme=, --tiebreak=, +s --no-sort, --tac"""
PATTERN_STYLES = ("--glob", "--regex", "--fixed-strings")
FZF_CASES: dict[str, Case] = {
    "--ignore-case": "ignore",
    "--no-ignore-case": "respect",
    "--smart-case": "smart",
}


@dataclass(frozen=True)
class Listing:
    """What to ask fd for."""

    root: Path
    pattern: str = ""
    flags: Sequence[tuple[str, str]] = ()

    def with_flags(self, *flags: tuple[str, str]) -> "Listing":
        return replace(self, flags=[*self.flags, *flags])

    def paths(self) -> list[str]:
        """Sorted, and relative to the root. A folder's path ends with a separator."""
        return sorted_paths(records(self.run()))

    def run(self) -> Iterator[bytes]:
        """What fd prints. A list of globs, or an accent, takes it more than one walk."""
        style = last_choice(self.flags, {style: style for style in PATTERN_STYLES}, "")
        patterns = [self.pattern]
        if not style and is_glob(self.pattern):
            style, patterns = "--glob", globs_in(self.pattern, self.root)
        walk = self.walk_words()
        runs = [
            output("fd", walk + self.pattern_words(text, style), self.root)
            for pattern in patterns
            for text in spellings(pattern, literal=style == "--fixed-strings")
        ]
        if len(runs) == 1:
            return runs[0]
        return (os.fsencode(f"{path}\0") for path in set(sorted_paths(records(chain(*runs)))))

    def walk_words(self) -> list[str]:
        given = dict(self.flags)
        hidden = bool(given.keys() & {"--hidden", "--unrestricted"})
        no_ignore = bool(given.keys() & {"--no-ignore", "--unrestricted"})
        handled = {"--hidden", "--no-ignore", "--unrestricted", "--full-path", *PATTERN_STYLES}
        words = flag_words(flag for flag in self.flags if flag[0] not in handled)
        words += [] if "--type" in given else ["--type=file"]
        words += walk_flags(self.root, hidden, no_ignore, "--exclude=")
        return ["--print0", "--show-errors", "--strip-cwd-prefix", *dict.fromkeys(words)]

    def pattern_words(self, pattern: str, style: str) -> list[str]:
        """fd matches a name or an absolute path. A pattern with a slash is relative to the root."""
        if style == "--fixed-strings":
            pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", pattern)
        mode = ["--glob"] if style == "--glob" else []
        if "--full-path" in dict(self.flags) and (not mode or pattern.startswith(("/", "**"))):
            return [*mode, "--full-path", "--", pattern]
        if "/" not in pattern:
            return [*mode, "--", pattern]
        pattern = pattern.removeprefix(os.path.join(self.root, "")).removeprefix("./")
        depth = len(self.root.parts)
        if mode:
            return [*mode, "--full-path", "--", "/" + "*/" * (depth - 1) + pattern.lstrip("/")]
        anywhere = "" if pattern[:1] == "^" else "(?:.*/)?" if pattern[:1] == "/" else ".*"
        body = re.sub(r"^/|(^|[(|])\^", r"\1", pattern)
        return ["--full-path", "--", f"^(?-u:[^/]*/){{{depth}}}{anywhere}(?:{body})"]


def is_glob(pattern: str) -> bool:
    """Whether wildcards are meant as in a shell: `*.py` and `a.*` are, `.*py` and `a.*b$` not."""
    if re.search(r"^\*|\*\*|/\*|\{[^}]*[^\d,}][^}]*\}", pattern) and "\\" not in pattern:
        return True
    if re.search(r"[\\^$|()+]|(^|[_/-])\.\*|\.\*[^.]|\]\*", pattern):
        return False
    return bool(re.search(r"[*?]", pattern))


def new_listing(
    path: str, confirm_root: bool, pattern: str, flags: Sequence[tuple[str, str]]
) -> Listing:
    root = search_root(path, confirm_root)
    if not root.is_dir():
        raise ToolError(f"{root} is a file. Give a folder as path, such as {root.parent}.")
    return Listing(root, checked_length("pattern", pattern), flags)


def wider_searches(
    listing: Listing, parameter: str, search: Callable[[Listing], Iterable[str]]
) -> dict[str, Callable[[], Iterable[str]]]:
    """The ways to see more than `listing` does, each under the advice that leads to it."""
    causes = {
        "--hidden": "is hidden",
        "--no-ignore": "is ignored",
        "--hidden --no-ignore": "is hidden and ignored",
        "--follow": "is behind a link",
        "--type directory": "is a folder",
    }
    if re.search(r"[*?+$(\[{]", listing.pattern):
        causes["--fixed-strings"] = "only if the pattern is plain text"
    if is_glob(listing.pattern) and re.search(r"\.\*|\?", listing.pattern):
        causes["--regex"] = "only if the pattern is a regex"
    return {
        f'{cause}. To include it, add {parameter}="{flags}".': partial(
            search, listing.with_flags(*parse_flags(parameter, flags, FD_FLAGS))
        )
        for flags, cause in causes.items()
    }


def fzf_query(source: str, fzf_flags: str) -> Query:
    flags = parse_flags("fzf_flags", fzf_flags, FZF_FLAGS)
    given = dict(flags)
    case: Case = last_choice(flags, FZF_CASES, "smart")
    plain: Kind = "exact" if "--exact" in given else "fuzzy"
    query = parse_query(source, plain, case, folds="--literal" not in given)
    passed = flag_words(flag for flag in flags if flag[0] not in ("--exact", *FZF_CASES))
    return replace(query, fzf_flags=passed)


# --- Sizes, ages and details -----------------------------------------------------------------

SIZE_UNITS = {"|b|bytes?": 1} | {
    pattern: base ** (power + 1)
    for power, (letter, name) in enumerate(
        zip("kmgt", ["kilo", "mega", "giga", "tera"], strict=True)
    )
    for pattern, base in ((f"{letter}b?|{name}bytes?", 1000), (f"{letter}ib?", 1024))
}
AGE_UNITS = {
    "s|sec(ond)?s?": 1,
    "m|min(ute)?s?": 60,
    "h|h(ou)?rs?": 3600,
    "d|days?": 86_400,
    "w|w(ee)?ks?": 7 * 86_400,
    "mo|months?": 30 * 86_400,
    "y|y(ea)?rs?": 365 * 86_400,
}


def quantity(parameter: str, text: str, units: dict[str, int], examples: str) -> int:
    number = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d*)?|\.\d+"
    if found := re.fullmatch(rf"({number})\s*([a-z]*)", text.strip().lower()):
        for pattern, factor in units.items():
            if re.fullmatch(pattern, found[2]):
                return min(round(float(found[1].replace(",", "")) * factor), MAX_NUMBER)
    raise ToolError(f"{parameter} cannot be {brief(text, 80)!r}. Write it like {examples}.")


def size_and_age_flags(min_size: str, modified_within: str) -> Iterator[tuple[str, str]]:
    if min_size:
        yield "--size", f"+{quantity('min_size', min_size, SIZE_UNITS, '10MB or 1.5 GiB')}b"
    if modified_within:
        seconds = quantity("modified_within", modified_within, AGE_UNITS, "24h or 7 days")
        yield "--changed-within", f"{min(seconds, int(time.time()))}s"


def preview(path: str) -> str:
    """How a text file begins."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open_text(path) as file:
                start = file.read(2 * PREVIEW_CHARS).replace("\r\n", "\n")
            return "" if "\0" in start else window(start, size=PREVIEW_CHARS)
    return ""


def described(path: str, detail: Detail, query: Query | None = None) -> str | Result:
    """A path as the caller wants it. With `query`, the parts of the file that match come too."""
    path = path.rstrip(os.sep)
    content = {"content": file_match(path, query)["content"]} if query else {}
    if detail == "minimal":
        return ":\n".join([path, *content.values()])
    more = {"preview": preview(path)} if detail == "full" else {}
    return {"file": path, **file_facts(path), **more, **content}


# --- Trees -----------------------------------------------------------------------------------


@dataclass
class Tree:
    """Folders by relative path, each with its names. Folders' paths and names end with a slash."""

    names: dict[str, list[str]]
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "Tree":
        tree = cls(defaultdict(list, {"": []}))
        for path in paths:
            cut = path.rfind("/", 0, -1) + 1
            tree.names[path[:cut]].append(path[cut:])
        for folder in sorted(tree.names, key=len, reverse=True):
            inner = [tree.counts.get(path, (0, 0)) for path in tree.subfolders(folder)]
            files = len(tree.names[folder]) - len(inner) + sum(count for _, count in inner)
            tree.counts[folder] = (len(inner) + sum(count for count, _ in inner), files)
        return tree

    def subfolders(self, folder: str) -> list[str]:
        return [folder + name for name in self.names[folder] if name[-1] == "/"]

    def summary(self, folder: str) -> str:
        counts = zip(self.counts.get(folder, (0, 0)), ("folder", "file"), strict=True)
        parts = [f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count]
        return f" ({', '.join(parts)})" if parts else ""

    def cost(self, folder: str) -> int:
        """At most how many characters of the reply it takes to unfold a folder."""
        names = self.names[folder]
        text = len(encode("".join(names).replace("\n", r"\n")))
        summaries = sum(len(self.summary(path)) for path in self.subfolders(folder))
        return text + summaries + len(names) * (4 * folder.count("/") + 6)

    def unfolded(self, room: float) -> set[str]:
        """The folders that fit into `room`: the shallowest, and among those the smallest."""
        shown = set()
        for folder in sorted(self.names, key=lambda f: (f.count("/"), len(self.names[f]), f)):
            room -= self.cost(folder) - len(self.summary(folder)) * bool(folder)
            if room < 0 and folder:
                break
            shown.add(folder)
        return shown

    def lines(self, shown: set[str], folder: str = "", indent: str = "") -> Iterator[str]:
        names = sorted(self.names[folder], key=lambda name: (name[-1] != "/", name.lower(), name))
        for name in names:
            path, last = folder + name, name is names[-1]
            summary = "" if path in shown else self.summary(path)
            yield indent + ("└── " if last else "├── ") + name.replace("\n", r"\n") + summary
            if path in shown:
                yield from self.lines(shown, path, indent + ("    " if last else "│   "))


# --- Tools -----------------------------------------------------------------------------------

server = Server(
    "mcp-fd-server",
    "Finds files by name; it does not search their text. tree gives an overview of a folder. "
    "search_files takes a glob or regex, with size and age filters. filter_files takes a "
    "half-remembered name. fuzzy_filter ranks a list that you already have. Pass an absolute "
    "path. Hidden and git-ignored files are skipped unless asked for. Read `warnings` before "
    "trusting an empty result, and pass next_offset as offset for more.",
)

Pattern = Annotated[str, "Glob or regex for the name; with a / in it, for the relative path."]
FdFlags = Annotated[str, "fd flags, such as: --hidden --no-ignore -e py -d 2 -t d -L"]
FileDetail = Annotated[Detail, "minimal: paths. standard: with size and date. full: and a preview."]


@server.tool(
    "search", "pattern", "path", example="'*.py' src", show=show_matches, deadline=SEARCH_DEADLINE
)
def search_files(
    pattern: Pattern,
    path: Folder = ".",
    limit: Limit = 0,
    flags: FdFlags = "",
    modified_within: Annotated[str, "Only files changed this recently: 24h, 7 days."] = "",
    min_size: Annotated[str, "Only files at least this big: 10MB, 1.5 GiB."] = "",
    exclude: Exclude = None,
    include_hidden: Hidden = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    r"""List the files whose name fits a glob or regex, sorted by path.

    Use it when you know the name's shape (*.py, test_*, \.ya?ml$, src/**/*.js) or want files by
    size or age; "" lists all. A glob must fit the whole name, a regex any part. Case counts only
    if the pattern has a capital. For a name you only half know, use filter_files.
    """
    options = [
        *parse_flags("flags", flags, FD_FLAGS),
        *size_and_age_flags(min_size, modified_within),
        *[("--hidden", "")] * include_hidden,
    ]
    listing = new_listing(path, confirm_root, pattern, options)
    listing = listing.with_flags(*exclude_flags(exclude, listing.root))
    if not (paths := listing.paths()):
        typed, everything = re.sub(r"\\.|\[.*?\]", " ", pattern), replace(listing, pattern="")
        wider = wider_searches(listing, "flags", Listing.paths)
        return no_name_matches(listing.root, typed, everything.paths, wider)
    found = (described(os.path.join(listing.root, p), detail_level) for p in paths[offset:])
    return paged("matches", found, offset, limit)


@server.tool(
    "filter",
    "filter",
    "pattern",
    "path",
    example="mainpy '' src",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
)
def filter_files(
    filter: Filter,
    pattern: Pattern = "",
    path: Folder = ".",
    first: Annotated[bool, "Return only the best match."] = False,
    limit: Limit = 0,
    fd_flags: FdFlags = "",
    fzf_flags: Annotated[str, "fzf flags, such as: --exact -i +i --scheme=path --no-sort"] = "",
    multiline: Multiline = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find files by a fuzzy query on their relative path, best first.

    Use it when you know only part of a name: mainpy finds main.py, and "^src/ config !test"
    combines terms. pattern first narrows the files as in search_files, which is the tool for an
    exact glob or regex, and for a name that may be misspelt. With multiline, the query searches
    the files' text too, and each match is the path followed by that text.
    """
    query = fzf_query(filter, fzf_flags)
    listing = new_listing(path, confirm_root, pattern, parse_flags("fd_flags", fd_flags, FD_FLAGS))
    if multiline:
        paths = listing.paths()
        best: Iterable[str] = (h.path for h in matching_files(listing.root, lambda _: paths, query))
    else:
        best = best_paths(listing.run(), query)
    shown, rest = query if multiline else None, islice(best, offset, None)
    found = (described(os.path.join(listing.root, p), detail_level, shown) for p in rest)
    result = paged("matches", found, offset, 1 if first else limit)
    if result["matches"] or offset or multiline:
        return result
    wider = wider_searches(listing, "fd_flags", lambda wide: best_paths(wide.run(), query))
    typed = " ".join(term.text for term in query.wanted)
    return no_name_matches(listing.root, typed, listing.paths, wider)


def show_tree(result: Result) -> str:
    return "{tree}\n\nfolders: {directories}, files: {files}".format_map(result)


@server.tool("tree", "path", example="--depth 2", show=show_tree, deadline=SEARCH_DEADLINE)
def tree(
    path: Annotated[str, "Folder to draw."] = ".",
    depth: Annotated[int, "Levels to show; 0 for all."] = 3,
    include_hidden: Hidden = False,
    dirs_only: Annotated[bool, "Leave files out."] = False,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Draw a folder's layout, with counts of its folders and files down to depth.

    Use it first in an unfamiliar project. In a big tree, the deepest and largest folders are
    folded into counts: call again with one of them as path. To find a file, use search_files.
    """
    kinds = ["directory"] if dirs_only else ["directory", "file"]
    flags = [("--type", kind) for kind in kinds] + [("--path-separator", "/")]
    flags += [("--max-depth", str(depth))] * bool(depth) + [("--hidden", "")] * include_hidden
    listing = new_listing(path, confirm_root, "", flags)
    layout = Tree.of(listing.paths())
    folders, files = layout.counts[""]
    result = {"tree": str(listing.root), "directories": folders, "files": files}
    room = CALL.get().room(result) - 150  # For the warning below.
    shown = layout.unfolded(room)
    lines = list(layout.lines(shown))
    fitting = bisect_right(list(accumulate(len(encode(line)) for line in lines)), room)
    if fitting < len(lines):
        lines[fitting:] = [f"... {len(lines) - fitting} more"]
        result["truncated"] = True
        warn('The top level alone is too long. Page through it with search_files, flags="-d 1".')
    elif len(shown) < len(layout.names):
        result["truncated"] = True
        warn("Some folders are folded into counts. To see inside one, pass it as path.")
    return result | {"tree": "\n".join([str(listing.root), *lines])}


@server.tool(
    "filter-list",
    "query",
    example="feat < branches.txt",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
    stdin="items",
)
def fuzzy_filter(
    items: Annotated[list[str], "The strings to choose from."],
    query: Filter,
    limit: Limit = 50,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    offset: Offset = 0,
) -> Result:
    """Filter and rank any list of strings by a fuzzy query, best first.

    Use it on a list that you already have, such as branches, commands or table names. It reads
    no files; for those, use filter_files.
    """
    if len(items) > MAX_ITEMS:
        raise ToolError(f"items has over {MAX_ITEMS:,} entries. Filter it in parts.")
    parsed = plain_query(query, case_sensitive, exact)
    found = islice(fzf_filter(items, parsed), offset, None)
    return paged("matches", (around_match(item, parsed) for item in found), offset, limit)


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
