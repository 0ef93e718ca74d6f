"""Calls take FastMCP's own path, so what FastMCP offers for a server works on this one."""

import pytest
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import Middleware
from mcp import MCPError
from mcp.types import INVALID_PARAMS


async def test_middleware_sees_each_call_and_can_stop_it(tools, web):
    seen = []

    class Gate(Middleware):
        async def on_call_tool(self, context, call_next):
            seen.append(context.message.arguments["query"])
            if seen[-1] == "dog":
                raise ToolError("Error: No dogs.")
            return await call_next(context)

    tools.client.transport.server.add_middleware(Gate())
    assert (await tools.ok("search_gif", query="cat"))["results"]
    assert await tools.error("search_gif", query="dog") == "Error: No dogs."
    assert (seen, len(web.requests)) == (["cat", "dog"], 1)


@pytest.mark.parametrize("name", ["search_gif", "search_everything"])
async def test_a_disabled_or_unknown_tool_is_a_protocol_error_that_lists_the_others(tools, web, name):
    tools.client.transport.server.disable(names={"search_gif"})
    with pytest.raises(MCPError, match=r"Unknown tool.*site_media_audit") as refusal:
        await tools.raw(name, query="cat")
    assert refusal.value.error.code == INVALID_PARAMS
    assert name not in refusal.value.error.message
    assert not web.requests


async def test_a_tool_that_lacks_its_key_names_it(start):
    async with start(KLIPY_API_KEY=None) as tools:
        assert "Tell the operator to set KLIPY_API_KEY" in await tools.error("search_gif", query="cat")
