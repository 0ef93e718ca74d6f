"""A bare FastMCP server whose one tool returns a fixed result. It takes the real server's commands.

It has the real server's transport settings, so a ratio to it counts only what the tools themselves cost.
"""

import asyncio
import json
import os
import sys
from functools import cache
from pathlib import Path

os.environ.update(FASTMCP_ENV_FILE=os.devnull, FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_LOG_ENABLED="false")

import uvloop
from fastmcp import FastMCP
from fastmcp.tools import ToolResult
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

server = FastMCP("baseline")


@cache
def _result(path: str) -> ToolResult:
    text = Path(path).read_text()
    return ToolResult(text, json.loads(text))


@server.tool
async def fixed(path: str) -> ToolResult:
    return _result(path)


@server.custom_route("/healthz", methods=["GET"])
async def healthz(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


if __name__ == "__main__":
    if sys.argv[1] == "call":
        print(json.dumps(asyncio.run(server.call_tool(sys.argv[2], json.loads(sys.argv[3]))).structured_content))
    elif "--stdio" in sys.argv:
        uvloop.run(server.run_stdio_async(show_banner=False))
    else:
        uvloop.run(
            server.run_http_async(
                show_banner=False,
                host="127.0.0.1",
                port=int(os.environ["NEURAL_LABS_WORKSPACE_MCP_PORT"]),
                stateless_http=True,
                json_response=True,
                uvicorn_config={"http": "httptools", "access_log": False, "timeout_keep_alive": 600},
            )
        )
