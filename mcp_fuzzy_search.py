#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3", "pymupdf>=2.2,<3"]
# ///
"""An MCP server that searches text and reads documents, with ripgrep, fzf and PyMuPDF.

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
from base64 import b64decode
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial, wraps
from hashlib import sha256
from html import escape
from itertools import accumulate, chain, filterfalse, groupby, islice, pairwise, takewhile
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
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

MAX_CONTEXT_LINES = 100
MAX_ARGUMENT_CHARS = 30_000  # Windows allows 32,767 on a command line.
MAX_PREFILTER_CHARS = 40  # Of a term. More would only slow rg down.
MAX_EXTRACTED_CHARS = 200_000_000
MAX_PAGES_CHARS = 10_000
MAX_OCR_CHARS = 200  # A page with a picture and more text than this is not worth OCR.
MIN_CONTENTS_LINES = 10  # So many rows of dots make a page of contents.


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


# --- Choosing files with rg ------------------------------------------------------------------


RG_FLAGS = """-i --ignore-case, -s --case-sensitive, -S --smart-case, -F --fixed-strings,
    -w --word-regexp, -x --line-regexp, -v --invert-match, -t --type=, -T --type-not=, -g --glob=,
    --iglob=, --type-list, --hidden, --no-ignore, -u --unrestricted, -L --follow, -d --max-depth=,
    --max-filesize=, -A --after-context=, -B --before-context=, -C --context=, --column,
    -o --only-matching, -l --files-with-matches, -c --count, -U --multiline, -P --pcre2"""
RG_CASES: dict[str, Case] = {
    "--ignore-case": "ignore",
    "--case-sensitive": "respect",
    "--smart-case": "smart",
}
RG_KINDS: dict[str, Kind] = {
    "--line-regexp": "equal",
    "--word-regexp": "word",
    "--fixed-strings": "exact",
}
PACKED_ENDINGS = (".pdf", ".docx", ".pptx", ".odt", ".epub")  # Text that rg cannot see.
TEST_FILES = "{test,tests,conftest,test_*,*[._-]test,*[._-]tests,*[._]spec,*Test,*Tests}.*"
RG = ("--no-config", "--no-mmap", "--null", "--with-filename", f"--type-add=test:{TEST_FILES}")


@dataclass(frozen=True)
class Scope:
    """The files that a search covers. Paths are relative to `root`."""

    root: Path
    rules: Sequence[str] = ()  # How to walk.
    choices: Sequence[Sequence[str]] = ((),)  # Sets of types or globs, which must all hold.
    named: Sequence[str] | None = None  # These files, in place of a walk.

    def run(self, *args: str, feed: bytes = b"") -> Iterator[bytes]:
        """Run rg with the first choice, as a glob overrules all else. `covers` has the rest."""
        if self.named is None:
            walk = [*self.choices[0], *self.rules, "./"]
            yield from output("rg", [*RG, *args, *walk], self.root, feed)
        for batch in batches(self.named or []):
            yield from output("rg", [*RG, *args, *batch], self.root, feed)

    def only(self, paths: Sequence[str]) -> "Scope":
        return Scope(self.root, named=paths)

    def files(self, *args: str, feed: bytes = b"") -> Iterator[str]:
        """The files that rg lists: all of them, unless `args` ask for those that match."""
        paths = (path[2:] for path in records(self.run(*args or ["--files"], feed=feed)))
        return filter(self.covers, paths) if self.choices[1:] else paths

    @cached_property
    def covers(self) -> Callable[[str], bool]:
        if not self.choices[1:]:
            return bool
        return set(replace(self, choices=self.choices[1:]).files()).__contains__

    def explain_no_match(self) -> None:
        files = sorted_paths(self.files())
        if document := next((f for f in files if f.lower().endswith(PACKED_ENDINGS)), None):
            warn(f"For documents such as {self.root / document}, use fuzzy_search_documents.")
        if not files:
            warn(
                f"No file under {self.root} was searched. Check the file filters, such as "
                'file_pattern="*.py". Hidden and ignored files are skipped unless asked for.'
            )


def batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Paths as arguments, as many at a time as a command line holds."""
    ends = accumulate(len(path) + 3 for path in paths)
    for _, batch in groupby(zip(ends, paths, strict=True), lambda p: p[0] // MAX_ARGUMENT_CHARS):
        yield [f"./{path}" for _, path in batch]


def new_scope(root: Path, flags: Sequence[tuple[str, str]] = (), file_pattern: str = "") -> Scope:
    """A scope from rg's flags, and `--exclude`, which holds whatever other globs say."""
    if root.is_file():
        return Scope(root.parent, named=[root.name])

    def given(*names: str) -> list[str]:
        return flag_words(flag for flag in flags if flag[0] in names)

    level = len(given("--unrestricted"))
    hidden, no_ignore = bool(given("--hidden")) or level > 1, bool(given("--no-ignore") or level)
    rules = given("--follow", "--max-depth", "--max-filesize") + ["--binary"] * (level > 2)
    globs = globs_in(file_pattern, root)
    rules += [f"--glob={glob}" for glob in globs if glob[0] == "!"]
    rules += [f"--glob=!{glob}" for flag, glob in flags if flag == "--exclude"]
    rules += walk_flags(root, hidden, no_ignore, "--glob=!")
    # The last type that fits a file decides, so `-T test -t py` would keep the tests.
    choices = list(
        filter(None, [given("--glob", "--iglob"), given("--type") + given("--type-not")])
    )
    wanted = [f"--glob={glob}" for glob in globs if glob[0] != "!"]
    # Even an empty choice after `wanted` keeps it from overruling the ignore files.
    return Scope(root, rules, [wanted] * bool(wanted) + (choices or [[]]))


def file_types() -> dict[str, list[str]]:
    listing = records(output("rg", [*RG, "--type-list"]), "\n")
    return {name: globs.split(", ") for name, _, globs in (t.partition(": ") for t in listing)}


# --- Fuzzy search of lines -------------------------------------------------------------------
# rg passes the lines that could match, `Query.judge` decides, and fzf ranks.

Line = tuple[str, str, str]  # Path, number and text.
RG_LINE = re.compile(r"\./([^\0]*)\0(\d+):(.*)\n")
RG_BINARY = re.compile(r"(?s)(.*?): (WARNING: stopped searching binary|binary file matches).*?\n")
RG_OMITTED = "[Omitted long matching line]"
RG_EDGES = {
    "boundary": (r"(?:^|(?-u:[^a-zA-Z0-9]))", r"(?:$|(?-u:[^a-zA-Z0-9]))"),
    "word": (r"(?:^|(?-u:\W))", r"(?:$|(?-u:\W))"),
    "prefix": (r"^\s*", ""),
    "suffix": ("", r"\p{M}*\s*$"),
    "equal": (r"^\s*", r"\p{M}*\s*$"),
}


def prefilter(group: Group, fit: Fit) -> bytes:
    """rg patterns, one a line, that pass every line in which a term of `group` could match."""

    def escaped(text: str) -> str:
        return "".join(rf"\x{{{ord(char):x}}}" for char in text)

    def one_of(letters: str) -> str:
        # The text may have its accents decomposed. After a plain letter, the gap takes them.
        forms = {normalize("NFD", c) for c in letters if not letters[0].isascii()} - set(letters)
        return f"(?:{'|'.join([f'[{escaped(letters)}]', *map(escaped, sorted(forms))])})"

    def pattern(term: Term) -> str:
        gap = "(?-u:.)*" if term.kind == "fuzzy" else r"(?-u:[\x80-\xff])*"
        letters = term.letters(fit)[:MAX_PREFILTER_CHARS]
        before, after = RG_EDGES.get(term.kind, ("", ""))
        body = ("" if fit == "verbatim" else gap).join(map(one_of, letters))
        return before + body + after * (len(term.text) <= MAX_PREFILTER_CHARS)

    return ("\n".join(map(pattern, group)) + "\n").encode()


def rg_lines(scope: Scope, patterns: bytes, ordered: bool) -> Iterator[tuple[str, Iterator[Line]]]:
    """The lines that rg finds, file by file."""

    def without_notices(text: str) -> str:
        while notice := RG_BINARY.match(text):
            if scope.named is None or len(scope.named) == 1:
                warn(
                    f"{scope.root / notice[1]} is binary. To search all of it, use search_keyword."
                )
            text = text[notice.end() + 2 :]
        return text

    def parsed() -> Iterator[list[Line]]:
        args = ["--line-number", f"--max-columns={MAX_TEXT_BYTES}", "--file=-"]
        pending = bytearray()
        for chunk in scope.run(*args, *["--sort=path"] * ordered, feed=patterns):
            pending += chunk
            # A path may hold a newline, so only one that follows a NUL ends a line.
            last = pending.rfind(b"\0", 0, pending.rfind(b"\n")) if b"\n" in chunk else -1
            if last >= 0:
                cut = pending.index(b"\n", last) + 1
                yield RG_LINE.findall(pending[:cut].decode("utf-8", "surrogateescape"))
                del pending[:cut]
        without_notices(os.fsdecode(bytes(pending[2:])))

    for path, lines in groupby(chain.from_iterable(parsed()), itemgetter(0)):
        path = without_notices(path) if "\n" in path else path
        if scope.covers(path):
            yield path, lines


def line_hits(scope: Scope, query: Query, lead: Group, fit: Fit, ordered: bool) -> Iterator[Hit]:
    """The matching lines whose text could meet `lead`. With no lead, every line is tried."""
    for path, lines in rg_lines(scope, prefilter(lead, fit), ordered):
        judge = query.judge(path, fit)
        for _, number, text in lines:
            if text == RG_OMITTED:
                warn(f"Skipped line {number} of {scope.root / path}: it is over 10 MB.")
            elif (by_path := judge(text if text.isascii() else normalize("NFC", text))) is not None:
                yield Hit(by_path, path, int(number), around_match(text, query))


def files_named_by(scope: Scope, query: Query, group: Group, fit: Fit) -> list[str]:
    paths = () if query.content_only else scope.files()
    return sorted_paths({p for p in paths for term in group if query.on_path(term, p, fit)})


def path_hits(scope: Scope, query: Query, fit: Fit, ordered: bool) -> Iterator[Hit]:
    """The matching lines of the files whose path meets the lead, so that their text need not."""
    by_lead = defaultdict(list)
    for path in files_named_by(scope, query, query.needed[0], fit):
        unmet = (g for g in query.needed if not any(query.on_path(t, path, fit) for t in g))
        if not query.rules_out(path):
            by_lead[next(unmet, ())].append(path)
    for lead, paths in by_lead.items():
        yield from line_hits(scope.only(paths), query, lead, fit, ordered)


def matching_lines(scope: Scope, query: Query) -> Iterator[Hit]:
    def scans(fit: Fit) -> list[Scan]:
        if not query.needed:
            return [partial(line_hits, scope, query, (), fit)]
        by_text = partial(line_hits, scope, query, query.needed[0], fit)
        return [by_text, partial(path_hits, scope, query, fit)]

    return ranked(map(scans, query.fits("verbatim", "fuzzy")), query)


def likely_files(scope: Scope, query: Query, fit: Fit) -> list[str]:
    """The files whose whole text could match. rg can tell, for terms that stand in one line."""
    in_line = (g for g in query.needed if fit != "fuzzy" or all(t.kind != "fuzzy" for t in g))
    if not (lead := next(in_line, None)):
        return sorted_paths(scope.files())
    holding = scope.files("--files-with-matches", "--file=-", feed=prefilter(lead, fit))
    return sorted_paths({*holding, *files_named_by(scope, query, lead, fit)})


def matching_texts(scope: Scope, query: Query) -> Iterator[Hit]:
    if scope.named and whole_text(file := os.path.join(scope.root, *scope.named)) is None:
        warn(f"Skipped {file}: it is binary or too big. Search it with search_keyword.")
    return matching_files(scope.root, partial(likely_files, scope, query), query)


# --- rg's flags, as they act on a fuzzy query ------------------------------------------------


def flagged_query(source: str, flags: Sequence[tuple[str, str]], content_only: bool) -> Query:
    given = dict(flags)
    if "--multiline" in given:
        warn("-U does nothing here. For terms on different lines, set multiline=true.")
    if "--pcre2" in given:
        warn("-P does nothing here: a filter is no regex. For a regex, use search_content.")
    case: Case = last_choice(flags, RG_CASES, "smart")
    kind: Kind = next((kind for flag, kind in RG_KINDS.items() if flag in given), "fuzzy")
    query = parse_query(source, kind, case)
    content_only = content_only or kind == "equal"
    return replace(query, content_only=content_only, inverted="--invert-match" in given)


def context_size(name: str, value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value)) or int(str(value)) > MAX_CONTEXT_LINES:
        raise ToolError(f"{name} must be a number from 0 to {MAX_CONTEXT_LINES}, not {value!r}.")
    return int(str(value))


@dataclass(frozen=True)
class Shape:
    """What a match holds beside its file, line and content."""

    context: tuple[int, int] | None
    column: bool
    only_matching: bool

    @classmethod
    def of(cls, given: dict[str, str]) -> "Shape":
        sizes = {k: context_size(k, v) for k, v in given.items() if k.endswith("context")}
        both = sizes.get("--context", 0)
        context = (sizes.get("--before-context", both), sizes.get("--after-context", both))
        only_matching = "--only-matching" in given
        return cls(context if sizes else None, "--column" in given, only_matching)

    def fill(self, match: Result, query: Query) -> Result:
        """Add what takes another look at the file."""
        if not (self.context or self.column or self.only_matching):
            return match
        CALL.get().check()
        before, after = self.context or (0, 0)
        first = max(0, match["line"] - 1 - before)
        with open_text(match["file"]) as file:
            lines = list(islice(file, first, match["line"] + after))
        at = match["line"] - 1 - first
        text = normalize("NFC", "".join(lines[at : at + 1]))
        spans = query.spans(text) or [(0, 0)]
        if self.column or self.only_matching:
            match["column"] = spans[0][0] + 1
        if self.only_matching:
            match["content"] = window(text[spans[0][0] : max(end for _, end in spans)])
        if self.context:
            shown = [window(line.strip()) for line in lines]
            match |= {"before": shown[:at], "after": shown[at + 1 :]}
        return match


def content_matches(
    scope: Scope, query: Query, given: dict[str, str], multiline: bool, offset: int
) -> Iterator[Result]:
    """The matches from `offset` on, in the form that the `given` flags ask for."""
    hits = matching_texts(scope, query) if multiline else matching_lines(scope, query)
    full_path = partial(os.path.join, scope.root)
    if "--count" in given:
        counts = Counter(hit.path for hit in hits).most_common()
        return ({"file": full_path(path), "count": count} for path, count in counts[offset:])
    if "--files-with-matches" in given:
        paths = once_each(hit.path for hit in hits)
        return ({"file": full_path(path)} for path in islice(paths, offset, None))
    shape, rest = Shape.of(given), islice(hits, offset, None)
    if multiline:
        return (shape.fill(file_match(full_path(hit.path), query), query) for hit in rest)
    found = ({"file": full_path(h.path), "line": h.line, "content": h.text.strip()} for h in rest)
    return (shape.fill(match, query) for match in found)


def once_each(items: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for item in filterfalse(seen.__contains__, items):
        seen.add(item)
        yield item


# --- Regex and keyword search ----------------------------------------------------------------


def pattern_args(pattern: str, literal: bool, case: str) -> list[str]:
    if not pattern or "\n" in pattern:
        raise ToolError(
            "Give one line of text to look for. For terms on different lines, use "
            "fuzzy_search_content with multiline=true."
        )
    texts = spellings(checked_length("The query", pattern), literal)
    return [case, "--crlf", *["--fixed-strings"] * literal, *(f"--regexp={t}" for t in texts)]


def count_matches(scope: Scope, args: Sequence[str]) -> dict[str, int]:
    """A count for each file that matches, in path order."""
    try:
        text = os.fsdecode(b"".join(scope.run(*args)))
    except ToolError as error:
        cause = str(error).partition("\n\nConsider")[0]  # rg names flags that are not offered.
        advice = "\nFix the regex, or set literal=true. A match must lie within one line."
        raise ToolError(cause + advice * ("regex" in cause)) from None
    counts = re.findall(r"\./([^\0]*)\0(\d+)\r?\n", text)
    return {path: int(count) for path, count in sorted(counts) if scope.covers(path)}


def rg_messages(scope: Scope, args: Sequence[str]) -> Iterator[Result]:
    """rg's JSON messages for named files, which one thread takes in the order given."""
    return map(json.loads, records(scope.run("--json", "--threads=1", "--text", *args), "\n"))


def message_bytes(value: dict[str, str]) -> bytes:
    return value["text"].encode() if "text" in value else b64decode(value["bytes"])


def message_line(data: Result) -> str:
    line = message_bytes(data["lines"])
    first = next(iter(data["submatches"]), {"start": 0, "end": 0})
    start, end = (
        len(line[: first[key]].decode(errors="replace").lstrip()) for key in ("start", "end")
    )
    return window(line.decode(errors="replace").strip(), start, end)


def regex_matches(scope: Scope, args: Sequence[str], context: int) -> Iterator[Result]:
    """Matches with their context. A line near two matches goes to the earlier one."""
    match: Result = {}
    before: list[str] = []
    for message in rg_messages(scope, [f"--context={context}", *args]):
        kind, data = message["type"], message["data"]
        if kind == "context":
            follows = match and data["line_number"] <= match["line"] + context
            (match["after"] if follows else before).append(message_line(data))
        elif match:
            yield match
            match = {}
        if kind == "match":
            path = os.path.join(scope.root, os.fsdecode(message_bytes(data["path"]))[2:])
            match = {"file": path, "line": data["line_number"], "content": message_line(data)}
            match, before = match | {"before": before, "after": []}, []


def regex_page(
    scope: Scope, args: Sequence[str], counts: dict[str, int], context: int, offset: int
) -> Iterator[Result]:
    """The matches from `offset` on. The counts tell which files need not be read again."""
    starts = [0, *accumulate(counts.values())]
    first = bisect_right(starts, offset) - 1
    matches = regex_matches(scope.only(list(counts)[first:]), args, context)
    return islice(matches, offset - starts[first], None)


# --- The PDF thread --------------------------------------------------------------------------

LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
AS_TYPED = LIGATURES | str.maketrans("‘’“”\xa0", "''\"\" ")
# One thread keeps PyMuPDF safe. Work goes to it a page at a time, so that calls take turns.
PDF_THREAD = ThreadPoolExecutor(1)


def on_pdf_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def guarded() -> T:
        try:
            return work(*args, **kwargs)
        except (RuntimeError, ValueError, load_pymupdf().mupdf.FzErrorBase) as error:
            raise ToolError(f"The document is damaged ({error}). Get a new copy.") from None

    CALL.get().check()
    return PDF_THREAD.submit(copy_context().run, guarded).result()


@contextmanager
def opened(opener: Callable[P, Any], *args: P.args, **kwargs: P.kwargs) -> Iterator[Any]:
    document = on_pdf_thread(opener, *args, **kwargs)
    try:
        yield document
    finally:
        PDF_THREAD.submit(document.close).result()


def as_typed(text: str) -> str:
    """Typeset text as a keyboard has it: no ligatures, curly quotes or hard spaces."""
    return text if text.isascii() else composed(text.translate(AS_TYPED))


def document_query(source: str) -> Query:
    return replace(parse_query(as_typed(source)), content_only=True)


def plain_text(page: Any, scan: Any = None) -> str:
    return mended(page.get_text(flags=text_flags(), textpage=scan))


def page_text(document: Any, index: int) -> str:
    return plain_text(document[index])


# --- Reading documents -----------------------------------------------------------------------

DOCUMENT_CACHE = Setting("MCP_DOCUMENT_CACHE_MB", 1_000)

TEXT_TYPES = ("txt", "md", "rst", "csv", "tex")
EMBEDDED_TYPES = ("pdf", "epub", "docx", "pptx", "html", "htm")
PANDOC_TYPES = ("epub", "docx", "odt", "fb2", "html", "htm")
ARCHIVE_TYPES = ("zip", "tar", "tgz", "tbz", "tbz2")
COMPRESSED_TYPES = ("gz", "bz2", "xz", "zst")
SQLITE_TYPES = ("db", "db3", "sqlite", "sqlite3")
RGA_TYPES = ("pdf", *PANDOC_TYPES, *ARCHIVE_TYPES, *COMPRESSED_TYPES, *SQLITE_TYPES)
UNREAD_TYPES = ("doc", "xls", "xlsx", "ppt", "rtf", "ods", "odp", "pages", "djvu", "7z", "rar")
DOCUMENT_TYPES = sorted({*TEXT_TYPES, *EMBEDDED_TYPES, *RGA_TYPES, *UNREAD_TYPES})

RGA = (
    *("--rga-cache-max-blob-len=0", "--rga-max-archive-recursion=10"),
    *("--no-config", "--text", "--regexp="),
)

Passage = tuple[Result, str]  # Where some text stands in a document, and that text.
Reader = Callable[[Path], Iterator[Passage]]


def type_of(name: str) -> str:
    return os.path.splitext(name)[1][1:].lower()


def chosen_endings(file_types: str) -> tuple[str, ...]:
    names = [name.lstrip("*.") for name in file_types.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name.rpartition(".")[2] not in DOCUMENT_TYPES]:
        raise ToolError(f"Unknown file type {unknown[0]!r}. Known: {', '.join(DOCUMENT_TYPES)}.")
    return tuple(f".{name}" for name in names or DOCUMENT_TYPES)


def pdf_place(index: int, labels: Sequence[str]) -> Result:
    label = labels[index] if index < len(labels) else str(index + 1)
    return {"page": index + 1, "page_index_0based": index, "page_label": label}


def read_text(path: Path) -> Iterator[Passage]:
    with open_text(str(path)) as file:
        yield from (({}, line) for line in file)


def open_flowing(path: Path) -> Any:
    document = load_pymupdf().open(stream=path.read_bytes(), filetype=type_of(path.name))
    document.layout(width=100_000, height=10_000, fontsize=10)  # A paragraph is then one line.
    return document


def read_flowing(path: Path) -> Iterator[Passage]:
    with opened(open_flowing, path) as document:
        for index in range(on_pdf_thread(len, document)):
            yield {}, on_pdf_thread(page_text, document, index)


def holds_members(name: str) -> bool:
    kinds = (*ARCHIVE_TYPES, *SQLITE_TYPES)
    return type_of(name) in kinds or type_of(uncompressed(name)) in kinds


def uncompressed(name: str) -> str:
    return os.path.splitext(name)[0] if type_of(name) in COMPRESSED_TYPES else name


def split_prefixes(name: str, line: str, labels: Sequence[str]) -> Passage:
    """Take apart a line of rga, such as `inner.zip: a.pdf: Page 1: text`."""
    members = []
    while holds_members(name) and ": " in line:
        if type_of(name) in SQLITE_TYPES and not re.match(r"[^:]+: [^=]+=", line):
            break  # The later lines of a cell do not name their table.
        name, line = line.split(": ", 1)
        members.append(name)
    place = {"member": "/".join(members)} if members else {}
    if type_of(uncompressed(name)) == "pdf" and (page := re.match(r"Page (\d+): ", line)):
        return place | pdf_place(int(page[1]) - 1, labels), line[page.end() :]
    return place, line


def rga_lines(path: Path) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        # Keep rga from the user's settings and cache. Its --rga-no-cache fails in 0.10.10.
        (config := Path(folder, "config.json")).write_text("{}")
        private = [f"--rga-config-file={config}", f"--rga-cache-path={folder}"]
        if NOT_UTF8.search(str(file := path)):  # rga refuses such a name.
            (file := Path(folder, composed(path.name))).symlink_to(path)
        try:
            yield from records(output("rga", [*private, *RGA, str(file)]), "\n")
        except ToolError as error:
            raise ToolError(f"Some or all of it is unreadable: {rga_cause(str(error))}") from None


def read_with_rga(path: Path, labels: Sequence[str] = ()) -> Iterator[Passage]:
    skipped = []
    for line in rga_lines(path):
        place, text = split_prefixes(path.name, line, labels)
        if not (marker := re.search(r"\[rga: ([^]]*)\]$", text)):
            yield place, text
        elif marker[1] != "binary data":
            skipped.append(f"{place.get('member', path.name)} ({marker[1]})")
    if skipped:
        raise ToolError(f"Unpack it to search: {', '.join(skipped)}.")


def rga_cause(report: str) -> str:
    """The line of rga's long report that says what went wrong."""
    lines = report.partition("Stack backtrace")[0].splitlines()
    noise = re.compile(r"adapt|preprocess|subprocess|ExitStatus|^-*$|^Caused by")
    return re.sub(r"^\s*\d+: ", "", [report, *filterfalse(noise.search, lines)][-1])


def unread_pages(document: Any, indices: Iterable[int]) -> list[int]:
    pages = map(document.load_page, indices)
    return [page.number for page in pages if kind_of(page, page.get_text()) != "text"]


def read_pdf(path: Path, with_rga: bool) -> Iterator[Passage]:
    """Read a PDF, then say if more than a cover or a few plates of it had no text to read."""
    with opened(open_pdf, path) as document:
        labels = on_pdf_thread(page_labels, document)
        indices = range(len(labels))
        embedded = ((pdf_place(i, labels), on_pdf_thread(page_text, document, i)) for i in indices)
        sizes: Counter[int] = Counter()
        for place, text in read_with_rga(path, labels) if with_rga else embedded:
            sizes[place.get("page_index_0based", -1)] += len(text.strip())
            yield place, text
        sparse = [index for index in indices if sizes[index] <= MAX_STAMP_CHARS]
        unread = on_pdf_thread(unread_pages, document, sparse)
    if len(unread) > len(labels) / 10:
        raise ToolError(
            f"Physical page {brief(page_list(unread), 100)} is a scan or damaged, and was not "
            "searched. For a scan, use extract_pdf_pages with ocr=true."
        )


def reader_for(kind: str, installed: Collection[str]) -> Reader | None:
    converter = "pdftotext" if kind == "pdf" else "pandoc" if kind in PANDOC_TYPES else "rga"
    has_rga = kind in RGA_TYPES and "rga" in installed and converter in installed
    if kind == "pdf":
        return partial(read_pdf, with_rga=has_rga)
    if has_rga or kind in EMBEDDED_TYPES:
        return read_with_rga if has_rga else read_flowing
    return read_text if kind in TEXT_TYPES else None


# --- The cache of extracted text -------------------------------------------------------------
# A document's entry is a folder that holds its `text`, the `places` at which each page or member
# begins, and its `problem`, if any. Content search then runs on the texts.


def entry_name(path: Path, installed: Collection[str]) -> str:
    # A SQLite database keeps its latest changes in a second file.
    files = [str(path), *filter(os.path.exists, [f"{path}-wal"])]
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return sha256(ascii([VERSION, str(path), stamps, installed]).encode()).hexdigest()[:32]


def write_entry(folder: Path, passages: Iterable[Passage]) -> None:
    places: list[tuple[int, Result]] = []
    number, size, problem = 1, 0, ""
    with open(folder / "text", "w", encoding="utf-8", newline="\n") as file:
        try:
            for place, text in passages:
                if (size := size + len(text)) > MAX_EXTRACTED_CHARS:
                    raise ToolError(f"Only {MAX_EXTRACTED_CHARS:,} characters were searched.")
                if not places or places[-1][1] != place:
                    places.append((number, place))
                lines = as_typed(text).replace("\0", " ").removesuffix("\n") + "\n"
                file.write(lines)
                number += lines.count("\n")
                size -= len(text) * text.isspace()
        except ToolError as error:
            CALL.get().check()
            problem = str(error)
    if not size and not problem:
        problem = "It has no text."
    (folder / "places").write_text(json.dumps(places))
    (folder / "problem").write_text(json.dumps(problem))


def extract(path: Path, reader: Reader, entry: Path) -> None:
    """Fill a cache entry, which appears whole or not at all."""
    CALL.get().check()
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=entry.parent) as draft:
        try:
            write_entry(Path(draft), reader(path))
            os.rename(draft, entry)
        except OSError as error:
            if not entry.exists():  # Else another call was first.
                warn(f"Skipped {path}: {error.strerror}. Try again.")


def extract_all(jobs: Sequence[Callable[[], None]]) -> None:
    call = CALL.get()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, job in enumerate([pool.submit(copy_context().run, job) for job in jobs]):
            call.progress(done, len(jobs), f"Reading document {done + 1} of {len(jobs)}")
            try:
                job.result()
            except ToolError as error:
                raise ToolError(f"{error} What was read is kept: call again to go on.") from None


def trim_cache(store: Path, keep: Collection[str]) -> None:
    """Drop the entries that were used longest ago, down to the cache's bound."""
    entries = []
    for entry in store.iterdir():
        with suppress(OSError):
            size = sum(file.stat().st_size for file in entry.iterdir())
            entries.append((entry.name in keep, entry.stat().st_mtime, size, entry))
    excess = sum(size for _, _, size, _ in entries) - DOCUMENT_CACHE.read() * 1e6
    for needed, _, size, entry in sorted(entries):
        if excess > 0 and not needed:
            shutil.rmtree(entry, ignore_errors=True)
            excess -= size


def cached_documents(paths: Sequence[Path], store: Path) -> dict[str, Path]:
    """The documents that can be read, by the name of their entry. Others are warned of."""
    installed = list(filter(find_program, ["rga", "pdftotext", "pandoc"]))
    documents, jobs = {}, []
    for path in paths:
        kind = type_of(path.name)
        if not (reader := reader_for(kind, installed)):
            advice = "Run `make setup-documents`" if kind in RGA_TYPES else "Save it as PDF"
            warn(f"Skipped {path}: there is no reader for it. {advice}.")
        elif not os.access(path, os.R_OK):
            warn(f"Skipped {path}: permission denied.")
        else:
            documents[name := entry_name(path, installed)] = path
            if not (store / name).exists():
                jobs.append(partial(extract, path, reader, store / name))
    if jobs:
        extract_all(jobs)
        trim_cache(store, keep=documents)
        documents = {name: path for name, path in documents.items() if (store / name).exists()}
    for name, path in documents.items():
        os.utime(store / name)
        if problem := json.loads((store / name / "problem").read_text()):
            warn(problem if problem.startswith(str(path)) else f"{path}: {problem}")
    return documents


def document_matches(paths: Sequence[Path], query: Query, offset: int) -> Iterator[Result]:
    store = cache_folder() / "documents"
    documents = cached_documents(paths, store)
    scope = Scope(store, named=[f"{name}/text" for name in documents])
    entries = {str(path): store / name for name, path in documents.items()}

    def scan(fit: Fit, ordered: bool) -> Iterator[Hit]:
        for hit in line_hits(scope, query, next(iter(query.needed), ()), fit, ordered):
            yield Hit(0, str(documents[hit.path.partition("/")[0]]), hit.line, hit.text)

    @lru_cache(maxsize=32)
    def places(path: str) -> Any:
        return json.loads((entries[path] / "places").read_text())

    passes = ([partial(scan, fit)] for fit in query.fits("verbatim", "fuzzy"))
    for _, path, line, text in islice(ranked(passes, query), offset, None):
        _, place = places(path)[bisect_right(places(path), line, key=itemgetter(0)) - 1]
        words = " ".join(dict.fromkeys(text[start:end] for start, end in query.spans(text)))
        found = {"content": tidy(text), "match_text": window(words)}
        yield {"file": path, "line": line, **found, **place}


# --- Page lists ------------------------------------------------------------------------------


def plain_dashes(text: str) -> str:
    return re.sub(r" ?[-\u2010-\u2015\u2212] ?", "-", " ".join(text.split()))


@dataclass(frozen=True)
class Numbering:
    """Turns what a caller calls pages into 0-based indices."""

    labels: Sequence[str]
    base: int | None = None  # Set to take numbers as physical, counted from this one.

    @cached_property
    def by_label(self) -> dict[str, list[int]]:
        pages = defaultdict(list)
        for index, label in enumerate(self.labels if self.base is None else []):
            pages[(label if label.isalnum() else plain_dashes(label)).casefold()].append(index)
        return dict(pages)

    def page_with(self, label: str) -> int:
        pages = self.by_label[label.casefold()]
        pages = [index for index in pages if plain_dashes(self.labels[index]) == label] or pages
        if len(pages) > 1:
            warn(
                f"The label {label} is on physical pages {page_list(pages)}; the first was used. "
                "For another, give its number with one_based=true."
            )
        return pages[0]

    def ends(self, item: str) -> tuple[int, int] | None:
        if item.casefold() in self.by_label:
            return self.page_with(item), self.page_with(item)
        for cut in (index for index, char in enumerate(item) if char == "-"):
            first, last = item[:cut], item[cut + 1 :]
            if first.casefold() in self.by_label and last.casefold() in self.by_label:
                return self.page_with(first), self.page_with(last)
        if not (numbers := re.fullmatch(r"([0-9]{1,99})(?:-([0-9]{1,99}))?", item)):
            return None
        if self.base is None and int(numbers[2] or item) <= len(self.labels):
            warn(f"{item} is not among the page labels, so it was taken as physical pages.")
        base = 1 if self.base is None else self.base
        return int(numbers[1]) - base, int(numbers[2] or numbers[1]) - base

    def span(self, item: str) -> range:
        if not (ends := self.ends(item)):
            problem = "is no page or range. A range is two labels or two numbers, as in 5-8"
        elif ends[0] > ends[1]:
            problem = "is reversed"
        elif ends[0] < 0 or ends[1] >= len(self.labels):
            problem = "is out of range"
        else:
            return range(ends[0], ends[1] + 1)
        raise ToolError(
            f"{brief(item, 80)!r} {problem}. The PDF has {len(self.labels)} pages, labelled "
            f"{brief(label_ranges(self.labels), 600)}."
        )

    def indices(self, pages: str) -> list[int]:
        if len(pages) > MAX_PAGES_CHARS:
            raise ToolError(f"pages is over {MAX_PAGES_CHARS:,} characters. Use ranges, as in 5-8.")
        whole = plain_dashes(pages)
        items = [whole] if whole.casefold() in self.by_label else whole.split(",")
        spans = [self.span(item) for item in list(filter(None, map(str.strip, items))) or [""]]
        return list(dict.fromkeys(chain.from_iterable(spans)))


def label_ranges(labels: Sequence[str]) -> str:
    """Labels in short, as `T-1 to T-2, i to iv, 1 to 107`."""

    def series(entry: tuple[int, str]) -> object:
        index, label = entry
        if numbered := re.fullmatch(r"(.*?)([0-9]{1,18})", label):
            return numbered[1], int(numbered[2]) - index
        return label.isupper() if re.fullmatch(r"(?i)[ivxlcdm]+", label) else label

    runs = ([label for _, label in run] for _, run in groupby(enumerate(labels), series))
    return ", ".join(" to ".join(dict.fromkeys([run[0], run[-1]])) for run in runs)


def page_list(indices: Iterable[int]) -> str:
    """Indices as a `pages` value of 1-based numbers, such as `3-5,9`."""
    runs = groupby(enumerate(indices), lambda entry: entry[1] - entry[0])
    numbers = ([str(index + 1) for _, index in run] for _, run in runs)
    return ",".join("-".join(dict.fromkeys([run[0], run[-1]])) for run in numbers)


# --- Converting pages ------------------------------------------------------------------------

Format = Literal["markdown", "plain", "html"]
DOT_LEADER = re.compile(r"_?(?: ?\.){6,}_?")


@dataclass(frozen=True)
class Converter:
    """Turns a PDF's pages into text. Its methods run on the PDF thread."""

    document: Any
    format: Format
    preserve_layout: bool
    clean_html: bool
    ocr: bool

    def scanned(self, page: Any) -> Any:
        """The text that OCR reads on a page that needs it, or else None."""
        if not self.ocr:
            return None
        text = page.get_text().strip()
        is_sparse = not text or (len(text) < MAX_OCR_CHARS and page.get_images())
        return ocr_textpage(page) if is_sparse else None

    def lines(self, index: int) -> list[str]:
        page = self.document[index]
        return as_typed(plain_text(page, self.scanned(page))).splitlines()

    def body(self, index: int) -> str:
        page = self.document[index]
        if self.preserve_layout and page.rotation:
            page.remove_rotation()  # Text is sorted as it is stored, not as it is shown.
        scan = self.scanned(page)
        plain = plain_text(page, scan)
        if not plain.strip():
            return ""
        if self.preserve_layout:
            text = textwrap.dedent(page.get_text(sort=True, textpage=scan)).rstrip()
            framed = {"markdown": f"````\n{text}\n````", "html": f"<pre>{escape(text)}</pre>"}
            return framed.get(self.format, text)
        if self.format == "html":
            style = "xhtml" if self.clean_html else "html"
            return str(page.get_text(style, flags=text_flags(), textpage=scan))
        # A page of contents or of an index would become a table, with words cut between cells.
        if self.format == "plain" or scan or len(DOT_LEADER.findall(plain)) >= MIN_CONTENTS_LINES:
            return tidy(plain)
        markdown = self.document.to_markdown(pages=[index], use_ocr=False).translate(LIGATURES)
        return tidy("\n".join([markdown, *lost_lines(plain, markdown)]))

    def lacks_text(self, index: int, text: str) -> bool:
        return not text or (not self.ocr and kind_of(self.document[index], text) != "text")

    def page(self, index: int, label: str) -> tuple[str, bool]:
        """A page under its heading, and whether its text could not be read."""
        heading = f"[Page {label}, physical page {index + 1}]"
        heading = f"<p>{escape(heading)}</p>" if self.format == "html" else heading
        body = self.body(index).translate(LIGATURES).strip("\n")
        return f"{heading}\n\n{body}".rstrip(), self.lacks_text(index, body)


def lost_lines(plain: str, markdown: str) -> Iterator[str]:
    """The lines that conversion dropped, as it does sideways text and a scan's hidden layer."""
    kept = words_in(markdown)
    letters, missing = "".join(kept), Counter(words_in(plain)) - Counter(kept)
    for line in plain.splitlines():
        words = words_in(line)
        if "".join(words) not in letters and 2 * sum(w in missing for w in words) > len(words):
            yield line


def tidy(text: str) -> str:
    """Drop what costs tokens and says nothing: dot leaders, spare space, breaks in a listing."""
    text = DOT_LEADER.sub(" ...", text)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.split("\n"))))
    return text.replace("\n```\n\n```\n", "\n").strip()


def hinted_pages(converter: Converter, indices: Sequence[int], query: Query) -> list[int]:
    """The pages on which each term matches within a line. Verbatim hits displace fuzzy ones."""
    kept: dict[Fit, list[int]] = {"verbatim": [], "fuzzy": []}
    blank = []

    def holds(term: Term, fit: Fit) -> bool:
        return any(map(term.finder(fit), lines)) != term.negated

    for done, index in enumerate(indices):
        CALL.get().progress(done, len(indices), "Matching pages")
        lines = on_pdf_thread(converter.lines, index)
        blank += [index] * on_pdf_thread(converter.lacks_text, index, "".join(lines))
        for fit, pages in kept.items():
            if all(any(holds(term, fit) for term in group) for group in query.groups):
                pages.append(index)
    warn_of_blank_pages(blank, converter.ocr)
    return kept["verbatim"] or kept["fuzzy"]


def warn_of_blank_pages(indices: Sequence[int], ocr: bool) -> None:
    if indices:
        advice = "OCR found none either" if ocr else "If it is a scan, set ocr=true"
        warn(f"There is no text layer on physical page {brief(page_list(indices), 200)}. {advice}.")


def converted(converter: Converter, indices: list[int], labels: list[str], room: float) -> Result:
    """As many whole pages as fit into `room`, and at least one."""
    texts: list[str] = []
    blank = []
    room -= 400 + len(page_list(indices))  # For the other keys and a warning.
    for index in indices:
        CALL.get().progress(len(texts), len(indices), f"Converting page {labels[index]}")
        text, lacks_text = on_pdf_thread(converter.page, index, labels[index])
        room -= len(encode([text, index, labels[index]]))
        if room < 0 and texts:
            break
        texts.append(text)
        blank += [index] * lacks_text
    warn_of_blank_pages(blank, converter.ocr)
    done, rest = indices[: len(texts)], indices[len(texts) :]
    return {
        "content": "\n\n".join(texts),
        "pages_extracted": done,
        "page_labels": [labels[index] for index in done],
        "format": converter.format,
        **({"truncated": True, "remaining_pages": page_list(rest)} if rest else {}),
    }


def outline_links(document: Any) -> Iterator[Any]:
    """The outline's items in the order of `get_toc`."""
    pending = [document.outline]
    while pending:
        if (item := pending.pop()) and item.this.m_internal:
            yield item
            pending += [item.next, item.down]


def outline_entries(document: Any, simple: bool) -> list[list[Any]]:
    labels = page_labels(document)
    entries: list[list[Any]] = [
        [
            level,
            window(title.strip()),
            *([page, labels[page - 1]] if 0 < page <= len(labels) else [None] * 2),
        ]
        for level, title, page in document.get_toc()
    ]
    for entry, item in zip(entries, () if simple else outline_links(document), strict=False):
        kind = "uri" if item.is_external else "goto" if entry[2] else "none"
        target = {"page": entry[2], "uri": item.uri}
        state = {"is_external": bool(item.is_external), "is_open": bool(item.is_open)}
        entry.append(target | state | {"dest": {"kind": kind} | target})
    return entries


# --- Tools -----------------------------------------------------------------------------------

server = Server(
    "mcp-fuzzy-search",
    "Searches text and reads PDFs. For a regex or every use of a name: search_content. For words "
    "you only half know: fuzzy_search_content. To count in one file: search_keyword. For file "
    "names: fuzzy_search_files. For PDF, DOCX and the like: fuzzy_search_documents, then pass a "
    "match's page_label to extract_pdf_pages; get_pdf_outline lists chapters. Fuzzy filters are "
    "fzf queries, never regexes. Pass an absolute path. Read `warnings` before trusting an empty "
    "result, and pass next_offset as offset for more.",
)

Place = Annotated[str, "Folder or file to search."]
FilePattern = Annotated[str, "Only files that fit this glob: *.py, src/**/*.{js,ts}"]
PdfFile = Annotated[str, "Path of the PDF."]
Password = Annotated[str, "For an encrypted PDF."]
searcher = partial(server.tool, show=show_matches, deadline=SEARCH_DEADLINE)


@searcher("search-files", "fuzzy_filter", "path", example="'config !test' src")
def fuzzy_search_files(
    fuzzy_filter: Filter,
    path: Folder = ".",
    hidden: Hidden = False,
    limit: Limit = 20,
    multiline: Multiline = False,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find files by a fuzzy query on their relative path, best first.

    mainpy finds main.py; "^src/ config py$ | js$ !test" combines terms. With multiline, the query
    searches the files' text too, and each match is the path followed by that text. To find lines,
    use fuzzy_search_content.
    """
    query, root = plain_query(fuzzy_filter, case_sensitive, exact), search_root(path, confirm_root)

    def best(*flags: str) -> Iterator[str]:
        return best_paths(new_scope(root, [(flag, "") for flag in flags]).run("--files"), query)

    scope = new_scope(root, [("--hidden", "")] * hidden)
    full_path = partial(os.path.join, scope.root)
    if multiline:
        files = (full_path(hit.path) for hit in islice(matching_texts(scope, query), offset, None))
        texts = (f"{file}:\n{file_match(file, query)['content']}" for file in files)
        return paged("matches", texts, offset, limit)
    found = map(full_path, islice(best_paths(scope.run("--files"), query), offset, None))
    result = paged("matches", found, offset, limit)
    if result["matches"] or offset:
        return result
    ignored = 'is ignored. Pass its folder as path, or use filter_files with fd_flags="-u".'
    wider = {
        "is hidden. To include it, set hidden=true.": partial(best, "--hidden"),
        ignored: partial(best, "--hidden", "--no-ignore"),
    }
    typed = " ".join(term.text for term in query.wanted)
    return no_name_matches(scope.root, typed, lambda: sorted_paths(scope.files()), wider)


@searcher("search-content", "fuzzy_filter", "path", example="'TODO .py$' src --rg-flags '-C 1'")
def fuzzy_search_content(
    fuzzy_filter: Filter,
    path: Place = ".",
    hidden: Hidden = False,
    limit: Limit = 20,
    rg_flags: Annotated[str, "Such as: -i -w -v -t py -T test -C 2 -l -c -o --no-ignore"] = "",
    multiline: Multiline = False,
    content_only: Annotated[bool, "Match terms against the text alone, not the path."] = False,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    file_pattern: FilePattern = "",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find lines by a fuzzy query, best first; verbatim matches lead.

    Terms stand in any order, and each may match the line or its file's path: "test.py: update"
    finds update in test.py, and "'def ' .py$ !test" finds definitions outside tests. Use it when
    you are unsure of the wording. For a regex, or every occurrence in order, use search_content.
    """
    flags = parse_flags("rg_flags", rg_flags, RG_FLAGS) + [("--hidden", "")] * hidden
    flags += [("--case-sensitive", "")] * case_sensitive + [("--fixed-strings", "")] * exact
    if "--type-list" in dict(flags):
        return {"types": file_types()}
    root = search_root(path, confirm_root)
    # One file's name would match all its lines, so it counts only if the query spells it out.
    content_only |= root.is_file() and (root.suffix or ":") not in fuzzy_filter
    query = flagged_query(fuzzy_filter, flags, content_only)
    scope = new_scope(root, flags, file_pattern)
    found = content_matches(scope, query, dict(flags), multiline, offset)
    result = paged("matches", found, offset, limit)
    if not result["matches"]:
        scope.explain_no_match()
    return result


@searcher("grep", "query", "path", example=r"'def \w+_test' src --file-pattern '*.py'")
def search_content(
    query: Annotated[str, "Regex in ripgrep's syntax. Case counts only if it has a capital."],
    path: Place = ".",
    file_pattern: FilePattern = "",
    exclude: Exclude = None,
    hidden: Hidden = False,
    no_ignore: Annotated[bool, "Include git-ignored files and node_modules."] = False,
    literal: Annotated[bool, "Take query as plain text."] = False,
    context_lines: Annotated[int, "Lines to show before and after a match."] = 2,
    detail_level: Annotated[Detail, "minimal: counts by file. full: adds size, date."] = "standard",
    limit: Limit = 50,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find every line that matches a regex, with context, in path and line order, like grep.

    Use it when you know the text: callers of a function, an error message. Begin with
    detail_level="minimal" to see which files match. If unsure of the wording, use
    fuzzy_search_content.
    """
    root = search_root(path, confirm_root)
    flags = [("--hidden", "")] * hidden + [("--no-ignore", "")] * no_ignore
    scope = new_scope(root, flags + exclude_flags(exclude, root), file_pattern)
    args = pattern_args(query, literal, "--smart-case")
    context = context_size("context_lines", context_lines)
    if not (counts := count_matches(scope, ["--count", *args])):
        scope.explain_no_match()
    found: Iterable[Result] = regex_page(scope, args, counts, context, offset)
    if detail_level == "minimal":
        rest = islice(counts.items(), offset, None)
        found = ({"file": os.path.join(scope.root, file), "count": n} for file, n in rest)
    elif detail_level == "full":
        found = (match | file_facts(match["file"]) for match in found)
    totals = {"lines_with_matches": sum(counts.values()), "files_with_matches": len(counts)}
    return paged("matches", found, offset, limit, **totals)


@searcher("keyword", "keyword", "file_path", example="ERROR app.log")
def search_keyword(
    file_path: Annotated[str, "The file to search."],
    keyword: Annotated[str, "Plain text to find."],
    case_sensitive: Annotated[bool, "Match case."] = False,
    offset: Offset = 0,
) -> Result:
    """Count a literal text in one file, and list the lines that hold it.

    The totals cover the whole file. For a folder or a regex, use search_content.
    """
    if (file := search_root(file_path, confirm_root=True)).is_dir():
        raise ToolError(f"{file} is a folder. Give one file, or use search_content.")
    scope = new_scope(file)
    args = pattern_args(keyword, True, "--case-sensitive" if case_sensitive else "--ignore-case")
    totals = {
        key: sum(count_matches(scope, [flag, "--text", *args]).values())
        for key, flag in [("total_matches", "--count-matches"), ("lines_with_matches", "--count")]
    }
    if not totals["total_matches"]:
        scope.explain_no_match()
    lines = (message["data"] for message in rg_messages(scope, args) if message["type"] == "match")
    found = (
        {
            "line": data["line_number"],
            "content": message_line(data),
            "count": len(data["submatches"]),
        }
        for data in islice(lines, offset, None)
    )
    return paged("matches", found, offset, 0, **totals)


@searcher("search-documents", "fuzzy_filter", "path", example="'linear models' ~/manuals")
def fuzzy_search_documents(
    fuzzy_filter: Filter,
    path: Place = ".",
    file_types: Annotated[str, "Only these types, such as: pdf,docx"] = "",
    preview: Annotated[bool, "Include each matching line."] = True,
    limit: Limit = 20,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find lines in PDF, DOCX, EPUB, PPTX and text documents by a fuzzy query, best first.

    With ripgrep-all installed, it reads ODT, archives and SQLite files too. All terms must stand
    in one line, so give few. To read on, pass a match's page_label to extract_pdf_pages. For
    source code, use fuzzy_search_content.
    """
    endings = chosen_endings(file_types)
    query = document_query(fuzzy_filter)
    scope = new_scope(search_root(path, confirm_root))
    names = sorted_paths(name for name in scope.files() if name.lower().endswith(endings))
    if not names:
        warn(f"No document was found there. The types looked for: {' '.join(endings)}")
    found = document_matches([scope.root / name for name in names], query, offset)
    shown = ({k: v for k, v in match.items() if preview or k != "content"} for match in found)
    return paged("matches", shown, offset, limit)


def show_pages(result: Result) -> str:
    more = f"\n\nThere is more: pages {result.get('remaining_pages')}" * ("truncated" in result)
    return f"{result['content']}{more}" or "No page matches."


@server.tool("extract-pdf", "file", "pages", example="manual.pdf 'iv,12-14'", show=show_pages)
def extract_pdf_pages(
    file: PdfFile,
    pages: Annotated[str, "Printed page labels and ranges, or else 1-based numbers: v-vii,1,5-8"],
    format: Annotated[Format, "markdown keeps headings and tables; plain is fast."] = "markdown",
    preserve_layout: Annotated[bool, "Keep columns and indentation as on the page."] = False,
    clean_html: Annotated[bool, "Strip styling from html."] = True,
    fuzzy_hint: Annotated[str, "Keep only the pages that match this fzf query."] = "",
    zero_based: Annotated[bool, "pages are physical numbers from 0, not labels."] = False,
    one_based: Annotated[bool, "pages are physical numbers from 1, not labels."] = False,
    ocr: Annotated[bool, "Read scanned pages with Tesseract."] = False,
    password: Password = "",
) -> Result:
    """Read pages of a PDF, chosen by the labels printed on them.

    Find the pages first with fuzzy_search_documents or get_pdf_outline. If the result is
    truncated, call again with remaining_pages as pages, and one_based=true.
    """
    if zero_based and one_based:
        raise ToolError("zero_based and one_based exclude each other. Set only one.")
    with opened(open_pdf, existing_path(file), password) as document:
        labels = on_pdf_thread(page_labels, document)
        indices = Numbering(labels, 0 if zero_based else 1 if one_based else None).indices(pages)
        converter = Converter(document, format, preserve_layout, clean_html, ocr)
        hint: Result = {}
        if fuzzy_hint.strip():
            hint = {"fuzzy_hint": fuzzy_hint, "pages_before_filter": len(indices)}
            indices = hinted_pages(converter, indices, document_query(fuzzy_hint))
            hint["pages_after_filter"] = len(indices)
        return converted(converter, indices, labels, CALL.get().room(hint)) | hint


def show_labels(result: Result) -> str:
    return "\n".join(f"{index:>5}  {label}" for index, label in result["page_labels"].items())


@server.tool("page-labels", "file", example="manual.pdf --limit 20", show=show_labels)
def get_pdf_page_labels(
    file: PdfFile,
    start: Annotated[int, "0-based index of the first page to list."] = 0,
    limit: Limit = 0,
    password: Password = "",
) -> Result:
    """Map a PDF's 0-based page indices to the labels printed on the pages, such as iv or A-1.

    extract_pdf_pages takes labels as they are, so use this only to see how a PDF is numbered.
    """
    with opened(open_pdf, existing_path(file), password) as document:
        labels = on_pdf_thread(page_labels, document)
    if start >= len(labels):
        raise ToolError(f"start is past the end: the PDF has {len(labels)} pages, counted from 0.")
    end = min(start + (limit or len(labels)), len(labels))
    shown = {str(index): labels[index] for index in range(start, end)}
    while len(shown) > 1 and len(encode(shown)) > CALL.get().room({"page_labels": {}}):
        shown = dict(islice(shown.items(), len(shown) * 9 // 10))
    end = start + len(shown)
    more = {"truncated": True, "next_start": end} if end < len(labels) else {}
    return {"page_labels": shown, "page_count": len(labels), **more}


@server.tool("page-count", "file", example="manual.pdf", show="{page_count}".format_map)
def get_pdf_page_count(file: PdfFile, password: Password = "") -> Result:
    """Count a PDF's physical pages. For its chapters, use get_pdf_outline."""
    with opened(open_pdf, existing_path(file), password) as document:
        return {"page_count": on_pdf_thread(len, document)}


def show_outline(result: Result) -> str:
    entries = result["outline"]
    return "\n".join(f"{'  ' * (e[0] - 1)}{e[1]}  {e[3] or ''}".rstrip() for e in entries)


@server.tool("pdf-outline", "file", example="manual.pdf --max-depth 2", show=show_outline)
def get_pdf_outline(
    file: PdfFile,
    simple: Annotated[bool, "Set to false to add each entry's link details."] = True,
    max_depth: Annotated[int, "Deepest level to list; 0 for all."] = 0,
    fuzzy_filter: Annotated[str, "Keep only the titles that match this fzf query."] = "",
    offset: Offset = 0,
    password: Password = "",
) -> Result:
    """List a PDF's table of contents as [level, title, physical page, page_label].

    Use it to find a chapter, then pass its page_label to extract_pdf_pages.
    """
    query = document_query(fuzzy_filter)
    with opened(open_pdf, existing_path(file), password) as document:
        entries = on_pdf_thread(outline_entries, document, simple)
    if not entries:
        warn("This PDF has no outline. Search its text with fuzzy_search_documents.")
    depth = max((entry[0] for entry in entries), default=0)
    totals = {"total_entries": len(entries), "max_depth_found": depth}
    entries = [entry for entry in entries if entry[0] <= (max_depth or depth)]
    if query.groups:
        judge = query.judge("", "fuzzy")
        entries = [entry for entry in entries if judge(as_typed(entry[1])) is not None]
        totals["filtered_count"] = len(entries)
    return paged("outline", entries[offset:], offset, 0, **totals)


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
