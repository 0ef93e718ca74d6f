"""One source's API: cached searches, and the media behind a selection."""

import base64
import hashlib
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from provider_mcp.core.concurrency import SingleFlight
from provider_mcp.core.errors import Refusal
from provider_mcp.providers.http import Failing, KeyRejected, Network, Upstream
from provider_mcp.providers.replies import Reply, read_items
from provider_mcp.sources.selection import SEARCH_TAG_LENGTH, Selection
from provider_mcp.sources.source import ApiRequest, Media, Search, Source
from provider_mcp.store.records import Medium

CACHE_SECONDS = 24 * 3600
_GONE = 404, 410
_PICK_ANOTHER = "Search again and pick another."

_Listing = tuple[list[Media], int, bool]  # With how many were left out, and whether more follow.


class Page(Reply):
    """One reply, as the cache keeps it."""

    provider: str
    query: str
    tag: str
    read_at: float
    items: list[Media]
    left_out: int
    has_more: bool


class Found(NamedTuple):
    items: list[tuple[Media, Selection]]
    has_more: bool
    left_out: int = 0


class Catalog:
    def __init__(self, source: Source, key: str, network: Network) -> None:
        self._source, self._key = source, key
        self._provider, self._title = source.marks.provider, source.marks.title
        self.upstream = Upstream(self._title, network, key)
        self._cache = network.cache
        self._flights: SingleFlight[Page] = SingleFlight()

    async def search(self, search: Search, limit: int, number: int) -> Found:
        if sieve := self._source.sieve(search):
            return await self._sifted(search, sieve, limit, number)
        page = await self._page(search, limit, number)
        return Found([self._selectable(media, page) for media in page.items], page.has_more, page.left_out)

    async def one(self, kind: Medium, media_id: int) -> Found:
        async def read() -> _Listing:
            return [await self.look_up(kind, media_id)], 0, False

        page = await self._cached(self._source.lookup("", kind, media_id), "", read)
        if page.items[0].ai_made:
            raise Refusal(f"That {kind} is marked as made by AI, and such media is left out. Search for another.")
        return Found([self._selectable(page.items[0], page)], has_more=False)

    async def selected(self, selection: Selection) -> tuple[Media, str]:
        """The media and the query that found it. With the cache lost, it is fetched and the query is ""."""
        kind, media_id = selection.kind, selection.media_id
        for page in filter(None, map(_parse, self._cache.starting_with(selection.search_tag))):
            for media in page.items:
                if (page.provider, media.kind, media.id) == (self._provider, kind, media_id):
                    expired = kind in self._source.expiring_links and time.time() - page.read_at > CACHE_SECONDS
                    return await self.look_up(kind, media_id) if expired else media, page.query
        return await self.look_up(kind, media_id), ""

    async def look_up(self, kind: Medium, media_id: int) -> Media:
        """Always asks the provider, and never the cache."""
        gone = f"{self._title} no longer has this {kind}"

        def read(reply: dict[str, Any]) -> Media:
            found = self._read(kind, self._source.looked_up(reply))
            if media := next((media for media in found if media.id == media_id), None):
                return media
            if found:
                raise self.upstream.unexpected("other media than was asked for")
            raise Refusal(f"{gone}. {_PICK_ANOTHER}")

        return await self._get(self._source.lookup(self._key, kind, media_id), read, gone)

    async def check(self) -> None:
        await self._get(self._source.search(self._key, Search("photo", "nature"), 3, 1), lambda reply: None)

    def _selectable(self, media: Media, page: Page) -> tuple[Media, Selection]:
        return media, Selection(self._provider, media.kind, media.id, page.tag)

    async def _sifted(self, search: Search, sieve: Callable[[Media], bool], limit: int, number: int) -> Found:
        """Pages are cut from the matches, so that each is full and paging loses none."""
        pages, per_page = self._source.sifted_pages
        matches: dict[int, tuple[Media, Page]] = {}
        for each in range(1, pages + 1):
            page = await self._page(search, per_page, each)
            for media in filter(sieve, page.items):
                matches.setdefault(media.id, (media, page))
            if len(matches) > number * limit or not page.has_more:
                break
        wanted = list(matches.values())[(number - 1) * limit : number * limit]
        return Found([self._selectable(*match) for match in wanted], len(matches) > number * limit)

    async def _page(self, search: Search, per_page: int, number: int) -> Page:
        def read(reply: dict[str, Any]) -> _Listing:
            listed, has_more = self._source.listing(search.kind, reply, per_page, number)
            offered = listed[:per_page] if isinstance(listed, list) else listed
            items = self._read(search.kind, offered)
            return items, len(offered) - len(items), has_more

        keyless = self._source.search("", search._replace(query=search.query.lower()), per_page, number)
        return await self._cached(
            keyless, search.query, lambda: self._get(self._source.search(self._key, search, per_page, number), read)
        )

    async def _cached(self, keyless: ApiRequest, query: str, read: Callable[[], Awaitable[_Listing]]) -> Page:
        key = base64.urlsafe_b64encode(hashlib.sha256(keyless.url.encode()).digest()[:18]).decode()

        async def fill() -> Page:
            items, left_out, has_more = await read()
            page = Page(
                provider=self._provider,
                query=query,
                tag=key[:SEARCH_TAG_LENGTH],
                read_at=time.time(),
                items=items,
                left_out=left_out,
                has_more=has_more,
            )
            self._cache.put(key, page.model_dump_json().encode())
            return page

        return _parse(self._cache.get(key, CACHE_SECONDS)) or await self._flights.run(key, fill)

    def _read(self, kind: Medium, entries: Any) -> list[Media]:
        flaw = f"malformed or hosted outside {self._title}"
        return [entry.media() for entry in read_items(self.upstream, self._source.entries[kind], entries, flaw)]

    async def _get[T](self, request: ApiRequest, read: Callable[[dict[str, Any]], T], gone: str = "") -> T:
        def interpret(status: int, reply: dict[str, Any]) -> T:
            if status == 200:
                return read(reply)
            if self._source.rejects_key(status, reply):
                variable = self._source.marks.key_variable
                raise KeyRejected(
                    f"{self._title} rejected the key (HTTP {status}). Tell the operator to check {variable}."
                )
            if status == 403:
                raise Failing(f"{self._title} has blocked this server or its key (HTTP 403). Tell the operator.")
            if gone and status in (400, *_GONE):
                raise Refusal(f"{gone} (HTTP {status}). {_PICK_ANOTHER}")
            raise Refusal(f"{self._title} rejected the request (HTTP {status}). Try a plainer query with no filters.")

        return await self.upstream.json(
            request.url,
            interpret,
            headers=request.headers,
            plain_errors=self._source.plain_errors,
            telling=_GONE if gone else (),
        )


@lru_cache(16)  # A sheet or a batch reads one page for each of its tokens.
def _parse(value: bytes | None) -> Page | None:
    try:
        return Page.model_validate_json(value) if value else None
    except ValidationError:
        return None
