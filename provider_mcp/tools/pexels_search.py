"""Pexels search tools."""

import re
from typing import Annotated, Literal

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Model, Result
from provider_mcp.sources.pexels import Photo, Video
from provider_mcp.tools.arguments import Arguments, Limit, Lower, PageNumber, Words, on_text, shaped
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services

COLORS = "red orange yellow green turquoise blue violet pink brown black gray white"
LOCALES = (
    "en-US pt-BR es-ES ca-ES de-DE it-IT fr-FR sv-SE id-ID pl-PL ja-JP zh-CN zh-TW ko-KR th-TH nl-NL hu-HU "
    "vi-VN cs-CZ da-DK fi-FI uk-UA el-GR ro-RO nb-NO sk-SK tr-TR ru-RU"
)
_GUIDANCE = "Keep the credit. Stock never depicts the actual business or its people."


def _color(text: str) -> str:
    text = text.lower()
    if digits := re.fullmatch("#?([0-9a-f]{3}|[0-9a-f]{6})", text):
        return "#" + "".join(digit * (6 // len(digits[1])) for digit in digits[1])
    return {"grey": "gray", "purple": "violet"}.get(text, text)


def _locale(text: str) -> str:
    """The locale itself if Pexels has it, else one of the same language: en-GB searches as en-US."""
    wanted = text.lower().replace("_", "-")
    same_language = [locale for locale in LOCALES.split() if locale[:2] == wanted.partition("-")[0]]
    return max(same_language, key=lambda locale: locale.lower() == wanted, default=text)


Color = Annotated[
    str,
    on_text(_color),
    shaped(COLORS.replace(" ", "|") + "|#[0-9a-f]{6}", f"a hex colour such as #336699, or one of: {COLORS}"),
    Field(description="Name or hex"),
]
Locale = Annotated[
    str,
    on_text(_locale),
    shaped(LOCALES.replace(" ", "|"), f"left out (search in English) or one of: {LOCALES}"),
    Field(description="The query's language, e.g. de-DE"),
]


class _Search(Arguments):
    query: Words
    limit: Limit = 12
    orientation: Annotated[Literal["landscape", "portrait", "square"], Lower] | None = None
    locale: Locale | None = None
    page: PageNumber = 1


class PhotoSearch(_Search):
    color: Color | None = None


class VideoSearch(_Search):
    size: Annotated[Literal["large", "medium", "small"], Lower] | None = Field(
        None, description="At least 4K, Full HD or HD"
    )
    max_duration_seconds: int | None = Field(None, ge=1)


class Offer(Model):
    download_token: str
    alt: str | None
    duration_seconds: int | None
    width: int
    height: int
    attribution_text: str
    page_url: str


class Offers(Result):
    results: list[Offer]
    has_more: bool
    note: str


def _offers(
    services: Services, found: list[tuple[Photo, str]] | list[tuple[Video, str]], has_more: bool, left_out: int = 0
) -> Offers:
    results = [
        {
            "downloadToken": services.selections.sign(media.kind, media.id, tag),
            "alt": media.alt or None if isinstance(media, Photo) else None,
            "durationSeconds": None if isinstance(media, Photo) else media.duration,
            "width": media.width,
            "height": media.height,
            "attributionText": media.attribution,
            "pageUrl": media.url,
        }
        for media, tag in found
    ]
    note = _GUIDANCE if results else "No match. Try plainer English words (or set locale), or fewer filters."
    if left_out:
        note += f" Left out {left_out} that cannot be downloaded."
    return Offers.model_validate({"results": results, "hasMore": has_more, "note": note})


@tool("Search stock photos", "pexels")
async def pexels_search_photos(given: PhotoSearch, services: Services, progress: Progress) -> Offers:
    """Search Pexels for free stock photos, images and pictures for a website. Pass a result's downloadToken
    (valid one hour) to pexels_preview_media or site_add_media."""
    filters = {"orientation": given.orientation, "color": given.color, "locale": given.locale}
    page = await services.pexels.search(Photo, given.query, given.limit, given.page, filters)
    return _offers(services, [(photo, page.tag) for photo in page.items], page.has_more, page.left_out)


@tool("Search stock videos", "pexels")
async def pexels_search_videos(given: VideoSearch, services: Services, progress: Progress) -> Offers:
    """Search Pexels for free stock videos, clips and background footage for a website; pageUrl describes
    each. Pass a downloadToken (valid one hour) to pexels_preview_media or site_add_media."""
    filters = {"orientation": given.orientation, "size": given.size, "locale": given.locale}
    if longest := given.max_duration_seconds:
        found, has_more = await services.pexels.short_videos(given.query, given.limit, given.page, filters, longest)
        return _offers(services, found, has_more)
    page = await services.pexels.search(Video, given.query, given.limit, given.page, filters)
    return _offers(services, [(video, page.tag) for video in page.items], page.has_more, page.left_out)
