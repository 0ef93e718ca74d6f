"""The simulator's socket: it takes CONNECT for the providers' hosts and answers for them. It forwards nothing."""

import asyncio
import json
import ssl
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import trustme

from provider_mcp.demo.simulator.messages import KEYS, Request, Response
from provider_mcp.demo.simulator.routes import HOSTS, SLOW_HOSTS

BLOCK = 256 * 1024


class Proxy:
    def __init__(self) -> None:
        self._authority = trustme.CA()
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._authority.issue_cert(*HOSTS).configure_cert(self._tls)

    async def run(self) -> None:
        """Prints as one JSON line the environment that points a server here, and serves until standard input ends."""
        server = await asyncio.start_server(self._connected, "127.0.0.1", 0, backlog=1024)
        address, direct = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "127.0.0.1,localhost"
        # Both spellings, since a lower-case one that the caller already has would win.
        proxy = {"HTTPS_PROXY": address, "https_proxy": address, "NO_PROXY": direct, "no_proxy": direct}
        with tempfile.TemporaryDirectory() as folder:
            certificate = Path(folder, "ca.pem")
            certificate.write_bytes(self._authority.cert_pem.bytes())
            print(json.dumps(proxy | {"SSL_CERT_FILE": str(certificate)} | KEYS), flush=True)
            ended = asyncio.StreamReader()
            await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(ended), sys.stdin)
            await ended.read()

    def greet(self, request: Request) -> Response | None:
        """The reply to a connection's first request, or None to open its tunnel."""
        return None if request.method == "CONNECT" and request.host in HOSTS else Response(403)

    async def answer(self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        """Returns whether the connection can take another request."""
        await send(writer, await usual(request))
        return True

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = OSError, RuntimeError, asyncio.IncompleteReadError, asyncio.CancelledError
        with suppress(*ends), closing(writer):
            while reply := self.greet(first := await _read(reader)):
                await send(writer, reply)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(self._tls)
            while await self.answer(await _read(reader, first.host), reader, writer):
                pass


async def usual(request: Request) -> Response:
    provider = HOSTS[request.host]
    return await asyncio.to_thread(provider, request) if request.host in SLOW_HOSTS else provider(request)


async def send(writer: asyncio.StreamWriter, response: Response, length: int | None = None) -> None:
    headers = {"Content-Length": str(len(response.body) if length is None else length)} | response.headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    body = memoryview(response.body)
    writer.write(f"HTTP/1.1 {response.status} Simulated\r\n{head}\r\n".encode() + body[:BLOCK])
    await writer.drain()
    for start in range(BLOCK, len(body), BLOCK):
        writer.write(body[start : start + BLOCK])
        await writer.drain()


async def _read(reader: asyncio.StreamReader, tunnel: str = "") -> Request:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, _ = first.split(" ")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Request(method, tunnel or target.removesuffix(":443"), target, headers, body)
