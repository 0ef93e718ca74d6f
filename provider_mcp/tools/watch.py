"""What the calls that wait for one piece of long work share."""

from dataclasses import dataclass

from provider_mcp.core.concurrency import Progress, no_progress


@dataclass
class Watch[T]:
    listener: Progress = no_progress
    step: str = "Waiting"
    unseen: T | None = None  # A result that came while no call waited.

    async def progress(self, done: float, total: float | None, message: str) -> None:
        self.step = f"{message} ({done:g} of {total:g})" if total else message
        await self.listener(done, total, message)
