"""What the whole job costs an agent: the demo's six photos and a video, from search to a clean audit."""

import json
from collections.abc import AsyncIterator

from mcp import Client

from benchmarks.rig import Rig, timed
from benchmarks.table import Target
from provider_mcp.demo.launch import serving
from provider_mcp.demo.run import Agent, build_site


async def measure(rig: Rig) -> AsyncIterator[Target]:
    for _ in range(2):  # The first time, the simulator paints the media.
        rig = rig.apart()
        with serving(rig.folder, rig.settings) as running:
            async with Client(running.url) as client:
                listed = [
                    each.model_dump(by_alias=True, exclude_none=True) for each in (await client.list_tools()).tools
                ]
                agent = Agent(client, quiet=True)
                seconds = await timed(build_site(agent, rig.projects))
    yield Target("The whole job: calls", agent.calls, most=8, detail=f"{seconds:.1f} s")
    yield Target("The whole job: characters read", agent.read, most=30_000, detail=f"{agent.written:,} written")
    yield Target("`tools/list`: characters", len(json.dumps(listed, separators=(",", ":"))), most=14_000)
