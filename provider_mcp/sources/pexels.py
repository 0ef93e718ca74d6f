"""Pexels: its API, its hosts and its licence."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote, urlencode

from pydantic import AliasPath, BeforeValidator, Field, OnErrorOmit

from provider_mcp.core.marks import StockMarks
from provider_mcp.core.text import clean
from provider_mcp.providers.replies import Maybe, Pixels, Reply, Sentence
from provider_mcp.sources.source import ApiRequest, CreatorName, File, Hit, Media, MediaId, Search, Seconds, Source
from provider_mcp.store.records import Medium, Named

PEXELS_KEY = "PEXELS_API_KEY"
BASE = "https://api.pexels.com/v1"
_FORMATS = {"image/jpeg": "jpg", "image/png": "png", "image/webp": "webp"}

_LANGUAGE = "/[a-z]{2}(?:-[a-z]{2})?(?=/)"
_PHOTO_WORDS = "photo|fot|f[eé]nyk[eé]p|zdj[eę]cie|[aả]nh|kuva|valokuva|bild|billede|imag"
_LIST_WORDS = "search|such|busc|procur|cerc|cherch|zoek|szuk|coll?e[cçz]|sammlung"
_FILE = re.compile(r"[\w-]+\.pexels\.com/(?P<section>photos|videos|video-files)/(?P<id>\d+)/")
_PAGE = re.compile(rf"pexels\.com(?:{_LANGUAGE})?+(?:/download)?/(?P<section>\w[^/]+)/(?:[^/]*-)?(?P<id>\d+)(?:/|$)")

_MEDIA_HOST = r"^https://(images|videos)\.pexels\.com/"
PageUrl = Annotated[str, Field(pattern=r"^https://(www\.)?pexels\.com/[^\s\p{C}]*$", max_length=400)]
MediaUrl = Annotated[str, Field(pattern=_MEDIA_HOST + r"[^\s\p{C}]+$", max_length=600)]
# HLS entries also call themselves video/mp4, so the link decides.
Mp4Url = Annotated[str, Field(pattern=_MEDIA_HOST + r"[^\s\p{C}?]+\.mp4(\?[!-~]*)?$", max_length=600)]


class _Photo(Hit):
    id: MediaId
    width: Pixels
    height: Pixels
    url: PageUrl
    photographer: CreatorName
    photographer_url: Maybe[PageUrl] = None
    alt: Maybe[Sentence] = None
    original: MediaUrl = Field(validation_alias=AliasPath("src", "original"))

    def media(self) -> Media:
        media_type = "image/png" if self.original.lower().endswith(".png") else "image/jpeg"
        return Media(
            kind="photo",
            id=self.id,
            width=self.width,
            height=self.height,
            page_url=self.url,
            creator=Named(name=self.photographer, url=self.photographer_url),
            alt=self.alt or None,
            files=[File(self.original, media_type, self.width, self.height)],
            stills=[self.original],
        )


class _User(Reply):
    name: CreatorName
    url: Maybe[PageUrl] = None


class _VideoFile(Reply):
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


class _Video(Hit):
    id: MediaId
    width: Pixels
    height: Pixels
    url: PageUrl
    duration: Seconds
    user: _User
    image: Maybe[MediaUrl] = None
    video_files: list[OnErrorOmit[_VideoFile]] = Field(min_length=1, max_length=40)
    video_pictures: Annotated[list[OnErrorOmit[_Still]], BeforeValidator(_start_middle_end)] = Field([])

    def media(self) -> Media:
        return Media(
            kind="video",
            id=self.id,
            width=self.width,
            height=self.height,
            page_url=self.url,
            creator=Named(name=self.user.name, url=self.user.url),
            duration=self.duration,
            files=[File(file.link, "video/mp4", file.width, file.height, file.size) for file in self.video_files],
            stills=[still.picture for still in self.video_pictures] or ([self.image] if self.image else []),
        )


def _scaled(url: str, width: int, media_type: str) -> File:
    """The picture at `url`, `width` wide. The named sizes would make a portrait far narrower."""
    return File(f"{url.partition('?')[0]}?auto=compress&cs=tinysrgb&w={width}&fm={_FORMATS[media_type]}", media_type)


class Pexels(Source):
    marks = StockMarks(
        provider="pexels",
        title="Pexels",
        key_variable=PEXELS_KEY,
        media_url=r"(images|videos|static-videos)\.pexels\.com/",
        download_name=r"(?i:pexels[-_].*\d{3}.*|\d{5,}-(sd|hd|uhd)_\d+_\d+_\d+fps.*)",
        page_url="https://www.pexels.com/{kind}/{id}/",
    )
    license = Named(name="Pexels License", url="https://www.pexels.com/license/")
    domain = "pexels.com"
    media_hosts = ("images.pexels.com", "videos.pexels.com")
    token_letters = {"photo": "p", "video": "v"}
    entries = {"photo": _Photo, "video": _Video}
    sifted_pages = (3, 80)

    def search(self, key: str, search: Search, per_page: int, page: int) -> ApiRequest:
        filters = {
            "orientation": search.orientation,
            "color": search.color,
            "size": search.size,
            "max_duration": search.max_duration_seconds,
        }
        given = {"query": search.query, "per_page": per_page, "page": page, **filters, "locale": search.locale}
        query = urlencode({name: value for name, value in given.items() if value})
        return ApiRequest(
            f"{BASE}/{'search' if search.kind == 'photo' else 'videos/search'}?{query}", {"Authorization": key}
        )

    def listing(self, kind: Medium, reply: dict[str, Any], per_page: int, page: int) -> tuple[Any, bool]:
        # `next_page` has been seen with a broken path, so it serves as a flag only.
        return reply.get(f"{kind}s"), bool(reply.get("next_page"))

    def sieve(self, search: Search) -> Callable[[Media], bool] | None:
        # Reports differ on whether Pexels heeds `max_duration`.
        return search.lasts if search.max_duration_seconds else None

    def lookup(self, key: str, kind: Medium, media_id: int) -> ApiRequest:
        return ApiRequest(
            f"{BASE}/{'photos' if kind == 'photo' else 'videos/videos'}/{media_id}", {"Authorization": key}
        )

    def looked_up(self, reply: dict[str, Any]) -> Any:
        return [reply]

    def identify(self, address: str, expected: Medium) -> tuple[Medium, int] | None:
        if not (found := _FILE.match(address) or _PAGE.match(address)):
            return None
        section, media_id = found["section"], int(found["id"])
        if re.match("[vw][ií]d[eé]|film", section):
            return "video", media_id
        if re.match(_PHOTO_WORDS, section):
            return "photo", media_id
        # A word that is not listed. A search can end in a number too, but seldom in so long a one.
        foreign = re.match(rf"pexels\.com{_LANGUAGE}/(?!{_LIST_WORDS})", address)
        return (expected, media_id) if foreign and media_id > 99_999 else None

    def photo_files(self, photo: Media, width: int, media_type: str | None) -> list[File]:
        (original,) = photo.files
        # A PNG may be transparent. If it is too large as one, it is a photograph.
        types = [media_type] if media_type else dict.fromkeys([original.media_type, "image/jpeg"])
        return [_scaled(original.url, min(width, photo.width), each) for each in types]

    def strict(self, file: File) -> File:
        # The image host may let `auto` choose the format over `fm`.
        return file._replace(url=file.url.replace("?auto=compress&", "?"))

    def still(self, url: str, width: int) -> File:
        return _scaled(url, width, "image/jpeg")

    def alt(self, media: Media) -> str:
        if media.kind == "photo":
            return super().alt(media)
        # Pexels has no text for a video but the words in its page's address.
        slug = unquote(media.page_url).rstrip("/").rpartition("/")[2]
        words = clean(re.sub(r"-?\d+$", "", slug).replace("-", " "))
        return words[:1].upper() + words[1:]
