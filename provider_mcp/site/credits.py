"""The credits that a site owes."""

from pathlib import Path
from typing import Literal

from pydantic_core import to_json

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import MAX_RESULT_CHARACTERS, Model, Result
from provider_mcp.site import attribution
from provider_mcp.site.inventory import Inventory
from provider_mcp.site.walk import open_published
from provider_mcp.store.project import open_project
from provider_mcp.store.records import Origin

Format = Literal["html", "markdown", "json"]
_PAGE_CHARACTERS = MAX_RESULT_CHARACTERS - 1000


class Credit(Model):
    attribution_text: str
    creator: str | None
    creator_url: str | None
    page_url: str | None


class Credits(Result):
    credits: str | list[Credit]
    count: int
    note: str | None = None
    shortened: str | None = None


def credits_for(
    *, project_path: Path, format: Format, directory: str | None = None, page: int | None = None
) -> Credits:
    """All the credits or, with `page`, as many as fit one tool result."""
    with (
        open_project(project_path, needs_site=directory is None) as project,
        open_published(project, directory) as published,
    ):
        site = Inventory(project, published)
    owed = [record for record, _ in site.held.values()]
    entries = {to_json(entry).decode(): entry for entry in (_entry(origin, format) for origin in owed)}
    pages: list[list[str | Credit]] = [[]]
    room = _PAGE_CHARACTERS
    for text, entry in entries.items():
        if page and pages[-1] and len(text) >= room:
            pages.append([])
            room = _PAGE_CHARACTERS
        pages[-1].append(entry)
        room -= len(text) + 1
    if (page or 1) > len(pages):
        raise Refusal(f"page must be at most {len(pages)}: there are no further credits.")
    shown = pages[(page or 1) - 1]

    credits: str | list[Credit] = [entry for entry in shown if isinstance(entry, Credit)]
    if format == "markdown":
        credits = "\n".join(map(str, shown))
    elif format == "html":
        credits = f'<ul class="media-credits">{"".join(map(str, shown))}</ul>' if shown else ""
    note = None if owed else "Nothing in the published folder owes a credit."
    if any(media.replaced and not media.resembles for media in site.media.values()):
        note = "A recorded file has changed, and its origin is unknown. Run site_media_audit."
    if site.unchecked or site.damaged:
        note = "Some pictures or provenance records are unusable, so credits may be missing. Run site_media_audit."
    more = page is not None and page < len(pages)
    shortened = f"Page {page} of {len(pages)}. Call again with the next page." if more else None
    return Credits(credits=credits, count=len(shown), note=note, shortened=shortened)


def _entry(origin: Origin, format: Format) -> str | Credit:
    if format == "html":
        return f"<li>{attribution.credit_html(origin)}</li>"
    if format == "markdown":
        return f"- {attribution.credit_markdown(origin)}"
    return Credit(
        attribution_text=attribution.words(origin),
        creator=attribution.creator_name(origin) if origin.is_stock else None,
        creator_url=attribution.creator_url(origin),
        page_url=origin.page_url,
    )
