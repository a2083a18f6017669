"""Search this checkout through a real MCP client, then print how to add the servers to others."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters

from mcp_personal.core.errors import ToolError
from mcp_personal.system.installer import setup, shell_command
from scripts.joining import ROOT
from scripts.servers import LIBRARY, SERVERS, TOTALS
from scripts.setup import uv, warm_servers


def commands(library: str) -> dict[str, list[str]]:
    """Each server's command line, with absolute paths, as desktop clients pass a short PATH."""
    folder = os.path.abspath(os.path.expanduser(library))
    lines = {}
    for entry in SERVERS:
        words = [uv(), "run", "--script", str(ROOT / entry.script), "--replies=text"]
        words += ["--tools=short", *entry.flags]
        if TOTALS in entry.plugin_options:
            words.append("--totals=at-least")
        if LIBRARY in entry.plugin_options:
            words += ["--library", folder]
        lines[entry.client_name] = words
    return lines


async def search(command: list[str]) -> None:
    arguments = {"fuzzy_filter": "def guardroot", "path": str(ROOT / "src"), "limit": 1}
    print(f"Calling fuzzy_search_content over MCP with {json.dumps(arguments)}\n", flush=True)
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    async with Client(server) as client:
        reply = await client.call_tool("fuzzy_search_content", arguments)
    text = "\n".join(part.text for part in reply.content if part.type == "text")
    if reply.is_error:
        sys.exit(text)
    print(text)


def json_config(key: str, servers: dict[str, list[str]], **more: str) -> str:
    entries = [
        f"  {json.dumps(name)}: {json.dumps({**more, 'command': program, 'args': args})}"
        for name, (program, *args) in servers.items()
    ]
    return f'{{"{key}": {{\n' + ",\n".join(entries) + "\n}}"


def main(library: str = "~/Documents") -> None:
    setup()
    warm_servers()
    servers = commands(library)
    asyncio.run(search(servers["fuzzy-search"]))
    print("\n# Claude Code\n")
    for name, command in servers.items():
        print(shell_command(["claude", "mcp", "add", "--scope", "user", name, "--", *command]))
    print("\n# Claude Desktop: claude_desktop_config.json. Cursor: ~/.cursor/mcp.json\n")
    print(json_config("mcpServers", servers))
    print("\n# VS Code: .vscode/mcp.json\n")
    print(json_config("servers", servers, type="stdio"))
    print("\n# For documents in another folder: make demo LIBRARY=FOLDER")
    print("# To search them by meaning too, add --semantic, which downloads a small model once.")
    print("# To let the model save query results as new files, add --allow-export to sqlite.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except ToolError as error:
        sys.exit(str(error))
