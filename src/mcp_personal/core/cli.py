"""A server's entry point: serve MCP, or run one command and print its outcome."""

import inspect
import io
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial

from mcp_personal.core.calls import SHUTTING_DOWN, Call
from mcp_personal.core.cli_parser import parse_argv
from mcp_personal.core.errors import ToolError, error_message
from mcp_personal.core.mcp_adapter import serve
from mcp_personal.core.outcomes import Outcome
from mcp_personal.core.replies.fields import result_as_text
from mcp_personal.core.shutdown import shut_down, shut_down_on_signals
from mcp_personal.core.standard_output import OutputError, write_output
from mcp_personal.core.text import Result, encode, printable
from mcp_personal.core.tools import Server, Tool

CLEAR_LINE = "\r\x1b[K"


def draw_progress(done: float, total: float | None, message: str) -> None:
    if total:
        bar = "#" * round(20 * done / total)
        line = f"{CLEAR_LINE}[{bar:20}] {printable(message)[:55]}"
        print(line, end="", file=sys.stderr, flush=True)


def print_notes(outcome: Outcome) -> None:
    notes = [f"warning: {warning}" for warning in outcome.data.get("warnings", [])]
    if outcome.is_error:
        notes.append(f"error: {outcome.data['error']}")
        notes += [f"Did you mean {guess}?" for guess in outcome.data.get("suggestions", [])]
    if "next_offset" in outcome.data:
        notes.append(f"There is more: add --offset {outcome.data['next_offset']}")
    for note in notes:
        print(printable(note), file=sys.stderr)


def print_line(text: str) -> None:
    write_output(sys.stdout.buffer, f"{text}\n".encode(errors="replace"))


def print_outcome(outcome: Outcome, tool: Tool, call: Call, as_json: bool) -> None:
    if call.streamed:
        print_notes(outcome)
    elif call.as_text:
        print_line(printable(result_as_text(outcome.data, tool.layout)))
    elif as_json or not sys.stdout.isatty():
        print_line(outcome.json_text)
    else:
        result = {key: value for key, value in outcome.data.items() if key != "warnings"}
        if not outcome.is_error:
            show = tool.show or partial(json.dumps, indent=2, ensure_ascii=False)
            print_line(printable(show(result)))
        print_notes(outcome)


def run_command(server: Server, tool: Tool, arguments: Result) -> int:
    as_json = arguments.pop("json")
    if tool.stdin:
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
        arguments[tool.stdin] = re.findall(r"[^\r\n]+", text)
    call = Call() if as_json else Call(as_text=server.as_text, stdout=sys.stdout.buffer)
    if sys.stderr.isatty():
        call.progress = draw_progress
    with redirect_stdout(sys.stderr):  # Libraries print.
        outcome = tool.run(arguments, call)
    if sys.stderr.isatty():
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
    if not SHUTTING_DOWN.is_set():
        print_outcome(outcome, tool, call, as_json)
    return int(outcome.is_error)


def restart_in_utf8() -> None:
    """In the C locale Python can take arguments and names for ASCII, and only a start undoes it."""
    if sys.getfilesystemencoding() == "ascii":
        os.environ["PYTHONUTF8"] = "1"  # For worker processes.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def print_in_utf8() -> None:
    """Python would write to a pipe in the locale's encoding, which on Windows is never UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def run_server(server: Server, argv: Sequence[str] | None) -> int:
    """Serve MCP or, given a subcommand, run that tool. Returns the exit status."""
    if argv is None:
        restart_in_utf8()
        print_in_utf8()
    tool, values = parse_argv(server, sys.argv[1:] if argv is None else argv)
    shut_down_on_signals()
    try:
        for configure in server.configurers:
            given = [name for name in inspect.signature(configure).parameters if name in values]
            configure(**{name: values.pop(name) for name in given})
        if not tool:
            serve(server)
        return run_command(server, tool, values)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        shut_down(0)
    except OutputError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        shut_down(1)  # Python would try the write again as it exits.
    except (ToolError, OSError, ImportError) as error:
        print(encode({"error": error_message(error)}), file=sys.stdout if tool else sys.stderr)
        return 1
