"""Adds an item for each picture that the survey wants, and says what came of them all."""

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
from provider_mcp.items.render import Staging
from provider_mcp.items.request import Request
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.version import Version
from provider_mcp.pages.adoption.plan import CUT, Order, Plan, Reason, Replacement, Summary, Survey
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.pages.adoption import survey
else:
    survey = Remote("provider_mcp.pages.adoption.survey")


class _NotLighter(Exception):
    """Drops a new item before it is committed."""


async def adopt(
    runtime: Runtime, path: Path, site_url: str | None, dry_run: bool, progress: Progress
) -> tuple[Plan, Summary]:
    """It changes no page. Each item is committed alone, so a repeat after a kill goes on where this stopped."""
    await progress(0, None, "Finding the photos")
    found = await runtime.workers.photos.run(survey.survey, path, site_url)
    found.orders = await in_thread(_without_marked, runtime, found)
    if dry_run:
        for order in found.orders:
            found.plan.replacements |= dict.fromkeys(order.files, Replacement.expected(found.plan, order))
        return found.plan, _summary(found, is_measured=False)

    done = 0

    async def keep_adding(orders: Iterator[Order]) -> None:
        nonlocal done
        for order in orders:
            await _add(runtime, path, found, order)
            done += 1
            await progress(done, len(found.orders), "Making photos light")

    queue = iter(found.orders)
    tasks = [asyncio.create_task(keep_adding(queue)) for _ in range(runtime.workers.photos.width)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return found.plan, _summary(found, is_measured=True)


async def _add(runtime: Runtime, path: Path, found: Survey, order: Order) -> None:
    plan, byte_counts = found.plan, dict[str, int]()

    def check(version: Version, staging: Staging) -> None:
        byte_counts.update({ending: os.fstat(each.file.fileno()).st_size for ending, each in staging.files.items()})
        if not Replacement.of(plan, order.name, version, byte_counts).is_lighter_than(plan.pictures[order.files[0]]):
            raise _NotLighter

    arguments: dict[str, object] = {"role": CUT.role, "focus": CUT.focus, "format": order.format}
    arguments |= {"alt": order.alt} if order.alt else {}
    request = Request(order.name, "/".join(order.files[0]), arguments=arguments, may_be_stock=found.has_stock)
    try:
        added = await add(runtime, path, request, {}, check)
    except _NotLighter:
        found.left |= dict.fromkeys(order.files, Reason.NOT_LIGHTER)
        with suppress(OSError):
            _mark(runtime, order).parent.mkdir(exist_ok=True)
            _mark(runtime, order).touch()
    except Refusal as refusal:
        found.left |= dict.fromkeys(order.files, clean(str(refusal).partition(". ")[0], 120))
    else:
        # With no new files, another process was quicker. The next run finds its item.
        if byte_counts:
            plan.replacements |= dict.fromkeys(
                order.files, Replacement.of(plan, order.name, added.version, byte_counts)
            )


def _mark(runtime: Runtime, order: Order) -> Path:
    """An empty file that says that this order was in vain, so that no later run encodes it again."""
    return runtime.settings.state_dir / "not-lighter" / f"{order.key}-{__version__}"


def _without_marked(runtime: Runtime, found: Survey) -> list[Order]:
    orders = []
    for order in found.orders:
        if os.path.exists(_mark(runtime, order)):
            found.left |= dict.fromkeys(order.files, Reason.NOT_LIGHTER)
        else:
            orders.append(order)
    return orders


def _summary(found: Survey, is_measured: bool) -> Summary:
    replacements, pictures = found.plan.replacements, found.plan.pictures
    return Summary(
        pictures=len(replacements),
        bytes_before=sum(pictures[parts].byte_count for parts in replacements),
        bytes_after=sum(each.byte_count for each in replacements.values()) if is_measured else None,
        left=dict(Counter(sorted(map(str, found.left.values()))).most_common(12)),
    )
