"""An update of a project's pages: workers find the changes, and this process makes them."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.items.runtime import Runtime
from provider_mcp.pages import undo
from provider_mcp.pages.adoption.adopt import adopt
from provider_mcp.pages.adoption.plan import Summary
from provider_mcp.pages.changes import Change, Left
from provider_mcp.store.paths import Parts
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.pages import rewrite
else:
    rewrite = Remote("provider_mcp.pages.rewrite")


class Options(NamedTuple):
    path: Path
    site_url: str | None
    adopt: bool
    dry_run: bool
    undo: bool


class Outcome(NamedTuple):
    changed: list[Parts]
    left: list[Left]
    needs_build: bool  # The build does not show the pages as they are now.
    is_built: bool
    adopted: Summary | None


async def update(runtime: Runtime, options: Options, progress: Progress) -> Outcome:
    lane, path = runtime.workers.quick, options.path
    plan = adopted = None
    if options.adopt:  # It makes its items before the survey reads the catalog.
        plan, adopted = await adopt(runtime, path, options.site_url, options.dry_run, progress)
    await progress(0, None, "Reading the pages")
    survey = await lane.run(rewrite.survey, path, options.site_url, plan)
    if options.undo:
        changed, left = await in_thread(undo.undo, path, options.dry_run)
    else:
        changes: list[Change] = []
        left = list(survey.left)
        few = asyncio.Semaphore(lane.width)  # Or another call's short job would queue behind them all.

        async def rewritten(batch: list[Parts]) -> tuple[list[Change], list[Left]]:
            async with few:
                return await lane.run(rewrite.rewrite, path, survey.site, batch)

        for found, reasons in await asyncio.gather(*map(rewritten, survey.batches)):
            changes += found
            left += reasons
        changed = [change.parts for change in changes]
        if not options.dry_run:
            await progress(0, None, "Writing the pages")
            changed, refused = await in_thread(undo.save, path, changes)
            left += refused
    needs_build = survey.is_build_stale or (survey.is_built and bool(changed))
    return Outcome(changed, left, needs_build, survey.is_built, adopted)
