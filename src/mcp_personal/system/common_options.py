"""The flags and the `setup` command that every server has."""

import os
from typing import Annotated, Literal, get_args

from mcp_personal.core.errors import ToolError
from mcp_personal.core.tools import Server, Tool
from mcp_personal.system.installer import AUTO_SETUP, setup, show_programs
from mcp_personal.system.paths import set_folders

ReplyFormat = Literal["json", "text"]
ToolList = Literal["all", "short"]


def choice_from(variable: str, choices: tuple[str, ...]) -> str:
    """The value of an environment variable. The first choice is its default."""
    chosen = os.environ.get(variable) or choices[0]
    if chosen not in choices:
        raise ToolError(f"{variable} is {chosen!r}. Set it to {' or '.join(choices)}.")
    return chosen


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
        tools: Annotated[ToolList | None, "short lists no tool that another covers."] = None,
    ) -> None:
        set_folders(folder or [])
        server.as_text = (replies or choice_from("MCP_REPLIES", get_args(ReplyFormat))) == "text"
        server.lists_all = (tools or choice_from("MCP_TOOLS", get_args(ToolList))) == "all"
        if auto_setup:
            AUTO_SETUP.set()

    return server
