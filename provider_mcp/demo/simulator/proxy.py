"""The simulator's socket: CONNECT for the providers' hosts, and plain HTTP for control. It forwards nothing."""

import asyncio
import json
import random
import ssl
import sys
from collections import Counter, deque
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trustme

from provider_mcp.demo.simulator.faults import Fault, misbehave, send
from provider_mcp.demo.simulator.messages import KEYS, Request, Response, as_json
from provider_mcp.demo.simulator.routes import HOSTS, SLOW_HOSTS


class Proxy:
    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._reset(0)

    def _reset(self, latency: float) -> None:
        self._latency = latency
        self._faults: list[Fault] = []
        self._chance = random.Random(0)
        self._requests: deque[dict[str, Any]] = deque(maxlen=200)
        self._counts: Counter[str] = Counter()
        self._connections: Counter[str] = Counter()
        self._faulted = 0

    async def connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = OSError, RuntimeError, asyncio.IncompleteReadError, asyncio.CancelledError
        with suppress(*ends), closing(writer):
            while (request := await _read(reader, "")).method != "CONNECT":
                await send(writer, self._control(request))
            host = request.target.removesuffix(":443")
            self._connections[host] += 1
            if host not in HOSTS:
                await send(writer, Response(403))
                return
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(self._tls)
            while await self._answer(await _read(reader, host), reader, writer):
                pass

    async def _answer(self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        self._counts[request.host] += 1
        seen = {"url": request.host + request.target, "headers": request.headers, "body": request.body.decode()}
        self._requests.append(seen)
        if self._latency:
            await asyncio.sleep(self._latency)
        for fault in self._faults:
            matches = fault.match in seen["url"] or fault.match in seen["body"]
            if matches and fault.times != 0 and self._chance.random() < fault.rate:
                self._faulted += 1
                fault.times = fault.times and fault.times - 1
                return await misbehave(fault, request, partial(_usual, request), reader, writer)
        await send(writer, await _usual(request))
        return True

    def _control(self, request: Request) -> Response:
        if request.path == "/fault":
            self._faults.append(Fault.model_validate_json(request.body))
        elif request.path == "/reset":
            self._reset(json.loads(request.body)["latency"])
        elif request.path != "/traffic":
            return Response(404)
        totals = {"counts": self._counts, "connections": self._connections, "faults": self._faulted}
        return as_json(totals | {"requests": list(self._requests)})


async def _usual(request: Request) -> Response:
    provider = HOSTS[request.host]
    return await asyncio.to_thread(provider, request) if request.host in SLOW_HOSTS else provider(request)


async def _read(reader: asyncio.StreamReader, host: str) -> Request:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, _ = first.split(" ")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return Request(method, host, target, headers, await reader.readexactly(int(headers.get("content-length", 0))))


async def run(port: int, folder: Path, until_eof: bool) -> None:
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(*HOSTS).configure_cert(tls)
    folder.mkdir(parents=True, exist_ok=True)
    certificate = folder.absolute() / "ca.pem"
    certificate.write_bytes(authority.cert_pem.bytes())
    server = await asyncio.start_server(Proxy(tls).connected, "127.0.0.1", port, backlog=1024)
    address, direct = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "127.0.0.1,localhost"
    # Both spellings, since a lower-case one that the caller already has would win.
    proxy = {"HTTPS_PROXY": address, "https_proxy": address, "NO_PROXY": direct, "no_proxy": direct}
    print(json.dumps(proxy | {"SSL_CERT_FILE": str(certificate)} | KEYS), flush=True)
    await (asyncio.to_thread(sys.stdin.read) if until_eof else server.serve_forever())
