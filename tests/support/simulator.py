"""The demo's simulator with what tests and benchmarks need besides: faults, latency and counts of its traffic."""

import asyncio
import json
import random
import subprocess
import sys
import urllib.request
from collections import Counter, deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvloop

from provider_mcp.demo import simulator
from provider_mcp.demo.simulator.messages import Request, Response, as_json
from provider_mcp.demo.simulator.proxy import Proxy, usual
from tests.support.faults import Fault, misbehave


class Simulator(simulator.Simulator):
    def fail(self, match: str, kind: str, **options: Any) -> None:
        """Applies a `faults.Fault` to requests whose URL or body holds `match`."""
        self._control("/fault", match=match, kind=kind, **options)

    def reset(self, latency: float = 0) -> None:
        """Forgets faults and traffic, and delays each reply from now on by `latency` seconds."""
        self._control("/reset", latency=latency)

    def traffic(self) -> dict[str, Any]:
        """`counts` of requests and `connections`, each by host, the number of `faults`, and the latest `requests`."""
        return self._control("/traffic")

    def count(self, host: str) -> int:
        return int(self.traffic()["counts"].get(host, 0))

    def _control(self, path: str, **order: Any) -> dict[str, Any]:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.env["HTTPS_PROXY"] + path, json.dumps(order).encode(), 30) as reply:
            return dict(json.load(reply))

    def _start(self) -> subprocess.Popen[bytes]:
        command, root = [sys.executable, "-m", __name__], Path(__file__).parents[2]
        return subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


class _Controlled(Proxy):
    """Takes its orders as plain HTTP requests."""

    def __init__(self) -> None:
        super().__init__()
        self._reset(0)

    def _reset(self, latency: float) -> None:
        self._latency = latency
        self._faults: list[Fault] = []
        self._chance = random.Random(0)
        self._requests: deque[dict[str, Any]] = deque(maxlen=200)
        self._counts: Counter[str] = Counter()
        self._connections: Counter[str] = Counter()
        self._faulted = 0

    def greet(self, request: Request) -> Response | None:
        if request.method == "CONNECT":
            self._connections[request.host] += 1
            return super().greet(request)
        if request.path == "/fault":
            self._faults.append(Fault.model_validate_json(request.body))
        elif request.path == "/reset":
            self._reset(json.loads(request.body)["latency"])
        elif request.path != "/traffic":
            return Response(404)
        totals = {"counts": self._counts, "connections": self._connections, "faults": self._faulted}
        return as_json(totals | {"requests": list(self._requests)})

    async def answer(self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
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
                return await misbehave(fault, request, partial(usual, request), reader, writer)
        return await super().answer(request, reader, writer)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        uvloop.run(_Controlled().run())
