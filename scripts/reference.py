"""Write docs/reference.md from the servers' own declarations."""

import json
from collections.abc import Iterator
from pathlib import Path

from mcp_personal.core.schemas import Schema
from mcp_personal.core.tools import Tool
from mcp_personal.search.programs.fd import FD_FLAGS, FZF_FLAGS
from mcp_personal.search.programs.rg import RG_FLAGS
from scripts.servers import SERVERS

PAGE = Path(__file__).resolve().parent.parent / "docs/reference.md"
INTRODUCTION = """# Tool and command reference

`make reference` writes this page from the code.

On the command line, a parameter `a_b` is `--a-b`, unless the usage line shows it in its place. A
boolean that is true by default is turned off with `--no-a-b`, and a list of strings is a repeated
flag. Every command takes `--json` and `--help`. [Results](results.md) has what replies share.
"""
ALLOWED_FLAGS = {
    "`flags` and `fd_flags`": FD_FLAGS,
    "`fzf_flags`": FZF_FLAGS,
    "`rg_flags`": RG_FLAGS,
}


def escaped(text: str) -> str:
    """Keep the stars, bars and brackets of globs and queries from being read as Markdown."""
    return text.translate({ord(char): f"\\{char}" for char in "\\*|<$"})


def type_name(schema: Schema) -> str:
    choices = schema.get("enum") or [choice["type"] for choice in schema.get("anyOf", [schema])]
    return " or ".join(choices)


def parameter_table(schema: Schema) -> Iterator[str]:
    if schema["properties"]:
        yield "| Parameter | Type | Default | Meaning |\n|---|---|---|---|"
    for name, field in schema["properties"].items():
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        default = "required" if name in schema.get("required", []) else default
        yield f"| `{name}` | {type_name(field)} | {default} | {escaped(field['description'])} |"


def tool_section(program: str, tool: Tool) -> Iterator[str]:
    required = tool.schema.get("required", [])
    places = [name.upper() if name in required else f"[{name.upper()}]" for name in tool.positional]
    usage = [program, tool.command, *places, *([f"< {tool.stdin.upper()}"] if tool.stdin else [])]
    yield f"\n### {tool.name}\n\n{escaped(tool.description)}\n"
    if tool.covered_by:
        yield f"`--tools short` leaves it out, in favour of `{tool.covered_by}`.\n"
    yield f"```sh\n{' '.join(usage)}\n{program} {tool.command} {tool.example}\n```\n"
    yield from parameter_table(tool.schema)


def lines() -> Iterator[str]:
    yield INTRODUCTION
    servers = [entry.load() for entry in SERVERS]
    for server in servers:
        links = ", ".join(f"[{name}](#{name})" for name in server.tools)
        yield f"- [{server.name}](#{server.name}): {links}"
    for server in servers:
        yield f"\n## {server.name}"
        if options := list(parameter_table({"properties": server.option_schemas})):
            yield "\nThese are flags of the server and of each of its commands.\n"
            yield from options
        for tool in server.tools.values():
            yield from tool_section(server.name, tool)
    yield "\n## Allowed flags\n\nA flag that ends in `=` takes a value.\n"
    for parameter, allowed in ALLOWED_FLAGS.items():
        flags = ", ".join(f"`{' '.join(entry.split())}`" for entry in allowed.split(","))
        yield f"- {parameter}: {flags}"


def text() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
