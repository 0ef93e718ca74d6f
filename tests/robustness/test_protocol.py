"""What no well-behaved client sends, over HTTP and over stdio."""

import asyncio
import json
import signal
import socket
import subprocess
from contextlib import nullcontext, suppress

import psutil
import pytest
from PIL import Image

from provider_mcp.core.models import MAX_REQUEST_BYTES
from provider_mcp.demo import launch
from tests.robustness.wire import REVISION, Watched, message, tool_call
from tests.support.waiting import until

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
INITIALIZE = message(
    "initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
)


def nested(depth):
    return tool_call("search_gif", {"query": "?"}).replace(b'"?"', b"[" * depth + b"]" * depth)


MALFORMED = {
    "cut off": (b'{"jsonrpc": "2.0", "id"', PARSE_ERROR),
    "not UTF-8": (b"\xff\xfe{}", PARSE_ERROR),
    "half an emoji": (tool_call("search_gif", {"query": "\ud83d"}), PARSE_ERROR),
    "nested past the limit": (nested(201), PARSE_ERROR),
    "nested far past it": (nested(200_000), PARSE_ERROR),
    "a number": (b"7", INVALID_REQUEST),
    "a batch": (b"[%s]" % message("ping"), INVALID_REQUEST),
    "no method": (b'{"jsonrpc": "2.0", "id": 1}', INVALID_REQUEST),
    "another version": (message("ping", jsonrpc="1.0"), INVALID_REQUEST),
    "an object for an id": (message("ping", id={}), INVALID_REQUEST),
    "an unknown method": (message("tools/delete"), METHOD_NOT_FOUND),
    "a number for a name": (message("tools/call", {"name": 7}), INVALID_PARAMS),
    "an unknown tool": (tool_call("search_everything", {}), INVALID_PARAMS),
    "a list for arguments": (tool_call("search_gif", []), INVALID_PARAMS),
}


@pytest.mark.parametrize("name", MALFORMED)
async def test_malformed_json_rpc_gets_its_standard_code(shared, name):
    body, code = MALFORMED[name]
    assert (await shared.send(body)).json()["error"]["code"] == code


def ask(server, line):
    server.stdin.write(line + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())


@pytest.fixture
def stdio(tmp_path):
    environment = launch.scratch_environment(tmp_path, {"NEURAL_LABS_LOG_LEVEL": "debug"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*launch.COMMAND, "serve", "--stdio"], cwd=tmp_path, env=environment, **pipes) as server:
        assert ask(server, INITIALIZE)["result"]["serverInfo"]["name"] == "neural-labs-tools"
        yield server


def test_stdio_gives_the_same_codes_and_goes_on(stdio):
    unanswered = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\r\n\n'
    assert ask(stdio, unanswered + message("ping"))["result"] == {}
    for name, (body, code) in MALFORMED.items():
        assert ask(stdio, body)["error"]["code"] == code, name
    assert ask(stdio, message("ping").ljust(MAX_REQUEST_BYTES - 1))["result"] == {}
    assert "too large" in ask(stdio, message("ping").ljust(100 * MAX_REQUEST_BYTES))["error"]["message"]
    assert ask(stdio, message("ping", id=2))["id"] == 2
    stdio.stdin.close()
    assert (stdio.stdout.read(), stdio.wait(30)) == (b"", 0)


@pytest.mark.parametrize("kind", ["pipes", "a socket"])
async def test_a_stdio_client_that_leaves_during_a_call_ends_the_server_quietly(tmp_path, simulator, kind):
    ours, theirs = socket.socketpair()
    stream = subprocess.PIPE if kind == "pipes" else theirs
    streams = {"stdin": stream, "stdout": stream, "stderr": subprocess.PIPE}
    environment = launch.scratch_environment(tmp_path, simulator.env | {"NEURAL_LABS_LOG_LEVEL": "warning"})
    simulator.fail("api.klipy.com", "stall")
    with subprocess.Popen([*launch.COMMAND, "serve", "--stdio"], cwd=tmp_path, env=environment, **streams) as server:
        theirs.close()
        with ours, server.stdin or ours.makefile("wb") as requests, server.stdout or nullcontext():
            requests.write(b"%s\n%s\n" % (INITIALIZE, tool_call("search_gif", {"query": "cat"})))
            requests.flush()
            await until(lambda: simulator.count("api.klipy.com"))
        assert (server.stderr.read(), server.wait(30)) == (b"", 0)


async def test_a_stdio_client_that_leaves_during_an_add_leaves_no_worker_or_message(tmp_path):
    environment = launch.scratch_environment(tmp_path, {"NEURAL_LABS_LOG_LEVEL": "warning"})
    (tmp_path / "projects/cafe").mkdir()
    Image.effect_noise((2400, 1600), 40).save(tmp_path / "projects/cafe/shop.jpg")
    add = {"project_slug": "cafe", "items": [{"source": "shop.jpg", "name": "shop", "role": "hero"}]}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*launch.COMMAND, "serve", "--stdio"], cwd=tmp_path, env=environment, **streams) as server:
        with server.stdin, server.stdout:
            server.stdin.write(b"%s\n%s\n" % (INITIALIZE, tool_call("site_add_media", add)))
            server.stdin.flush()
            await until(psutil.Process(server.pid).children)
            workers = psutil.Process(server.pid).children()
        assert (server.stderr.read(), server.wait(30)) == (b"", 0)
    await until(lambda: not any(map(alive, workers)))


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_ctrl_c_ends_stdio_while_its_input_is_open(stdio):
    stdio.send_signal(signal.SIGINT)
    assert stdio.wait(30) == -signal.SIGINT


@pytest.mark.parametrize("line", ["POST /mcp", "GET /healthz"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:{port}", "origin": "http://localhost:{port}"}, 200),
        ({"host": "rebound.example:{port}"}, 421),
        ({"host": "127.0.0.1.rebound.example"}, 421),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://localhost:5173"}, 403),
        ({"origin": "null"}, 403),
    ],
    ids=str,
)
async def test_a_foreign_host_or_origin_is_refused(shared, line, headers, status):
    filled = {name: value.format(port=shared.port) for name, value in headers.items()}
    assert (await shared.send(message("ping"), line, **filled)).status == status


def test_it_listens_on_loopback_alone_whatever_fastmcp_is_told(tmp_path):
    with launch.serving(tmp_path, {"FASTMCP_HOST": "0.0.0.0", "FASTMCP_HTTP_ALLOWED_HOSTS": '["*"]'}) as running:
        server = Watched(running, tmp_path)
        listening = [each.laddr for each in server.process.net_connections() if each.status == "LISTEN"]
        assert listening == [("127.0.0.1", server.port)]
        assert asyncio.run(server.send(message("ping"), host="rebound.example")).status == 421
