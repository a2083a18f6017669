"""A server whose one tool does nothing: what a call costs in the SDK alone."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("idle", log_level="WARNING")


@server.tool()
def nothing() -> dict[str, int]:
    return {}


if __name__ == "__main__":
    server.run()
