"""A tool's argparse twin, built from its schema."""

import argparse
import os
import re
import textwrap
from collections import deque
from collections.abc import Sequence
from typing import Any

from mcp_personal.core.schemas import Schema, is_string_list
from mcp_personal.core.text import Result
from mcp_personal.core.tools import Server, Tool
from mcp_personal.core.version import VERSION

UNSET_OPTION = re.compile(r"(\$\{user_config\.\w+\})?")  # As plugin and bundle hosts write one.
COMMA_BEFORE_PATH = re.compile(r",(?=[/~]|[A-Za-z]:[\\/])")


def flag_of(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def add_flag(
    parser: argparse.ArgumentParser, name: str, schema: Schema, is_listed: bool = True
) -> None:
    default = schema.get("default")
    text = schema["description"] + (f" (default: {default})" if default else "")
    options: dict[str, Any] = {"help": text.replace("%", "%%"), "default": argparse.SUPPRESS}
    if not is_listed:
        options["help"] = argparse.SUPPRESS
    if schema.get("type") == "boolean":
        options["action"] = argparse.BooleanOptionalAction if default else "store_true"
    elif is_string_list(schema):
        options["action"] = "append"
    else:
        options["type"] = {"integer": int, "number": float}.get(schema.get("type", ""))
        options["choices"] = schema.get("enum")
    parser.add_argument(flag_of(name), **options)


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


def server_parser(server: Server) -> argparse.ArgumentParser:
    about = f"{server.instructions}\n\nWith no command, serves MCP on stdio."
    examples = [f"  {server.name} {t.command} {t.example}" for t in server.commands.values()]
    epilog = "\n".join(["commands, by example (COMMAND --help says more):", *examples])
    return new_parser(server.name, about, epilog, server.option_schemas)


def tool_parser(server: Server, tool: Tool) -> argparse.ArgumentParser:
    prog, fields = f"{server.name} {tool.command}", tool.schema["properties"]
    required = tool.schema.get("required", [])
    optional = {name: schema for name, schema in fields.items() if name not in required}
    epilog = f"example:\n  {prog} {tool.example}\n\nPut -- before text that looks like a flag."
    parser = new_parser(prog, tool.description, epilog, optional | server.option_schemas)
    parser.add_argument("--json", action="store_true", help="Print JSON on a terminal too.")
    for synonym, name in tool.synonyms.items():
        if name in optional and synonym not in server.option_schemas:
            add_flag(parser, synonym, fields[name], is_listed=False)
    for name in tool.positional:
        parser.add_argument(
            name,
            nargs=None if name in required else "?",
            default=argparse.SUPPRESS,
            metavar=name.upper(),
            help=fields[name]["description"].replace("%", "%%"),
        )
    return parser


def flags_with_values(server: Server) -> set[str]:
    schemas = list(server.option_schemas.items())
    for tool in server.commands.values():
        fields = tool.schema["properties"]
        schemas += fields.items()
        schemas += [(synonym, fields[name]) for synonym, name in tool.synonyms.items()]
    return {flag_of(name) for name, schema in schemas if schema.get("type") != "boolean"}


def split_argv(server: Server, argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell flags from words. argparse alone takes `->next`, or a flag's value `-i`, for flags."""
    valued = flags_with_values(server)
    flags: list[str] = []
    words: list[str] = []
    tokens = deque(argv)
    while tokens:
        token = tokens.popleft()
        if token == "--":
            return flags, [*words, *tokens]
        if token in valued and tokens and not is_empty_list(server, token, tokens[0]):
            flags.append(f"{token}={tokens.popleft()}")
        elif re.fullmatch(r"--?[a-zA-Z][\w-]*(=.*)?", token, re.DOTALL):
            flags.append(token)
        elif not words and (option := option_for_path(server, token, flags)):
            flags.append(f"{option}={token}")
        else:
            words.append(token)
    return flags, words


def option_schema(server: Server, flag: str) -> Schema:
    """The schema of a server's option, or an empty one for any other flag."""
    return server.option_schemas.get(flag.removeprefix("--").replace("-", "_"), {})


def is_empty_list(server: Server, flag: str, following: str) -> bool:
    """A host writes a list that has no folders as its flag alone."""
    is_list = is_string_list(option_schema(server, flag))
    return (
        is_list
        and following.startswith("--")
        and bool(option_schema(server, following.partition("=")[0]))
    )


def option_for_path(server: Server, word: str, flags: Sequence[str]) -> str | None:
    """The option that a path before the command belongs to: `--library a b`, or `config.yaml`."""
    if server.command_named(word):
        return None
    if server.bare_option and (os.path.isfile(word) or word.endswith((".yaml", ".yml"))):
        return flag_of(server.bare_option)
    last = flags[-1].partition("=")[0] if flags else ""
    is_path = os.path.isabs(os.path.expanduser(word)) or os.path.isdir(word)
    return last if is_path and is_string_list(option_schema(server, last)) else None


def plain_flags(server: Server, flag: str) -> list[str]:
    """An option as hosts write it, as argparse reads it: `--ocr=false`, `--folder=/a,/b`."""
    name, equals, value = flag.partition("=")
    schema = option_schema(server, name)
    is_list = is_string_list(schema)
    if not schema or not (equals or is_list):
        return [flag]
    if UNSET_OPTION.fullmatch(value):
        return []
    if schema.get("type") == "boolean":
        return {"true": [name], "false": []}.get(value.lower(), [flag])
    if is_list and not os.path.exists(value):
        return [f"{name}={path}" for path in COMMA_BEFORE_PATH.split(value)]
    return [flag]


def parse_argv(server: Server, argv: Sequence[str]) -> tuple[Tool | None, Result]:
    """The command to run, or None to serve, and the values of its parameters and the options."""
    written, words = split_argv(server, argv)
    flags = [plain for flag in written for plain in plain_flags(server, flag)]
    if not words:
        return None, vars(server_parser(server).parse_args(flags))
    if not (tool := server.command_named(words[0])):
        server_parser(server).error(f"no command {words[0]!r}; try {', '.join(server.commands)}")
    rest = ["--", *words[1:]] if words[1:] else []
    return tool, vars(tool_parser(server, tool).parse_args(flags + rest))
