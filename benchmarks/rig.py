"""Starts servers against one simulator, and times calls to them."""

import asyncio
import itertools
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.callers import Caller, Command, Http, Json, Stdio
from provider_mcp.demo.launch import COMMAND, scratch_environment, serving
from tests.support.simulator import Simulator

OURS = COMMAND
BASELINE = (sys.executable, "-P", str(Path(__file__).with_name("baseline.py")))
CALLERS = 16


class Rig:
    def __init__(self, simulator: Simulator, folder: Path) -> None:
        self.simulator, self.folder = simulator, folder
        self.settings = simulator.env | {"NEURAL_LABS_GOOGLE_DAILY_CALLS": "1000000"}
        self.environment = scratch_environment(folder, self.settings)
        self.projects = folder / "projects"
        self._serial = itertools.count()

    def apart(self) -> Rig:
        """A rig with no projects, an empty cache, and a simulator that has no faults."""
        self.simulator.reset()
        return Rig(self.simulator, Path(tempfile.mkdtemp(dir=self.folder)))

    def unique(self, stem: str) -> str:
        return f"{stem}-{next(self._serial)}"

    def project(self) -> str:
        slug = self.unique("project")
        (self.projects / slug / "site").mkdir(parents=True)
        return slug

    def fixed(self, text: str) -> Json:
        """The arguments for which the baseline answers `text`."""
        path = self.folder / self.unique("result")
        path.write_text(text)
        return {"path": str(path)}

    @contextmanager
    def http(self, program: Sequence[str] = OURS) -> Iterator[Http]:
        with (
            serving(self.folder, self.settings, (*program, "serve")) as running,
            closing(Http(running.process.pid, int(running.origin.rpartition(":")[2]))) as caller,
        ):
            yield caller

    @asynccontextmanager
    async def stdio(self, program: Sequence[str] = OURS) -> AsyncIterator[Stdio]:
        pipe = asyncio.subprocess.PIPE
        with (self.folder / "stdio.log").open("ab") as log:
            child = await asyncio.create_subprocess_exec(
                *(*program, "serve", "--stdio"),
                cwd=self.folder,
                env=self.environment,
                stdin=pipe,
                stdout=pipe,
                stderr=log,
                limit=2**22,
            )
        try:
            caller = Stdio(child)
            await caller.greet()
            yield caller
        finally:
            assert child.stdin
            child.stdin.close()
            await child.wait()

    def command(self, program: Sequence[str] = OURS) -> Command:
        return Command(program, self.folder, self.environment)


class Cost(NamedTuple):
    """Of one call."""

    seconds: float
    cpu: float


async def cost(caller: Caller, tool: str, calls: Sequence[Json], callers: int = CALLERS) -> Cost:
    queue = iter(calls)

    async def keep_calling() -> None:
        for arguments in queue:
            await caller.text(tool, arguments)

    before = caller.cpu()
    seconds = await timed(together(keep_calling() for _ in range(callers)))
    return Cost(seconds / len(calls), (caller.cpu() - before) / len(calls))


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def together(work: Iterable[Awaitable[object]]) -> None:
    await asyncio.gather(*work)


async def tokens(caller: Caller, kind: str, query: str, count: int) -> list[str]:
    found = await caller.call(f"pexels_search_{kind}", query=query, limit=20, orientation="landscape")
    return [each["downloadToken"] for each in found["results"][:count]]


def items(selections: Sequence[str], role: str = "content") -> list[Json]:
    return [{"download_token": token, "name": f"media-{n}", "role": role} for n, token in enumerate(selections)]
