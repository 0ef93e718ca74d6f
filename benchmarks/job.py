"""What the whole job costs an agent: six photos and a video from search to a clean audit, and a revision.

Also how the time of an update grows with the number of pages.
"""

import json
import shutil
from collections.abc import AsyncIterator
from importlib.resources import files

from mcp import Client

from benchmarks.rig import Rig, timed
from benchmarks.table import Target
from benchmarks.takeover import cpu_of
from provider_mcp.demo.launch import COMMAND, serving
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
    yield Target("The whole job: characters read", first.read, most=8_000)
    yield Target("The whole job: characters written, with all media markup", first.written, most=1_500)
    detail = f"{later.read:,} characters read, {later.written:,} written"
    yield Target(
        "A day later, swap the hero, square three cards, drop a photo: calls", later.calls, most=4, detail=detail
    )
    yield Target("`tools/list`: characters", len(json.dumps(listed, separators=(",", ":"))), most=15_500)
    start, small, large = (_update_seconds(rig, site, pages) for pages in (1, 100, 1000))
    detail = f"{small - start:.1f} and {large - start:.1f} CPU s, beyond the {start:.1f} s of one page"
    yield Target("An update of 1,000 pages, over one of 100", (large - start) / (small - start), "×", 12, detail=detail)


def _update_seconds(rig: Rig, site: Site, pages: int) -> float:
    """The CPU time of the command, with its audit, on copies of the job's page as the agent first wrote it."""
    project = shutil.copytree(site.project, rig.projects / rig.unique("pages"))
    page = files("provider_mcp.demo").joinpath("page.html").read_text(encoding="utf-8")
    for number in range(pages):
        text = page.replace("media:shore", "media:morning").replace("media:cabin", "media:night")
        (project / f"site/{number or 'index'}.html").write_text(text, encoding="utf-8")
    return cpu_of([*COMMAND, "--project", project, "update"], rig.folder)
