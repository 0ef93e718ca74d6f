"""Order and deadlines, with small real processes. tests/workspace runs the real children."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from entrypoint.process import Command
from entrypoint.service import Service
from entrypoint.supervisor import supervise
from provider_mcp.core.errors import Refusal
from tests.entrypoint.helpers import free_port
from tests.support.waiting import until

CHILD = str(Path(__file__).with_name("child.py"))


def running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Pair:
    def __init__(self, journal):
        self.journal = journal
        self.stop = asyncio.Event()
        journal.touch()

    def start(self, mcp=(), gateway=(), **times):
        times = {"startup": 30, "patience": 30, "silence": 30, "grace": 30} | times
        self.mcp, mcp_url = self._service("mcp", mcp, times)
        self.gateway, gateway_url = self._service("gateway", gateway, times)
        self.task = asyncio.create_task(supervise(self.mcp, mcp_url, lambda: self.gateway.run(gateway_url), self.stop))

    def _service(self, name, habits, times):
        port = free_port()
        command = Command([sys.executable, CHILD, name, str(port), str(self.journal), *habits])
        return Service(name, command, **times), f"http://127.0.0.1:{port}/"

    def events(self, word):
        return [line.split() for line in self.journal.read_text().splitlines() if word in line]


@pytest.fixture
async def pair(tmp_path):
    pair = Pair(tmp_path / "journal")
    yield pair
    pair.stop.set()
    await asyncio.gather(pair.task, return_exceptions=True)
    children = [service.process.pid for service in (pair.mcp, pair.gateway) if service.process]
    helpers = [int(pid) for _, _, pid in pair.events("helper")]
    await until(lambda: not any(map(running, children + helpers)))


async def test_the_gateway_has_stopped_before_the_mcp_server_is_asked_to(pair):
    pair.start()
    await pair.gateway.until_ready()

    pair.stop.set()
    await until(lambda: pair.gateway.state == "offline")
    assert pair.mcp.state == "ready"
    await pair.task

    assert pair.events("stopped") == [["gateway", "stopped"], ["mcp", "stopped"]]


async def test_children_that_ignore_sigterm_are_killed_and_the_stop_is_still_clean(pair):
    pair.start(mcp=["stubborn"], gateway=["stubborn"], grace=0.3)
    await pair.gateway.until_ready()

    pair.stop.set()
    await pair.task

    assert pair.mcp.process.returncode == pair.gateway.process.returncode == -signal.SIGKILL


async def test_the_gateway_waits_for_a_healthy_mcp_server(pair):
    pair.start(mcp=["unready"])
    await until(lambda: len(pair.events("asked")) >= 3)

    assert pair.mcp.state == "starting"
    assert pair.gateway.process is None


async def test_an_mcp_server_that_never_answers_ends_the_start(pair):
    pair.start(mcp=["mute"], startup=1)

    with pytest.raises(Refusal, match="No answer from mcp"):
        await pair.task
    assert pair.gateway.process is None


async def test_even_a_clean_exit_of_the_mcp_server_is_a_failure(pair):
    pair.start()
    await pair.gateway.until_ready()

    os.kill(pair.mcp.process.pid, signal.SIGTERM)

    with pytest.raises(Refusal, match="The MCP server exited with status 0"):
        await pair.task


async def test_a_frozen_gateway_is_a_failure(pair):
    pair.start(silence=3)
    await pair.gateway.until_ready()

    os.kill(pair.gateway.process.pid, signal.SIGSTOP)

    with pytest.raises(Refusal, match="No answer from gateway"):
        await pair.task


async def test_a_gateway_that_says_it_is_not_ready_is_left_running(pair):
    pair.start(gateway=["unready"], silence=3)

    # More polls than fit into the silence that is allowed.
    await until(lambda: len(pair.events("gateway asked")) > 20)

    assert not pair.task.done()


async def test_a_passing_stall_shows_and_is_forgiven(pair):
    pair.start(patience=0.2)
    await pair.gateway.until_ready()

    os.kill(pair.mcp.process.pid, signal.SIGSTOP)
    # Sooner than the request to it times out.
    async with asyncio.timeout(4):
        await until(lambda: pair.mcp.state == "silent")
    os.kill(pair.mcp.process.pid, signal.SIGCONT)
    await until(lambda: pair.mcp.state == "ready")

    assert not pair.task.done()
