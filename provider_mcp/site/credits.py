"""The credits that a site owes, and whether its pages give them."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import MAX_RESULT_CHARACTERS, Model, Result
from provider_mcp.core.text import clean
from provider_mcp.site import attribution
from provider_mcp.site.inventory import Inventory
from provider_mcp.store.folder import open_project
from provider_mcp.store.records import Origin

Format = Literal["html", "markdown", "json"]
_PAGE_CHARACTERS = MAX_RESULT_CHARACTERS - 1000


class Credit(Model):
    attribution_text: str
    creator: str
    creator_url: str | None
    page_url: str | None


class Credits(Result):
    credits: str | list[Credit]
    count: int
    note: str | None = None
    shortened: str | None = None


def credits_for(*, root: Path, slug: str, format: Format, page: int | None = None) -> Credits:
    """All the credits or, with `page`, as many as fit one tool result."""
    with open_project(root, slug) as project:
        site = Inventory(project)
    owed = [record for _, record in site.used_stock().values()]
    entries = list({_json(entry): entry for entry in (_entry(origin, format) for origin in owed)}.items())
    pages: list[list[str | Credit]] = [[]]
    room = _PAGE_CHARACTERS
    for text, entry in entries:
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
    note = None if owed else "No page uses recorded media yet. Put the media into a page, then call this again."
    if site.damaged:
        note = "Some provenance records are unusable, so credits may be missing. Run site_media_audit."
    more = page is not None and page < len(pages)
    shortened = f"Page {page} of {len(pages)}. Call again with the next page." if more else None
    return Credits(credits=credits, count=len(shown), note=note, shortened=shortened)


def _entry(origin: Origin, format: Format) -> str | Credit:
    if format == "html":
        return f"<li>{attribution.credit_html(origin)}</li>"
    if format == "markdown":
        return f"- {attribution.credit_markdown(origin)}"
    return Credit(
        attribution_text=clean(origin.attribution_text),
        creator=attribution.creator_name(origin),
        creator_url=attribution.creator_url(origin),
        page_url=origin.page_url,
    )


def _json(entry: str | Credit) -> str:
    return entry.model_dump_json() if isinstance(entry, Credit) else json.dumps(entry, ensure_ascii=False)


class GivenCredits:
    """What a site's visitors can see. A credit on any page counts, since many sites have a credits page."""

    def __init__(self, site: Inventory) -> None:
        self.links_to_pexels = False
        self._beside: dict[str, set[str]] = defaultdict(set)  # By link: its text, and its page's.
        for file in site.files.values():
            if file.document and file.document.seen_links:
                page_text = _folded(file.document.text)
                for url, text in file.document.seen_links:
                    address = _address(url)
                    if text:
                        self._beside[address] |= {_folded(text), page_text}
                    if text and address.partition("/")[0] == "pexels.com":
                        self.links_to_pexels |= "/@" not in address or "pexels" in text.lower()

    def names(self, origin: Origin) -> bool:
        """Whether a page names the creator and links to them or to the media's page."""
        name = _folded(attribution.creator_name(origin))
        urls = (url for url in (attribution.creator_url(origin), origin.page_url) if url)
        return any(name in text for url in urls for text in self._beside.get(_address(url), ()))


def _folded(text: str) -> str:
    return clean(text, len(text)).casefold()


def _address(url: str) -> str:
    bare = re.sub(r"^(https?:)?//(www\.)?|[?#].*", "", url.strip().lower(), flags=re.DOTALL)
    return unquote(bare).rstrip("/")
