"""The flags and the `setup` command that every server has."""

import os
from typing import Annotated, Literal

from mcp_personal.core.errors import ToolError
from mcp_personal.core.tools import Server, Tool
from mcp_personal.system.installer import AUTO_SETUP, setup, show_programs
from mcp_personal.system.paths import set_folders

ReplyFormat = Literal["json", "text"]


def new_server(name: str, instructions: str, bare_option: str | None = None) -> Server:
    server = Server(name, instructions, bare_option)
    server.commands["setup"] = Tool(setup, "setup", (), "--documents", show_programs)

    @server.options
    def configure_common(
        folder: Annotated[
            list[str] | None, "Stay inside this folder. Repeat it for several."
        ] = None,
        replies: Annotated[ReplyFormat | None, "text is shorter than json, the default."] = None,
        auto_setup: Annotated[bool, "Download a missing program when it is first needed."] = False,
    ) -> None:
        set_folders(folder or [])
        chosen = replies or os.environ.get("MCP_REPLIES") or "json"
        if chosen not in ("json", "text"):
            raise ToolError(f"MCP_REPLIES is {chosen!r}. Set it to json or text.")
        server.as_text = chosen == "text"
        if auto_setup:
            AUTO_SETUP.set()

    return server
