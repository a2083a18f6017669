"""Declaring tools and servers, and running a tool."""

import inspect
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Literal, ParamSpec, TypeVar

from mcp_personal.core.arguments import check_arguments
from mcp_personal.core.calls import Call, running, time_limit
from mcp_personal.core.errors import ToolError, error_message
from mcp_personal.core.outcomes import Outcome, outcome_of
from mcp_personal.core.replies.layouts import Layout
from mcp_personal.core.schemas import Schema, signature_schema
from mcp_personal.core.settings import Setting
from mcp_personal.core.standard_output import OutputError
from mcp_personal.core.synonyms import synonyms_of, with_listed_names
from mcp_personal.core.text import Result, brief
from mcp_personal.core.usage_log import log_usage

P = ParamSpec("P")
T = TypeVar("T")
Effect = Literal["reads", "adds", "changes"]


@dataclass(frozen=True)
class Tool:
    """A function, and how it is offered."""

    function: Callable[..., Result]
    command: str
    positional: Sequence[str]  # The parameters that need no flag on the command line.
    example: str
    show: Callable[[Result], str] | None = None  # Draws the result for a terminal.
    deadline: Setting | None = None
    effect: Effect = "reads"
    stdin: str | None = None  # The parameter that a command reads from there.
    local_only: Sequence[str] = ()  # Parameters for the command line and Python, but not MCP.
    text_defaults: Mapping[str, object] = field(default_factory=dict)  # For --replies text.
    layout: Layout = field(default_factory=dict)  # How a text reply shows the result's lists.
    own_synonyms: Mapping[str, str] = field(default_factory=dict)  # Beside the common ones.
    translate: Callable[[Result], Result] | None = None  # For guesses that are no mere synonyms.
    covered_by: str = ""  # A tool that can do the same, so that `--tools short` lists only that.

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.getdoc(self.function) or "")

    @cached_property
    def schema(self) -> Schema:
        return signature_schema(self.function)

    @cached_property
    def served_schema(self) -> Schema:
        """The schema for MCP. It allows other names, or a client might refuse the synonyms."""
        fields = self.schema["properties"].items()
        schema = {k: v for k, v in self.schema.items() if k != "additionalProperties"}
        return schema | {"properties": {k: v for k, v in fields if k not in self.local_only}}

    @cached_property
    def synonyms(self) -> dict[str, str]:
        return {**synonyms_of(self.schema["properties"]), **self.own_synonyms}

    def run(self, arguments: Result, call: Call) -> Outcome:
        """Check the arguments and run the function. No failure escapes."""
        started = time.perf_counter()
        accepted: Result = {}
        is_error = True
        schema = self.served_schema if call.served else self.schema
        defaults = self.text_defaults if call.as_text else {}
        with running(call):
            try:
                call.check()
                renamed = with_listed_names(arguments, self.synonyms)
                if self.translate:
                    renamed = self.translate(renamed)
                accepted = check_arguments(self.name, renamed, schema)
                with time_limit(self.deadline) if self.deadline else nullcontext():
                    result = self.function(**{**defaults, **accepted})
                is_error = False
            except (ToolError, OSError, ImportError, MemoryError) as error:
                if call.streamed and isinstance(error, BrokenPipeError | OutputError):
                    raise
                result = {"error": error_message(error), **getattr(error, "details", {})}
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
                result = {"error": brief(f"Internal error in {self.name}: {error!r}. Report it.")}
            log_usage(self.name, accepted, result, is_error, time.perf_counter() - started)
        return outcome_of(result, call, is_error)


@dataclass
class Server:
    name: str
    instructions: str
    bare_option: str | None = None  # The option that a file named with no flag is for.
    as_text: bool = False
    lists_all: bool = True  # False under `--tools short`.
    tools: dict[str, Tool] = field(default_factory=dict)
    commands: dict[str, Tool] = field(default_factory=dict)  # The tools' twins, and `setup`.
    configurers: list[Callable[..., None]] = field(default_factory=list)
    starters: list[Callable[[], None]] = field(default_factory=list)

    def tool(
        self,
        command: str,
        *positional: str,
        example: str,
        show: Callable[[Result], str] | None = None,
        deadline: Setting | None = None,
        effect: Effect = "reads",
        stdin: str | None = None,
        local_only: Sequence[str] = (),
        text_defaults: Mapping[str, object] | None = None,
        layout: Layout | None = None,
        synonyms: Mapping[str, str] | None = None,
        translate: Callable[[Result], Result] | None = None,
        covered_by: str = "",
    ) -> Callable[[Callable[P, Result]], Callable[P, Result]]:
        """Declare a function as an MCP tool and as the subcommand `command`. `Tool` explains the
        rest. Called from Python, it returns the same object as they do, errors included."""

        def declare(function: Callable[P, Result]) -> Callable[P, Result]:
            tool = Tool(
                function,
                command,
                positional,
                example,
                show=show,
                deadline=deadline,
                effect=effect,
                stdin=stdin,
                local_only=local_only,
                text_defaults=text_defaults or {},
                layout=layout or {},
                own_synonyms=synonyms or {},
                translate=translate,
                covered_by=covered_by,
            )
            self.tools[tool.name] = self.commands[command] = tool

            @wraps(function)
            def call(*args: P.args, **kwargs: P.kwargs) -> Result:
                named = inspect.signature(function).bind_partial(*args).arguments
                return tool.run(named | kwargs, Call()).data

            return call

        return declare

    def command_named(self, word: str) -> Tool | None:
        """Hints name tools, so a tool's name works as its command too."""
        return self.commands.get(word) or self.tools.get(word.replace("-", "_"))

    def listed_tools(self) -> list[Tool]:
        """The tools that a client is told of. The others can still be called."""
        return [tool for tool in self.tools.values() if self.lists_all or not tool.covered_by]

    def options(self, configure: Callable[P, None]) -> Callable[P, None]:
        """Declare a function's parameters as flags of the server and of every subcommand."""
        self.configurers.append(configure)
        return configure

    def on_start(self, start: Callable[[], None]) -> Callable[[], None]:
        """Declare a function that runs before MCP is served, and not for a subcommand."""
        self.starters.append(start)
        return start

    @cached_property
    def option_schemas(self) -> dict[str, Schema]:
        schemas = map(signature_schema, self.configurers)
        return {name: field for schema in schemas for name, field in schema["properties"].items()}
