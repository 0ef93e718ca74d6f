"""The owner's files in a folder of a project. Reads, and never writes to the project."""

import asyncio
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.sheets import Sheet, make_sheet
from provider_mcp.media.plan import Size
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.workers.mailbox import memory_file
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.items import stills
else:
    stills = Remote("provider_mcp.items.stills")


def open_typed(project: Folder, typed: Parts) -> BinaryIO:
    """Opens the file that a typed path means. Raises FileNotFoundError if there is none."""
    try:
        return project.read(*_as_saved(project, typed))
    except PermissionError:
        raise Refusal(f"{show(typed)} cannot be read. Make it readable with chmod.") from None


def _as_saved(project: Folder, typed: Parts) -> Parts:
    """A Mac saves accents apart from their letters, and a narrow space before "AM". Nobody types either."""
    saved: Parts = ()
    for name in typed:
        with project.descend(saved) as folder:
            if not folder.stat(name):
                alike = [entry.name for entry in folder.entries() if _as_typed(entry.name) == _as_typed(name)]
                if len(alike) > 1:
                    raise Refusal(f"Several files look like {show((*saved, name))}. Rename the one that is meant.")
                name = alike[0] if alike else name
        saved += (name,)
    return saved


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(visible(name).split()))


def visible(name: str) -> str:
    """Without controls and hidden characters. Its spaces stay as they are, so that a shell finds the file too."""
    return "".join(sign for sign in name if clean(sign) or unicodedata.category(sign) == "Zs")


def folder_contents(project: Folder, parts: Parts) -> tuple[list[tuple[Parts, int]], list[str]]:
    """The media files with their sizes, and the folders."""
    try:
        folder = project.descend(parts)
    except FileNotFoundError:
        raise Refusal(
            f'{show(parts)} does not exist. folder is a path from the project\'s folder, which is ".".'
        ) from None
    with folder:
        entries = [entry for entry in folder.entries() if not entry.name.startswith(".") and entry.name.isprintable()]
        files = [
            ((*parts, entry.name), entry.stat(follow_symlinks=False).st_size)
            for entry in entries
            if entry.is_file(follow_symlinks=False) and content.extension(entry.name) in content.KNOWN_TYPES
        ]
        return files, ["/".join((*parts, entry.name)) for entry in entries if entry.is_dir(follow_symlinks=False)]


async def sizes(runtime: Runtime, project: Folder, paths: Sequence[Parts]) -> list[Size | None]:
    if not paths:
        return []
    with ExitStack() as held:
        return await runtime.workers.quick.run(stills.sizes, [_opened(project, parts, held) for parts in paths])


async def sheet_of(runtime: Runtime, project: Folder, entries: Sequence[tuple[str, Parts | None]]) -> Sheet:
    """Of captions and files. Each file is a job, since one from a phone can take seconds."""
    with ExitStack() as held:
        tiles = [held.enter_context(memory_file()) for _ in entries]

        lane = runtime.workers.quick
        few = asyncio.Semaphore(lane.width)  # Or a short job would queue behind them all.

        async def draw(parts: Parts | None, still: BinaryIO) -> None:
            async with few:
                with suppress(Refusal):
                    await lane.run(stills.still, _opened(project, parts, held), still)

        async with asyncio.TaskGroup() as group:
            for (_, parts), still in zip(entries, tiles, strict=True):
                group.create_task(draw(parts, still))
        captions = (caption.rpartition("/")[2][:16] for caption, _ in entries)
        return await make_sheet(runtime, [(caption, [still]) for caption, still in zip(captions, tiles, strict=True)])


def _opened(project: Folder, parts: Parts | None, held: ExitStack) -> BinaryIO:
    """A file that cannot be opened reads as an empty one, so that it costs its own entry alone."""
    if parts:
        with suppress(OSError, Refusal):
            return held.enter_context(project.read(*parts))
    return held.enter_context(memory_file())
