"""Rewrites `<img>` tags. Each stays the element that it was, with no wrapper and no new `width` or `height`."""

import re
from itertools import islice

from provider_mcp.pages import uses
from provider_mcp.pages.adoption import first_screen, inline_code
from provider_mcp.pages.adoption.inline_code import Changes
from provider_mcp.pages.adoption.page_pictures import WIDEST, PagePictures, PictureUrl
from provider_mcp.pages.adoption.plan import Reason, Replacement
from provider_mcp.pages.adoption.selectors import ancestors, may_style
from provider_mcp.pages.reading.nodes import Tag
from provider_mcp.store.paths import Parts

_LAZY_SRC = "data-src", "data-lazy-src", "data-lazy", "data-original", "data-echo"
_SRCSETS = "srcset", "data-srcset", "data-lazy-srcset"
_EAGER_IMAGES = 3
_ICON_WIDTH = 300
_NARROWEST_COVER = 828  # `sizes="auto"` knows a box's width alone, and a picture that covers a tall box needs more.


class Images:
    def __init__(self, pictures: PagePictures) -> None:
        self._pictures, self._constraints = pictures, pictures.constraints
        large = (tag for tag in first_screen.early_images(pictures.page) if self._may_be_large(tag))
        self._first = list(islice(large, _EAGER_IMAGES))
        links = (tag for tag in pictures.page.tags if is_image_preload(tag))
        self._preloaded = {old.parts for tag in links if (old := pictures.find(tag.get("href")))}
        self.preloads: dict[Parts, Changes] = {}  # What a `<link>` needs, to fetch the file that an image will use.

    def changes(self, tag: Tag) -> Changes:
        pictures = self._pictures
        sources = {name: old for name in ("src", *_LAZY_SRC) if (old := pictures.find(tag.get(name)))}
        if obstacle := self._obstacle(tag):
            for old in sources.values():
                pictures.leave(old, obstacle)
            return {}
        if srcset := next((name for name in _SRCSETS if "." in (tag.get(name) or "").partition("data:")[0]), None):
            changes = self._with_own_srcset(tag, srcset, sources)
        elif self._is_set_by_script(tag) or not self._can_hold_code(tag):
            changes = self._as_webp(tag, sources)
        else:
            changes = self._responsive(tag, sources["src"]) if sources else {}
        if changes and self._is_main(tag) and tag.get("loading") == "lazy":
            changes["loading"] = None
        return changes

    def _obstacle(self, tag: Tag) -> Reason | None:
        written = "src", "sizes", "style", "loading", "onerror", *_SRCSETS
        if not tag.is_readable or any(tag.get(name) is None for name in written if name in tag.attributes):
            return Reason.TEMPLATE
        if tag.parent and any(each.name == "source" for each in tag.parent.children):
            return Reason.HAS_ALTERNATIVES
        urls = " ".join(tag.get(name) or "" for name in ("src", *_LAZY_SRC))
        return Reason.NAME_MATTERS if any(test in urls for test in self._constraints.url_tests) else None

    def _responsive(self, tag: Tag, old: PictureUrl) -> Changes:
        if not (replacement := self._replacement(tag, old)):
            return {}
        changes: Changes = {"src": old.url_of(replacement.widest)}
        if len(replacement.widths) == 1 and replacement.widest.width == old.size.width:
            self.preloads[old.parts] = {"href": changes["src"]}
            return changes | _fallback(tag, old, replacement)
        covers = may_style(self._constraints.covering, tag, "cover")
        least = min(_NARROWEST_COVER, replacement.widest.width) if covers else 0
        changes["srcset"] = _srcset(old, replacement, least)
        # Where no inline code works, `sizes` alone settles the natural width.
        changes["sizes"] = sizes = f"(min-width:{old.size.width}px) {old.size.width}px, 100vw"
        # A held size needs an `aspect-ratio`, which would outrank one in the author's CSS.
        can_hold_size = not may_style(self._constraints.shaping, tag, "aspect")
        if self._may_be_lazy(tag, old):
            changes["loading"] = "lazy"
            if can_hold_size and self._constraints.has_inline_styles:
                changes["sizes"] = f"auto, {sizes}"  # Without the held size, `auto` makes an image 300 by 150 px.
        else:
            self.preloads[old.parts] = {"href": changes["src"], "imagesrcset": changes["srcset"], "imagesizes": sizes}
        if can_hold_size:
            changes |= inline_code.keeping_size(tag, old.size)
        else:
            changes |= inline_code.keeping_width(old.size.width, has_srcset=True)
        return changes | _fallback(tag, old, replacement)

    def _as_webp(self, tag: Tag, sources: dict[str, PictureUrl]) -> Changes:
        """For an address that a script will use in its own way, and for a tag that can hold no handler."""
        changes: Changes = {}
        may_shrink = self._can_hold_code(tag) and len({old.parts for old in sources.values()}) == 1
        for name, old in sources.items():
            if url := self._pictures.webp_url(old, tag.get("alt"), may_shrink):
                changes[name] = url
                self.preloads[old.parts] = {"href": url}
                if old.size.width > WIDEST:
                    changes |= inline_code.keeping_width(old.size.width, has_srcset=False)
        return changes

    def _with_own_srcset(self, tag: Tag, name: str, sources: dict[str, PictureUrl]) -> Changes:
        """The author's `sizes` already settles the natural size, so one item's widths can take the copies' place."""
        pictures = self._pictures
        written = uses.candidates(tag.get(name) or "")
        candidates = [(old, width) for url, width in written if (old := pictures.find(url))]
        if not candidates:
            return {}
        largest = max((old for old, _ in candidates), key=lambda old: old.size.width)
        if not all(width == f"{old.size.width}w" and _has_shape_of(largest, old) for old, width in candidates):
            return self._one_by_one(tag, name, sources)
        if not (replacement := self._replacement(tag, largest)):
            return {}
        changes: Changes = {name: _srcset(largest, replacement)}
        preload = {"href": largest.url_of(replacement.widest), "imagesrcset": changes[name]}
        self.preloads |= {old.parts: preload | {"imagesizes": tag.get("sizes")} for old, _ in candidates}
        same = (source for source, old in sources.items() if _has_shape_of(largest, old))
        changes |= dict.fromkeys(same, largest.url_of(replacement.webp))
        return changes | _fallback(tag, largest, replacement)

    def _one_by_one(self, tag: Tag, name: str, sources: dict[str, PictureUrl]) -> Changes:
        """Candidates with densities, several shapes or untrue widths each get an item, at the same natural size."""
        fallback: Changes = {}

        def candidate(url: str, descriptor: str = "") -> str:
            nonlocal fallback
            old, stated = self._pictures.find(url), re.fullmatch(r"(\d{1,6})w", descriptor)
            if old and old.size.width > WIDEST and not stated:
                self._pictures.leave(old, Reason.FULL_SIZE)
            elif old and (new := self._replacement(tag, old)):
                url, fallback = old.url_of(new.widest), fallback or _fallback(tag, old, new)
                if stated:
                    descriptor = f"{round(int(stated[1]) * new.widest.width / old.size.width)}w"
            return f"{url} {descriptor}".strip()

        changes: Changes = {source: candidate(old.url) for source, old in sources.items()}
        written = uses.candidates(tag.get(name) or "")
        listed = [candidate(*each) for each in written]
        if listed != [" ".join(each).strip() for each in written]:
            changes[name] = ", ".join(listed)
        return {key: value for key, value in changes.items() if value != tag.get(key)} | fallback

    def _replacement(self, tag: Tag, old: PictureUrl) -> Replacement | None:
        """Without `onerror`, a browser could not fall back from AVIF."""
        return self._pictures.replacement(old, tag.get("alt"), needs_webp=self._constraints.forbids_inline_code)

    def _is_set_by_script(self, tag: Tag) -> bool:
        return tag.get("id") in self._constraints.swapped_ids or any(name in tag.attributes for name in _LAZY_SRC)

    def _can_hold_code(self, tag: Tag) -> bool:
        is_in_noscript = any(each.name == "noscript" for each in ancestors(tag))
        return not (is_in_noscript or self._constraints.forbids_inline_code or "onload" in tag.attributes)

    def _may_be_large(self, tag: Tag) -> bool:
        old = self._pictures.find(tag.get("src"))
        return old.size.width > _ICON_WIDTH if old else "srcset" in tag.attributes

    def _is_main(self, tag: Tag) -> bool:
        return tag in self._first[:1]

    def _may_be_lazy(self, tag: Tag, old: PictureUrl) -> bool:
        if self._is_main(tag) or old.parts in self._preloaded:
            return False
        if "loading" in tag.attributes:
            return tag.get("loading") == "lazy"
        is_urgent = tag in self._first or tag.get("fetchpriority") == "high" or first_screen.is_in_carousel(tag)
        return not (is_urgent or self._constraints.waits_for_images)


def is_image_preload(tag: Tag) -> bool:
    return tag.name == "link" and "preload" in tag.words("rel") and tag.get("as") == "image"


def _srcset(old: PictureUrl, replacement: Replacement, least: int = 0) -> str:
    return ", ".join(f"{old.url_of(file)} {file.width}w" for file in replacement.widths if file.width >= least)


def _fallback(tag: Tag, old: PictureUrl, replacement: Replacement) -> Changes:
    is_webp = replacement.webp in replacement.widths
    return {} if is_webp else inline_code.falling_back(tag, old.url_of(replacement.webp))


def _has_shape_of(large: PictureUrl, small: PictureUrl) -> bool:
    return abs(small.size.width * large.size.height / large.size.width - small.size.height) <= 1
