"""The KLIPY tool."""

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Model, Result
from provider_mcp.tools.arguments import Arguments, Limit, Words
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services


class Search(Arguments):
    query: Words
    limit: Limit = 12


class Gif(Model):
    id: str  # KLIPY's ids pass 2**53, which JavaScript would round.
    title: str | None
    url: str


class Gifs(Result):
    count: int
    results: list[Gif]
    attribution: str = "Powered by KLIPY"
    note: str
    warning: str | None


@tool("Search GIFs", "klipy")
async def search_gif(given: Search, services: Services, progress: Progress) -> Gifs:
    """Search KLIPY for animated GIFs, reactions and memes, safe for all ages. Returns URLs to link to."""
    gifs = await services.klipy.search(given.query, given.limit)
    results = [Gif(id=str(gif.id), title=gif.title or None, url=gif.url) for gif in gifs]
    note = "Link the URL, never download it; show the attribution." if gifs else "No match. Try other words."
    return Gifs(count=len(results), results=results, note=note, warning=services.klipy.upstream.warning)
