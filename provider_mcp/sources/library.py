"""Stock of every source, behind one door: from a search to a token, and from a token to a file and its origin."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from provider_mcp.core.concurrency import Progress, in_thread, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import MIB, Settings
from provider_mcp.core.text import megabytes
from provider_mcp.providers.http import Network
from provider_mcp.sources.catalog import Catalog, Found
from provider_mcp.sources.hosts import MediaHosts
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.sources.source import File, Media, Search, Source
from provider_mcp.store import content
from provider_mcp.store.records import Origin

_STILL_WIDTH, _STILL_BYTES = 400, 2 * MIB
_TALLEST_ORIGINAL = 1440  # For a portrait, 720x1280 is as sharp as a landscape's 1280x720.


class Want(NamedTuple):
    width: Callable[[int, int], int] | int  # Or what gives it, from the media's full width and height.
    media_type: str | None = None  # None asks for an original to cut from, which need not keep within `width`.


class _Shelf(NamedTuple):
    source: Source
    catalog: Catalog
    hosts: MediaHosts


@dataclass(frozen=True)
class Offer:
    """A selection's media, and the files of it that answer a `Want`."""

    media: Media
    _query: str
    _files: list[File]
    _cap: int
    _shelf: _Shelf

    @property
    def alt(self) -> str:
        return self._shelf.source.alt(self.media)

    @property
    def urls(self) -> list[str]:
        """What the `source_url` of its record may be."""
        return [file.url for file in self._files]

    async def fetch(self, into: BinaryIO, progress: Progress = no_progress) -> tuple[Origin, str]:
        """The origin, and the media type that the bytes really have."""
        source, media = self._shelf.source, self.media
        file = await self._shelf.hosts.fetch(self._files, into, self._cap, progress)
        if not into.tell():
            raise Refusal(f"{source.marks.title} sent an empty file. Try again, or pick another.")
        found = await in_thread(content.sniff, into)
        if found not in (content.MEDIA_TYPES[ending] for ending in content.DOWNLOADABLE[media.kind]):
            raise Refusal(
                f"{source.marks.title} sent {found}, which is the wrong type for a {media.kind}. "
                "Try again, or pick another."
            )
        origin = Origin(
            provider=source.marks.provider,
            kind=media.kind,
            media_id=media.id,
            query=self._query,
            page_url=media.page_url,
            source_url=file.url,
            creator=media.creator,
            attribution_text=source.credit(media),
            license=source.license,
        )
        return origin, found


class Library:
    def __init__(self, settings: Settings, network: Network, signing_key: bytes) -> None:
        self._caps = {"photo": settings.max_photo_bytes, "video": settings.max_video_bytes}
        self._selections = Selections(signing_key)
        self._shelves = {
            source.marks.provider: _Shelf(source, Catalog(source, key, network), MediaHosts(source, network))
            for source in SOURCES
            if (key := settings.keys.get(source.marks.key_variable))
        }

    def sign(self, selection: Selection) -> str:
        return self._selections.sign(selection)

    def verify(self, token: str) -> Selection:
        """Needs no key and no network."""
        return self._selections.verify(token)

    async def search(self, provider: str, search: Search, limit: int, page: int) -> Found:
        return await self._shelf(provider).catalog.search(search, limit, page)

    async def offer(self, selection: Selection, want: Want) -> Offer:
        shelf, cap = self._shelf(selection.provider), self._caps[selection.kind]
        media, query = await shelf.catalog.selected(selection)
        width = want.width(media.width, media.height) if callable(want.width) else want.width
        if media.kind == "photo":
            files = shelf.source.photo_files(media, width, want.media_type)
        else:
            files = _video_files(media, width, cap, as_original=want.media_type is None)
        return Offer(media, query, files, cap, shelf)

    async def media(self, selection: Selection) -> Media:
        return (await self._shelf(selection.provider).catalog.selected(selection))[0]

    async def fetch_still(self, provider: str, url: str, into: BinaryIO) -> None:
        shelf = self._shelf(provider)
        await shelf.hosts.fetch([shelf.source.still(url, _STILL_WIDTH)], into, _STILL_BYTES)

    def probes(self) -> list[tuple[str, Callable[[], Awaitable[object]]]]:
        """For each source with a key: what to check live, and a call that raises a `Refusal` if it fails."""
        return [(shelf.source.marks.title, shelf.catalog.check) for shelf in self._shelves.values()]

    def _shelf(self, provider: str) -> _Shelf:
        if shelf := self._shelves.get(provider):
            return shelf
        marks = next(source.marks for source in SOURCES if source.marks.provider == provider)
        raise Refusal(f"{marks.title} is not configured. Tell the operator to set {marks.key_variable}.")


def _video_files(video: Media, width: int, cap: int, as_original: bool) -> list[File]:
    """The files to try in turn, widest first."""
    files = [file for file in video.files if (file.size or 0) <= cap]
    if not files:
        raise Refusal(f"Every file of this video is over the limit of {megabytes(cap)}. Pick a shorter one.")
    files.sort(key=lambda file: (-file.width, file.size or 0))
    if as_original:  # Best is a file that needs no scaling.
        fitting = (file for file in files if file.width <= width and file.height <= _TALLEST_ORIGINAL)
        width = next(fitting, files[-1]).width
    if files[-1].width > width:
        raise Refusal(f"This video has no file as narrow as that. Set max_width to {files[-1].width} or more.")
    chosen = []
    for file in files:
        if file.width <= width:
            chosen.append(file)
            if file.size:  # Known to fit, so nothing narrower is needed.
                break
    return chosen
