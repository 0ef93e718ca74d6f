"""Pixabay: its API, its hosts and its licence. The key travels in the URL."""

import colorsys
import re
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from pydantic import Field, OnErrorOmit

from provider_mcp.core.errors import Refusal
from provider_mcp.core.marks import StockMarks
from provider_mcp.core.text import clean
from provider_mcp.providers.replies import Maybe, Pixels, Reply
from provider_mcp.sources.source import ApiRequest, CreatorName, File, Hit, Media, MediaId, Search, Seconds, Source
from provider_mcp.store.records import Medium, Named

PIXABAY_KEY = "PIXABAY_API_KEY"
ENDPOINTS = {"photo": "https://pixabay.com/api/", "video": "https://pixabay.com/api/videos/"}
LANGUAGES = "cs da de el en es fi fr hu id it ja ko nb nl pl pt ro ru sk sv th tr vi zh"
LONGEST_QUERY, LONGEST_ALT = 100, 60
_SHORTER_SIDES = {"large": 2160, "medium": 1080, "small": 720}
_HUES = {15: "red", 45: "orange", 70: "yellow", 160: "green", 195: "turquoise", 255: "blue", 295: "lilac", 345: "pink"}

_ADDRESSES: list[tuple[Medium, str]] = [
    ("photo", r"(?:cdn\.)?pixabay\.com(?:/static/uploads)?/photo/[\d/]+/(?:[^/]*-)?(\d+)(?:_[\d_]*)?\.\w+"),
    ("video", r"cdn\.pixabay\.com/video/[\d/]+/(\d+)[-_.]"),
    ("video", r"cdn\.pixabay\.com/vimeo/\d+/(?:[^/]*- ?)?(\d+)\.\w+"),
    (
        "photo",
        r"pixabay\.com(?:/\w\w)?/(?:photos|illustrations|vectors|images)/(?:download/)?(?:[^/]*-)?(\d+)(?:[/_.]|$)",
    ),
    ("video", r"pixabay\.com(?:/\w\w)?/videos/(?:download/)?(?:[^/]*-)?(\d+)(?:[/_.]|$)"),
    ("photo", r"pixabay\.com/(?:\w\w/[^/]*|photo)-(\d+)(?:/|$)"),  # Until 2019.
]

PageUrl = Annotated[str, Field(pattern=r"^https://(www\.)?pixabay\.com/[^\s\p{C}]*$", max_length=400)]
MediaUrl = Annotated[str, Field(pattern=r"^https://(cdn\.)?pixabay\.com/[^\s\p{C}]+$", max_length=600)]


class _PixabayHit(Hit):
    id: MediaId
    page_url: PageUrl = Field(alias="pageURL")
    tags: Maybe[str] = None
    user: CreatorName
    user_id: Maybe[MediaId] = None
    user_url: Maybe[PageUrl] = Field(None, alias="userURL")
    is_ai_generated: Maybe[bool] = Field(None, alias="isAiGenerated")

    def _media(self, kind: Medium, files: list[File], still: str | None, duration: int | None = None) -> Media:
        tags = list(dict.fromkeys(filter(None, (clean(tag, LONGEST_ALT) for tag in (self.tags or "").split(",")[:99]))))
        alt = ", ".join(tags)
        profile = self.user_id and f"https://pixabay.com/users/{quote(self.user, safe='')[:300]}-{self.user_id}/"
        widest = max(files, key=lambda file: file.width)
        return Media(
            kind=kind,
            id=self.id,
            width=widest.width,
            height=widest.height,
            page_url=self.page_url,
            creator=Named(name=self.user, url=self.user_url or profile or None),
            alt=(alt if len(alt) <= LONGEST_ALT else alt[: LONGEST_ALT + 1].rpartition(",")[0]) or None,
            duration=duration,
            files=files,
            stills=[still] if still else [],
            # The flag is not documented, so the tag that its site adds counts too.
            ai_made=bool(self.is_ai_generated or re.search(r"(?i)\bai[- ]generated\b", self.tags or "")),
        )


class _Photo(_PixabayHit):
    # These describe the upload, which only an approved key gets.
    width: Pixels = Field(alias="imageWidth")
    height: Pixels = Field(alias="imageHeight")
    thumbnail: Maybe[MediaUrl] = Field(None, alias="previewURL")  # 150 px, and the only size on the CDN.
    small: Maybe[MediaUrl] = Field(None, alias="webformatURL")
    large: MediaUrl = Field(alias="largeImageURL")
    full_hd: Maybe[MediaUrl] = Field(None, alias="fullHDURL")
    upload: Maybe[MediaUrl] = Field(None, alias="imageURL")

    def media(self) -> Media:
        longer = max(self.width, self.height)
        sides = (self.small, 640), (self.large, 1280), (self.full_hd, 1920), (self.upload, longer)
        files = [self._file(url, min(side / longer, 1)) for url, side in sides if url]
        return self._media("photo", files, files[0].url).model_copy(update={"thumbnail": self.thumbnail})

    def _file(self, url: str, scale: float) -> File:
        media_type = "image/png" if url.endswith(".png") else "image/jpeg"
        return File(url, media_type, max(1, round(self.width * scale)), max(1, round(self.height * scale)))


class _VideoFile(Reply):
    url: MediaUrl
    width: Pixels
    height: Pixels
    size: Maybe[int] = None
    thumbnail: Maybe[MediaUrl] = None


class _Video(_PixabayHit):
    duration: Seconds
    # A size may be empty, and its name does not fix its pixels.
    videos: dict[str, OnErrorOmit[_VideoFile]] = Field(min_length=1, max_length=40)

    def media(self) -> Media:
        sizes = sorted(self.videos.values(), key=lambda each: each.width)
        files = [File(each.url, "video/mp4", each.width, each.height, each.size) for each in sizes]
        still = next((each.thumbnail for each in sizes if each.thumbnail), None)
        return self._media("video", files, still, self.duration)


def _color(color: str) -> str:
    """Pixabay takes names only."""
    if not color.startswith("#"):
        return "lilac" if color == "violet" else color
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in bytes.fromhex(color[1:])))
    if value < 0.15 or saturation < 0.15:
        return "black" if value < 0.25 else "white" if value > 0.85 else "gray"
    name = next((name for end, name in _HUES.items() if hue * 360 < end), "red")
    return "brown" if name == "orange" and value < 0.7 else name


def _language(locale: str) -> str:
    if (language := locale[:2]) not in LANGUAGES.split():
        raise Refusal(f"Pixabay cannot search in {locale}. Leave locale out and search in English.")
    return "no" if language == "nb" else language


def _orientation(media: Media) -> str:
    ratio = media.width / media.height
    return "square" if 1 / 1.1 <= ratio <= 1.1 else "landscape" if ratio > 1 else "portrait"


class Pixabay(Source):
    marks = StockMarks(
        provider="pixabay",
        title="Pixabay",
        key_variable=PIXABAY_KEY,
        media_url=r"cdn\.pixabay\.com/(photo|video|vimeo)/|pixabay\.com/(get|(images|videos)/download)/",
        download_name=(
            r"(?i:.*[a-z]-\d{5,}_(640|960_720|1280|1920)\b.*|\d{5,}(-\d{6,})?_(tiny|small|medium|large)\b.*\.mp4)"
        ),
        page_url="https://pixabay.com/{kind}s/id-{id}/",
    )
    license = Named(name="Pixabay Content License", url="https://pixabay.com/service/license-summary/")
    domain = "pixabay.com"
    media_hosts = ("pixabay.com", "cdn.pixabay.com")
    token_letters = {"photo": "i", "video": "m"}
    entries = {"photo": _Photo, "video": _Video}
    sifted_pages = (5, 100)  # It gives no more than 500.
    expiring_links = ("photo",)
    stills_a_minute = 48  # Photos are reported to share the API's 100 requests a minute. The rest is left for adding.
    plain_errors = True

    def search(self, key: str, search: Search, per_page: int, page: int) -> ApiRequest:
        if len(search.query) > LONGEST_QUERY:
            raise Refusal(f"Pixabay takes a query of at most {LONGEST_QUERY} characters. Use a few plain words.")
        given: dict[str, Any] = {"q": search.query, "per_page": per_page, "page": page}
        given["lang"] = search.locale and _language(search.locale)
        if search.kind == "photo":
            orientation = {"landscape": "horizontal", "portrait": "vertical"}.get(search.orientation or "")
            given |= {
                "image_type": "photo",
                "orientation": orientation,
                "colors": search.color and _color(search.color),
            }
        else:
            shorter_side = _SHORTER_SIDES.get(search.size or "")
            given |= {"video_type": "film", "min_width": shorter_side, "min_height": shorter_side}
        return self._request(key, search.kind, given)

    def listing(self, kind: Medium, reply: dict[str, Any], per_page: int, page: int) -> tuple[Any, bool]:
        hits, total = reply.get("hits"), reply.get("totalHits")
        # Asking for a page past the end is an error.
        full = isinstance(hits, list) and len(hits) >= per_page
        return hits, full and isinstance(total, int) and page * per_page < total

    def sieve(self, search: Search) -> Callable[[Media], bool]:
        shorter_side = _SHORTER_SIDES.get(search.size or "", 0)
        return lambda media: (
            not media.ai_made
            and search.lasts(media)
            and search.orientation in (None, _orientation(media))
            and min(media.width, media.height) >= shorter_side
        )

    def lookup(self, key: str, kind: Medium, media_id: int) -> ApiRequest:
        return self._request(key, kind, {"id": media_id})

    def looked_up(self, reply: dict[str, Any]) -> Any:
        return reply.get("hits")

    def identify(self, address: str, expected: Medium) -> tuple[Medium, int] | None:
        matches = ((kind, re.match(pattern, address)) for kind, pattern in _ADDRESSES)
        return next(((kind, int(found[1])) for kind, found in matches if found), None)

    def rejects_key(self, status: int, reply: dict[str, Any]) -> bool:
        return status == 401 or "api key" in str(reply.get("error")).lower()

    def recorded_url(self, media: Media, file: File) -> str:
        return f"{media.page_url}#{file.width}x{file.height}" if media.kind == "photo" else file.url

    def _request(self, key: str, kind: Medium, given: dict[str, Any]) -> ApiRequest:
        query = urlencode({"key": key, "safesearch": "true"} | {name: value for name, value in given.items() if value})
        return ApiRequest(f"{ENDPOINTS[kind]}?{query}")
