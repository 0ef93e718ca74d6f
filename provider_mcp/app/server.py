"""The MCP server: the toolbox behind FastMCP. Only this module knows FastMCP."""

import base64
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

# FastMCP reads these on import. Left alone it would take settings from ./.env, ask PyPI for
# updates, and log through a handler of its own that masks no key.
os.environ.update(
    FASTMCP_ENV_FILE=os.devnull,
    FASTMCP_CHECK_FOR_UPDATES="off",
    FASTMCP_TELEMETRY_MODE="off",
    FASTMCP_LOG_ENABLED="false",
)

import pydantic_core
from fastmcp import Context, FastMCP
from fastmcp.server.dependencies import get_http_request
from fastmcp.tools import Tool, ToolResult
from mcp.types import ContentBlock, ImageContent, TextContent, ToolAnnotations

from provider_mcp import __version__
from provider_mcp.tools import definition
from provider_mcp.tools.toolbox import Reply, Toolbox

NAME = "neural-labs-tools"
CLIENT_HEADER = "x-neural-labs-client"
INSTRUCTIONS = (
    "For a site's media: search, then pexels_preview_media, site_add_media, write the page, "
    "site_media_credits and site_media_audit. Google's content is for checking facts and may not be stored."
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
            tools=[_listed(tool) for tool in toolbox.available.values()],
            mask_error_details=True,
            dereference_schemas=False,
        )
        self.toolbox = toolbox

    async def call_tool(self, name: str, arguments: dict[str, Any] | None = None, **_: Any) -> ToolResult:
        """Every name goes to the toolbox, which also words the errors for unknown and unconfigured tools."""

        async def progress(done: float, total: float | None, message: str) -> None:
            with suppress(Exception):  # A client that has gone away must not fail an install.
                await Context(self).report_progress(done, total, message)

        return _result(await self.toolbox.call(name, arguments or {}, progress))


def _listed(tool: definition.Tool) -> Tool:
    hints = ToolAnnotations(read_only_hint=not tool.writes, open_world_hint=tool.open_world)
    if tool.writes:
        hints.destructive_hint, hints.idempotent_hint = tool.destructive, True
    return Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        parameters=tool.arguments.input_schema(),
        annotations=hints,
    )


def _result(reply: Reply) -> ToolResult:
    content: list[ContentBlock] = [TextContent(type="text", text=reply.text)]
    # OpenClaw would show structured content three times, and a picture as base64.
    if reply.is_error or _is_openclaw():
        return ToolResult(content, is_error=reply.is_error)
    if reply.jpeg:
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
