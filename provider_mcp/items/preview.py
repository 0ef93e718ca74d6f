"""A contact sheet for several selections."""

import asyncio
import os
import re
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from blake3 import blake3

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.sources.pexels import Photo
from provider_mcp.sources.pexels_media import scaled
from provider_mcp.sources.selection import Selection
from provider_mcp.store.folder import Folder, open_root
from provider_mcp.store.staging import Staged, clear_leftovers
from provider_mcp.tools.services import Services
from provider_mcp.workers.mailbox import memory_file
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.media import sheet
else:
    sheet = Remote("provider_mcp.media.sheet")

FOLDER = ".previews"
KEPT_SHEETS, KEPT_SECONDS = 50, 24 * 3600
FETCH_SECONDS = 20.0
_THUMBNAIL_WIDTH, _THUMBNAIL_BYTES = 400, 2 * 1024 * 1024


class Sheet(NamedTuple):
    path: Path
    jpeg: bytes
    missing: list[int]


async def contact_sheet(services: Services, selections: list[Selection]) -> Sheet:
    root = services.settings.projects_root
    failures: list[Refusal] = []
    give_up = asyncio.get_running_loop().time() + FETCH_SECONDS

    async def fetch(url: str, file: BinaryIO) -> None:
        try:
            await services.pexels_media.fetch([scaled(url, _THUMBNAIL_WIDTH)], file, _THUMBNAIL_BYTES)
        except Refusal as failure:
            failures.append(failure)

    async def gather(selection: Selection, files: list[BinaryIO]) -> str:
        """Fills `files` as far as it can, and returns the entry's caption."""
        caption = ""
        try:
            async with asyncio.timeout_at(give_up):
                media, _ = await services.pexels.selected(selection)
                if isinstance(media, Photo):
                    urls = [media.src.original]
                else:
                    caption = f"video {media.duration}s"
                    urls = [still.picture for still in media.video_pictures] or [media.image or ""]
                async with asyncio.TaskGroup() as stills:
                    for url, file in zip(filter(None, urls), files, strict=False):
                        stills.create_task(fetch(url, file))
        except Refusal as failure:
            failures.append(failure)
        except TimeoutError:
            failures.append(Refusal("Pexels timed out. Try again in a minute."))
        return caption

    with open_root(root) as projects, ExitStack() as held:
        services.workers.warm(sheet.compose)
        frames = [
            [held.enter_context(memory_file()) for _ in range(3 if selection.kind == "video" else 1)]
            for selection in selections
        ]
        async with asyncio.TaskGroup() as group:
            captions = [group.create_task(gather(*pair)) for pair in zip(selections, frames, strict=True)]
        entries = [(caption.result(), len(files)) for caption, files in zip(captions, frames, strict=True)]
        thumbnails = (file for files in frames for file in files)
        jpeg, missing = await services.workers.quick.run(sheet.compose, *thumbnails, captions=entries)
        if len(missing) == len(selections):
            raise (failures[0] if failures else Refusal("Pexels sent no readable picture. Try again in a minute."))
        return Sheet(root / FOLDER / await in_thread(_save, projects, jpeg), jpeg, missing)


def _save(projects: Folder, jpeg: bytes) -> str:
    name = f"{blake3(jpeg).hexdigest(6)}.jpg"
    with projects.descend((FOLDER,), create=True) as folder, folder.locked():
        clear_leftovers(folder)
        sheets = [entry for entry in folder.entries() if re.fullmatch(r"[0-9a-f]{12}\.jpg", entry.name)]
        ages = sorted((time.time() - entry.stat(follow_symlinks=False).st_mtime, entry.name) for entry in sheets)
        for rank, (age, old) in enumerate(ages, start=1):
            if old == name or rank >= KEPT_SHEETS or age > KEPT_SECONDS:
                with suppress(OSError):
                    os.unlink(old, dir_fd=folder.fd)
        with Staged(folder, ()) as staged:
            staged.file.write(jpeg)
            staged.sync()
            staged.link(folder, name)
    return name
