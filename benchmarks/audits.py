"""How the audit's time and memory grow with ten times the input."""

import time
import tracemalloc
from collections.abc import AsyncIterator
from typing import NamedTuple

from benchmarks.rig import Rig
from benchmarks.sites import make_site
from benchmarks.table import Target
from provider_mcp.site.audit import audit
from provider_mcp.site.leaks import KeyFinder
from provider_mcp.sources.registry import KEY_VARIABLES, MARKS

FILES_ELSEWHERE = 50
KEYS = KeyFinder(["a-key-to-look-for"], KEY_VARIABLES)


class Use(NamedTuple):
    seconds: float
    mebibytes: float


def _audit(rig: Rig, files: int, others: int) -> Use:
    rig = rig.apart()
    make_site(rig.projects / "ours", files)
    for other in range(others):
        make_site(rig.projects / f"other-{other}", FILES_ELSEWHERE, first_id=10_000 * (other + 1))

    def once() -> float:
        started = time.process_time()
        assert not audit(root=rig.projects, slug="ours", keys=KEYS, marks=MARKS, state_dir=rig.folder).findings
        return time.process_time() - started

    seconds = min(once() for _ in range(5))
    tracemalloc.start()
    once()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Use(seconds, peak / 2**20)


async def measure(rig: Rig) -> AsyncIterator[Target]:
    for what, small, large in (
        ("2,000 files to 200", _audit(rig, 200, 0), _audit(rig, 2000, 0)),
        ("100 other projects to 10", _audit(rig, 200, 10), _audit(rig, 200, 100)),
    ):
        detail = f"{large.seconds * 1000:.0f} ms; {small.seconds * 1000:.0f} ms"
        yield Target(f"Audit time, {what}", large.seconds / small.seconds, "×", 10, detail=detail)
        detail = f"{large.mebibytes:.1f} MiB; {small.mebibytes:.1f} MiB"
        yield Target(f"Audit memory, {what}", large.mebibytes / small.mebibytes, "×", 10, detail=detail)
