"""Gives an <img> or a <video> an item's whole markup: where it has an address, or has the markup of any version."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from provider_mcp.pages.catalog import KnownItem, Shape, markup_of, shape_of
from provider_mcp.pages.merging import URLS, Attributes, merged
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.pages.uses import SCHEME, FileUse, Finder, candidates
from provider_mcp.pages.writing import as_text, insert, markup_for, remove
from provider_mcp.site.markup.element import Element

_SHAPES: dict[str, Shape] = {"img": "picture", "video": "clip"}
# These make a tag depend on its place among its siblings, so it cannot be put inside a <picture>.
_PLACING = "v-if", "v-else-if", "v-else", "v-for", "slot"


class Markup(NamedTuple):
    """A version's <img> or <video>, and its <source> elements by the slot of their files."""

    main: Element
    sources: dict[str, Element]


@dataclass
class PageElement:
    """An element of the page, and what may have been written into it."""

    tag: Tag
    sources: dict[str, Tag]  # Those that these tools wrote, by slot.
    earlier: list[Markup]
    alts: set[str]
    superseded: list[Tag] = field(default_factory=list)  # Other sources that would hide the item of a new address.
    is_forgotten: bool = False  # It showed an item of which nothing is known any more.


class Wanted(NamedTuple):
    """What an element is to show."""

    item: KnownItem
    markup: Markup


def element_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    converted = Span(0, 0)
    for found, wanted in _elements(page, finder):
        tag = found.tag
        if tag.span.start < converted.end:  # It was the fallback of a <video>, and has gone with it.
            continue
        if wanted.item.shape == _SHAPES[tag.name]:
            yield from _merge(page, found, wanted.markup)
        elif _can_convert(page, found):
            converted = tag.whole
            yield from _convert(page, found, wanted)


def elements_left(page: Page, finder: Finder) -> Iterator[str]:
    for found, wanted in _elements(page, finder):
        if (shape := wanted.item.shape) != _SHAPES[found.tag.name] and not _can_convert(page, found):
            name, tag = wanted.item.name, wanted.markup.main.name
            yield f'{name} is a {shape}, and other markup is in the way. Write <{tag} src="media:{name}"> in its place.'


def _elements(page: Page, finder: Finder) -> Iterator[tuple[PageElement, Wanted]]:
    for tag in page.tags:
        if tag.name in _SHAPES and tag.is_readable and (element := _element(finder, tag)):
            yield element


def _element(finder: Finder, tag: Tag) -> tuple[PageElement, Wanted] | None:
    holder = tag if tag.name == "video" else _picture_of(tag)
    sources = [each for each in holder.children if each.name == "source"] if holder else []
    if not all(each.is_readable for each in sources) or any(_is_code(each) for each in (tag, *sources)):
        return None
    shapes = [_SHAPES[tag.name]]
    only_source = sources[0] if tag.name == "video" and len(sources) == 1 and not sources[0].get("media") else None
    item = finder.addressed(tag.get("src"), shapes)
    if not item and only_source and (item := finder.addressed(only_source.get("src"), shapes)):
        found, use = PageElement(tag, {"": only_source}, [], set()), None
    else:
        found, use = _recognised(finder, tag, sources, has_address=bool(item))

    if item:
        stem, sizes = finder.stem(item), tag.get("sizes")
        if any(as_text(old.main.attributes.get("sizes")) == sizes for old in found.earlier):
            sizes = None
        found.earlier.append(Markup(Element(tag.name), {}))
        others = (each for each in sources if each not in (*found.sources.values(), *found.superseded))
        found.superseded += [each for each in others if _is_needless(finder, each, item)]
        found.is_forgotten = any(_is_forgotten(finder, each) for each in (tag, *sources))
    elif use and not use.item.is_removed:
        item, stem, sizes = use.item, use.stem, None
    else:
        return None
    found.alts |= item.alts
    if item.shape not in _SHAPES.values():
        return None
    return found, Wanted(item, _markup(item, markup_of(item.present, stem, sizes), stem))


def _is_needless(finder: Finder, source: Tag, item: KnownItem) -> bool:
    """Whether a <source> beside a new address only repeats that address, or names files that are gone."""
    urls = source.get("srcset") or source.get("src") or ""
    if finder.addressed(urls, [item.shape]) is item:
        return "media" not in source.attributes
    return _is_forgotten(finder, source)


def _is_forgotten(finder: Finder, tag: Tag) -> bool:
    """Whether it names only files that are gone from the assets folder, and that no item has had."""
    urls = candidates(tag.get("srcset") or tag.get("src") or "")
    return bool(urls) and all(finder.is_lost(url) and not finder.use(url) for url, _ in urls)


def _is_code(tag: Tag) -> bool:
    return any(name in tag.attributes and tag.get(name) is None for name in ("src", "srcset"))


def _picture_of(tag: Tag) -> Tag | None:
    return tag.parent if tag.parent and tag.parent.name == "picture" else None


def _recognised(finder: Finder, tag: Tag, sources: list[Tag], has_address: bool) -> tuple[PageElement, FileUse | None]:
    """An element is these tools' work if it names the very files that a version's markup names.

    With a new address, it is enough that a source would still show the old item on every screen.
    """
    uses = {
        (each, name): [finder.use(url) for url, _ in candidates(each.get(name) or "")]
        for each in (tag, *reversed(sources))
        for name in URLS
        if each.get(name) and not (has_address and each is tag and name == "src")
    }
    nothing = PageElement(tag, {}, [], set()), None
    ranked = sorted(uses, key=lambda key: key[1] == "poster")
    if not (first := next((use for key in ranked for use in uses[key] if use), None)):
        return nothing
    item = first.item
    own = {
        key: [use.ending for use in each if use]
        for key, each in uses.items()
        if each and all(use and use.item is item and not use.query for use in each)
    }
    if any(each is tag and name != "poster" for each, name in uses.keys() - own.keys()):
        return nothing
    named = sorted((each.name, name, endings) for (each, name), endings in own.items() if name != "poster")
    versions = [version for version in item.versions if shape_of(version) == _SHAPES[tag.name]]
    markups = [_markup(item, markup_of(version, ""), "") for version in versions]
    earlier = [markup for markup in markups if _named_by(markup, has_address) == named]
    if not earlier:
        if has_address and any(name != "poster" and "media" not in each.attributes for each, name in own):
            return PageElement(tag, {}, markups, item.alts, [each for each, _ in own if each is not tag]), first
        return nothing
    if (tag, "poster") not in own:  # The author's own poster stays.
        for markup in earlier:
            markup.main.attributes.pop("poster", None)
    slots: dict[str, Tag] = {
        item.had(endings[0])[0].slot: each for (each, _), endings in own.items() if each is not tag
    }
    return PageElement(tag, slots, earlier, item.alts), first


def _markup(item: KnownItem, elements: list[Element], stem: str) -> Markup:
    (outer,) = elements
    inner = [child for child in outer.children if isinstance(child, Element)]
    main = inner.pop() if outer.name == "picture" else outer
    return Markup(main, {item.had(_urls(each)[0].removeprefix(stem))[0].slot: each for each in inner})


def _urls(element: Element, name: str | None = None) -> list[str]:
    value = element.attributes.get(name) if name else element.attributes.get("srcset") or element.attributes["src"]
    return [url for url, _ in candidates(as_text(value) or "")]


def _named_by(markup: Markup, without_src: bool) -> list[tuple[str, str, list[str]]]:
    return sorted(
        (each.name, name, urls)
        for each in (markup.main, *markup.sources.values())
        for name in ("src", "srcset")
        if (urls := _urls(each, name)) and not (without_src and each is markup.main and name == "src")
    )


def _merge(page: Page, found: PageElement, new: Markup) -> list[Edit]:
    tag = found.tag
    written = [old.main.attributes for old in found.earlier]
    edits = merged(page, tag, new.main.attributes, written, found.alts, has_old_shape=found.is_forgotten)
    unwanted = [source for slot, source in found.sources.items() if slot not in new.sources]
    edits += (remove(page, source.whole) for source in (*unwanted, *found.superseded))
    added: list[Element] = []
    for slot, element in new.sources.items():
        if source := found.sources.get(slot):
            earlier: list[Attributes] = [old.sources[slot].attributes for old in found.earlier if slot in old.sources]
            edits += [insert(source.span.start, markup_for(page, added))] if added else []
            edits += merged(page, source, element.attributes, earlier, ())
            added = []
        else:
            added.append(element)
    if not added:
        return edits
    text = markup_for(page, added)
    if tag.name == "video" and tag.end_tag:
        last = max((each.whole.end for each in tag.children if each.name == "source"), default=tag.span.end)
        return [*edits, insert(last, text)]
    if tag.name == "video":
        return [*edits, Edit(Span(tag.attributes_end, tag.span.end), f">{text}</video>")]
    if _picture_of(tag):
        return [*edits, insert(tag.span.start, text)]
    return edits + _wrap(page, tag, text)


def _wrap(page: Page, tag: Tag, sources: str) -> list[Edit]:
    """In a component, the attributes that place a tag move to its <picture>."""
    moving = [tag.attributes[name].span for name in (*_PLACING, "key") if name in tag.attributes]
    moved = "".join(f" {page.written(span)}" for span in sorted(moving))
    around = insert(tag.span.start, f"<picture{moved}>{sources}"), insert(tag.whole.end, "</picture>")
    return [*around, *(remove(page, span) for span in moving)]


def _can_convert(page: Page, found: PageElement) -> bool:
    """Whether the element can become the other kind, with no loss of the author's code or markup."""
    tag = found.tag
    if tag.name == "video":
        return not tag.content or not page.has_code(tag.content)
    if not (picture := _picture_of(tag)):
        return True
    if not (picture.content and picture.is_readable and picture.attributes.keys().isdisjoint(tag.attributes)):
        return False
    parts = [picture.span, *(child.whole for child in picture.children), Span(picture.content.end, picture.whole.end)]
    has_code = any(page.has_code(Span(before.end, after.start)) for before, after in pairwise(parts))
    return not has_code and {*picture.children} == {tag, *found.sources.values(), *found.superseded}


def _convert(page: Page, found: PageElement, wanted: Wanted) -> list[Edit]:
    """A picture became a clip, or the reverse. The new tag has an address, for the next pass to fill in."""
    tag, main = found.tag, wanted.markup.main
    new = {"src": SCHEME + wanted.item.name, "width": main.attributes["width"], "height": main.attributes["height"]}
    earlier = [old.main.attributes for old in found.earlier]
    edits = [Edit(Span(tag.span.start + 1, tag.span.start + 1 + len(tag.name)), main.name)]
    old_name, new_name = ("alt", "aria-label") if tag.name == "img" else ("aria-label", "alt")
    edits += merged(page, tag, new | {old_name: None}, earlier, found.alts)
    words = tag.attributes.get(old_name)
    if words and words.value not in found.alts and new_name not in tag.attributes:
        edits.append(Edit(words.span, re.sub(old_name, new_name, page.written(words.span), count=1, flags=re.I)))
    end = Span(tag.attributes_end, tag.whole.end)
    if tag.name == "video":
        return [*edits, Edit(end, " />" if page.syntax == "jsx" else ">")]
    if not ((picture := _picture_of(tag)) and picture.end_tag):
        return [*edits, Edit(end, "></video>")]
    moved = "".join(f" {page.written(each.span)}" for each in picture.attributes.values())
    edits += (remove(page, child.whole) for child in picture.children if child is not tag)
    return [*edits, Edit(end, f"{moved}></video>"), Edit(picture.span, ""), Edit(picture.end_tag, "")]
