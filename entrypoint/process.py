"""Child processes, each in a group of its own so that its helpers end with it."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from provider_mcp.core.errors import Refusal


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    env: Mapping[str, str] | None = None
    cwd: Path | None = None

    async def start(self, stdout: IO[bytes] | None = None, stderr: IO[bytes] | None = None) -> Process:
        try:
            return await asyncio.create_subprocess_exec(
                *self.arguments,
                env=self.env,
                cwd=self.cwd,
                stdin=DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise Refusal(
                f"{self.arguments[0]} cannot be started: {error.strerror}. Install it and put it on PATH."
            ) from None


async def stop(process: Process, grace: float) -> None:
    """Ask `process` to end, and after `grace` seconds at most kill whatever is left of its group."""
    try:
        if process.returncode is None:
            with suppress(ProcessLookupError, TimeoutError):
                os.kill(process.pid, signal.SIGTERM)
                # A stopped process handles no signal until it is continued.
                os.kill(process.pid, signal.SIGCONT)
                async with asyncio.timeout(grace):
                    await process.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()


def describe_exit(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
