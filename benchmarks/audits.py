"""How the audit's time and memory grow with its input, and its time beside lychee's."""

import gc
import math
import resource
import subprocess
import time
import tracemalloc
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from benchmarks.photos import PARTS
from benchmarks.rig import Rig
from benchmarks.sites import make_gallery, make_pages, make_site
from benchmarks.table import Target
from provider_mcp.site.audit import audit
from provider_mcp.site.leaks import KeyFinder
from provider_mcp.sources.registry import KEY_VARIABLES, MARKS

PAGES, PROJECTS, FILES_ELSEWHERE = 5000, 300, 100
KEYS = KeyFinder(["a-key-to-look-for"], KEY_VARIABLES)
LYCHEE = PARTS / "bin/lychee"


def _made(rig: Rig, make: Callable[..., None], *sizes: int) -> Path:
    """A projects root, in which the project is "ours"."""
    make((root := rig.apart().projects) / "ours", *sizes)
    return root


def _seconds(root: Path, runs: int = 1) -> float:
    """Of CPU time, in the best run."""

    def once() -> float:
        gc.collect()
        gc.freeze()  # Or a large audit would pay for sweeping this process's objects, which a worker does not have.
        started = time.process_time()
        assert audit(project_path=root / "ours", projects_root=root, keys=KEYS, marks=MARKS).ok
        return time.process_time() - started

    return min(once() for _ in range(runs))


def _mebibytes(root: Path) -> float:
    tracemalloc.start()
    _seconds(root)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def _lychee_seconds(site: Path) -> float:
    if not LYCHEE.exists():
        raise SystemExit("The audits part needs lychee: run .ci/parts")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([LYCHEE, "--offline", "--no-progress", "--root-dir", site, site], check=True, capture_output=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def _growth(what: str, small: float, large: float, unit: str) -> Target:
    """For ten times the input. A power of 1 is linear growth, and one of 2 is quadratic."""
    detail = f"{large:.2f} {unit}; {small:.2f} {unit}"
    return Target(f"Audit {what}: grows as the power", math.log10(large / small), detail=detail)


async def measure(rig: Rig) -> AsyncIterator[Target]:
    few, many = (_made(rig, make_site, files) for files in (200, 2000))
    yield _growth("time, 2,000 files to 200", _seconds(few, 3), _seconds(many, 3), "s")
    yield _growth("memory, 2,000 files to 200", _mebibytes(few), _mebibytes(many), "MiB")

    few, fewer, many = (_made(rig, make_gallery, *sizes) for sizes in ((100, 50), (10, 50), (100, 500)))
    slowest = _seconds(many)
    yield _growth("time, 500 unknown pictures to 50, against 100 stock", _seconds(few), slowest, "s")
    yield _growth("time, 500 unknown pictures and 100 stock to 50 and 10", _seconds(fewer, 2), slowest, "s")

    few, many = (_made(rig, make_pages, pages) for pages in (PAGES // 10, PAGES))
    ours, theirs = _seconds(many, 2), _lychee_seconds(many / "ours/site")
    yield _growth(f"time, {PAGES:,} pages to {PAGES // 10}", _seconds(few, 2), ours, "s")
    yield Target(f"Audit of {PAGES:,} pages, CPU", ours, " s", 4.2)
    yield Target("The same, to lychee offline", ours / theirs, "×", detail=f"{ours:.1f} s; {theirs:.1f} s")

    root = _made(rig, make_site, 1)
    for other in range(1, PROJECTS + 1):
        make_site(root / f"other-{other}", FILES_ELSEWHERE, first_id=10_000 * other, width=3)
    yield Target(f"Audit of one page beside {PROJECTS} projects, CPU", _seconds(root, 2) * 1000, " ms")
