"""A contact sheet of stock."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from typing import BinaryIO

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items import remote
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.sheets import Sheet, kept_sheet, make_sheet
from provider_mcp.media.cut import Tile
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.sources.selection import Selection
from provider_mcp.workers.mailbox import memory_file

FETCH_SECONDS = 20.0
AFTER_SEARCH_SECONDS = 10.0


async def search_sheet(runtime: Runtime, selections: Sequence[Selection]) -> Sheet:
    """A repeated search gets its earlier sheet, as it gets its earlier results."""
    subject = repr(list(selections))
    kept = await in_thread(kept_sheet, runtime, subject)
    return kept or await contact_sheet(runtime, selections, AFTER_SEARCH_SECONDS, subject)


async def contact_sheet(
    runtime: Runtime, selections: Sequence[Selection], seconds: float = FETCH_SECONDS, subject: str = ""
) -> Sheet:
    """Pictures that have not come in `seconds` are marked as missing."""
    failures: list[Refusal] = []
    give_up = asyncio.get_running_loop().time() + seconds

    async def fetch(provider: str, url: str, file: BinaryIO, own: list[Refusal]) -> None:
        try:
            await runtime.library.fetch_still(provider, url, file)
        except Refusal as failure:
            own.append(failure)

    async def gather(selection: Selection, held: ExitStack) -> Tile:
        """The selection's tile, with those of its pictures that could be fetched."""
        own: list[Refusal] = []
        caption, files = "", [held.enter_context(memory_file())]
        try:
            async with asyncio.timeout_at(give_up):
                media = await runtime.library.media(selection)
                caption = f"video {media.duration}s" if media.kind == "video" else ""
                files += [held.enter_context(memory_file()) for _ in media.stills[1:]]
                async with asyncio.TaskGroup() as stills:
                    for url, file in zip(media.stills, files, strict=False):
                        stills.create_task(fetch(selection.provider, url, file, own))
        except Refusal as failure:
            own.append(failure)
        except TimeoutError:
            own.append(Refusal(f"{PROVIDERS[selection.provider].title} timed out. Try again in a minute."))
        failures.extend(own)
        return Tile(caption, files, str(own[0]) if own else "")

    runtime.workers.warm(remote.sheet.compose)
    with ExitStack() as held:
        async with asyncio.TaskGroup() as group:
            entries = [group.create_task(gather(selection, held)) for selection in selections]
        sheet = await make_sheet(runtime, [entry.result() for entry in entries], "" if failures else subject)
    if len(sheet.missing) == len(selections):
        title = PROVIDERS[selections[0].provider].title
        raise failures[0] if failures else Refusal(f"{title} sent no readable picture. Try again in a minute.")
    return sheet
