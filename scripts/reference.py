"""Write docs/reference.md from the servers' own declarations."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mcp_fd_server
import mcp_fuzzy_search
import mcp_pdf_library
import mcp_sqlite_server
from mcp_fd_server import Schema, signature_schema

PAGE = Path(__file__).resolve().parent.parent / "docs/reference.md"
SERVERS = (mcp_fd_server, mcp_fuzzy_search, mcp_sqlite_server, mcp_pdf_library)
INTRODUCTION = """# Tool and command reference

`make reference` writes this page from the code.

On the command line, a parameter `a_b` is `--a-b`, unless the usage line shows it in its place. A
boolean that is true by default is turned off with `--no-a-b`, and a list of strings is a repeated
flag. Every command takes `--json` and `--help`. [Results](results.md) has what replies share.
"""
ALLOWED_FLAGS = {
    "`flags` and `fd_flags`": mcp_fd_server.FD_FLAGS,
    "`fzf_flags`": mcp_fd_server.FZF_FLAGS,
    "`rg_flags`": mcp_fuzzy_search.RG_FLAGS,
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


def tool_section(program: str, tool: Any) -> Iterator[str]:
    required = tool.schema.get("required", [])
    places = [name.upper() if name in required else f"[{name.upper()}]" for name in tool.positional]
    usage = [program, tool.command, *places, *([f"< {tool.stdin.upper()}"] if tool.stdin else [])]
    yield f"\n### {tool.name}\n\n{escaped(tool.description)}\n"
    yield f"```sh\n{' '.join(usage)}\n{program} {tool.command} {tool.example}\n```\n"
    yield from parameter_table(tool.schema)


def lines() -> Iterator[str]:
    yield INTRODUCTION
    for server in (module.server for module in SERVERS):
        links = ", ".join(f"[{name}](#{name})" for name in server.tools)
        yield f"- [{server.name}](#{server.name}): {links}"
    for server in (module.server for module in SERVERS):
        yield f"\n## {server.name}"
        if options := list(parameter_table(signature_schema(server.configure))):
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
