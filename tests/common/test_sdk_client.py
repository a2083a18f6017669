"""Concurrent calls and cancellation, through the SDK's own asynchronous client."""

import asyncio
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

import mcp_fuzzy_search

from helpers import environment, wait_until, write_tree

pytestmark = pytest.mark.mcp


@asynccontextmanager
async def connected(module):
    program, args = sys.executable, [module.__file__]
    async with Client(
        StdioServerParameters(command=program, args=args, env=environment())
    ) as client:
        yield client


def searches_in(folder):
    processes = psutil.process_iter(["name", "cwd"])
    return [p for p in processes if p.info == {"name": "rg", "cwd": str(folder)}]


async def test_a_stuck_call_holds_up_no_other_and_ends_when_cancelled(stuck, tmp_path):
    write_tree(tmp_path, {f"{number}.txt": f"word{number}\n" for number in range(8)})
    async with connected(mcp_fuzzy_search) as client:

        def search(query, path):
            return client.call_tool("search_content", {"query": query, "path": str(path)})

        slow = asyncio.create_task(search("needle", stuck))
        await asyncio.to_thread(wait_until, lambda: searches_in(stuck))
        replies = await asyncio.gather(*(search(f"word{n}", tmp_path) for n in range(8)))
        found = [reply.structured_content["matches"][0]["content"] for reply in replies]
        assert found == [f"word{number}" for number in range(8)] and not slow.done()
        slow.cancel()
        await asyncio.to_thread(wait_until, lambda: not searches_in(stuck))
        assert not (await search("word", tmp_path)).is_error
