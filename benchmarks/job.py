"""What the whole job costs an agent: six photos and a video from search to a clean audit, and a revision."""

import json
from collections.abc import AsyncIterator

from mcp import Client

from benchmarks.rig import Rig, timed
from benchmarks.table import Target
from provider_mcp.demo.launch import serving
from provider_mcp.demo.studio import Agent, Site


async def measure(rig: Rig) -> AsyncIterator[Target]:
    for _ in range(2):  # The first time, the simulator paints the media.
        rig = rig.apart()
        with serving(rig.folder, rig.settings) as running:
            async with Client(running.url) as client:
                listed = [
                    each.model_dump(by_alias=True, exclude_none=True) for each in (await client.list_tools()).tools
                ]
                site, first, later = Site(rig.projects), Agent(client, quiet=True), Agent(client, quiet=True)
                seconds = await timed(site.build(first, with_owners_photo=False))
                await site.revise(later)
    yield Target("The whole job: calls", first.calls, most=4, detail=f"{seconds:.1f} s")
    yield Target("The whole job: characters read", first.read, most=12_500)
    yield Target("The whole job: characters written", first.written, most=1_100)
    detail = f"{later.read:,} characters read, {later.written:,} written"
    yield Target(
        "A day later, swap the hero, square three cards, drop a photo: calls", later.calls, most=5, detail=detail
    )
    yield Target("`tools/list`: characters", len(json.dumps(listed, separators=(",", ":"))), most=14_000)
