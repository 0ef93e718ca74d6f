"""Fills each element of the class `media-credits`."""

import html
import re
from collections.abc import Iterator, Sequence

from provider_mcp.pages.files import stat_of
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import CODE, Span, Tag
from provider_mcp.pages.survey import Credit
from provider_mcp.pages.writing import written
from provider_mcp.site import attribution
from provider_mcp.site.inventory import Inventory
from provider_mcp.site.markup.element import Element
from provider_mcp.site.walk import open_published
from provider_mcp.store.project import Project

CLASS = "media-credits"
_LISTS = "ul", "ol"


def owed(project: Project) -> list[Credit]:
    """A build may be stale, so it counts only for what its builder took from outside the assets folder."""
    layout, origins = project.layout, []
    assets = f"/{layout.in_site(layout.assets)}/"
    for folder in dict.fromkeys((layout.site, layout.published)):
        if not folder or stat_of(project, folder):
            # A build can lie inside the site's folder, as Jekyll's does.
            holds_build = layout.published != folder == layout.published[: len(folder)]
            exclude = (*layout.exclude, f"/{layout.in_site(layout.published)}") if holds_build else None
            with open_published(project, "/".join(folder), exclude, is_strict=False) as site:
                for origin, paths in Inventory(project, site).held.values():
                    if folder == layout.site or not all(path.startswith(assets) for path in paths):
                        origins.append(origin)
    return list({attribution.credit_html(each): attribution.credit_nodes(each) for each in origins}.values())


def credit_edits(page: Page, credits: Sequence[Credit]) -> Iterator[Edit]:
    for tag in _lists(page):
        nodes: Credit = [Element("li", children=credit) for credit in credits]
        if tag.name not in _LISTS:
            nodes = [node for credit in credits for node in ("; ", *credit)][1:]
        text = written(page, nodes)
        if not is_fillable(page, tag):
            continue
        if tag.content and _meaning(page.written(tag.content)) != _meaning(text):
            yield Edit(tag.content, text)
        elif not tag.content and text:
            yield Edit(Span(tag.attributes_end, tag.span.end), f">{text}</{tag.name}>")


def unfillable(page: Page) -> list[Tag]:
    return [tag for tag in _lists(page) if not is_fillable(page, tag)]


def is_fillable(page: Page, tag: Tag) -> bool:
    """Not if it has no end, or holds code."""
    if not tag.content:
        return tag.closes_itself
    content = page.visible[slice(*tag.content)].replace('{" "}', "")
    return CODE not in content and (page.syntax == "html" or "{" not in content)


def _lists(page: Page) -> Iterator[Tag]:
    """Where one holds another, only the inner one."""
    tags = [tag for tag in page.tags if CLASS in tag.words("class") and tag.name not in ("img", "video")]
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        if not following or following.span.start >= tag.whole.end:
            yield tag


def _meaning(markup: str) -> str:
    """A formatter's line breaks are no reason to write the credits again."""
    return html.unescape(re.sub(r'\s+|\{" "\}', "", markup))
