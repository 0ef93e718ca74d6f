"""How soon the server is healthy, and how soon the light commands end."""

import time
from collections.abc import AsyncIterator, Sequence
from statistics import median

from benchmarks.rig import BASELINE, OURS, Rig, timed
from benchmarks.table import Target

ROUNDS = 5


async def measure(rig: Rig) -> AsyncIterator[Target]:
    rig = rig.apart()

    def until_healthy(program: Sequence[str]) -> float:
        started = time.perf_counter()
        with rig.http(program):
            return time.perf_counter() - started

    pairs = [(until_healthy(OURS), until_healthy(BASELINE)) for _ in range(ROUNDS)]
    ours, bare = map(median, zip(*pairs, strict=True))
    yield Target("`serve` until healthy, to the baseline", ours / bare, "×", 1.2, detail=f"{ours:.2f} s; {bare:.2f} s")
    slug = rig.project()
    for arguments in ["--help"], ["audit", slug], ["credits", slug]:
        seconds = median([await timed(rig.command().run(*arguments)) for _ in range(ROUNDS)])
        yield Target(f"`{arguments[0]}`, to the baseline's start", seconds / bare, "×", detail=f"{seconds:.2f} s")
