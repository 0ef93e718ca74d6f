"""Where an item's original comes from: a provider, a file in the project, or an item that kept one."""

import os
import shutil
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from provider_mcp.core.concurrency import in_thread, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import MIB
from provider_mcp.core.text import megabytes
from provider_mcp.items.history import History, history_of
from provider_mcp.items.item import Item, Kind, file_of
from provider_mcp.items.request import Request
from provider_mcp.items.runtime import Runtime
from provider_mcp.media import plan, xmp
from provider_mcp.site import origins as by_look
from provider_mcp.sources.library import Want
from provider_mcp.sources.selection import Selection
from provider_mcp.store import content, paths
from provider_mcp.store.content import Digests
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import ORIGINALS, OWNER, Origin, stock_key, usable_records
from provider_mcp.store.staging import Staged

MAX_BYTES: dict[Kind, int] = {"photo": 100 * MIB, "video": 1024 * MIB}
ENDINGS = ".jpg", ".png", ".webp", ".avif", ".heic", ".mp4", ".mov"
_ENDING_OF = {content.KNOWN_TYPES[ending]: ending for ending in ENDINGS}


@dataclass(frozen=True)
class Original:
    file: BinaryIO
    staged: Staged | None  # None: it is kept already.
    digests: Digests
    ending: str
    origins: list[Origin]
    stock: str | None = None  # If it is as a provider sent it.
    alt: str = ""

    @property
    def parts(self) -> Parts:
        return (*ORIGINALS, self.digests.blake3 + self.ending)


@dataclass(frozen=True)
class Place:
    """The project that a call works in, and what is held open for that call."""

    runtime: Runtime
    slug: str
    project: Folder
    held: ExitStack

    def stage(self, destination: Parts) -> Staged:
        return self.held.enter_context(Staged(self.project, destination))


class Source(Protocol):
    kind: Kind
    identity: str  # For `Item.is_from`.
    item: Item | None  # If the request names one.
    stock: Sequence[Origin]  # That its bytes are recorded as, which an edit may have added since it was first used.
    credit_inside: str  # What a file's metadata says, as that of another project's stock does.

    async def original(self) -> Original: ...

    async def alt(self) -> str:
        """What its provider says that it shows."""


def find(place: Place, request: Request, history: History) -> Source:
    """Asks no provider. A file goes before an item of the same name."""
    if request.selection:
        return _Stock(place, request.selection, history)
    failure = Refusal(
        f"There is no item named {request.name}. Give a source or download_token, or see site_list_media."
    )
    named: History | None = history
    if request.source:
        parts = paths.in_project(request.source, place.runtime.settings.project_path(place.slug), "source")
        try:
            file = place.held.enter_context(_read(place.project, parts))
        except Refusal as refusal:
            failure, named = refusal, history_of(place.project, request.source)
        else:
            if request.replace and any(parts == file_of(request.name, ending) for ending in history.ours):
                raise Refusal(
                    f"{show(parts)} is one of this item's own files, which a replacement takes away. Leave source "
                    "out to cut the item from its original, or give a copy of the file."
                )
            return _File(place, parts, file)
    if not (named and (item := named.meant(request.family))):
        raise failure
    return _Kept(place, item)


class _Stock:
    item: Item | None = None
    stock: Sequence[Origin] = ()
    credit_inside = ""

    def __init__(self, place: Place, selection: Selection, history: History) -> None:
        self._place, self._selection = place, selection
        self.kind, self.identity = selection.kind, stock_key(selection.provider, selection.kind, selection.media_id)
        self._earlier = next((item for item in history.items if item.stock == self.identity), None)
        wanted = plan.VIDEO_WIDTH if self.kind == "video" else lambda *size: plan.width_to_fetch(plan.Size(*size))
        self._want = Want(wanted)

    async def alt(self) -> str:
        return (await self._place.runtime.stock.offer(self._selection, self._want)).alt

    async def original(self) -> Original:
        if self._earlier:
            with suppress(Refusal):
                return await _Kept(self._place, self._earlier).original()
        offer = await self._place.runtime.stock.offer(self._selection, self._want)
        staged = self._place.stage(ORIGINALS)
        origin, media_type = await offer.fetch(staged.file, no_progress)
        digests = await in_thread(content.digests, staged.file)
        return Original(staged.file, staged, digests, _ENDING_OF[media_type], [origin], self.identity, offer.alt)


class _Kept:
    credit_inside = ""

    def __init__(self, place: Place, item: Item) -> None:
        self._place, self._item = place, item
        self.item: Item | None = item
        self.kind, self.identity = item.kind, item.stock or str(item.original_digest)
        self.stock: Sequence[Origin] = () if item.stock else _stock_among(_recorded(place.project, self.identity))

    async def alt(self) -> str:
        return self._item.alt

    async def original(self) -> Original:
        item = self._item
        again = "Give its file as source again"
        if item.stock:
            again = f"Search with query {item.origins[0].page_url} and give that download_token"
        if not item.original:
            raise Refusal(f"This item is from release 0.1.0, which kept no original. {again}, with replace: true.")
        parts = (*ORIGINALS, item.original)
        try:
            file = self._place.held.enter_context(self._place.project.read(*parts))
        except FileNotFoundError:
            raise Refusal(f"The original {show(parts)} is gone. {again}, with replace: true.") from None
        digests = await in_thread(content.digests, file)
        if digests.blake3 != item.original_digest:
            raise damaged(parts)
        origins = list(self.stock) or item.origins
        return Original(file, None, digests, content.extension(item.original), origins, item.stock, item.alt)


class _File:
    item: Item | None = None

    def __init__(self, place: Place, parts: Parts, file: BinaryIO) -> None:
        self._place, self._parts, self._file = place, parts, file
        found = content.sniff(self._file)
        if found not in _ENDING_OF:
            raise Refusal(f"{show(parts)} holds {found}. A source must be JPEG, PNG, WebP, AVIF, HEIC, MP4 or MOV.")
        self._ending = _ENDING_OF[found]
        self.kind: Kind = "video" if found.startswith("video") else "photo"
        if (size := os.fstat(self._file.fileno()).st_size) > MAX_BYTES[self.kind]:
            raise Refusal(
                f"{show(parts)} is {megabytes(size)}, over the limit of {MAX_BYTES[self.kind] // MIB:,} MiB "
                f"for a {self.kind}. Export a smaller one."
            )
        self._digests = content.digests(self._file)
        self._recorded = _recorded(place.project, self._digests)
        self.identity = self._digests.blake3
        self.stock: Sequence[Origin] = _stock_among(self._recorded)
        self.credit_inside = "" if self._recorded else xmp.credit_in(file)

    async def alt(self) -> str:
        return ""

    async def original(self) -> Original:
        """A copy, never a link, so that a later edit of the file leaves it alone."""
        place = self._place
        staged = place.stage(ORIGINALS)
        await in_thread(self._copy, staged.file)
        if not (origins := list(self.stock) or self._recorded[:1]):
            folder, lane = place.runtime.settings.project_path(place.slug), place.runtime.workers.photos
            own = Origin(provider=OWNER, kind=self.kind, media_id=self.identity, attribution_text="")
            origins = _stock_among(await lane.run(by_look.stock_in, folder, staged.file)) or [own]
        return Original(staged.file, staged, self._digests, self._ending, origins)

    def _copy(self, into: BinaryIO) -> None:
        shutil.copyfileobj(self._file, into, MIB)
        into.flush()
        if content.fast_digest(into) != self.identity:
            raise Refusal(f"{show(self._parts)} changed while it was read. Repeat the call once it is whole.")


def _recorded(project: Folder, digests: Digests | str) -> list[Origin]:
    return [record.origin for record in usable_records(project, digests)]


def _stock_among(origins: Iterable[Origin]) -> list[Origin]:
    stock = {each.stock: each.origin for each in origins if each.is_stock}
    return [stock[key] for key in sorted(stock)]


def _read(project: Folder, parts: Parts) -> BinaryIO:
    """A name that a Mac saved has its accents apart, which nobody types."""
    if not parts:
        raise Refusal("source must name a file or an item, not the project's folder.")
    for spelling in parts, tuple(unicodedata.normalize("NFD", name) for name in parts):
        try:
            with suppress(FileNotFoundError):
                return project.read(*spelling)
        except PermissionError:
            raise Refusal(f"{show(parts)} cannot be read. Make it readable with chmod.") from None
    raise Refusal(
        f"{show(parts)} does not exist, and no item has that name. source is a path from the project's folder, "
        "as site_list_media gives it with folder, or an item's name with no extension."
    )


def damaged(parts: Parts) -> Refusal:
    return Refusal(f"The original {show(parts)} has changed. Restore it from a backup, or move it away.")
