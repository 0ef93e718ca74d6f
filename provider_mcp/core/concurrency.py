"""Small asyncio helpers."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

Progress = Callable[[float, float | None, str], Awaitable[None]]


async def no_progress(done: float, total: float | None, message: str) -> None:
    """For callers that cannot show progress."""


async def in_thread[**P, T](work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs `work` in a thread. A cancelled caller waits for it if it has begun, so its descriptors stay open."""
    claim = threading.Lock()

    def unless_abandoned() -> Any:
        return work(*args, **kwargs) if claim.acquire(blocking=False) else None

    future: asyncio.Future[T] = asyncio.get_running_loop().run_in_executor(None, unless_abandoned)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        if claim.acquire(blocking=False):
            raise
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()
        raise


class SingleFlight[T]:
    """Callers with the same key share one run, which outlives any of them that gives up."""

    def __init__(self) -> None:
        self._running: dict[str, asyncio.Task[T]] = {}

    async def run(self, key: str, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._running:
            self._running[key] = asyncio.create_task(work())
            self._running[key].add_done_callback(lambda task: self._forget(key, task))
        return await asyncio.shield(self._running[key])

    def _forget(self, key: str, task: asyncio.Task[T]) -> None:
        del self._running[key]
        if not task.cancelled():
            task.exception()
