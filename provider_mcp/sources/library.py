"""The stock of every source: its catalog to search, and for a selection its file and its origin."""

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from tempfile import TemporaryFile
from time import monotonic
from typing import BinaryIO, NamedTuple, get_args
from urllib.parse import urlsplit

from provider_mcp.core.concurrency import Progress, in_thread, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import MIB, Settings
from provider_mcp.core.text import megabytes
from provider_mcp.providers.http import Network
from provider_mcp.sources.catalog import Catalog
from provider_mcp.sources.hosts import MediaHosts
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.sources.source import File, Media, Search, Source, no_wider
from provider_mcp.store import content
from provider_mcp.store.records import Medium, Origin

_STILL_WIDTH, _STILL_BYTES = 400, 2 * MIB
_TALLEST_ORIGINAL = 1440  # For a portrait, 720x1280 is as sharp as a landscape's 1280x720.


class Want(NamedTuple):
    width: Callable[[int, int], int] | int  # A function gets the media's full width and height.
    media_type: str | None = None  # None asks for an original to cut from, which need not keep within `width`.


class _Allowance:
    """So many uses in any one minute."""

    def __init__(self, uses: int) -> None:
        self._used_at = deque([-inf] * uses, maxlen=uses)

    def take(self) -> bool:
        now = monotonic()
        if not self._used_at or now - self._used_at[0] < 60:
            return False
        self._used_at.append(now)
        return True


class _Shelf(NamedTuple):
    """A source that has its key."""

    source: Source
    catalog: Catalog
    hosts: MediaHosts
    stills: _Allowance


class Offer:
    """A selection's media, and the files of it that answer a `Want`."""

    def __init__(self, shelf: _Shelf, media: Media, query: str, want: Want, cap: int) -> None:
        self._shelf, self._source, self._query, self._want, self._cap = shelf, shelf.source, query, want, cap
        self.media = media
        self.alt = self._source.alt(media)
        files = self._files(media)
        # What the `source_url` of its record may be.
        self.urls = [self._source.recorded_url(media, file) for file in (*files, *map(self._source.strict, files))]

    async def fetch(self, into: BinaryIO, progress: Progress = no_progress) -> tuple[Origin, str]:
        """The origin, and the media type that the bytes really have."""
        source, media, hosts = self._source, self.media, self._shelf.hosts
        if media.kind in source.expiring_links:
            media = await self._shelf.catalog.look_up(media.kind, media.id)
        files = self._files(media)
        file = await hosts.fetch(files, into, self._cap, progress)
        found = await in_thread(content.sniff, into)
        if found != file.media_type and found.startswith("image/") and source.strict(file) != file:
            file = await hosts.fetch([source.strict(each) for each in files], into, self._cap, progress)
            found = await in_thread(content.sniff, into)
        _check_type(source, media.kind, found)
        origin = Origin(
            provider=source.marks.provider,
            kind=media.kind,
            media_id=media.id,
            query=self._query,
            page_url=media.page_url,
            source_url=source.recorded_url(media, file),
            creator=media.creator,
            attribution_text=source.credit(media),
            license=source.license,
        )
        return origin, found

    def _files(self, media: Media) -> list[File]:
        width, media_type = self._want
        width = width(media.width, media.height) if callable(width) else width
        if media.kind == "photo":
            return self._source.photo_files(media, width, media_type)
        files = [file for file in media.files if (file.size or 0) <= self._cap]
        if not files:
            raise Refusal(f"Every file of this video is over the limit of {megabytes(self._cap)}. Pick a shorter one.")
        if not media_type:  # Best is a file that needs no scaling.
            fitting = (file.width for file in files if file.width <= width and file.height <= _TALLEST_ORIGINAL)
            width = max(fitting, default=min(file.width for file in files))
        return no_wider(media, files, width)


class Library:
    def __init__(self, settings: Settings, network: Network, signing_key: bytes) -> None:
        self._caps = {"photo": settings.max_photo_bytes, "video": settings.max_video_bytes}
        self.selections = Selections(signing_key)
        self._shelves = {
            source.marks.provider: _Shelf(
                source, Catalog(source, key, network), MediaHosts(source, network), _Allowance(source.stills_a_minute)
            )
            for source in SOURCES
            if (key := settings.keys.get(source.marks.key_variable))
        }

    def catalog(self, provider: str) -> Catalog:
        return self._shelf(provider).catalog

    async def offer(self, selection: Selection, want: Want) -> Offer:
        shelf = self._shelf(selection.provider)
        return Offer(shelf, *await shelf.catalog.selected(selection), want, self._caps[selection.kind])

    async def media(self, selection: Selection) -> Media:
        """For a sheet. Its still is its thumbnail while the host of the sharper one must be spared."""
        shelf = self._shelf(selection.provider)
        media, _ = await shelf.catalog.selected(selection)
        if media.thumbnail and (shelf.hosts.is_paused(media.stills[0]) or not shelf.stills.take()):
            return media.model_copy(update={"stills": [media.thumbnail]})
        return media

    async def fetch_still(self, provider: str, url: str, into: BinaryIO) -> None:
        shelf = self._shelf(provider)
        await shelf.hosts.fetch([shelf.source.still(url, _STILL_WIDTH)], into, _STILL_BYTES)

    def probes(self) -> list[tuple[str, Callable[[], Awaitable[object]]]]:
        """For each source with a key: what to check live, and a call that raises a `Refusal` if it fails."""
        probes: list[tuple[str, Callable[[], Awaitable[object]]]] = []
        for shelf in self._shelves.values():
            probes.append((shelf.source.marks.title, shelf.catalog.check))
            probes += [(host, partial(self._fetch_sample, shelf, host)) for host in shelf.source.media_hosts]
        return probes

    async def _fetch_sample(self, shelf: _Shelf, host: str) -> None:
        """A still if the host has one, else the smallest clip."""
        for kind in get_args(Medium):
            found = await shelf.catalog.search(Search(kind, "nature"), 8, 1)
            stills = [shelf.source.still(url, _STILL_WIDTH) for media, _ in found.items for url in media.stills]
            files = sorted((file for media, _ in found.items for file in media.files), key=lambda f: f.size or inf)
            if file := next((file for file in stills + files if urlsplit(file.url).hostname == host), None):
                with TemporaryFile() as into:
                    await shelf.hosts.fetch([file], into, self._caps[kind])
                    return _check_type(shelf.source, "photo" if file in stills else kind, content.sniff(into))
        raise Refusal(f"{shelf.source.marks.title} offered no file on this host, so it was not checked.")

    def _shelf(self, provider: str) -> _Shelf:
        if shelf := self._shelves.get(provider):
            return shelf
        marks = next(source.marks for source in SOURCES if source.marks.provider == provider)
        raise Refusal(f"{marks.title} is not configured. Tell the operator to set {marks.key_variable}.")


def _check_type(source: Source, kind: Medium, found: str) -> None:
    if found not in (content.MEDIA_TYPES[ending] for ending in content.DOWNLOADABLE[kind]):
        what = "an empty file" if found == "application/x-empty" else f"{found}, which is the wrong type for a {kind}"
        raise Refusal(f"{source.marks.title} sent {what}. Try again, or pick another.")
