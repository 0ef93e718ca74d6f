"""One long-running child, watched through its exit status and its health URL."""

import asyncio
import logging
import math
import time
from asyncio.subprocess import Process
from typing import Literal

import httpx

from entrypoint.process import Command, stop
from provider_mcp.core.errors import Refusal

log = logging.getLogger(__name__)

State = Literal["starting", "ready", "offline"]


class Service:
    """Times are seconds: to answer at first, to stay silent later, and to end once asked to."""

    def __init__(self, name: str, command: Command, *, startup: float = math.inf, silence: float, grace: float) -> None:
        self.name = name
        self.state: State = "starting"
        self.last_reply: bytes | None = None
        self.process: Process | None = None
        self._command = command
        self._startup, self._silence, self._grace = startup, silence, grace
        self._was_ready = asyncio.Event()

    async def run(self, health_url: str) -> int:
        """Start the child and return its exit status. Whatever ends this call, the child ends too."""
        self.state = "starting"
        self._was_ready.clear()
        process = self.process = await self._command.start()
        log.info("Started %s as process %d", self.name, process.pid)
        exited, silent = asyncio.create_task(process.wait()), asyncio.create_task(self._watch(health_url))
        try:
            done, _ = await asyncio.wait([exited, silent], return_when=asyncio.FIRST_COMPLETED)
            return (exited if exited in done else silent).result()
        finally:
            silent.cancel()
            self.state = "offline"
            await stop(process, self._grace)
            log.info("Stopped %s", self.name)

    async def until_ready(self) -> None:
        await self._was_ready.wait()

    async def _watch(self, url: str) -> int:
        allowed, heard = self._startup, time.monotonic()
        # These are our own children on loopback: no proxy applies, and a certificate is self-signed.
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=min(5, self._silence)) as client:
            while time.monotonic() - heard < allowed:
                try:
                    reply = await client.get(url, headers={"Connection": "close"})
                except httpx.HTTPError:
                    self._observe(None)
                else:
                    # "Not ready" is an answer too: a gateway says so while a chat channel is down.
                    allowed, heard = self._silence, time.monotonic()
                    self._observe(reply.content if reply.status_code == httpx.codes.OK else None)
                await asyncio.sleep(1 if self._was_ready.is_set() else 0.2)
        raise Refusal(f"No answer from {self.name} at {url} for {allowed:g} seconds.")

    def _observe(self, reply: bytes | None) -> None:
        before = self.state
        if reply is not None:
            self.state, self.last_reply = "ready", reply
            self._was_ready.set()
        elif self._was_ready.is_set():
            self.state = "offline"
        if self.state != before:
            log.info("%s: %s", self.state.capitalize(), self.name)
