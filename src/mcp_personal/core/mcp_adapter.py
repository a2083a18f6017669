"""Serving tools over MCP on stdio. Only this module knows the SDK."""

import gc
from base64 import b64encode
from collections import deque
from typing import TYPE_CHECKING, Any, NoReturn

from mcp_personal.core.calls import Call
from mcp_personal.core.memory import release_freed_memory
from mcp_personal.core.outcomes import Outcome
from mcp_personal.core.replies.fields import result_as_text
from mcp_personal.core.settings import REPLY_BUDGET
from mcp_personal.core.shutdown import shut_down
from mcp_personal.core.text import Result, brief, encode
from mcp_personal.core.tools import Server, Tool
from mcp_personal.core.version import VERSION

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mcp import types
    from mcp.server.mcpserver import Context

MAX_PARALLEL_CALLS = 64
PROGRESS_SECONDS = 0.5


async def run_in_thread(
    server: Server, name: str, arguments: Result, pool: "Executor", context: "Context"
) -> Outcome:
    """Run a tool, relay its progress, and stop it if the request is cancelled."""
    import asyncio

    if name not in server.tools:
        names = ", ".join(tool.name for tool in server.listed_tools())
        problem = f"Unknown tool {brief(name, 80)}. The tools are: {names}."
        return Outcome(encode({"error": problem}), is_error=True)
    reports: deque[tuple[float, float | None, str]] = deque(maxlen=1)
    budget = REPLY_BUDGET.read()
    call = Call(lambda *report: reports.append(report), budget, served=True, as_text=server.as_text)
    work = asyncio.get_running_loop().run_in_executor(pool, server.tools[name].run, arguments, call)
    sent = 0.0
    try:
        while not work.done():
            await asyncio.wait([work], timeout=PROGRESS_SECONDS)
            done, total, message = reports[0] if reports else (0, None, "Working")
            if done > sent or not work.done():
                sent = max(done, sent + 0.001)  # The protocol wants every report to rise.
                if total is not None and sent > total:
                    total = None
                await context.report_progress(sent, total, message)
        return work.result()
    finally:
        call.stop()
        if sent:  # Only a call that took long enough to report progress can have used much.
            pool.submit(release_freed_memory)


def mcp_tool(tool: Tool) -> "types.Tool":
    from mcp import types

    hints = types.ToolAnnotations(read_only_hint=tool.effect == "reads", open_world_hint=False)
    if tool.effect != "reads":  # For a tool that only reads, this hint has no meaning.
        hints.destructive_hint = tool.effect == "changes"
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.served_schema,
        annotations=hints,
    )


def mcp_reply(server: Server, name: str, outcome: Outcome) -> "types.CallToolResult":
    from mcp import types

    text = outcome.json_text
    if server.as_text:
        layout = server.tools[name].layout if name in server.tools else {}
        text = result_as_text(outcome.data, layout)
    images = [
        types.ImageContent(type="image", mime_type=mime_type, data=b64encode(data).decode())
        for mime_type, data in outcome.attachments
    ]
    reply = types.CallToolResult(
        content=[types.TextContent(type="text", text=text), *images], is_error=outcome.is_error
    )
    if not server.as_text:
        reply.structured_content = outcome.data
    return reply


def serve(server: Server) -> NoReturn:
    from concurrent.futures import ThreadPoolExecutor

    from mcp import types
    from mcp.server.mcpserver import MCPServer

    pool = ThreadPoolExecutor(MAX_PARALLEL_CALLS)

    class Adapter(MCPServer):
        async def list_tools(self) -> list[types.Tool]:
            return [mcp_tool(tool) for tool in server.listed_tools()]

        async def call_tool(
            self, name: str, arguments: Result, context: Any = None
        ) -> types.CallToolResult:
            outcome = await run_in_thread(server, name, arguments, pool, context)
            return mcp_reply(server, name, outcome)

    # The collector would go through the SDK's many objects again and again during a big search.
    gc.freeze()
    gc.set_threshold(20_000)
    REPLY_BUDGET.read()  # A bad value should fail the start, not every call.
    for start in server.starters:
        start()
    Adapter(
        server.name, instructions=server.instructions, version=VERSION, log_level="WARNING"
    ).run()
    shut_down(0)
