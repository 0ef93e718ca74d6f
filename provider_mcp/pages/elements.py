"""Gives an <img> or a <video> an item's whole markup: where it has an address, or has the markup of any version."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from provider_mcp.pages.catalog import KnownItem, Shape, markup_of, shape_of
from provider_mcp.pages.merging import URLS, WORDS, Attributes, is_written, merged
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.pages.uses import Finder, Use, candidates
from provider_mcp.pages.writing import as_text, attribute, insert, remove, written
from provider_mcp.site.markup.element import Element

_SHAPES: dict[str, Shape] = {"img": "picture", "video": "clip"}
# These make a tag depend on its place among its siblings, so it cannot be put inside a <picture>.
_PLACING = "v-if", "v-else-if", "v-else", "v-for", "slot"


class Markup(NamedTuple):
    """A version's <img> or <video>, and its <source> elements by the slot of their files."""

    main: Element
    sources: dict[str, Element]


@dataclass
class Found:
    """An element of the page, and what may have been written into it."""

    tag: Tag
    sources: dict[str, Tag]  # Those that these tools wrote, by slot.
    earlier: list[Markup]
    alts: set[str]


def element_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    for tag in page.tags:
        if tag.name in _SHAPES and tag.is_readable:
            yield from _edits(page, finder, tag)


def _edits(page: Page, finder: Finder, tag: Tag) -> list[Edit]:
    holder = tag if tag.name == "video" else _picture_of(tag)
    sources = [each for each in holder.children if each.name == "source"] if holder else []
    if not all(each.is_readable for each in sources) or any(_is_code(each) for each in (tag, *sources)):
        return []
    shapes = [_SHAPES[tag.name]]
    only_source = sources[0] if tag.name == "video" and len(sources) == 1 and not sources[0].get("media") else None
    item = finder.addressed(tag.get("src"), shapes)
    if not item and only_source and (item := finder.addressed(only_source.get("src"), shapes)):
        found, use = Found(tag, {"": only_source}, [], set()), None
    else:
        found, use = _recognised(finder, tag, sources, has_address=bool(item))

    if item:
        stem, sizes = finder.stem(item), tag.get("sizes")
        if any(as_text(old.main.attributes.get("sizes")) == sizes for old in found.earlier):
            sizes = None
        found.earlier.append(Markup(Element(tag.name), {}))
    elif use and not use.item.is_removed:
        item, stem, sizes = use.item, use.stem, None
    else:
        return []
    found.alts |= item.alts
    if item.shape not in _SHAPES.values():
        return []
    if item.shape != shapes[0]:
        return [_other_element(page, found, item)]
    return _merge(page, found, _markup(item, markup_of(item.present, stem, sizes), stem))


def _is_code(tag: Tag) -> bool:
    return any(name in tag.attributes and tag.get(name) is None for name in ("src", "srcset"))


def _picture_of(tag: Tag) -> Tag | None:
    return tag.parent if tag.parent and tag.parent.name == "picture" else None


def _recognised(finder: Finder, tag: Tag, sources: list[Tag], has_address: bool) -> tuple[Found, Use | None]:
    """An element is these tools' work if it names the very files that a version's markup names."""
    uses = {
        (each, name): [finder.use(url) for url, _ in candidates(each.get(name) or "")]
        for each in (tag, *reversed(sources))
        for name in URLS
        if each.get(name) and not (has_address and each is tag and name == "src")
    }
    nothing = Found(tag, {}, [], set()), None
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
        return nothing
    if (tag, "poster") not in own:  # The author's own poster stays.
        for markup in earlier:
            markup.main.attributes.pop("poster", None)
    slots: dict[str, Tag] = {
        item.had(endings[0])[0].slot: each for (each, _), endings in own.items() if each is not tag
    }
    return Found(tag, slots, earlier, item.alts), first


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


def _merge(page: Page, found: Found, new: Markup) -> list[Edit]:
    tag = found.tag
    edits = merged(page, tag, new.main.attributes, [old.main.attributes for old in found.earlier], found.alts)
    edits += (remove(page, source.whole) for slot, source in found.sources.items() if slot not in new.sources)
    added: list[Element] = []
    for slot, element in new.sources.items():
        if source := found.sources.get(slot):
            earlier: list[Attributes] = [old.sources[slot].attributes for old in found.earlier if slot in old.sources]
            edits += [insert(source.span.start, written(page, added))] if added else []
            edits += merged(page, source, element.attributes, earlier, ())
            added = []
        else:
            added.append(element)
    if not added:
        return edits
    text = written(page, added)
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


def _other_element(page: Page, found: Found, item: KnownItem) -> Edit:
    """A picture became a clip, or the reverse. The new tag has an address, for the next pass to fill in."""
    tag, picture = found.tag, _picture_of(found.tag)
    attributes = attribute(page, "src", f"media:{item.name}")
    for name, each in tag.attributes.items():
        if name in WORDS and each.value not in found.alts:
            words = "aria-label" if item.shape == "clip" else "alt"
            attributes += f" {words}{page.written(each.span)[len(name) :]}"
        elif name not in (*URLS, *WORDS) and not is_written(tag, name, [old.main.attributes for old in found.earlier]):
            attributes += f" {page.written(each.span)}"
    if item.shape == "clip":
        return Edit((picture if picture and picture.end_tag else tag).whole, f"<video{attributes}></video>")
    return Edit(tag.whole, f"<img{attributes}{' /' * (page.syntax == 'jsx')}>")
