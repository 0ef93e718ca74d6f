"""One light caller for each interface. A full MCP client would take more of the cores than the server does."""

import asyncio
import itertools
import json
import re
import resource
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

REVISION = "2025-11-25"
Json = dict[str, Any]


class Caller:
    process: psutil.Process

    async def text(self, tool: str, arguments: Json) -> str:
        """The result. A failure ends the benchmark, since an error is quicker than the work."""
        text = await self._call(tool, arguments)
        if not text.startswith("{") or '"status":"failed"' in text:
            raise RuntimeError(f"{tool} failed: {text}")
        return text

    async def call(self, tool: str, **arguments: Any) -> Any:
        return json.loads(await self.text(tool, arguments))

    def cpu(self) -> float:
        """Seconds so far, of the server and its workers."""
        running = sum(_cpu_clock(each.pid) for each in (self.process, *self.process.children()))
        return running + sum(self.process.cpu_times()[2:4])

    def mebibytes(self) -> float:
        return self.process.memory_info().rss / 2**20

    async def _call(self, tool: str, arguments: Json) -> str:
        reply = await self._request("tools/call", {"name": tool, "arguments": arguments})
        return str(reply["result"]["content"][0]["text"])

    async def _request(self, method: str, params: Json) -> Any:
        raise NotImplementedError


class Http(Caller):
    def __init__(self, pid: int, port: int) -> None:
        self.process, self._port = psutil.Process(pid), port
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def healthz(self) -> None:
        await self._exchange("GET /healthz", b"")

    def close(self) -> None:
        for _, writer in self._idle:
            writer.close()

    async def _request(self, method: str, params: Json) -> Any:
        return json.loads(await self._exchange("POST /mcp", _message(method, params=params, id=1)))

    async def _exchange(self, line: str, body: bytes) -> bytes:
        self._idle = [ends for ends in self._idle if not ends[0].at_eof()]
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        head = (
            f"{line} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\nAccept: application/json, text/event-stream\r\n"
            f"Content-Type: application/json\r\nMCP-Protocol-Version: {REVISION}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(head.encode() + body)
        (length,) = re.findall(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        reply = await reader.readexactly(int(length))
        self._idle.append((reader, writer))
        return reply


class Stdio(Caller):
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin and child.stdout
        self.process, self._input = psutil.Process(child.pid), child.stdin
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._reading = asyncio.create_task(self._read(child.stdout))

    async def greet(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        await self._request("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client})
        self._input.write(_message("notifications/initialized"))

    async def _request(self, method: str, params: Json) -> Any:
        number = next(self._ids)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._input.write(_message(method, params=params, id=number))
        return await reply

    async def _read(self, output: asyncio.StreamReader) -> None:
        async for line in output:
            if "id" in (message := json.loads(line)):
                self._waiting.pop(message["id"]).set_result(message)
        for reply in self._waiting.values():
            reply.set_exception(RuntimeError("The server ended."))


class Command(Caller):
    def __init__(self, program: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._program, self._folder, self._environment = program, folder, environment

    def cpu(self) -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    async def run(self, *arguments: str) -> str:
        child = await asyncio.create_subprocess_exec(
            *self._program,
            *arguments,
            cwd=self._folder,
            env=self._environment,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        return (await child.communicate())[0].decode().strip()

    async def _call(self, tool: str, arguments: Json) -> str:
        return await self.run("call", tool, json.dumps(arguments))


def _cpu_clock(pid: int) -> float:
    """Linux's clock for another process, which is far finer than the ticks in /proc."""
    return time.clock_gettime(~pid << 3 | 2)


def _message(method: str, **fields: Any) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n"
