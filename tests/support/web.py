"""respx in place of the providers: the simulator's answers, unless a test gives its own."""

import asyncio
import json

import httpx
import pytest

from provider_mcp.demo.simulator.messages import Request
from provider_mcp.demo.simulator.routes import HOSTS
from tests.support.parts import ROOT

SAMPLES = ROOT.parent / "shared/samples"


def sample(name):
    """A reply recorded by others. Most have no licence, so they are kept outside the project."""
    if not SAMPLES.is_dir():
        pytest.skip("the recorded provider replies are not beside this checkout")
    return json.loads((SAMPLES / f"{name}.json").read_bytes())


def simulated(request):
    """The simulator's answer to an httpx request."""
    url = request.url
    asked = Request(request.method, url.host, url.raw_path.decode(), dict(request.headers), request.content)
    return HOSTS[url.host](asked)


class Web:
    def __init__(self, router):
        self.requests = []
        self.latency = 0
        self._replies = []
        router.route().mock(side_effect=self._answer)

    def reply(self, match, data=None, status=200, times=None, **response):
        """Answers URLs that hold `match` with JSON `data`, or with httpx.Response(status, **response)."""
        self._replies.insert(0, [match, times, status, response if data is None else {"json": data} | response])

    def clear(self):
        self._replies.clear()
        self.requests.clear()

    def sent(self, match):
        return [request for request in self.requests if match in str(request.url)]

    async def _answer(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.latency)
        for entry in self._replies:
            match, times, status, response = entry
            if match in str(request.url) and times != 0:
                entry[1] = times and times - 1
                return httpx.Response(status, **response)
        answer = simulated(request)
        return httpx.Response(answer.status, content=answer.body, headers=answer.headers)
