"""The workers' part of an update: finds the pages that need work, and gives their new bytes. It writes nothing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.pages import choosing, credits
from provider_mcp.pages.adoption.edits import adoption_edits
from provider_mcp.pages.adoption.inline_code import shape_edits, without_stale_code
from provider_mcp.pages.adoption.plan import Plan
from provider_mcp.pages.attributes import attribute_edits
from provider_mcp.pages.backgrounds import background_edits
from provider_mcp.pages.catalog import Catalog
from provider_mcp.pages.changes import Change, Left
from provider_mcp.pages.elements import element_edits, elements_left
from provider_mcp.pages.files import is_build_stale, page_paths, read_page, stat_of
from provider_mcp.pages.head import icon_edits, share_edits
from provider_mcp.pages.page import Page
from provider_mcp.pages.survey import Credits, Site, Survey
from provider_mcp.pages.uses import SCHEME, Finder, candidates
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project, open_project

# Each pass reads what the one before it wrote, so no two edits overlap. An <img> that became a <video> needs two.
_PASSES = element_edits, element_edits, share_edits, icon_edits, attribute_edits, background_edits, shape_edits
_BATCH_BYTES = 4 * 2**20
_COMMENT = r"<!--.*?(?:-->|\Z)|(?<![\w*\"'/])/\*.*?(?:\*/|\Z)"
_ADDRESS = re.compile(
    rf"""{_COMMENT}|(?:(?P<as_url>(?:=|url\()["']?|&quot;)|["'`]){SCHEME}(?P<name>[^"'`()<>&\s{{$][^"'`()<>&\n]*)""",
    re.S,
)


def survey(path: Path, site_url: str | None, adoption: Plan | None) -> Survey:
    with open_project(path) as project:
        layout, catalog, paths = project.layout, Catalog(project), page_paths(project)
        left = [Left(path=".neural-labs", reason=fault) for fault in catalog.faults]
        batches: list[list[Parts]] = []
        room, shows_credits = 0, False
        for parts in paths:
            try:
                text = read_page(project, parts).text
            except FileNotFoundError:
                continue
            except Refusal as fault:
                left.append(Left(path=show(parts), reason=str(fault)))
                continue
            shows_credits |= credits.CLASS in text
            if (adoption and parts in adoption.pages) or credits.CLASS in text or _names_items(catalog, text):
                if room <= 0:
                    batches.append([])
                    room = _BATCH_BYTES
                batches[-1].append(parts)
                room -= len(text)
        owed = credits.credits_of(project) if shows_credits else Credits([], set())
        site = Site(site_url or layout.url, catalog, owed, adoption)
        is_built = layout.published != layout.site
        return Survey(site, batches, left, is_built, is_built and is_build_stale(project, catalog))


def rewrite(path: Path, site: Site, batch: Sequence[Parts]) -> tuple[list[Change], list[Left]]:
    changes: list[Change] = []
    left: list[Left] = []
    with open_project(path) as project:
        for parts in batch:
            with suppress(FileNotFoundError):
                seen = stat_of(project, parts)  # Before the reading, so that any later saving shows.
                old = read_page(project, parts)
                new, reasons = _updated(project, site, old)
                left += (Left(path=show(parts), reason=reason) for reason in dict.fromkeys(reasons))
                if seen and new.source != old.source:
                    changes.append(Change(parts, seen, old.source, new.source))
    return changes, left


def _names_items(catalog: Catalog, text: str) -> bool:
    return SCHEME in text or catalog.has_file_in(text)


def _updated(project: Project, site: Site, page: Page) -> tuple[Page, list[str]]:
    """The page, and why any part of it was left."""
    finder = Finder(project, site.catalog, page, site.home)
    reasons: list[str] = []
    page = without_stale_code(page)
    if site.adoption:
        page = page.edited(adoption_edits(site.adoption, page, finder.urls))
    if credits.CLASS in page.text:
        page = page.edited(credits.credit_edits(page, site.credits))
    if _names_items(site.catalog, page.text):
        reasons += elements_left(page, finder)
        for edits in _PASSES:
            page = page.edited(edits(page, finder))
        reasons += *_addresses_left(site.catalog, page), *_uses_left(finder, page)
    if credits.CLASS in page.text and credits.has_unfillable(page, site.credits):
        reasons.append(
            f"Its {credits.CLASS} element holds code or other markup, or has no end tag. "
            f'Give the class to an empty element instead: <ul class="{credits.CLASS}"></ul>'
        )
    return page, reasons


def _addresses_left(catalog: Catalog, page: Page) -> Iterator[str]:
    for found in _ADDRESS.finditer(page.text):
        if not found["name"]:
            continue
        name = found["name"].split()[0] if found["as_url"] == "=" else found["name"].strip()
        address = SCHEME + clean(name, 80)
        if catalog.named(unquote(name)):
            yield f"{address} is in code, or in a tag that cannot take it. Use a plain <img>, <video>, <a> or url()."
        elif found["as_url"]:
            yield f"{address} names no item. Add it, or use a name from site_list_media."


def _uses_left(finder: Finder, page: Page) -> Iterator[str]:
    for tag in page.tags:
        if not tag.is_readable or tag.name[:1].isupper():
            urls = (url for each in tag.attributes.values() for url, _ in candidates(each.value or ""))
            for use in filter(None, map(finder.use, urls)):
                if not use.item.is_removed and (new := choosing.new_url(use)):
                    yield f"A <{clean(tag.name, 40)}> with code in it names an old file of {use.item.name}. Use {new}."
                    break
