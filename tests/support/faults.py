"""The ways in which the simulator can be told to fail."""

import asyncio
import gzip
import json
from collections.abc import Awaitable, Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from provider_mcp.demo.simulator.messages import Request, Response, as_html, as_json
from provider_mcp.demo.simulator.proxy import BLOCK, send


class Fault(BaseModel):
    model_config = ConfigDict(extra="forbid")

    match: str
    kind: Literal[
        "reply",  # `status`, `headers`, and `body` or the bytes of `file`.
        "html",  # A web page, with `status`.
        "echo",  # `status`, with an error that repeats the request, key and all.
        "mistyped",  # The usual JSON, with every value of another type.
        "missing",  # The usual JSON, with every object in a list emptied.
        "stall",  # Nothing, for ever.
        "drip",  # A byte a second.
        "reset",  # Drops the connection unanswered.
        "cut",  # Half of the promised body.
        "redirect_loop",
        "endless",  # A body with no length and no end.
        "compressed",  # 200 MB of zeros in gzip.
    ]
    times: int | None = None  # Unless given, until reset.
    rate: float = 1
    status: int = 200
    headers: dict[str, str] = {}
    body: str = ""
    file: Path | None = None


async def misbehave(
    fault: Fault,
    request: Request,
    usual: Callable[[], Awaitable[Response]],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> bool:
    """Answers as `fault` says. Returns whether the connection can take another request."""
    match fault.kind:
        case "reply":
            body = _read(fault.file, fault.file.stat().st_mtime_ns) if fault.file else fault.body.encode()
            response = Response(fault.status, body, fault.headers)
        case "html":
            response = as_html("Just a moment", fault.status)
        case "echo":
            said = f"Refused {request.target} {request.path} {request.headers}"
            error = {"error": {"message": said}, "errors": {said: [said]}, "error_message": said}
            response = as_json(error | {"status": "INVALID_REQUEST", "result": False}, fault.status)
        case "mistyped" | "missing":
            change = _mistyped if fault.kind == "mistyped" else _emptied
            response = as_json(change(json.loads((await usual()).body)))
        case "redirect_loop":
            response = Response(302, headers={"Location": f"https://{request.host}{request.target}"})
        case "compressed":
            response = Response(200, await asyncio.to_thread(_bomb), {"Content-Encoding": "gzip"})
        case _:
            await _break_connection(fault, usual, reader, writer)
            return False
    await send(writer, response)
    return True


async def _break_connection(
    fault: Fault, usual: Callable[[], Awaitable[Response]], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    if fault.kind == "stall":
        await reader.read()
    elif fault.kind == "reset":
        writer.transport.abort()
    elif fault.kind == "cut":
        whole = (await usual()).body
        await send(writer, Response(200, whole[: len(whole) // 2]), len(whole))
    else:
        writer.write(b"HTTP/1.1 200 Simulated\r\nConnection: close\r\n\r\n")
        while not (writer.is_closing() or reader.at_eof()):
            writer.write(b" " * (1 if fault.kind == "drip" else BLOCK))
            await writer.drain()
            await asyncio.sleep(1 if fault.kind == "drip" else 0)


def _mistyped(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mistyped(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return list(map(_mistyped, value))
    return [7] if isinstance(value, str) else "seven"


def _emptied(value: Any) -> Any:
    if isinstance(value, list):
        return [{} for _ in value]
    nested = {name: _emptied(entry) for name, entry in value.items() if isinstance(entry, dict | list)}
    return nested | ({"status": value["status"]} if "status" in value else {})


@lru_cache(16)
def _read(file: Path, version: int) -> bytes:
    return file.read_bytes()


@cache
def _bomb() -> bytes:
    return gzip.compress(bytes(10_000_000)) * 20
