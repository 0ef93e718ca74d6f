"""A real server with marker keys, and a bare JSON-RPC client that can also send what no MCP client would."""

import asyncio
import json
import re
import signal
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from provider_mcp.core.models import MAX_RESULT_CHARACTERS
from provider_mcp.demo import launch
from provider_mcp.demo.simulator.scenery import SCENES
from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.state.signing_key import load_signing_key
from tests.support.clients import SLUG

REVISION = "2025-11-25"
# Either end of a simulator key, so that one is found in any encoding, and when cut short.
MARKER = re.compile(
    rb"simulated-(google|klipy|pexels|pixabay)|key.{1,6}(7f3a|91c4|5be8|c06d)(?![0-9a-f])", re.IGNORECASE
)
VERBOSE = {"NEURAL_LABS_LOG_LEVEL": "debug", "NEURAL_LABS_GOOGLE_DAILY_CALLS": "1000000"}


def files_with_a_marker(folder):
    return [path for path in folder.rglob("*") if path.is_file() and MARKER.search(path.read_bytes())]


def message(method, params=None, **fields):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}} | fields).encode()


def tool_call(tool, arguments, **fields):
    return message("tools/call", {"name": tool, "arguments": arguments}, **fields)


def media_id(serial):
    """All have one length and one landscape scene, which the simulator paints once."""
    return (1_000_000 + serial * SCENES) * 10


class Answer(NamedTuple):
    status: int
    body: bytes

    def json(self):
        return json.loads(self.body)


class Watched:
    """Holds every answer to the rules that all share."""

    def __init__(self, running, folder):
        self.url, self.log = running.url, running.log
        self.port = int(running.origin.rpartition(":")[2])
        self.process = psutil.Process(running.process.pid)
        self.state = folder / "state"
        self.project = folder / "projects" / SLUG
        self.project.mkdir(exist_ok=True)
        self._selections = Selections(load_signing_key(self.state))

    def token(self, kind, serial, provider="pexels"):
        """One whose search has left the cache, so that using it asks both the API and a media host."""
        return self._selections.sign(Selection(provider, kind, media_id(serial), "gone"))

    def files(self):
        return sorted(str(path.relative_to(self.project)) for path in self.project.rglob("*") if path.is_file())

    def request(self, body, line="POST /mcp", **headers):
        """`headers` replace the usual ones, and None removes one."""
        usual = {
            "host": f"127.0.0.1:{self.port}",
            "accept": "application/json, text/event-stream",
            "content_type": "application/json",
            "mcp_protocol_version": REVISION,
            "content_length": len(body),
        }
        lines = (f"{name.replace('_', '-')}: {value}\r\n" for name, value in (usual | headers).items() if value)
        return f"{line} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body

    async def connect(self):
        return Connection(self, *await asyncio.open_connection("127.0.0.1", self.port))

    async def send(self, body, line="POST /mcp", **headers):
        with await self.connect() as connection:
            return await connection.exchange(self.request(body, line, **headers))

    async def call(self, tool, /, **arguments):
        with await self.connect() as connection:
            return await connection.call(tool, arguments)

    async def ok(self, tool, /, **arguments):
        text = await self.call(tool, **arguments)
        assert not failure(text), text
        return json.loads(text)


class Connection:
    def __init__(self, server, reader, writer):
        self._server, self.reader, self.writer = server, reader, writer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.writer.close()

    async def exchange(self, request):
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        body = await (self.reader.readexactly(int(length[1])) if length else self.reader.read())
        assert not MARKER.search(head + body)
        return Answer(int(head[9:12]), body)

    async def call(self, tool, arguments):
        """The text of the result."""
        result = (await self.exchange(self._server.request(tool_call(tool, arguments)))).json()["result"]
        text = result["content"][0]["text"]
        assert len(text) <= MAX_RESULT_CHARACTERS
        assert text.startswith("Error: ") == result["isError"]
        return text


def failure(text):
    """The error of a call, or of the first item of a batch."""
    if text.startswith("Error: "):
        return text
    return json.loads(text)["items"][0].get("error") if text.startswith('{"items":[{') else None


@contextmanager
def watched(folder, environment, **options):
    """A server at the most verbose log level. It must survive, log no fault of its own, and write no key."""
    with launch.serving(folder, VERBOSE | environment, **options) as running:
        yield Watched(running, folder)
        assert running.process.poll() in (None, -signal.SIGTERM)
        assert files_with_a_marker(folder) == []
    assert not re.findall(r"(?s)(?:Traceback| ERROR ).{0,3000}", running.log.read_text())[:1]
