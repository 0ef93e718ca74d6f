"""An item's original: the kept bytes that it is cut from. They come from a provider, a file, or an earlier version."""

from dataclasses import dataclass
from typing import BinaryIO

from provider_mcp.core.concurrency import in_thread, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.items.request import Input, Request
from provider_mcp.items.runtime import ItemWork
from provider_mcp.media import plan
from provider_mcp.site import origins as by_look
from provider_mcp.sources.library import Want
from provider_mcp.sources.selection import Selection
from provider_mcp.store import content
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import ORIGINALS, OWNER, Origin, stock_origins
from provider_mcp.store.staging import Staged

PRIVATE: Parts = (*ORIGINALS, "private")  # For originals that say where they were taken. Git leaves it out.
IGNORE_FILE: Parts = (*ORIGINALS, ".gitignore")


@dataclass(frozen=True)
class Original:
    file: BinaryIO
    staged: Staged | None  # None if it is kept already.
    digests: Digests
    origins: list[Origin]
    alt: str = ""  # What its provider says that it shows.

    @property
    def name(self) -> str:
        return self.digests.blake3 + content.SOURCE_ENDINGS[content.sniff(self.file)]


def kept_at(project: Folder, name: str | None) -> Parts | None:
    places = [(*ORIGINALS, name), (*PRIVATE, name)] if name else []
    return next((place for place in places if project.stat(*place)), None)


def predates_ignore_file(project: Folder) -> bool:
    """Whether the project has originals that 0.2.0 kept, which git would take whatever they say."""
    return bool(project.stat(*ORIGINALS)) and not project.stat(*IGNORE_FILE)


def damaged(parts: Parts) -> Refusal:
    return Refusal(f"The original {show(parts)} has changed. Restore it from a backup, or move it away.")


async def obtain(work: ItemWork, request: Request, source: Input) -> Original:
    earlier, expected = source.earlier, source.original or ""
    if source.file:
        staged = work.stage(ORIGINALS)
        await in_thread(content.copy, source.file, staged.file)  # Not a link, which a later edit would change too.
        digests = await in_thread(content.digests, staged.file)
        if not expected.startswith(digests.blake3):
            raise Refusal("The source changed while it was read. Repeat the call once it is whole.")
        return Original(staged.file, staged, digests, await _origins(work, request, source, staged.file))
    if earlier and (parts := kept_at(work.project, source.original)):
        file = work.held.enter_context(work.project.read(*parts))
        digests = await in_thread(content.digests, file)
        if not expected.startswith(digests.blake3):
            raise damaged(parts)
        return Original(file, None, digests, await _origins(work, request, source, file), earlier.alt)
    if request.selection:
        return await _download(work, request.selection)
    again = "Give its file as source again"
    if earlier and earlier.stock_key:
        again = f"Search with query {earlier.origins[0].page_url} and give that download_token"
    cause = "This project has no copy of its original" if source.original else "Release 0.1.0 kept no original of it"
    raise Refusal(f"{cause}, so it cannot be cut again. {again}, with replace: true.")


async def _download(work: ItemWork, selection: Selection) -> Original:
    width = plan.VIDEO_WIDTH if selection.kind == "video" else lambda *size: plan.width_to_fetch(plan.Size(*size))
    offer = await work.runtime.library.offer(selection, Want(width))
    staged = work.stage(ORIGINALS)
    origin, _ = await offer.fetch(staged.file, no_progress)
    return Original(staged.file, staged, await in_thread(content.digests, staged.file), [origin], offer.alt)


async def _origins(work: ItemWork, request: Request, source: Input, file: BinaryIO) -> list[Origin]:
    """By the user's word, else by the records of its bytes, else by its look. What is not stock is the owner's."""
    if source.earlier and source.stock_key:
        return source.earlier.origins
    digest = (source.original or "").partition(".")[0]
    owners = Origin(provider=OWNER, kind=source.medium, media_id=digest, attribution_text="")
    if request.own:
        return [owners.model_copy(update={"basis": "own"})]
    if source.records:
        return stock_origins(source.records) or [max(source.records, key=lambda each: each.basis == "own").origin]
    if not request.may_be_stock:
        return [owners]
    return await work.runtime.workers.photos.run(by_look.stock_in, work.project.path, file) or [owners]
