"""One source's API: cached searches, and the media behind a selection."""

import base64
import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from provider_mcp.core.concurrency import SingleFlight
from provider_mcp.core.errors import Refusal
from provider_mcp.providers.http import Failing, KeyRejected, Network, Upstream
from provider_mcp.providers.replies import Reply, read_items, read_one
from provider_mcp.sources.selection import SEARCH_TAG_LENGTH, Selection
from provider_mcp.sources.source import Kind, Media, Request, Search, Source

CACHE_SECONDS = 24 * 3600

T = TypeVar("T")


class Page(Reply):
    """One reply, as the cache keeps it."""

    provider: str
    query: str
    tag: str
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
        self._upstream = Upstream(self._title, network, key)
        self._cache = network.cache
        self._flights: SingleFlight[Page] = SingleFlight()

    async def search(self, search: Search, limit: int, number: int) -> Found:
        if sieve := self._source.sieve(search):
            return await self._sifted(search, sieve, limit, number)
        page = await self._page(search, limit, number)
        return Found([self._selectable(media, page) for media in page.items], page.has_more, page.left_out)

    async def selected(self, selection: Selection) -> tuple[Media, str]:
        """The media and the query that found it. With the cache lost, it is fetched and the query is ""."""
        for value in self._cache.starting_with(selection.search_tag):
            if (page := _parse(value)) and page.provider == self._provider:
                for media in page.items:
                    if (media.kind, media.id) == (selection.kind, selection.media_id):
                        return media, page.query
        return await self._look_up(selection.kind, selection.media_id), ""

    async def check(self) -> None:
        await self._get(self._source.search(self._key, Search("photo", "nature"), 3, 1), lambda reply: None)

    def _selectable(self, media: Media, page: Page) -> tuple[Media, Selection]:
        return media, Selection(self._provider, media.kind, media.id, page.tag)

    async def _sifted(self, search: Search, sieve: Callable[[Media], bool], limit: int, number: int) -> Found:
        """Pages are cut from the matches, so that each is full and paging loses none."""
        pages, per_page = self._source.sifted_pages
        matches: dict[int, tuple[Media, Page]] = {}
        for each in range(1, pages + 1):
            page = await self._page(search._replace(longest=None), per_page, each)
            for media in filter(sieve, page.items):
                matches.setdefault(media.id, (media, page))
            if len(matches) > number * limit or not page.has_more:
                break
        wanted = list(matches.values())[(number - 1) * limit : number * limit]
        return Found([self._selectable(*match) for match in wanted], len(matches) > number * limit)

    async def _page(self, search: Search, per_page: int, number: int) -> Page:
        asked = self._source.search("", search._replace(query=search.query.lower()), per_page, number).url
        key = base64.urlsafe_b64encode(hashlib.sha256(asked.encode()).digest()[:18]).decode()
        if cached := _parse(self._cache.get(key, CACHE_SECONDS)):
            return cached

        def read(reply: dict[str, Any]) -> Page:
            listed, has_more = self._source.listing(search.kind, reply, per_page, number)
            offered = listed[:per_page] if isinstance(listed, list) else listed
            flaw = f"malformed or hosted outside {self._title}"
            entries = read_items(self._upstream, self._source.entries[search.kind], offered, flaw)
            page = Page(
                provider=self._provider,
                query=search.query,
                tag=key[:SEARCH_TAG_LENGTH],
                items=[entry.media() for entry in entries],
                left_out=len(offered) - len(entries),
                has_more=has_more,
            )
            self._cache.put(key, page.model_dump_json().encode())
            return page

        return await self._flights.run(
            key, lambda: self._get(self._source.search(self._key, search, per_page, number), read)
        )

    async def _look_up(self, kind: Kind, media_id: int) -> Media:
        def read(reply: dict[str, Any]) -> Media:
            media = read_one(self._upstream, self._source.entries[kind], reply).media()
            if media.id != media_id:
                raise self._upstream.unexpected("other media than was asked for")
            return media

        gone = Refusal(f"{self._title} no longer has this media (HTTP 404). Search again and pick another.")
        return await self._get(self._source.lookup(self._key, kind, media_id), read, gone)

    async def _get(self, request: Request, read: Callable[[dict[str, Any]], T], gone: Refusal | None = None) -> T:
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
            if gone and status == 404:
                raise gone
            raise Refusal(f"{self._title} rejected the request (HTTP {status}). Try a plainer query with no filters.")

        return await self._upstream.json(request.url, interpret, headers=request.headers)


def _parse(value: bytes | None) -> Page | None:
    try:
        return Page.model_validate_json(value) if value else None
    except ValidationError:
        return None
