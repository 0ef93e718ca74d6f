"""Runs decoders and parsers in other processes, so that a bad file can cost a job and never the server.

A job and its answer travel in a memory file whose descriptor, with those of the job's files, crosses a
socket. So media is never copied, and a worker needs no path into a project to write a file.
"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import KEY_VARIABLES
from provider_mcp.workers.process import collect, post

JOB_SECONDS = 40.0
IDLE_SECONDS = 20.0
MAX_WORKERS = 8


class _Worker:
    def __init__(self, *preload: str) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(False)
        self.retirement: asyncio.TimerHandle | None = None
        environment = {name: value for name, value in os.environ.items() if name not in KEY_VARIABLES}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "provider_mcp.workers.process", *preload],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
            )

    def stop(self) -> None:
        if self.retirement:
            self.retirement.cancel()
        self.process.kill()
        self.process.wait()
        self.socket.close()


class Workers:
    def __init__(self) -> None:
        self._size = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
        self._slots = asyncio.Semaphore(self._size)
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def warm(self, module: str) -> None:
        """Starts a worker now if there is room, so that it loads `module` while its input downloads."""
        if len(self._idle) + len(self._busy) < self._size:
            self._rest(_Worker(module))

    async def run(self, job: str, *files: BinaryIO, **options: Any) -> Any:
        """Calls `provider_mcp.<job>(*files, **options)` in a worker."""
        async with self._slots:
            worker = self._take()
            try:
                answer = await self._ask(worker, job, files, options)
            except BaseException:
                worker.stop()
                raise
            finally:
                self._busy.remove(worker)
            self._rest(worker)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    @staticmethod
    async def _ask(worker: _Worker, job: str, files: tuple[BinaryIO, ...], options: dict[str, Any]) -> Any:
        with memory_file() as mailbox:
            post(mailbox, (job, options))
            try:
                with suppress(ConnectionError):
                    socket.send_fds(worker.socket, [b"."], [file.fileno() for file in (mailbox, *files)])
                    async with asyncio.timeout(JOB_SECONDS):
                        if await asyncio.get_running_loop().sock_recv(worker.socket, 1):
                            return collect(mailbox)
            except TimeoutError:
                raise Refusal(
                    f"Processing passed the limit of {JOB_SECONDS:g} seconds. Use a smaller or simpler file."
                ) from None
        raise Refusal("The process that read this file crashed. Try once more, then use another file.")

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


def memory_file() -> BinaryIO:
    return open(os.memfd_create("provider-mcp"), "r+b", buffering=0)
