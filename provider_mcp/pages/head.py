"""Items whose markup is several tags of a page's head: share images and icons."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from provider_mcp.pages import choosing
from provider_mcp.pages.catalog import KnownItem, markup_of, shape_of
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Tag
from provider_mcp.pages.uses import FileUse, Finder
from provider_mcp.pages.writing import after, remove, set_attributes
from provider_mcp.site.markup.element import Element, Value


def share_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    """The size and words that follow an og:image. Its URL is written like that of any attribute."""
    metas = [tag for tag in page.tags if tag.name == "meta" and _property(tag).startswith("og:image")]
    for index, tag in enumerate(metas):
        if _property(tag) != "og:image" or not tag.is_readable:
            continue
        if addressed := finder.addressed(tag.get("content"), ["share"]):
            item, file = addressed, choosing.still(addressed)
        elif (use := finder.use(tag.get("content"), is_shared=True)) and not use.item.is_removed:
            item, file = use.item, choosing.successor(use)
        else:
            continue
        facts = {"og:image:width": str(file.width), "og:image:height": str(file.height)}
        facts["og:image:alt"] = item.present.alt
        following = (metas[later] for later in range(index + 1, len(metas)))
        for other in takewhile(lambda each: _property(each) != "og:image", following):
            value, written = facts.pop(_property(other), None), other.get("content")
            is_authors = _property(other) == "og:image:alt" and written not in item.alts
            if value is not None and written is not None and other.is_readable and not is_authors:
                yield from set_attributes(page, other, {"content": value})
        if addressed:
            missing = [Element("meta", {"property": name, "content": value}) for name, value in facts.items() if value]
            yield from after(page, tag, missing)


def _property(tag: Tag) -> str:
    return (tag.get("property") or tag.get("name") or "").lower()


def icon_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    addresses: dict[KnownItem, list[Tag]] = defaultdict(list)
    uses: dict[KnownItem, list[tuple[Tag, FileUse]]] = defaultdict(list)
    for tag in page.tags:
        if tag.name == "link" and tag.is_readable and "icon" in (tag.get("rel") or "").lower():
            if item := finder.addressed(tag.get("href"), ["icon"]):
                addresses[item].append(tag)
            elif use := finder.use(tag.get("href")):
                uses[use.item].append((tag, use))
    for item, tags in addresses.items():
        if item.shape == "icon":
            yield from _links(page, tags, markup_of(item.present, finder.stem(item)))
    for item, found in uses.items():
        if item.shape == "icon" and not item.is_removed and _is_earlier_set(item, {use.ending for _, use in found}):
            yield from _links(page, [tag for tag, _ in found], markup_of(item.present, found[0][1].stem))


def _is_earlier_set(item: KnownItem, endings: set[str]) -> bool:
    icons = (version for version in item.versions if shape_of(version) == "icon")
    present, *earlier = ({link.attributes["href"] for link in markup_of(version, "")} for version in icons)
    return endings != present and endings in earlier


def _links(page: Page, tags: list[Tag], links: list[Element]) -> Iterator[Edit]:
    """Each tag takes the next link of its own relation. The first plain icon also brings those that none took."""
    first_icon = None
    for tag in tags:
        relations = (tag.get("rel") or "").lower().split()
        if link := next((each for each in links if each.attributes["rel"] in relations), None):
            links.remove(link)
            blank: dict[str, Value] = {"sizes": None, "type": None}
            yield from set_attributes(page, tag, blank | link.attributes | {"rel": tag.get("rel")})
            first_icon = first_icon or (tag if "icon" in relations else None)
        elif "icon" in relations:
            yield remove(page, tag.whole)
    if first_icon:
        yield from after(page, first_icon, links)
