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

State = Literal["starting", "ready", "unready", "silent", "offline"]
WORDS: dict[State, str] = {
    "starting": "Starting",
    "ready": "Ready",
    "unready": "Not ready",
    "silent": "Not answering",
    "offline": "Offline",
}
# A silent child counts as offline this long before it is given up, so that an open page learns of the restart.
NOTICE_SECONDS = 7


class Service:
    """Times are in seconds.

    The child has `startup` for its first answer. It shows as silent after `patience` without one, is given up after
    `silence`, and has `grace` to end.
    """

    def __init__(
        self, name: str, command: Command, *, startup: float = math.inf, patience: float, silence: float, grace: float
    ) -> None:
        self.name = name
        self.state: State = "starting"
        self.last_reply: bytes | None = None
        self.process: Process | None = None
        self._command = command
        self._startup, self._patience, self._silence, self._grace = startup, patience, silence, grace
        self._was_ready = asyncio.Event()

    async def run(self, health_url: str) -> int:
        """Start the child and return its exit status. Whatever ends this call, the child ends too."""
        self.state = "starting"
        process = self.process = await self._command.start()
        log.info("Started %s as process %d", self.name, process.pid)
        exited, silent = asyncio.create_task(process.wait()), asyncio.create_task(self._watch(health_url))
        try:
            done, _ = await asyncio.wait([exited, silent], return_when=asyncio.FIRST_COMPLETED)
            return (exited if exited in done else silent).result()
        finally:
            silent.cancel()
            self._was_ready.clear()
            self.state = "offline"
            await stop(process, self._grace)
            log.info("Stopped %s", self.name)

    async def until_ready(self) -> None:
        await self._was_ready.wait()

    async def _watch(self, url: str) -> int:
        allowed, heard = self._startup, time.monotonic()

        def unanswered() -> None:
            self._observe("silent" if time.monotonic() - heard < allowed - NOTICE_SECONDS else "offline")

        # These are our own children on loopback: no proxy applies, and a certificate is self-signed.
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=min(5, self._silence)) as client:
            while time.monotonic() - heard < allowed:
                late = asyncio.get_running_loop().call_later(self._patience, unanswered)
                try:
                    reply = await client.get(url, headers={"Connection": "close"})
                except httpx.HTTPError:
                    unanswered()
                else:
                    # "Not ready" is an answer too: a gateway says so while a chat channel is down.
                    allowed, heard = self._silence, time.monotonic()
                    if reply.is_success:
                        self.last_reply = reply.content
                        self._was_ready.set()
                    self._observe("ready" if reply.is_success else "unready")
                finally:
                    late.cancel()
                await asyncio.sleep(0.5 if self._was_ready.is_set() else 0.2)
        raise Refusal(f"No answer from {self.name} at {url} for {allowed:g} seconds.")

    def _observe(self, state: State) -> None:
        if self._was_ready.is_set() and state != self.state:
            self.state = state
            log.info("%s: %s", WORDS[state], self.name)
