"""Runs decoders and parsers in other processes, so that a bad file can cost a job and never the server."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from provider_mcp.core.errors import Refusal
from provider_mcp.core.machine import cores
from provider_mcp.workers.mailbox import collect, memory_file, post

IDLE_SECONDS = 20.0
MAX_CORES = 8
QUICK_SECONDS, PHOTO_SECONDS, VIDEO_SECONDS = 40, 120, 900  # Of CPU time, for one job.


class OverTime(Refusal):
    """A job passed its lane's limit."""


class _Worker:
    def __init__(self, *preload: str) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(False)
        self.retirement: asyncio.TimerHandle | None = None
        environment = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "provider_mcp.workers.process", *preload],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment | {"OPENBLAS_NUM_THREADS": "1"},  # Else numpy starts a thread for each visible core.
            )

    async def ask(self, job: tuple[Any, ...], seconds: int) -> Any:
        with memory_file() as mailbox, suppress(ConnectionError):
            socket.send_fds(self.socket, [b"."], [mailbox.fileno(), *post(mailbox, (*job, seconds))])
            if await asyncio.get_running_loop().sock_recv(self.socket, 1):
                return collect(mailbox)
        self.stop()
        if self.process.returncode == -signal.SIGXCPU:
            raise OverTime(f"Processing passed the limit of {seconds} CPU seconds. Use a smaller or simpler file.")
        raise Refusal("The process that read this file crashed. Try once more, then use another file.")

    def stop(self) -> None:
        if self.retirement:
            self.retirement.cancel()
        self.process.kill()
        self.process.wait()
        self.socket.close()


class Lane:
    """Jobs of about one length. They queue for each other, and for no other lane's."""

    def __init__(self, pool: Workers, width: int, seconds: int) -> None:
        self._pool, self.width, self._seconds = pool, width, seconds
        self._slots = asyncio.Semaphore(width)

    async def run[**P, T](self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls a module's function, which may be a `Remote` one, in a worker. Arguments may hold open files."""
        async with self._slots:
            answer = await self._pool.ask((job.__module__, job.__name__, args, kwargs), self._seconds)
        if isinstance(answer, Exception):
            raise answer
        return cast(T, answer)


class Workers:
    def __init__(self) -> None:
        self._cores = min(cores(), MAX_CORES)
        self.quick = Lane(self, max(2, self._cores), QUICK_SECONDS)
        self.photos = Lane(self, self._cores, PHOTO_SECONDS)
        self.videos = Lane(self, max(1, self._cores // 2), VIDEO_SECONDS)
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def warm(self, job: Callable[..., object]) -> None:
        """Starts a worker now if a core is free, so that it loads the job's module while the input downloads."""
        if len(self._idle) + len(self._busy) < self._cores:
            self._rest(_Worker(job.__module__))

    async def ask(self, job: tuple[Any, ...], seconds: int) -> Any:
        worker = self._take()
        try:
            answer = await worker.ask(job, seconds)
        except BaseException:
            worker.stop()
            raise
        finally:
            self._busy.remove(worker)
        self._rest(worker)
        return answer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take(self) -> _Worker:
        for dead in [worker for worker in self._idle if worker.process.poll() is not None]:
            self._retire(dead)
        worker = self._idle.pop() if self._idle else _Worker()
        if worker.retirement:
            worker.retirement.cancel()
        self._busy.add(worker)
        return worker

    def _rest(self, worker: _Worker) -> None:
        worker.retirement = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, worker)
        self._idle.append(worker)

    def _retire(self, worker: _Worker) -> None:
        self._idle.remove(worker)
        worker.stop()
