"""Single URLs in attributes: links, posters, lazy loaders' `data-src`, and markup that an author wrote by hand.

Such a tag keeps its structure. An address gets a file, and a URL moves only if its file is gone or no longer fits.
"""

import re
from collections.abc import Iterator

from provider_mcp.media.cut import Rendition
from provider_mcp.pages import choosing
from provider_mcp.pages.catalog import KnownItem, Shape
from provider_mcp.pages.merging import WORDS, in_proportion
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Tag
from provider_mcp.pages.uses import FileUse, Finder, candidates
from provider_mcp.pages.writing import set_attributes
from provider_mcp.site.formats import SHOWN, SVG
from provider_mcp.site.markup.element import Value
from provider_mcp.store import content

_HOLDS_URL = re.compile(r"src|(?:image)?srcset|href|xlink:href|poster|background|data-.*")
_SHARED = re.compile(r"(?:.*:)?(image|video|logo)(?::(?:url|secure_url|src))?", re.I)
_SHOWS_A_FILE = "img", "source", "video"


def attribute_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    for tag in page.tags:
        if tag.is_readable and tag.name[:1].islower():  # A component's properties mean what that component says.
            yield from set_attributes(page, tag, _values(finder, tag))


def shared_as(tag: Tag) -> str | None:
    """Whether a <meta> names an image, a video or a logo for other sites."""
    label = tag.get("property") or tag.get("name") or tag.get("itemprop") or ""
    return found[1].lower() if tag.name == "meta" and (found := _SHARED.fullmatch(label)) else None


def _values(finder: Finder, tag: Tag) -> dict[str, Value]:
    values: dict[str, Value] = {}
    shown: list[FileUse] = []
    for name, attribute in tag.attributes.items():
        is_shared = name == "content" and bool(shared_as(tag))
        if not attribute.value or not (is_shared or _HOLDS_URL.fullmatch(name)):
            continue
        if item := finder.addressed(attribute.value, _shapes(tag, name)):
            values |= _for_address(tag, name, item, finder.stem(item, is_shared))
            continue
        listed = candidates(attribute.value) if name.endswith("set") else [(attribute.value, "")]
        uses = [finder.use(url, is_shared) for url, _ in listed]
        if live := [use for use in uses if use and not use.item.is_removed]:
            shown += live if name != "poster" else ()
            if refitted := _refitted(listed, [use if use in live else None for use in uses]):
                values[name] = refitted
                values |= _type(tag, choosing.successor(live[0])) if tag.get("type") and name != "poster" else {}
    return (_facts(tag, shown[0]) if shown and tag.name in _SHOWS_A_FILE else {}) | values


def _shapes(tag: Tag, name: str) -> list[Shape]:
    if name == "content":
        return ["clip"] if shared_as(tag) == "video" else ["share"]
    if tag.name == "link":
        return ["icon"] if "icon" in (tag.get("rel") or "") else []
    return ["clip"] if tag.name in ("video", "source") and name.endswith("src") else []


def _for_address(tag: Tag, name: str, item: KnownItem, stem: str) -> dict[str, Value]:
    if tag.name == "link" and "preload" in tag.words("rel"):
        return {}  # The browser picks a picture's file, so one named here would most often be loaded in vain.
    if name.endswith("srcset") and (files := item.present.rendered.of("main")) and len(files) > 1:
        more = {**_type(tag, files[0]), "width": files[-1].width, "height": files[-1].height}
        is_source = tag.name == "source" and not tag.attributes.keys() & more.keys()
        return {name: _srcset(stem, files), **(more if is_source else {})}
    wants_still = name == "poster" or tag.name == "img" or shared_as(tag) in ("image", "logo")
    file = choosing.still(item) if wants_still else choosing.linked(item)
    values: dict[str, Value] = {name: stem + file.ending}
    if tag.name == "img" and "alt" not in tag.attributes:
        values["alt"] = item.present.alt
    return values | (_type(tag, file) if tag.get("type") and name != "poster" else {})


def _refitted(listed: list[tuple[str, str]], uses: list[FileUse | None]) -> str | None:
    """None if every URL still has its file, at the width that it states."""
    pairs = list(zip(listed, uses, strict=True))
    if not any(use and (choosing.new_url(use) or _states_old_width(use, width)) for (_, width), use in pairs):
        return None
    first = uses[0]
    if first and all(use and use.item is first.item and width.endswith("w") for (_, width), use in pairs):
        file = choosing.successor(first)
        return _srcset(first.stem, first.item.present.rendered.of(file.slot))
    return ", ".join(f"{(use and choosing.new_url(use)) or url} {width}".strip() for (url, width), use in pairs)


def _states_old_width(use: FileUse, descriptor: str) -> bool:
    present, *earlier = (f"{file.width}w" for file in use.item.had(use.ending))
    return descriptor != present and descriptor in earlier


def _srcset(stem: str, files: list[Rendition]) -> str:
    return ", ".join(f"{stem}{file.ending} {file.width}w" for file in files)


def _type(tag: Tag, file: Rendition) -> dict[str, Value]:
    """A `type` that already names the file's format stays, with any codecs."""
    media_type = (SHOWN | {".svg": SVG}).get(content.extension(file.ending))
    return {"type": media_type} if media_type and not (tag.get("type") or "").startswith(media_type) else {}


def _facts(tag: Tag, use: FileUse) -> dict[str, Value]:
    """A size and words that described an earlier version."""
    file, item = choosing.successor(use), use.item
    values = in_proportion(tag, file.height / file.width, (old.height / old.width for old in item.had(use.ending)))
    return values | {name: item.present.alt for name in WORDS if tag.get(name) in item.alts}
