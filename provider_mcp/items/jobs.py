"""Work that outlives the call that asked for it, so that a busy machine throws none away."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from typing import Any, cast

from provider_mcp.core.errors import Refusal

MAX_UNDER_WAY = 240
WORK_SECONDS = 3600.0
KEPT_SECONDS = 600.0  # How long a failure is kept if no call was there to see it.


class Jobs:
    def __init__(self) -> None:
        self._under_way: set[asyncio.Task[Any]] = set()
        self._latest: dict[Hashable, tuple[object, asyncio.Task[Any]]] = {}
        self._turns: dict[asyncio.Event, tuple[Hashable, Hashable]] = {}

    async def join[T](self, subject: Hashable, key: object, work: Callable[[], Awaitable[T]]) -> T:
        """Starts `work`, unless the latest for `subject` has this `key`. It goes on when the caller gives up."""
        latest, task = self._latest.get(subject, (None, None))
        if not task or latest != key:
            if len(self._under_way) >= MAX_UNDER_WAY:
                raise Refusal(f"The server is at its limit of {MAX_UNDER_WAY} items under way. Repeat in a minute.")
            self._under_way.add(task := asyncio.create_task(_bounded(work)))
            self._latest[subject] = key, task
            task.add_done_callback(lambda done: self._finished(subject, done))
        await asyncio.wait([task])
        self._forget(subject, task)
        return cast(T, task.result())

    @asynccontextmanager
    async def turn(self, changes: Hashable, reads: Hashable = None) -> AsyncIterator[None]:
        """Waits for earlier work that changes what this work reads or changes, or that reads what it changes."""
        earlier = [done for done, theirs in self._turns.items() if changes in theirs or reads == theirs[0]]
        self._turns[mine := asyncio.Event()] = changes, reads
        try:
            for done in earlier:
                await done.wait()
            yield
        finally:
            del self._turns[mine]
            mine.set()

    async def close(self) -> None:
        for task in (tasks := list(self._under_way)):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _finished(self, subject: Hashable, task: asyncio.Task[Any]) -> None:
        """A repeat finds a success on disk. A failure is kept for a while, since its call may have ended first."""
        self._under_way.remove(task)
        if task.cancelled() or not task.exception():
            self._forget(subject, task)
        else:
            asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, subject, task)

    def _forget(self, subject: Hashable, task: asyncio.Task[Any]) -> None:
        if task in self._latest.get(subject, ()):
            del self._latest[subject]


async def _bounded[T](work: Callable[[], Awaitable[T]]) -> T:
    try:
        async with asyncio.timeout(WORK_SECONDS):
            return await work()
    except TimeoutError:
        raise Refusal(f"It passed the limit of {WORK_SECONDS / 60:g} minutes. Repeat it with fewer items.") from None
