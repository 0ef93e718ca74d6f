"""The two search tools of each stock source."""

import re
from typing import Annotated, Literal

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Model, Result
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.source import Search, Source
from provider_mcp.tools.arguments import Arguments, Limit, Lower, PageNumber, Words, on_text, shaped
from provider_mcp.tools.definition import Tool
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


async def _offers(services: Services, source: Source, search: Search, given: _Search) -> Offers:
    found = await services.stock.search(source.marks.provider, search, given.limit, given.page)
    results = [
        {
            "downloadToken": services.stock.sign(selection),
            "alt": media.alt,
            "durationSeconds": media.duration,
            "width": media.width,
            "height": media.height,
            "attributionText": source.credit(media),
            "pageUrl": media.page_url,
        }
        for media, selection in found.items
    ]
    note = _GUIDANCE if results else "No match. Try plainer English words (or set locale), or fewer filters."
    if found.left_out:
        note += f" Left out {found.left_out} that cannot be downloaded."
    return Offers.model_validate({"results": results, "hasMore": found.has_more, "note": note})


def _tools(source: Source) -> tuple[Tool, Tool]:
    provider, title = source.marks.provider, source.marks.title

    async def photos(given: PhotoSearch, services: Services, progress: Progress) -> Offers:
        search = Search("photo", given.query, given.orientation, color=given.color, locale=given.locale)
        return await _offers(services, source, search, given)

    async def videos(given: VideoSearch, services: Services, progress: Progress) -> Offers:
        longest = given.max_duration_seconds
        search = Search("video", given.query, given.orientation, size=given.size, locale=given.locale, longest=longest)
        return await _offers(services, source, search, given)

    reads = {"writes": False, "destructive": False, "open_world": True}
    use = "(valid one hour) to pexels_preview_media or site_add_media."
    of_photos = (
        f"Search {title} for free stock photos, images and pictures for a website. Pass a result's downloadToken {use}"
    )
    of_videos = (
        f"Search {title} for free stock videos, clips and background footage for a website; "
        f"pageUrl describes each. Pass a downloadToken {use}"
    )
    return (
        Tool(f"{provider}_search_photos", "Search stock photos", of_photos, PhotoSearch, photos, provider, **reads),
        Tool(f"{provider}_search_videos", "Search stock videos", of_videos, VideoSearch, videos, provider, **reads),
    )


TOOLS = [tool for source in SOURCES for tool in _tools(source)]
