"""Fills each element of the class `media-credits`."""

import html
from collections.abc import Iterator

from provider_mcp.pages.files import stat_of
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.pages.survey import Credit, Credits
from provider_mcp.pages.writing import insert, markup_for, remove
from provider_mcp.site import attribution
from provider_mcp.site.inventory import Inventory
from provider_mcp.site.markup.element import Element
from provider_mcp.site.walk import open_published
from provider_mcp.store.project import Project

CLASS = "media-credits"
_LISTS = "ul", "ol"
# An owner's credit has no link to know it by, and `forget` deletes its words. So its entry is marked.
_MARK = "data-owner"


def credits_of(project: Project) -> Credits:
    """A build may be stale, so it counts only for what its builder took from outside the assets folder."""
    layout, origins = project.layout, []
    known: set[str] = set()
    assets = f"/{layout.in_site(layout.assets)}/"
    for folder in dict.fromkeys((layout.site, layout.published)):
        if not folder or stat_of(project, folder):
            # A build can lie inside the site's folder, as Jekyll's does.
            holds_build = layout.published != folder == layout.published[: len(folder)]
            exclude = (*layout.exclude, f"/{layout.in_site(layout.published)}") if holds_build else None
            with open_published(project, "/".join(folder), exclude, is_strict=False) as site:
                inventory = Inventory(project, site)
            for origin, paths in inventory.held.values():
                if folder == layout.site or not all(path.startswith(assets) for path in paths):
                    origins.append(origin)
            for record in inventory.records:
                known.update(filter(None, (record.page_url, attribution.creator_url(record))))
                known.add(_squeezed(attribution.words(record)))
    owed = {attribution.credit_html(each): attribution.credit_nodes(each) for each in origins}
    return Credits(list(owed.values()), known - {""})


def credit_edits(page: Page, credits: Credits) -> Iterator[Edit]:
    for tag in _lists(page):
        if not _is_fillable(page, tag, credits):
            continue
        text = markup_for(page, _nodes(tag, credits.owed))
        if not tag.content:
            yield from [Edit(Span(tag.attributes_end, tag.span.end), f">{text}</{tag.name}>")] if text else ()
            continue
        old = list(_our_entries(page, tag, tag.content, credits)) if tag.name in _LISTS else [tag.content]
        if _meaning("".join(map(page.written, old))) != _meaning(text):
            yield Edit(old[0], text) if old else insert(tag.content.end, text)
            yield from (remove(page, span) for span in old[1:])


def has_unfillable(page: Page, credits: Credits) -> bool:
    return not all(_is_fillable(page, tag, credits) for tag in _lists(page))


def _nodes(tag: Tag, owed: list[Credit]) -> Credit:
    if tag.name in _LISTS:
        return [Element("li", {_MARK: all(isinstance(node, str) for node in credit)}, credit) for credit in owed]
    return [node for credit in owed for node in ("; ", *credit)][1:]


def _is_fillable(page: Page, tag: Tag, credits: Credits) -> bool:
    """Not if it has no end or holds code. All of a line is replaced, so it must hold no markup of the author's."""
    if not tag.content:
        return tag.closes_itself
    if page.has_code(tag.content):
        return False
    return tag.name in _LISTS or all(_is_known_link(child, credits) for child in tag.children)


def _our_entries(page: Page, tag: Tag, content: Span, credits: Credits) -> Iterator[Span]:
    """The <li> elements that these tools wrote. The others are the author's, and may be credits that are owed too."""
    pending = [child for child in tag.children if child.name == "li"]
    while pending:
        entry = pending.pop(0)
        following = [child for child in entry.children if child.name == "li"]  # If its end tag is left out.
        pending[:0] = following
        inner = [child for child in entry.children if child.name != "li"]
        is_closed = entry.end_tag and not following
        end = entry.whole.end if is_closed else pending[0].span.start if pending else content.end
        words = page.text[entry.span.end : entry.content.end if entry.content else end]
        if inner:
            is_ours = all(_is_known_link(child, credits) for child in inner)
        else:
            is_ours = _MARK in entry.attributes or _meaning(words) in credits.known
        if is_ours:
            yield Span(entry.span.start, entry.span.start + len(page.text[entry.span.start : end].rstrip()))


def _is_known_link(tag: Tag, credits: Credits) -> bool:
    return tag.name == "a" and not tag.children and tag.get("href") in credits.known


def _lists(page: Page) -> Iterator[Tag]:
    """Where one holds another, only the inner one."""
    tags = [tag for tag in page.tags if CLASS in tag.words("class") and tag.name not in ("img", "video")]
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        if not following or following.span.start >= tag.whole.end:
            yield tag


def _meaning(markup: str) -> str:
    """A formatter's line breaks are no reason to write the credits again."""
    return _squeezed(html.unescape(markup.replace('{" "}', "")))


def _squeezed(words: str) -> str:
    return "".join(words.split())
