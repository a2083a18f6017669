#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3"]
# ///
"""Query SQLite databases, over MCP or from the command line.

Every call has a connection of its own. SQLite itself keeps a reading one from writing, whatever
the SQL says. Writing is off without --allow-writes, and each write is one transaction.
"""

import argparse
import base64
import difflib
import gc
import heapq
import inspect
import itertools
import json
import math
import os
import re
import signal
import sqlite3
import sys
import textwrap
import threading
import time
import unicodedata
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    redirect_stdout,
    suppress,
)
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NoReturn,
    NotRequired,
    ParamSpec,
    TypedDict,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mcp import types
    from mcp.server.mcpserver import Context


# --- Limits ----------------------------------------------------------------------------------

DEFAULT_ROWS = 1_000
MAX_SQL_CHARS = 1_000_000
MAX_VALUE_BYTES = 100_000_000
LOCK_SECONDS = 3
POLL_INSTRUCTIONS = 500_000
NEAREST_NAMES = 5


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


DEADLINE = Setting("MCP_SQLITE_TIMEOUT", 30)
WRITES_VARIABLE = "MCP_SQLITE_ALLOW_WRITES"
MEMORY = ":memory:"


# --- SQL text --------------------------------------------------------------------------------

# A quote or comment that is never closed runs to the end, as it does for SQLite.
TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
      | (?:'[^']*'?)+ | (?:"[^"]*"?)+ | (?:`[^`]*`?)+ | \[[^\]]*\]?
      | [?:@$]?\w+ | [^\s\ufeff]""",
    re.VERBOSE | re.DOTALL,
)
COMMENT_STARTS = ("--", "/*")

Params = list[Any] | dict[str, Any]


@dataclass(frozen=True)
class Statement:
    """One statement and its values. `tokens` leaves out comments and the closing semicolon."""

    sql: str
    tokens: list[str]
    params: Params

    @property
    def verb(self) -> str:
        return self.tokens[0].upper()

    @property
    def pragma(self) -> str:
        """The name in `PRAGMA [schema.]name`, or nothing for another statement."""
        names = self.tokens[3:] if self.tokens[2:3] == ["."] else self.tokens[1:]
        return unquote(names[0]).lower() if self.verb == "PRAGMA" and names else ""

    def has(self, keyword: str) -> bool:
        return keyword in map(str.upper, self.tokens)


def quote(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def unquote(token: str) -> str:
    return token[1:-1].replace(token[-1] * 2, token[-1]) if token[0] in "'\"`[" else token


def split(sql: str) -> Iterator[tuple[str, list[str]]]:
    """Each statement's text and tokens. SQLite tells which semicolons are inside a trigger."""
    start, tokens = 0, list[str]()
    for match in TOKEN.finditer(sql):
        if match[0] == ";" and sqlite3.complete_statement(sql[start : match.end()]):
            if tokens:
                yield sql[start : match.start()], tokens
            start, tokens = match.end(), []
        elif not match[0].startswith(COMMENT_STARTS):
            tokens.append(match[0])
            CALL.get().check()
    if tokens:
        yield sql[start:], tokens


def parse(sql: str, params: Params | None = None) -> list[Statement]:
    """The statements of `sql`. They share named values, and take listed ones in turn."""
    if len(sql) > MAX_SQL_CHARS:
        raise ToolError(f"The SQL is over {MAX_SQL_CHARS:,} characters. Send it in parts.")
    pieces = list(split(require_unicode(sql)))
    if not pieces:
        raise ToolError("query holds no statement. Pass SQL, such as SELECT * FROM sqlite_schema.")
    if isinstance(params, dict):
        named = {name.lstrip(":@$"): bindable(value) for name, value in params.items()}
        return [Statement(*piece, named) for piece in pieces]
    values = [bindable(value) for value in params or []]
    if len(pieces) == 1:
        return [Statement(*pieces[0], values)]
    if (wanted := sum(tokens.count("?") for _, tokens in pieces)) != len(values):
        raise ToolError(f"The SQL has {wanted} plain ? but params has {len(values)}. {PARAMS_HELP}")
    rest = iter(values)
    return [Statement(sql, tokens, list(islice(rest, tokens.count("?")))) for sql, tokens in pieces]


def column_sql(column: "Column") -> str:
    """A column's definition, which must not reach beyond its own place in the list."""
    parts = [quote(column["name"]), column["type"], column.get("constraints", "")]
    definition = " ".join(filter(None, parts))
    *tokens, last = TOKEN.findall(f"{definition}\n)")
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth < 0 or token == ";" or token.startswith("--") or (token == "," and not depth):
            break
    else:
        if depth == 0 and last == ")":
            return definition
    raise ToolError(
        f"{brief(definition, 200)} is not one column. Close its quotes and brackets, and drop any "
        "comma, semicolon or comment. For table constraints, send CREATE TABLE to execute."
    )


# --- Values ----------------------------------------------------------------------------------

PARAMS_HELP = "Pass params as a list for ? placeholders, or as an object for :name ones."


def require_unicode(text: str) -> str:
    if not text.isascii() and NOT_UTF8.search(text):
        raise ToolError("An argument is not valid UTF-8. Pass bytes as x'ff' or as base64.")
    return text


def bindable(value: object) -> object:
    """A JSON value as SQLite takes it. A BLOB goes in as it comes out."""
    match value:
        case {"base64": str(text)}:
            try:
                return base64.b64decode(text, validate=True)
            except ValueError as error:
                raise ToolError(f"params holds bad base64: {error}. Encode it again.") from None
        case list() | dict():
            raise ToolError(
                'A value in params must be text, a number, null or {"base64": "..."}. Pass JSON '
                "as text; for a list, write: x IN (SELECT value FROM json_each(?))."
            )
        case int() if not -(2**63) <= value < 2**63:
            raise ToolError("An integer in params is beyond 64 bits. Pass it as text.")
        case str():
            return require_unicode(value)
    return value


def cell(value: object) -> object:
    """A SQLite value as JSON can carry it, to a JavaScript client too."""
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        return str(value)
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode(), "bytes": len(value)}
    return value


def column_names(cursor: sqlite3.Cursor) -> list[str]:
    """The result's column names. A repeat becomes `name:1`, or the next number that is free."""
    given = [column[0] for column in cursor.description]
    names: dict[str, None] = {}
    taken = set(given)
    for name in given:
        if name in names:
            name = next(new for n in itertools.count(1) if (new := f"{name}:{n}") not in taken)
            taken.add(name)
        names[name] = None
    return list(names)


def records(columns: list[str], rows: Iterable[Sequence[object]]) -> Iterator[Result]:
    return (dict(zip(columns, map(cell, row), strict=True)) for row in rows)


# --- Schema ----------------------------------------------------------------------------------


def values(connection: Connection, sql: str, *params: object) -> list[Any]:
    return [row[0] for row in connection.execute(sql, params)]


def names_of(connection: Connection, *kinds: str) -> list[str]:
    """Names by kind: table, view, virtual, or shadow for the storage behind a virtual table."""
    listed = connection.execute("PRAGMA main.table_list")
    # A table that a virtual one names, as its content, is the user's whatever it is called.
    virtual = str(values(connection, "SELECT sql FROM sqlite_schema WHERE sql LIKE 'CREATE VIRT%'"))
    names = (
        name
        for _, name, kind, *_ in listed
        if ("table" if kind == "shadow" and name in virtual else kind) in kinds
    )
    return sorted((name for name in names if not name.startswith("sqlite_")), key=str.casefold)


def columns_of(connection: Connection, table: str) -> list[Result]:
    # A primary key with no index is the rowid, which is never null.
    sql = """SELECT name, type, dflt_value, pk, hidden, "notnull" OR pk AND NOT EXISTS (
                 SELECT 1 FROM pragma_index_list(:table) WHERE origin = 'pk')
             FROM pragma_table_xinfo(:table) WHERE hidden != 1"""
    generated = {2: {"generated": "virtual"}, 3: {"generated": "stored"}}
    rows = connection.execute(sql, {"table": table})
    return [
        {"name": name, "type": kind, "nullable": not required, "default": default}
        | {"primary_key": bool(key), **generated.get(hidden, {})}
        for name, kind, default, key, hidden, required in rows
    ]


def indexes_of(connection: Connection, table: str) -> list[Result]:
    sql = """SELECT i.name, s.sql, i."unique" FROM pragma_index_list(?) i
             LEFT JOIN sqlite_schema s ON s.name = i.name AND s.type = 'index' ORDER BY i.name"""
    columns = "SELECT coalesce(name, '<expression>') FROM pragma_index_info(?) ORDER BY seqno"
    return [
        {"name": name, "sql": create_sql, "unique": bool(unique)}
        | {"columns": values(connection, columns, name)}
        for name, create_sql, unique in connection.execute(sql, [table])
    ]


def foreign_keys_of(connection: Connection, table: str) -> list[Result]:
    # A key that names no parent columns means the parent's primary key.
    sql = """SELECT id, "table", on_update, on_delete, "from", coalesce("to", (
                 SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
             FROM pragma_foreign_key_list(?) k ORDER BY id DESC, seq"""
    keys: dict[int, Result] = {}
    for number, parent, on_update, on_delete, column, target in connection.execute(sql, [table]):
        actions = {"on_update": on_update, "on_delete": on_delete}
        key = keys.setdefault(number, {"columns": [], "table": parent, "references": []} | actions)
        key["columns"].append(column)
        key["references"].append(target)
    return list(keys.values())


def structure_of(connection: Connection, table: str) -> Result:
    try:
        columns = columns_of(connection, table)
    except sqlite3.OperationalError as error:
        if error_name(error) != "SQLITE_ERROR":
            raise
        # A broken view, or a virtual table whose module is not loaded.
        warn(f"The columns of {table} cannot be read: {error}. See its create_sql.")
        return {"columns": [], "indexes": [], "foreign_keys": []}
    if not columns:
        raise ToolError(f"no such table: {table}. {nearest_tables(connection, table)}")
    keys = foreign_keys_of(connection, table)
    return {"columns": columns, "indexes": indexes_of(connection, table), "foreign_keys": keys}


# --- Errors ----------------------------------------------------------------------------------

ONLY_READS = "query only reads. Send a change to execute, which needs --allow-writes."
NO_TABLES = "The database has no tables. Is db_path right? :memory:, the default, starts empty."

# By SQLite's name for the error, extended or primary.
ADVICE = {
    "SQLITE_BUSY": f"Another connection has held {{}} for over {LOCK_SECONDS} s. Try again later.",
    "SQLITE_CANTOPEN": "Check the permissions of {}, its folder and any -wal and -shm files.",
    "SQLITE_CONSTRAINT": "Change the values; describe_table shows the table's rules.",
    "SQLITE_CORRUPT": "{} is damaged. Restore it, or try .recover in the sqlite3 shell.",
    "SQLITE_FULL": "Free some space for {} and for temporary files, or write less.",
    "SQLITE_NOTADB": "{} is not SQLite, or is encrypted. Check db_path.",
    "SQLITE_READONLY": "Check that {} and its folder are writable. Attached files never are.",
    "SQLITE_READONLY_ROLLBACK": (
        "A write to {} was cut off, and undoing it needs write access. "
        "Read it once with --allow-writes, or in the sqlite3 shell."
    ),
    "SQLITE_TOOBIG": f"A value may be {MAX_VALUE_BYTES // 10**6} MB at most. Leave that one out.",
}
# By a pattern in the message, for errors whose name says nothing.
SQL_ADVICE = {
    "bindings? ": PARAMS_HELP,
    "already exists$": "Pick another name, or see that one with describe_table.",
    "^ambiguous column": "Put its table's name or alias before it.",
    "^no such function": "SELECT DISTINCT name FROM pragma_function_list lists them.",
    r'^near "(show|describe|\.|\\)"': "For the schema, call list_tables or describe_table.",
}
UNKNOWN_NAME = re.compile(r"(?:no such|has no) (table|view|column)(?::| named) (.*)", re.DOTALL)


def nearest(name: str, names: Iterable[str]) -> str:
    wanted = name.casefold()[:100]

    def likeness(other: str) -> float:
        other = other.casefold()
        return difflib.SequenceMatcher(None, wanted, other).ratio() + (wanted in other) / 2

    return ", ".join(heapq.nlargest(NEAREST_NAMES, dict.fromkeys(names), likeness))


def nearest_tables(connection: Connection, name: str) -> str:
    tables = nearest(name, names_of(connection, "table", "virtual", "view"))
    return f"Nearest tables: {tables}." if tables else NO_TABLES


def nearest_columns(connection: Connection, name: str, statement: Statement) -> str:
    """Looks in the tables that the statement names."""
    words = {unquote(token).casefold() for token in statement.tokens}
    columns: list[str] = []
    for table in names_of(connection, "table", "virtual", "view"):
        if table.casefold() in words:
            with suppress(sqlite3.OperationalError):  # A broken view has no columns.
                columns += values(connection, "SELECT name FROM pragma_table_xinfo(?)", table)
    if name in columns:
        return "That column exists: check the table name or alias that it goes with."
    return f"Nearest columns: {nearest(name, columns)}." if columns else "Check its spelling."


def name_advice(connection: Connection, kind: str, name: str, statement: Statement) -> str:
    name = name.strip('"').rpartition(".")[2]
    if not any(name.casefold() in unquote(token).casefold() for token in statement.tokens):
        return "A view, trigger or foreign key refers to it: see the sql column of sqlite_schema."
    if kind == "column":
        return nearest_columns(connection, name, statement)
    return nearest_tables(connection, name)


def error_name(error: sqlite3.Error) -> str:
    """Errors raised by the sqlite3 module itself have no name."""
    return getattr(error, "sqlite_errorname", "")


def explain(error: sqlite3.Error, database: "Database") -> str:
    if reason := CALL.get().stopped:  # The deadline, or an authorizer's refusal.
        return reason
    name, cause = error_name(error), str(error).rstrip(".")
    if name == "SQLITE_INTERRUPT":  # The sqlite3 module swallows Ctrl-C in a callback.
        raise KeyboardInterrupt
    if advice := ADVICE.get(name) or ADVICE.get("_".join(name.split("_")[:2])):
        return f"{cause}. {advice.format(database)}"
    fitting = (text for pattern, text in SQL_ADVICE.items() if re.search(pattern, cause, re.I))
    return f"{cause}. {next(fitting, f'Check the SQL against SQLite {sqlite3.sqlite_version}.')}"


def misquoted(connection: Connection, statement: Statement) -> str | None:
    """SQLite takes a misspelt "name" for text. Compile it as `name`, which it does not."""
    quoted = {token: quote(unquote(token), "`") for token in statement.tokens if token[0] == '"'}
    if not quoted or statement.verb == "PRAGMA":
        return None
    strict = TOKEN.sub(lambda match: quoted.get(match[0], match[0]), statement.sql)
    try:
        connection.execute(f"EXPLAIN {strict}", statement.params).close()
    except sqlite3.Error as error:
        name = str(error).removeprefix("no such column: ")
        if quote(name) in quoted:
            columns = nearest_columns(connection, name, statement)
            return f"no such column: {quote(name)}. {columns} Text takes single quotes."
    return None


def start(connection: Connection, statement: Statement) -> sqlite3.Cursor:
    """Start the caller's statement. An unknown name fails with the nearest known ones."""
    CALL.get().check()
    try:
        return connection.execute(statement.sql, statement.params)
    except sqlite3.OperationalError as error:
        if unknown := UNKNOWN_NAME.search(str(error)):
            advice = name_advice(connection, unknown[1], unknown[2], statement)
            raise ToolError(f"{error}. {advice}") from None
        raise


# --- Databases -------------------------------------------------------------------------------

# Unlike a plain :memory: database, this one is shared and locked between connections as a file is.
MEMORY_URI = "file:/mcp-sqlite-server?vfs=memdb"
FILE_VFS = "win32" if os.name == "nt" else "unix"


@dataclass
class Options:
    db_path: str = ""
    allow_writes: bool = False

    @property
    def writable(self) -> bool:
        return self.allow_writes or os.environ.get(WRITES_VARIABLE, "").lower() in ("true", "1")


OPTIONS = Options()


@cache
def keep_memory() -> Connection:
    """The in-memory database lives as long as one connection to it does."""
    return sqlite3.connect(MEMORY_URI, uri=True)


def probe(uri: str) -> str:
    """Open a database, read its header and close it. Returns the name of the error, if any.

    Only SQLite may open the file: closing any other handle would drop this process's locks.
    """
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error_name(error)
    return ""


@dataclass(frozen=True)
class Database:
    """A file, which need not exist yet, or with no path the server's in-memory database."""

    path: Path | None

    @classmethod
    def at(cls, db_path: str | None) -> "Database":
        text = db_path or OPTIONS.db_path or MEMORY
        if text == MEMORY:
            keep_memory()
            return cls(None)
        path = Path(os.path.realpath(os.path.expanduser(text)))
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "not a regular file"
            raise ToolError(f"{path} is {kind}. Pass the path of a database file.")
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for empty.
            raise ToolError(ADVICE["SQLITE_NOTADB"].format(path))
        return cls(path)

    def __str__(self) -> str:
        return str(self.path or MEMORY)

    def uri(self, mode: Literal["ro", "rw"]) -> str:
        base = f"{existing_path(str(self)).as_uri()}?vfs={FILE_VFS}" if self.path else MEMORY_URI
        return f"{base}&mode={mode}"

    def beside(self, suffix: str) -> int | None:
        """The size of a file that SQLite keeps beside the database, if it is there."""
        with suppress(OSError):
            return os.path.getsize(f"{self.path}{suffix}") if self.path else None
        return None

    def is_sealed_wal(self) -> bool:
        """Whether this is a WAL database that nobody has open and that we cannot write."""
        if not self.path or all(os.access(p, os.W_OK) for p in (self.path, self.path.parent)):
            return False
        needs_locks = probe(self.uri("ro") + "&nolock=1") == "SQLITE_CANTOPEN"
        return needs_locks and self.beside("-wal") is None

    @contextmanager
    def read_only_uri(self) -> Iterator[str]:
        """A URI that cannot write. What needs write access is left to a probe with no SQL."""
        if OPTIONS.writable and self.beside("-journal"):
            probe(self.uri("rw"))  # Undoes a write that was killed.
        try:
            yield self.uri("ro") + ("&immutable=1" if self.is_sealed_wal() else "")
        finally:
            if self.beside("-wal") == 0:
                probe(self.uri("rw"))  # Removes the -wal and -shm files that reading made.


@contextmanager
def connected(database: Database, uri: str) -> Iterator[Connection]:
    """A connection for one call, so that no state or lock outlives it. Closing rolls back."""
    call = CALL.get()

    def interrupt() -> None:
        with suppress(sqlite3.ProgrammingError):  # It has just been closed.
            connection.interrupt()

    try:
        connection = sqlite3.connect(
            uri, timeout=LOCK_SECONDS, isolation_level=None, cached_statements=0, uri=True
        )
        with closing(connection), call.on_stop(interrupt):
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            # Catches a stop that came between statements, and lets signal handlers run.
            connection.set_progress_handler(lambda: bool(call.stopped), POLL_INSTRUCTIONS)
            connection.execute("PRAGMA schema_version")  # Even SELECT 1 fails on a bad file.
            yield connection
    except sqlite3.Error as error:
        raise ToolError(explain(error, database)) from None
    except UnicodeDecodeError:
        raise ToolError(f"A name in {database} is not UTF-8. Select the other columns.") from None


def refuse(reason: str) -> int:
    """An authorizer cannot raise, so it stops the call, which carries the reason."""
    CALL.get().stop(reason)
    return sqlite3.SQLITE_DENY


# --- Reading ---------------------------------------------------------------------------------

# A PRAGMA with no argument reads, and one with an argument writes, except for these.
ACTING_PRAGMAS = {"incremental_vacuum", "optimize", "shrink_memory", "wal_checkpoint"}
TABLE_PRAGMAS = {"foreign_key_list", "index_list", "table_info", "table_list", "table_xinfo"}
LOOKUP_PRAGMAS = TABLE_PRAGMAS | {"index_info", "index_xinfo"}
CHECK_PRAGMAS = {"foreign_key_check", "integrity_check", "quick_check"}


@cache
def known_pragmas() -> list[str]:
    with closing(sqlite3.connect(MEMORY)) as connection:
        return values(connection, "PRAGMA pragma_list")


def pragma_reads(name: str, argument: str | None) -> bool:
    if argument is None:
        return name not in ACTING_PRAGMAS
    return name in LOOKUP_PRAGMAS or name in CHECK_PRAGMAS


def authorize_any(action: int, first: str | None, second: str | None) -> int:
    if action == sqlite3.SQLITE_FUNCTION and second == "fts3_tokenizer":
        return refuse("fts3_tokenizer takes raw pointers and is turned off. Use FTS5.")
    if action == sqlite3.SQLITE_PRAGMA and (name := str(first).lower()) not in known_pragmas():
        return refuse(f"no such pragma: {name}. Nearest: {nearest(name, known_pragmas())}.")
    return sqlite3.SQLITE_OK


def authorize_read(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Deny what mode=ro lets through. It cannot allow SELECT alone: FTS and R-tree ask for more."""
    verdict = authorize_any(action, first, second)
    if action == sqlite3.SQLITE_ATTACH:
        return refuse(f"ATTACH and VACUUM can write, and {ONLY_READS}")
    if action == sqlite3.SQLITE_PRAGMA and not pragma_reads(str(first).lower(), second):
        return refuse(f"This PRAGMA {first} makes a change, and {ONLY_READS}")
    return verdict


@contextmanager
def reading(database: Database) -> Iterator[Connection]:
    """A connection that cannot write. No one of its four guards is enough alone."""
    with database.read_only_uri() as uri, connected(database, uri) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.set_authorizer(authorize_read)
        try:
            yield connection
        except sqlite3.OperationalError as error:
            if error_name(error) == "SQLITE_READONLY":
                raise ToolError(ONLY_READS) from None
            raise


def warn_of_unknown_table(connection: Connection, statement: Statement) -> None:
    """PRAGMA table_info and its kin answer a misspelt name with no rows and no error."""
    for word, argument in zip(statement.tokens, statement.tokens[2:], strict=False):
        is_name = statement.pragma or argument.startswith("'")
        if is_name and word.lower().removeprefix("pragma_") in TABLE_PRAGMAS:
            name = unquote(argument)
            if not columns_of(connection, name):
                warn(f"no such table: {name}. {nearest_tables(connection, name)}")


# --- Writing ---------------------------------------------------------------------------------

# Other settings would end with the call, outlive a rollback or damage the file.
WRITING_PRAGMAS = {
    "application_id",
    "case_sensitive_like",
    "defer_foreign_keys",
    "foreign_keys",
    "legacy_alter_table",
    "optimize",
    "recursive_triggers",
    "user_version",
}
LONE_PRAGMAS = {"incremental_vacuum", "journal_mode", "wal_checkpoint"}
ROW_VERBS = {"DELETE", "INSERT", "REPLACE", "UPDATE", "WITH"}
WRITERS: dict[Database, threading.Lock] = {}


def authorize_write(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Keep a script inside the call's one transaction."""
    name = str(first).lower()
    if action == sqlite3.SQLITE_TRANSACTION:
        if name == "rollback":
            return refuse("ROLLBACK undid the whole call. To try a change out, pass dry_run.")
        warn("BEGIN and COMMIT were ignored: each call is one transaction.")
        return sqlite3.SQLITE_IGNORE
    if action == sqlite3.SQLITE_DETACH:  # It would fail before the commit. Closing detaches.
        return sqlite3.SQLITE_IGNORE
    is_setting = action == sqlite3.SQLITE_PRAGMA and not pragma_reads(name, second)
    if not is_setting or name in WRITING_PRAGMAS or name not in known_pragmas():
        return authorize_any(action, first, second)
    advice = "send it alone" if name in LONE_PRAGMAS else "set it in the sqlite3 shell"
    warn(f"PRAGMA {name} was ignored: {advice}.")
    return sqlite3.SQLITE_IGNORE


@contextmanager
def turn_to_write(database: Database) -> Iterator[None]:
    """Queue this server's writers, where SQLite would have them poll and give up."""
    lock = WRITERS.setdefault(database, threading.Lock())
    while not lock.acquire(timeout=0.05):
        CALL.get().check()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def new_file(database: Database) -> Iterator[str]:
    """The URI of a new, empty file, which stays only if it is filled without an error."""
    if not database.path or database.path.exists():
        raise ToolError(f"{database} already exists. Name a new file.")
    database.path.touch(0o644, exist_ok=False)
    try:
        yield database.uri("rw")
    except BaseException:
        database.path.unlink()
        raise


@contextmanager
def draft_of(database: Database, path: Path, dry_run: bool) -> Iterator[Connection]:
    """Build a new database in SQLite's unnamed temporary file, which not even a kill leaves."""
    existing_path(str(path.parent))
    missing = f"{path} does not exist. Check db_path, or start a new database with CREATE."
    with connected(database, "") as draft:
        try:
            yield draft
        except ToolError as error:
            raise ToolError(f"{error} {missing}") from None
        if not values(draft, "SELECT 1 FROM sqlite_schema"):
            raise ToolError(missing)
        if not dry_run:
            with new_file(database) as uri, connected(database, uri) as target:
                draft.backup(target, pages=1_000, progress=lambda *_: CALL.get().check())
    warn(f"{path} did not exist, and {'would be' if dry_run else 'was'} created.")


def writing(database: Database, dry_run: bool) -> AbstractContextManager[Connection]:
    if database.path and not database.path.exists():
        return draft_of(database, database.path, dry_run)
    return connected(database, database.uri("rw"))


def redirected(connection: Connection, statement: Statement, place: int) -> tuple[Database, str]:
    """The file that ATTACH or VACUUM INTO names at `place`, and the SQL with a ? there."""
    tokens = statement.tokens.copy()
    if len(tokens) <= -place or tokens[place - 1].upper() not in ("ATTACH", "DATABASE", "INTO"):
        raise ToolError("Write ATTACH 'file' AS name, or VACUUM INTO 'file'.")
    (name,) = connection.execute(f"SELECT {tokens[place]}", statement.params).fetchone()
    if not name or not isinstance(name, str) or "\0" in name:
        raise ToolError(f"{name!r} is not a file name. For scratch data, use CREATE TEMP TABLE.")
    tokens[place] = "?"
    return Database.at(name), " ".join(tokens)


def broken_keys(connection: Connection) -> Counter[tuple[str, str]]:
    """How many rows lack their parent, by child and parent table."""
    rows = connection.execute("PRAGMA main.foreign_key_check")
    return Counter((child, parent) for child, _, parent, _ in rows)


def suspends_keys(connection: Connection, script: list[Statement]) -> bool:
    """Whether the script turns foreign key checks off, or puts them off.

    PRAGMA foreign_keys runs here because SQLite ignores it in a transaction, which would let the
    DROP TABLE of a table rebuild cascade to the table's children.
    """
    for statement in script:
        if statement.pragma == "foreign_keys":
            start(connection, statement).close()
            if values(connection, "PRAGMA foreign_keys") == [0]:
                warn("Foreign keys were off for this call only, and were checked at its end.")
                return True
    return any(statement.pragma == "defer_foreign_keys" for statement in script)


def defers_keys(connection: Connection, script: list[Statement]) -> bool:
    in_schema = values(
        connection, "SELECT 1 FROM sqlite_schema WHERE sql LIKE '%initially%deferred%'"
    )
    return bool(in_schema) or any(statement.has("DEFERRED") for statement in script)


@contextmanager
def transaction(connection: Connection, script: list[Statement], dry_run: bool) -> Iterator[None]:
    """All or nothing. Foreign keys are checked here wherever the commit will not check them."""
    connection.execute("PRAGMA foreign_keys = ON")
    unchecked = suspends_keys(connection, script) or (dry_run and defers_keys(connection, script))
    connection.execute("BEGIN IMMEDIATE")
    before = Counter[tuple[str, str]]()
    if unchecked:
        with suppress(sqlite3.OperationalError):  # A key that the script is about to mend.
            before = broken_keys(connection)
    connection.set_authorizer(authorize_write)
    yield
    connection.set_authorizer(None)
    if unchecked and (after := broken_keys(connection)).total() > before.total():
        child, parent = min(after - before)
        raise ToolError(f"FOREIGN KEY constraint failed: rows of {child} need rows in {parent}.")
    if values(connection, "SELECT 1 FROM sqlite_temp_schema"):
        warn("TEMP objects last only for the call that creates them.")
    CALL.get().check()
    if not dry_run:
        connection.commit()


@dataclass
class Outcome:
    """What a script has done so far. `rows` is as much as a reply holds of `row_count` rows."""

    affected_rows: int = 0
    indirect_rows: int = 0
    drop_cascaded: bool = False
    last_insert_id: int | None = None
    rows: list[Result] | None = None
    row_count: int = 0


def keep_rows(cursor: sqlite3.Cursor, outcome: Outcome) -> None:
    if outcome.rows:
        warn("results has the rows of the last statement that returns rows, and no others.")
    counter = itertools.count()
    rows = (row for row, _ in zip(cursor, counter, strict=False))
    outcome.rows = paged("rows", records(column_names(cursor), rows), 0, 0)["rows"]
    deque(rows, maxlen=0)  # A statement checks its constraints when it ends.
    outcome.row_count = next(counter)


def run_statement(connection: Connection, statement: Statement, outcome: Outcome) -> None:
    if problem := misquoted(connection, statement):
        raise ToolError(problem)
    counters = "SELECT total_changes(), last_insert_rowid(), changes()"
    total_before, rowid_before, _ = connection.execute(counters).fetchone()
    cursor = start(connection, statement)
    if cursor.description:
        keep_rows(cursor, outcome)
    total, rowid, direct = connection.execute(counters).fetchone()
    changed = total - total_before
    if statement.verb in ROW_VERBS and changed:
        outcome.affected_rows += direct
        outcome.indirect_rows += changed - direct
        outcome.last_insert_id = rowid if rowid != rowid_before else outcome.last_insert_id
    elif statement.verb == "DROP" and changed:  # It deletes its rows first.
        outcome.indirect_rows += changed - direct
        outcome.drop_cascaded |= changed > direct
    elif statement.verb == "ALTER" and statement.has("RENAME") and outcome.drop_cascaded:
        raise ToolError(
            "This rebuilds a table, but its DROP TABLE cascades to rows of other tables. "
            "To keep them, begin the call with PRAGMA foreign_keys = OFF."
        )


def runs_alone(statement: Statement) -> bool:
    """Whether the statement needs to be outside a transaction. Each such is atomic itself."""
    return statement.verb == "VACUUM" or statement.pragma in LONE_PRAGMAS


def run_alone(database: Database, statement: Statement) -> Outcome:
    outcome = Outcome()
    with connected(database, database.uri("rw")) as connection:
        if statement.has("INTO"):
            copy, sql = redirected(connection, statement, -1)
            with new_file(copy) as uri:
                connection.execute(sql, [uri])
        elif statement.pragma == "incremental_vacuum":
            connection.executescript(statement.sql)  # Python 3.11's execute frees only one page.
        else:
            run_statement(connection, statement, outcome)
    asked = unquote(statement.tokens[-1 - (statement.tokens[-1] == ")")]).lower()
    if outcome.rows and outcome.rows[0].get("journal_mode", asked) != asked != "journal_mode":
        warn(f"The journal mode did not become {asked}. Try WAL or DELETE, on a file.")
    return outcome


def run_together(database: Database, script: list[Statement], dry_run: bool) -> Outcome:
    outcome = Outcome()
    with (
        ExitStack() as attached,
        writing(database, dry_run) as connection,
        transaction(connection, script, dry_run),
    ):
        for number, statement in enumerate(script, 1):
            try:
                if statement.verb == "VACUUM":
                    raise ToolError("VACUUM cannot be undone. Send it alone, without dry_run.")
                if statement.verb == "ATTACH":  # Read-only: a commit to two files is not atomic.
                    other, sql = redirected(connection, statement, -3)
                    connection.execute(sql, [attached.enter_context(other.read_only_uri())])
                else:
                    run_statement(connection, statement, outcome)
            except (sqlite3.Error, ToolError) as error:
                cause = explain(error, database) if isinstance(error, sqlite3.Error) else error
                place = f"Statement {number} of {len(script)}: " if len(script) > 1 else ""
                raise ToolError(f"{place}{cause}") from None
    return outcome


def run_script(db_path: str | None, script: list[Statement], dry_run: bool = False) -> Outcome:
    if not OPTIONS.writable:
        raise ToolError(
            "Writing is off. The user can turn it on with --allow-writes or "
            f"{WRITES_VARIABLE}=true. To read, use query."
        )
    database = Database.at(db_path)
    try:
        with turn_to_write(database):
            if len(script) == 1 and runs_alone(script[0]) and not dry_run:
                outcome = run_alone(database, script[0])
            else:
                outcome = run_together(database, script, dry_run)
    except ToolError as error:
        raise ToolError(f"{error} Nothing was changed.") from None
    if not db_path and not OPTIONS.db_path:
        warn("This is the in-memory database, lost on exit. Pass db_path to write to a file.")
    return outcome


# --- Terminal output -------------------------------------------------------------------------


def show_cell(value: object) -> str:
    if isinstance(value, dict):
        return f"<{value['bytes']} bytes>"
    return "NULL" if value is None else str(value).replace("\n", r"\n").replace("\t", r"\t")


def width_of(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def show_table(columns: list[str], rows: list[Result]) -> str:
    head, *body = [list(map(show_cell, row)) for row in [columns, *map(dict.values, rows)]]
    # A longer value is shown whole, and pushes along only its own line.
    widths = [min(max(map(width_of, texts)), 60) for texts in zip(head, *body, strict=True)]
    lines = [
        "  ".join(
            text + " " * (width - width_of(text)) for text, width in zip(row, widths, strict=True)
        )
        for row in [head, ["-" * width for width in widths], *body]
    ]
    return "\n".join(line.rstrip() for line in lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_query(result: Result) -> str:
    table = show_table(result["columns"], result["results"])
    return f"{table}\n({counted(result['row_count'], 'row')})"


def show_execute(result: Result) -> str:
    rows = result.get("results")
    lines = [show_table(list(rows[0]), rows)] if rows else []
    verb = "would change" if result.get("dry_run") else "changed"
    summary = f"{counted(result['affected_rows'], 'row')} {verb}"
    if result["last_insert_id"] is not None:
        summary += f", last insert id {result['last_insert_id']}"
    return "\n".join([*lines, summary])


def show_tables(result: Result) -> str:
    return "\n".join([*result["tables"], *(f"{view} (view)" for view in result["views"])])


def show_description(result: Result) -> str:
    keys = ["name", "type", "nullable", "default", "primary_key"]
    table = show_table(keys, [{key: column[key] for key in keys} for column in result["columns"]])
    definitions = [result["create_sql"], *(index["sql"] for index in result["indexes"])]
    return "\n".join([table, "", *(f"{sql};" for sql in definitions if sql)])


# --- Tools -----------------------------------------------------------------------------------

DbPath = Annotated[str | None, "SQLite file, or :memory:. Omit it for the server's default."]
TableName = Annotated[str, "The name as it is, without SQL quotes."]
Bindings = Annotated[
    Params | None,
    'A JSON list for ? placeholders, or an object for :name ones. A BLOB is {"base64": "..."}.',
]


class Column(TypedDict):
    name: Annotated[str, "The name as it is, without SQL quotes."]
    type: Annotated[str, "Such as INTEGER, TEXT, REAL or BLOB."]
    constraints: NotRequired[Annotated[str, "Such as PRIMARY KEY, or NOT NULL DEFAULT 0."]]


server = Server(
    "mcp-sqlite-server",
    "Query SQLite databases. Explore with list_tables and describe_table, then read with query.",
)


@server.options
def configure(
    db_path: Annotated[str, "The database to use when none is named; else :memory:."] = "",
    allow_writes: Annotated[bool, f"Turn writing on, as {WRITES_VARIABLE}=true does."] = False,
) -> None:
    if sqlite3.sqlite_version_info < (3, 37):
        raise ToolError("This Python's SQLite is older than 3.37. Set UV_MANAGED_PYTHON=1.")
    OPTIONS.db_path, OPTIONS.allow_writes = db_path, allow_writes
    mode = "on" if OPTIONS.writable else "off"
    server.instructions += f" The default database is {db_path or MEMORY}. Writing is {mode}."


@server.tool(
    "query",
    "query",
    "db_path",
    example="'SELECT * FROM users WHERE id = ?' app.db --params '[7]'",
    show=show_query,
    deadline=DEADLINE,
)
def query(
    query: Annotated[str, "One SQL statement that only reads."],
    db_path: DbPath = None,
    params: Bindings = None,
    limit: Limit = DEFAULT_ROWS,
    offset: Offset = 0,
) -> Result:
    """Read from a SQLite database with one statement: SELECT, WITH, VALUES, EXPLAIN or a reading
    PRAGMA. FTS5, R-tree and JSON functions work. It can never write; for that use execute. If you
    do not know the schema, call list_tables and describe_table first.

    Rows come as {column: value}. A BLOB is {base64, bytes}; an integer beyond 2^53 is a string.
    Select only the columns you need, and use ORDER BY when you page.
    """
    statement, *others = parse(query, params)
    if others:
        raise ToolError(f"query takes one statement, not {len(others) + 1}. Send each by itself.")
    with reading(Database.at(db_path)) as connection:
        if problem := misquoted(connection, statement):
            warn(f"{problem} SQLite took this name for text.")
        with closing(start(connection, statement)) as cursor:
            if not cursor.description:
                raise ToolError(ONLY_READS)
            columns = column_names(cursor)
            rows = records(columns, islice(cursor, offset, None))
            page = paged("results", rows, offset, limit, row_count=0, columns=columns)
        page["row_count"] = len(page["results"])
        if not page["results"] and offset:
            warn(f"No rows are left at offset {offset}. Start again from 0.")
        elif not page["results"]:
            warn_of_unknown_table(connection, statement)
        elif page["row_count"] == 1 and CALL.get().room(page) < 0:
            warn("The row is too long for one reply. Select fewer columns, or parts with substr().")
    return page


@server.tool(
    "execute",
    "query",
    "db_path",
    example="'DELETE FROM users WHERE id = 7' app.db --allow-writes --dry-run",
    show=show_execute,
    deadline=DEADLINE,
    effect="changes",
)
def execute(
    query: Annotated[str, "One SQL statement, or several with semicolons between them."],
    db_path: DbPath = None,
    params: Bindings = None,
    dry_run: Annotated[bool, "Report the effect, then roll back."] = False,
) -> Result:
    """Change a SQLite database: INSERT, UPDATE, DELETE, CREATE, ALTER, DROP and the rest. The
    server must run with --allow-writes. To only read, use query.

    Each call is one transaction, all or nothing, so leave out BEGIN and COMMIT. Foreign keys are
    enforced. RETURNING rows come back as results. CREATE makes the file if it is missing. Send
    VACUUM or PRAGMA journal_mode alone. An ATTACHed file is read-only. Check a risky change with
    dry_run first. DROP TABLE cascades to child rows: to rebuild a table, begin with
    PRAGMA foreign_keys = OFF.
    """
    outcome = run_script(db_path, parse(query, params), dry_run)
    result = {
        "success": True,
        "affected_rows": outcome.affected_rows,
        "last_insert_id": cell(outcome.last_insert_id),
    } | ({"dry_run": True} if dry_run else {})
    if outcome.indirect_rows:
        others = counted(outcome.indirect_rows, "more row")
        warn(f"Triggers, foreign key actions or virtual tables changed {others}.")
    if outcome.rows is None:
        return result
    if len(paged("results", outcome.rows, 0, 0, **result)["results"]) < outcome.row_count:
        # No next_offset: asking again would write again.
        warn(f"results has the first of {outcome.row_count} rows. Read the rest with query.")
        result["truncated"] = True
    return result | {"results": paged("results", outcome.rows, 0, 0, **result)["results"]}


@server.tool("list-tables", "db_path", example="app.db", show=show_tables, deadline=DEADLINE)
def list_tables(db_path: DbPath = None, offset: Offset = 0) -> Result:
    """List the tables and views of a SQLite database by name. Start here with a database you do
    not know. SQLite's own tables and the storage behind virtual tables are left out.
    """
    with reading(Database.at(db_path)) as connection:
        tables, views = names_of(connection, "table", "virtual"), names_of(connection, "view")
    if not tables and not views:
        warn(NO_TABLES)
    page = paged("tables", (tables + views)[offset:], offset, 0, count=len(tables), views=[])
    names, first_view = page["tables"], max(len(tables) - offset, 0)
    return page | {"tables": names[:first_view], "views": names[first_view:]}


@server.tool(
    "describe-table",
    "table_name",
    "db_path",
    example="users app.db",
    show=show_description,
    deadline=DEADLINE,
)
def describe_table(table_name: TableName, db_path: DbPath = None) -> Result:
    """Show the columns, indexes, foreign keys and CREATE statement of one table or view. Use it
    before writing SQL, to learn the column names and how tables join.
    """
    sql = "SELECT name, sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    with reading(Database.at(db_path)) as connection:
        found = connection.execute(sql, [require_unicode(table_name)]).fetchone()
        name, create_sql = found or (table_name, None)
        return {"table_name": name, **structure_of(connection, name), "create_sql": create_sql}


@server.tool(
    "create-table",
    "table_name",
    "columns",
    "db_path",
    example="""users '[{"name": "id", "type": "INTEGER"}]' app.db --allow-writes""",
    show=lambda result: f"{result['sql']};",
    deadline=DEADLINE,
    effect="adds",
)
def create_table(
    table_name: TableName,
    columns: Annotated[list[Column], "A JSON list of {name, type, constraints}, in order."],
    db_path: DbPath = None,
) -> Result:
    """Create a table from a list of columns, and the database file if it is missing. The server
    must run with --allow-writes. For a key over several columns, STRICT, WITHOUT ROWID or a
    virtual table, send CREATE TABLE to execute instead.
    """
    if not table_name or not columns or not all(column["name"] for column in columns):
        raise ToolError("Give the table a name and at least one column, each with a name.")
    sql = f"CREATE TABLE {quote(table_name)} ({', '.join(map(column_sql, columns))})"
    run_script(db_path, parse(sql))
    return {"success": True, "table_name": table_name, "sql": sql}


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
