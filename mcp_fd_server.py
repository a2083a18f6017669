#!/usr/bin/env -S uv run --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=2.4,<3"]
# ///
"""Find files by name."""

import argparse
import inspect
import json
import math
import os
import re
import shutil
import signal
import sys
import textwrap
import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from itertools import islice
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NoReturn,
    NotRequired,
    ParamSpec,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mcp.server.mcpserver import Context


# >>> shared: core
# Declares a tool once, and runs it from Python, MCP and the command line alike.

VERSION = "1.0.0"
MAX_FIELD_CHARS = 2_048
MAX_WARNINGS = 20
MAX_NUMBER = 2**53
MAX_PARALLEL_CALLS = 64
PROGRESS_SECONDS = 0.5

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
    """Compact JSON. Lone surrogates, left by bytes that are not UTF-8, cannot be sent."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def brief(text: str, size: int = MAX_FIELD_CHARS) -> str:
    """Shorten a message in the middle, since its end says what to do."""
    half = (size - 3) // 2
    return text if len(text) <= size else f"{text[:half]}...{text[-half:]}"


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

JSON_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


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
    if origin is list and args[0] is not Any:
        return {"type": "array", "items": schema_of(args[0])}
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
        raise ToolError(f"{name} must be {expected}, not {brief(repr(given), 80)}.")
    if kind in ("integer", "number") and not 0 <= value <= MAX_NUMBER:
        raise ToolError(f"{name} must not be negative or over {MAX_NUMBER}.")
    if kind == "string" and "\0" in value:
        raise ToolError(f"{name} holds a NUL character. Remove it.")
    if is_string_list(schema) and set(map(type, value)) == {str} and "\0" not in "".join(value):
        return value  # A long list would be slow to check item by item.
    if "items" in schema:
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
                result = {"error": brief(str(error))}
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


def serve(server: Server) -> NoReturn:
    from concurrent.futures import ThreadPoolExecutor

    from mcp import types
    from mcp.server.mcpserver import MCPServer

    pool = ThreadPoolExecutor(MAX_PARALLEL_CALLS)

    def listed(tool: Tool) -> types.Tool:
        hints = types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "changes",
            open_world_hint=False,
        )
        return types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.schema,
            annotations=hints,
        )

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
        print(encode({"error": str(error)}), file=sys.stdout if tool else sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


# <<< shared: core


# >>> shared: machine
# Where programs and caches are, and which folder is too big to walk by accident.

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


server = Server("mcp-fd-server", "Find files by name.")


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
