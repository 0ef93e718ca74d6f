"""The server while it downloads and encodes: memory, health replies, and a batch beside single calls."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from statistics import quantiles

from benchmarks.callers import Http
from benchmarks.rig import Rig, cost, items, timed, together, tokens
from benchmarks.table import Target
from provider_mcp.core.settings import MIB
from provider_mcp.demo.simulator import footage
from provider_mcp.workers.pool import IDLE_SECONDS


def large_video(folder: Path, size: int = 25 * MIB) -> Path:
    """A real clip, filled up to `size` with a box that players skip."""
    clip = footage.mp4(footage.panning(0, 640, 360, 25))
    rest = size - len(clip)
    path = folder / "large.mp4"
    path.write_bytes(clip + rest.to_bytes(4) + b"free" + os.urandom(rest - 8))
    return path


async def during(work: Awaitable[object], sample: Callable[[], Awaitable[float]]) -> list[float]:
    task, samples = asyncio.ensure_future(work), []
    while not task.done():
        samples.append(await sample())
        await asyncio.sleep(0.005)
    await task
    return samples


async def _health_ms(server: Http, work: Awaitable[object]) -> float:
    return quantiles(await during(work, lambda: timed(server.healthz())), n=100, method="inclusive")[-1] * 1000


async def measure(rig: Rig) -> AsyncIterator[Target]:
    rig = rig.apart()
    rig.simulator.fail("videos.pexels.com", "reply", file=str(large_video(rig.folder)))
    with rig.http() as server:
        photos, videos = await tokens(server, "photos", "meadow", 12), await tokens(server, "videos", "river", 16)

        async def download(count: int) -> None:
            place = {"project_slug": rig.project(), "max_width": 640}
            await together(
                server.call(
                    "pexels_download_media", download_token=token, relative_path=f"site/assets/{n}.mp4", **place
                )
                for n, token in enumerate(videos[:count])
            )

        async def encode() -> None:
            await server.call("site_add_media", project_slug=rig.project(), items=items(photos))

        async def memory() -> float:
            return server.mebibytes()

        before = server.mebibytes()
        yield Target(
            "Memory added by 16 downloads of 25 MiB", max(await during(download(16), memory)) - before, " MiB", 50
        )

        await encode()  # The simulator paints each photo once.
        idle = await _health_ms(server, asyncio.sleep(2))
        busy = await _health_ms(server, together([encode(), download(16)]))
        what = "`/healthz` 99th percentile over idle, in 12 encodes and 16 downloads"
        yield Target(what, busy - idle, " ms", 100, detail=f"idle {idle:.1f} ms")

        rig.simulator.reset(latency=0.1)
        slug = rig.project()
        singles = [{"project_slug": slug, "items": [item]} for item in items(photos)]
        apart = (await cost(server, "site_add_media", singles, callers=1)).seconds * len(singles)
        batch = await cost(server, "site_add_media", [{"project_slug": rig.project(), "items": items(photos)}])
        detail = f"{batch.seconds:.2f} s; {apart:.2f} s"
        yield Target(
            "12 items in one call, speed to one by one (100 ms latency)", apart / batch.seconds, "×", detail=detail
        )
        cores = len(os.sched_getaffinity(0))
        yield Target("Share of the cores that this call keeps busy", batch.cpu / batch.seconds / cores * 100, "%")

        await asyncio.sleep(IDLE_SECONDS + 1)
        yield Target(f"Media workers left after {IDLE_SECONDS:g} idle seconds", len(server.process.children()), most=0)
