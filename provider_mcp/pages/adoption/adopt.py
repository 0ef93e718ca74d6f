"""Adds the items that a site's pictures need, and counts the pictures that were adopted or left."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from provider_mcp import __version__
from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.items.add import add
from provider_mcp.items.render import Draft
from provider_mcp.items.request import Request
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.version import Version
from provider_mcp.pages.adoption.plan import CUT, NewItem, Plan, Reason, Replacement, Scan, Summary
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.pages.adoption import scan as scanning
else:
    scanning = Remote("provider_mcp.pages.adoption.scan")


class _NotLighter(Exception):
    """Drops a new item before it is committed."""


async def adopt(
    runtime: Runtime, path: Path, site_url: str | None, dry_run: bool, progress: Progress
) -> tuple[Plan, Summary]:
    """It changes no page. Each item is committed alone, so a repeat after a kill goes on where this stopped."""
    await progress(0, None, "Finding the photos")
    scan = await runtime.workers.photos.run(scanning.scan_site, path, site_url)
    await in_thread(_drop_marked, runtime, scan)
    if dry_run:
        for item in scan.new_items:
            scan.plan.replacements |= dict.fromkeys(item.files, Replacement.expected(scan.plan, item))
        return scan.plan, _summary(scan, is_measured=False)

    done = 0

    async def keep_adding(items: Iterator[NewItem]) -> None:
        nonlocal done
        for item in items:
            await _add(runtime, path, scan, item)
            done += 1
            await progress(done, len(scan.new_items), "Making photos light")

    queue = iter(scan.new_items)
    tasks = [asyncio.create_task(keep_adding(queue)) for _ in range(runtime.workers.photos.width)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return scan.plan, _summary(scan, is_measured=True)


async def _add(runtime: Runtime, path: Path, scan: Scan, item: NewItem) -> None:
    plan, byte_counts = scan.plan, dict[str, int]()

    def check(version: Version, draft: Draft) -> None:
        byte_counts.update({ending: os.fstat(each.file.fileno()).st_size for ending, each in draft.files.items()})
        if not Replacement.of(plan, item.name, version, byte_counts).is_lighter_than(plan.pictures[item.files[0]]):
            raise _NotLighter

    arguments: dict[str, object] = {"role": CUT.role, "focus": CUT.focus, "format": item.format}
    arguments |= {"alt": item.alt} if item.alt else {}
    request = Request(item.name, "/".join(item.files[0]), arguments=arguments, may_be_stock=scan.has_stock)
    try:
        added = await add(runtime, path, request, {}, check)
    except _NotLighter:
        scan.leave(item.files, Reason.NOT_LIGHTER)
        with suppress(OSError):
            _mark(runtime, item).parent.mkdir(exist_ok=True)
            _mark(runtime, item).touch()
    except Refusal as refusal:
        scan.leave(item.files, clean(str(refusal).partition(". ")[0], 120))
    else:
        # With no new files, another process was quicker. The next run finds its item.
        if byte_counts:
            plan.replacements |= dict.fromkeys(item.files, Replacement.of(plan, item.name, added.version, byte_counts))


def _mark(runtime: Runtime, item: NewItem) -> Path:
    """An empty file that says that this item came out no lighter, so that no later run encodes it again."""
    return runtime.settings.state_dir / "not-lighter" / f"{item.key}-{__version__}"


def _drop_marked(runtime: Runtime, scan: Scan) -> None:
    unmarked = []
    for item in scan.new_items:
        if os.path.exists(_mark(runtime, item)):
            scan.leave(item.files, Reason.NOT_LIGHTER)
        else:
            unmarked.append(item)
    scan.new_items = unmarked


def _summary(scan: Scan, is_measured: bool) -> Summary:
    replacements, pictures = scan.plan.replacements, scan.plan.pictures
    return Summary(
        pictures=len(replacements),
        bytes_before=sum(pictures[parts].byte_count for parts in replacements),
        bytes_after=sum(each.byte_count for each in replacements.values()) if is_measured else None,
        left=dict(Counter(sorted(map(str, scan.left.values()))).most_common(12)),
    )
