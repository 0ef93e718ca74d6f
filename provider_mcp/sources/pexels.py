"""The Pexels API: cached searches, and the media behind a selection."""

import base64
import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Generic, TypeVar
from urllib.parse import urlencode

from pydantic import AfterValidator, BeforeValidator, Field, OnErrorOmit, ValidationError

from provider_mcp.core.concurrency import SingleFlight
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import PEXELS_KEY
from provider_mcp.providers.http import Failing, KeyRejected, Network, Upstream
from provider_mcp.providers.replies import Maybe, Name, Pixels, Reply, Sentence, read_items, read_one
from provider_mcp.sources.selection import MAX_MEDIA_ID, SEARCH_TAG_LENGTH, Kind, Selection

BASE = "https://api.pexels.com/v1"
CACHE_SECONDS = 24 * 3600
# Pexels ignores `max_duration`, so the filter runs here, over this many of its largest pages.
FILTER_PAGES, LARGEST_PAGE = 3, 80

_PAGE_URL = r"^https://(www\.)?pexels\.com/[^\s\p{C}]*$"
_MEDIA_HOST = r"^https://(images|videos)\.pexels\.com/"
PageUrl = Annotated[str, Field(pattern=_PAGE_URL, max_length=400)]
MediaUrl = Annotated[str, Field(pattern=_MEDIA_HOST + r"[^\s\p{C}]+$", max_length=600)]
# HLS entries also call themselves video/mp4, so the link decides.
Mp4Url = Annotated[str, Field(pattern=_MEDIA_HOST + r"[^\s\p{C}?]+\.mp4(\?[!-~]*)?$", max_length=600)]
CreatorName = Annotated[Name, AfterValidator(lambda name: name or "Unknown")]


class Creator(Reply):
    name: CreatorName
    url: Maybe[PageUrl] = None


class _Media(Reply):
    kind: ClassVar[Kind]

    id: int = Field(gt=0, le=MAX_MEDIA_ID)
    width: Pixels
    height: Pixels
    url: PageUrl


class _Sources(Reply):
    original: MediaUrl


class Photo(_Media):
    kind = "photo"

    photographer: CreatorName
    photographer_url: Maybe[PageUrl] = None
    alt: Maybe[Sentence] = None
    src: _Sources

    @property
    def creator(self) -> Creator:
        return Creator(name=self.photographer, url=self.photographer_url)

    @property
    def attribution(self) -> str:
        return f"Photo by {self.photographer} on Pexels"


class VideoFile(Reply):
    width: Pixels
    height: Pixels
    link: Mp4Url
    size: int | None = None


class _Still(Reply):
    picture: MediaUrl


def _start_middle_end(stills: Any) -> Any:
    if not isinstance(stills, list):
        return []
    with suppress(TypeError, KeyError):
        stills = sorted(stills, key=lambda still: still["nr"])
    return [stills[0], stills[len(stills) // 2], stills[-1]] if len(stills) > 3 else stills


class Video(_Media):
    kind = "video"

    duration: int = Field(ge=0, le=10**6)
    user: Creator
    image: Maybe[MediaUrl] = None
    video_files: list[OnErrorOmit[VideoFile]] = Field(min_length=1, max_length=40)
    video_pictures: Annotated[list[OnErrorOmit[_Still]], BeforeValidator(_start_middle_end)] = Field([])

    @property
    def creator(self) -> Creator:
        return self.user

    @property
    def attribution(self) -> str:
        return f"Video by {self.user.name} on Pexels"


M = TypeVar("M", Photo, Video)
T = TypeVar("T")


class Page(Reply, Generic[M]):
    """One reply, as the cache keeps it."""

    query: str
    tag: str
    items: list[M]
    left_out: int
    has_more: bool


_PAGES: dict[type, type[Page[Any]]] = {Photo: Page[Photo], Video: Page[Video]}


class Pexels:
    def __init__(self, key: str, network: Network) -> None:
        self._headers = {"Authorization": key}
        self._upstream = Upstream("Pexels", network, key)
        self._cache = network.cache
        self._flights: SingleFlight[Any] = SingleFlight()

    async def search(
        self, model: type[M], query: str, limit: int, page: int, filters: dict[str, str | None]
    ) -> Page[M]:
        path, listing = ("search", "photos") if model.kind == "photo" else ("videos/search", "videos")
        parameters = {"per_page": limit, "page": page} | {name: value for name, value in filters.items() if value}
        digest = hashlib.sha256(f"{path} {parameters} {query.lower()}".encode()).digest()
        key = base64.urlsafe_b64encode(digest[:18]).decode()
        shape: type[Page[M]] = _PAGES[model]
        if cached := _parse(shape, self._cache.get(key, CACHE_SECONDS)):
            return cached

        def read(data: dict[str, Any]) -> Page[M]:
            listed = data.get(listing)
            offered = listed[:limit] if isinstance(listed, list) else listed
            items = read_items(self._upstream, model, offered, "malformed or hosted outside Pexels")
            # `next_page` has been seen with a broken path, so it serves as a flag only.
            found = shape(
                query=query,
                tag=key[:SEARCH_TAG_LENGTH],
                items=items,
                left_out=len(offered or []) - len(items),
                has_more=bool(data.get("next_page")),
            )
            self._cache.put(key, found.model_dump_json().encode())
            return found

        found: Page[M] = await self._flights.run(
            key, lambda: self._get(f"{path}?{urlencode({'query': query} | parameters)}", read)
        )
        return found

    async def short_videos(
        self, query: str, limit: int, page: int, filters: dict[str, str | None], longest: int
    ) -> tuple[list[tuple[Video, str]], bool]:
        """One page of the videos of at most `longest` seconds, each with its search tag, and if more follow."""
        matches: dict[int, tuple[Video, str]] = {}
        for number in range(1, FILTER_PAGES + 1):
            found = await self.search(Video, query, LARGEST_PAGE, number, filters)
            for video in found.items:
                if video.duration <= longest:
                    matches.setdefault(video.id, (video, found.tag))
            if len(matches) > page * limit or not found.has_more:
                break
        return list(matches.values())[(page - 1) * limit : page * limit], len(matches) > page * limit

    async def selected(self, selection: Selection) -> tuple[Photo | Video, str]:
        """The media and the query that found it. With the cache lost, it is fetched and the query is ""."""
        if selection.kind == "photo":
            return await self._selected(Photo, "photos", selection)
        return await self._selected(Video, "videos/videos", selection)

    async def check(self) -> None:
        await self._get("search?query=nature&per_page=1", lambda data: None)

    async def _selected(self, model: type[M], path: str, selection: Selection) -> tuple[M, str]:
        shape: type[Page[M]] = _PAGES[model]
        for value in self._cache.starting_with(selection.search_tag):
            if page := _parse(shape, value):
                for item in page.items:
                    if item.id == selection.media_id:
                        return item, page.query

        def read(data: dict[str, Any]) -> M:
            item = read_one(self._upstream, model, data)
            if item.id != selection.media_id:
                raise self._upstream.unexpected("other media than was asked for")
            return item

        return await self._get(f"{path}/{selection.media_id}", read), ""

    async def _get(self, path: str, read: Callable[[dict[str, Any]], T]) -> T:
        def interpret(status: int, data: dict[str, Any]) -> T:
            if status == 200:
                return read(data)
            if status == 401:
                raise KeyRejected(f"Pexels rejected the key (HTTP 401). Tell the operator to check {PEXELS_KEY}.")
            if status == 403:
                raise Failing("Pexels has blocked this server or its key (HTTP 403). Tell the operator.")
            if status == 404 and "search?" not in path:
                raise Refusal("Pexels no longer has this media (HTTP 404). Search again and pick another.")
            raise Refusal(f"Pexels rejected the request (HTTP {status}). Try a plainer query with no filters.")

        return await self._upstream.json(f"{BASE}/{path}", interpret, headers=self._headers)


def _parse(shape: type[Page[M]], value: bytes | None) -> Page[M] | None:
    try:
        return shape.model_validate_json(value) if value else None
    except ValidationError:
        return None
