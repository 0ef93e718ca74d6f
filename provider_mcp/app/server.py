"""The MCP server: the toolbox behind FastMCP. Only this module knows FastMCP."""

import base64
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

# FastMCP reads these on import. Left alone it would take settings from ./.env, ask PyPI for
# updates, and log through a handler of its own that masks no key.
os.environ.update(
    FASTMCP_ENV_FILE=os.devnull,
    FASTMCP_CHECK_FOR_UPDATES="off",
    FASTMCP_TELEMETRY_MODE="off",
    FASTMCP_LOG_ENABLED="false",
)

import pydantic_core
from fastmcp import FastMCP
from fastmcp.exceptions import NotFoundError
from fastmcp.server.dependencies import get_context, get_http_request
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from mcp import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams, ContentBlock, ImageContent, TextContent, ToolAnnotations
from mcp.types import Tool as ListedTool
from pydantic import Field

from provider_mcp import __version__
from provider_mcp.tools import definition
from provider_mcp.tools.toolbox import TOOLS, Reply, Toolbox, unknown_tool

NAME = "neural-labs-tools"
CLIENT_HEADER = "x-neural-labs-client"
# Codex cuts this at 250 characters, and repeats it with each tool that its model looks up.
INSTRUCTIONS = (
    "Owner's photos first (site_list_media folder, preview), then stock (search, preview); site_add_media; "
    "use media:NAME as src; site_update_pages. Revise: replace, site_remove_media, update. "
    "Never store Google's content."
)


class Server(FastMCP[None]):
    def __init__(self, toolbox: Toolbox) -> None:
        @asynccontextmanager
        async def lifespan(_: FastMCP[None]) -> AsyncIterator[None]:
            try:
                yield
            finally:
                await toolbox.services.close()

        super().__init__(
            NAME,
            INSTRUCTIONS,
            version=__version__,
            lifespan=lifespan,
            tools=[_served(tool, toolbox) for tool in toolbox.available.values()],
            middleware=[_UnlistedTools(toolbox)],
            mask_error_details=True,
            dereference_schemas=False,
        )


class _Served(Tool):
    call: Annotated[Callable[..., Awaitable[Reply]], Field(exclude=True)]

    def to_mcp_tool(self, **overrides: Any) -> ListedTool:
        """Without FastMCP's empty list of tags."""
        return super().to_mcp_tool(**overrides | {"_meta": None})

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        return _result(await self.call(self.name, arguments, _progress))


class _UnlistedTools(Middleware):
    """A tool that lacks its key says so. Any other name is a protocol error, which FastMCP would send as a result."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        try:
            return await call_next(context)
        except NotFoundError:
            if context.message.name in TOOLS.keys() - self._toolbox.available.keys():
                return _result(await self._toolbox.call(context.message.name, {}))
            listed = await get_context().fastmcp.list_tools()
            raise MCPError(INVALID_PARAMS, str(unknown_tool(tool.name for tool in listed))) from None


def _served(tool: definition.Tool, toolbox: Toolbox) -> Tool:
    hints = ToolAnnotations(read_only_hint=not tool.writes, open_world_hint=tool.open_world)
    if tool.writes:
        hints.destructive_hint, hints.idempotent_hint = tool.destructive, True
    return _Served(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        parameters=toolbox.input_schema(tool),
        annotations=hints,
        call=toolbox.call,
    )


async def _progress(done: float, total: float | None, message: str) -> None:
    with suppress(Exception):  # A client that has gone away must not fail an install.
        await get_context().report_progress(done, total, message)


def _result(reply: Reply) -> ToolResult:
    content: list[ContentBlock] = [TextContent(type="text", text=reply.text)]
    # OpenClaw would show structured content three times, and a picture as base64.
    if reply.is_error or _is_openclaw():
        return ToolResult(content, is_error=reply.is_error)
    if reply.jpeg:  # Given structured content, Codex shows its model nothing else.
        content.append(ImageContent(type="image", data=base64.b64encode(reply.jpeg).decode(), mime_type="image/jpeg"))
        return ToolResult(content)
    result = ToolResult(content)
    result.structured_content = pydantic_core.from_json(reply.text)
    return result


def _is_openclaw() -> bool:
    try:
        return get_http_request().headers.get(CLIENT_HEADER, "").strip().lower() == "openclaw"
    except RuntimeError:  # Not over HTTP.
        return False
