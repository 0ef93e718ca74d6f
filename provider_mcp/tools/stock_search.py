"""The two search tools of each stock source."""

import asyncio
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean
from provider_mcp.items.preview import search_sheet
from provider_mcp.sources.addresses import identify, is_address
from provider_mcp.sources.catalog import Catalog, Found
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.source import Search, Source
from provider_mcp.store.records import Medium
from provider_mcp.tools.arguments import Arguments, Limit, Lower, PageNumber, on_text, shaped
from provider_mcp.tools.definition import LOOKUP_SECONDS, Tool
from provider_mcp.tools.services import Services

COLORS = "red orange yellow green turquoise blue violet pink brown black gray white"
LOCALES = (
    "en-US pt-BR es-ES ca-ES de-DE it-IT fr-FR sv-SE id-ID pl-PL ja-JP zh-CN zh-TW ko-KR th-TH nl-NL hu-HU "
    "vi-VN cs-CZ da-DK fi-FI uk-UA el-GR ro-RO nb-NO sk-SK tr-TR ru-RU"
)
DEFAULT_LIMIT = 12
BUDGETS = {"photo": 4500, "video": 3600}  # Characters, for a search of that many.
ALT_BESIDE_A_SHEET = 60  # The picture says the rest.
_GUIDANCE = "Keep the credit. Stock never depicts the actual business or its people."


def _query(text: str) -> str:
    if not (query := clean(text, len(text))):
        raise ValueError("must not be empty")
    if len(query) > 300 and not is_address(query):
        raise ValueError("must be at most 300 characters")
    return query


def _color(text: str) -> str:
    text = text.lower()
    if digits := re.fullmatch("#?([0-9a-f]{3}|[0-9a-f]{6})", text):
        return "#" + "".join(digit * (6 // len(digits[1])) for digit in digits[1])
    return {"grey": "gray", "purple": "violet"}.get(text, text)


def _locale(text: str) -> str:
    """The locale itself if it is listed, else one of the same language: en-GB searches as en-US."""
    wanted = text.lower().replace("_", "-")
    same_language = [locale for locale in LOCALES.split() if locale[:2] == wanted.partition("-")[0]]
    return max(same_language, key=lambda locale: locale.lower() == wanted, default=text)


Query = Annotated[str, Field(max_length=4000), AfterValidator(_query)]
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
    Field(description="e.g. de-DE"),
]


class _Search(Arguments):
    query: Query
    limit: Limit = DEFAULT_LIMIT
    orientation: Annotated[Literal["landscape", "portrait", "square"], Lower] | None = None
    locale: Locale | None = None
    page: PageNumber = 1
    preview: bool | None = None


class PhotoSearch(_Search):
    color: Color | None = None


class VideoSearch(_Search):
    size: Annotated[Literal["large", "medium", "small"], Lower] | None = Field(None, description="Min. 4K, 1080p, 720p")
    max_duration_seconds: int | None = Field(None, ge=1)


class ListedStock(Model):
    n: int | None = None  # Its number on the sheet.
    download_token: str
    alt: str | None
    duration_seconds: int | None
    width: int
    height: int
    attribution_text: str
    page_url: str


class SearchResult(Result):
    sheet: str | None = None
    unavailable: list[int] | None = None
    results: list[ListedStock]
    has_more: bool
    note: str
    warning: str | None = None


async def _search(source: Source, kind: Medium, given: _Search, services: Services) -> SearchResult:
    give_up = asyncio.get_running_loop().time() + LOOKUP_SECONDS - 1
    catalog = services.library.catalog(source.marks.provider)
    found = await _find(source, catalog, kind, given)
    results = [
        {
            "downloadToken": services.library.selections.sign(selection),
            "alt": media.alt,
            "durationSeconds": media.duration,
            "width": media.width,
            "height": media.height,
            "attributionText": source.credit(media),
            "pageUrl": media.page_url,
        }
        for media, selection in found.items
    ]
    result = SearchResult.model_validate(
        {"results": results, "hasMore": found.has_more, "note": _note(found, given.page)}
    )
    result.warning = catalog.upstream.warning
    if given.preview and results:
        await _add_sheet(result, found, services, give_up)
    if given.limit <= DEFAULT_LIMIT:
        _shorten_alts(result, BUDGETS[kind])
    return result


def _note(found: Found, page: int) -> str:
    if found.items:
        return _GUIDANCE + (f" Left out {found.left_out} that cannot be downloaded." if found.left_out else "")
    if page > 1 and not found.has_more:
        return "This page is past the last match. Ask for an earlier one, or try other words."
    return "No match. Try plainer English words (or set locale), or fewer filters."


async def _find(source: Source, catalog: Catalog, kind: Medium, given: _Search) -> Found:
    filters = {name: value for name in Search._fields[2:] if (value := getattr(given, name, None))}
    if not is_address(given.query):
        return await catalog.search(Search(kind, given.query, **filters), given.limit, given.page)
    if unused := [*filters, *["page"] * (given.page > 1)]:
        raise Refusal(f"An address names one item. Leave out {' and '.join(unused)}.")
    return await catalog.one(*identify(source, given.query, kind))


def _shorten_alts(result: SearchResult, budget: int) -> None:
    """The longest first, as far as the budget needs. Adding an item still uses its whole text."""
    for most in range(180, 20, -10):
        if len(result.compact()) <= budget:
            return
        for each in result.results:
            each.alt = each.alt and clean(each.alt, most)


async def _add_sheet(result: SearchResult, found: Found, services: Services, give_up: float) -> None:
    """The results stand without it, so a failure is told beside them."""
    try:
        async with asyncio.timeout_at(give_up), services.search_sheets:
            sheet = await search_sheet(services.runtime, [each for _, each in found.items])
    except TimeoutError:
        result.note += " No sheet: it timed out. Repeat the call for one."
    except (Refusal, OSError) as error:
        result.note += f" No sheet: {describe(error)}"
    else:
        result.sheet, result.jpeg, result.unavailable = str(sheet.path), sheet.jpeg, sheet.missing or None
        for number, each in enumerate(result.results, start=1):
            each.n, each.alt = number, each.alt and clean(each.alt, ALT_BESIDE_A_SHEET)


def _tool(source: Source, kind: Medium, arguments: type[_Search], what: str) -> Tool:
    async def run(given: _Search, services: Services, progress: Progress) -> SearchResult:
        return await _search(source, kind, given, services)

    return Tool(
        name=f"{source.marks.provider}_search_{kind}s",
        title=f"Search stock {kind}s",
        description=f"Search {source.marks.title} for free stock {what} by words or URL. preview adds a contact sheet.",
        arguments=arguments,
        run=run,
        provider=source.marks.provider,
        writes=False,
        destructive=False,
        open_world=True,
    )


TOOLS = [
    tool
    for source in SOURCES
    for tool in (
        _tool(source, "photo", PhotoSearch, "photos (images, pictures)"),
        _tool(source, "video", VideoSearch, "videos (clips, footage)"),
    )
]
