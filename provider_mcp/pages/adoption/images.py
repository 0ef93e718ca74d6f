"""Rewrites `<img>` tags. Each stays the element that it was, with no wrapper and no new `width` or `height`.

A `srcset` of widths changes an image's natural size, and outranks a `src` that a script sets later. No markup prevents
either, so the tag carries a handler that undoes both once the browser has chosen a file. docs/takeover.md shows it.
"""

import re
from collections.abc import Iterator
from itertools import islice

from provider_mcp.pages import uses
from provider_mcp.pages.adoption import first_screen
from provider_mcp.pages.adoption.finding import WIDEST, Finder, Found
from provider_mcp.pages.adoption.habits import may_style
from provider_mcp.pages.adoption.plan import Reason, Replacement, Selectors
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.store.paths import Parts

Changes = dict[str, str | None]  # By attribute. None removes one.

_LAZY_SRC = "data-src", "data-lazy-src", "data-lazy", "data-original", "data-echo"
_SRCSETS = "srcset", "data-srcset", "data-lazy-srcset"
_HELD_PLACE = re.compile(r"contain:size;contain-intrinsic-size:(\d+)px (\d+)px(?:;aspect-ratio:auto \1/\2)?")
_EAGER_IMAGES = 3
_ICON_WIDTH = 300
_NARROWEST_COVER = 828  # `sizes="auto"` knows a box's width alone, and a picture that covers a tall box needs more.

# The chosen file becomes the only candidate, at the density that gives the old natural width. Each load also checks
# whether a script has put another picture in `src`. That check is a listener too, since the script may take `onload`.
# The handlers have no quotes or braces, which an attribute would hold as character references.
_ON_LOAD = (
    r"let shape,css,end=/-(\d+)\.(avif|webp)$/,file=end.exec(currentSrc),"
    "check=()=>!srcset||src.replace(end,``)==currentSrc.replace(end,``)||(srcset={on_swap}``);"
    "if(file)if(sizes!=`{width}px`)srcset=currentSrc+` `+file[1]+`w`,sizes=`{width}px`,"
    "{release}addEventListener(`load`,check);check()"
)
# A file's height is rounded, which adds up down a page. So the old shape stays in force, unless the author's CSS gives
# another, or the image has padding or a border, which the shape could include.
_KEEP_SHAPE = (
    "shape=style.aspectRatio.slice(5),style.aspectRatio=``,css=getComputedStyle(this),"
    "style.aspectRatio=/^0px0pxauto/.test(css.padding+css.borderWidth+css.aspectRatio)?shape:``,"
)
_ON_ERROR = "if(currentSrc.endsWith(`.avif`))return srcset=``,src=dataset.mediaFallback;"


class Images:
    def __init__(self, finder: Finder) -> None:
        self._finder, self._habits = finder, finder.habits
        large = (tag for tag in first_screen.early_images(finder.page) if self._may_be_large(tag))
        self._first = list(islice(large, _EAGER_IMAGES))
        links = (tag for tag in finder.page.tags if is_image_preload(tag))
        self._preloaded = {found.parts for tag in links if (found := finder.find(tag.get("href")))}
        self.preloads: dict[Parts, Changes] = {}  # What a `<link>` needs, to fetch the file that an image will use.

    def changes(self, tag: Tag) -> Changes:
        finder = self._finder
        sources = {name: found for name in ("src", *_LAZY_SRC) if (found := finder.find(tag.get(name)))}
        if obstacle := self._obstacle(tag):
            for found in sources.values():
                finder.leave(found, obstacle)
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
        return Reason.NAME_MATTERS if any(test in urls for test in self._habits.url_tests) else None

    def _responsive(self, tag: Tag, found: Found) -> Changes:
        if not (replacement := self._finder.take(found, tag.get("alt"))):
            return {}
        changes: Changes = {"src": found.url_of(replacement.widest)}
        if len(replacement.widths) == 1 and replacement.widest.width == found.size.width:
            self.preloads[found.parts] = {"href": changes["src"]}
            return changes | _fallback(tag, found, replacement)
        covers = self._is_styled(tag, self._habits.covering, "cover")
        least = min(_NARROWEST_COVER, replacement.widest.width) if covers else 0
        changes["srcset"] = _srcset(found, replacement, least)
        if self._may_be_lazy(tag, found):
            changes |= {"sizes": "auto, 100vw", "loading": "lazy"}
        else:
            changes["sizes"] = "100vw"
            self.preloads[found.parts] = {
                "href": changes["src"],
                "imagesrcset": changes["srcset"],
                "imagesizes": "100vw",
            }
        return changes | self._keeping_size(tag, found) | _fallback(tag, found, replacement)

    def _keeping_size(self, tag: Tag, found: Found) -> Changes:
        """Until the file is there, containment holds the image's place. It is not exact in flex layout, so it ends."""
        width, height = found.size
        style, release = f"contain:size;contain-intrinsic-size:{width}px {height}px", "style.contain=``,"
        on_swap = ""
        if not self._is_styled(tag, self._habits.shaping, "aspect"):
            style += f";aspect-ratio:auto {width}/{height}"
            release, on_swap = release + _KEEP_SHAPE, "style.aspectRatio="
        handler = _ON_LOAD.format(width=width, release=release, on_swap=on_swap)
        own = tag.get("style")
        return {"style": f"{style};{own}" if own else style, "onload": handler}

    def _as_webp(self, tag: Tag, sources: dict[str, Found]) -> Changes:
        """For an address that a script will use in its own way, and for a tag that can hold no handler."""
        changes: Changes = {}
        may_shrink = self._can_hold_code(tag) and len({found.parts for found in sources.values()}) == 1
        for name, found in sources.items():
            if url := self._finder.take_webp(found, tag.get("alt"), may_shrink):
                changes[name] = url
                self.preloads[found.parts] = {"href": url}
                if found.size.width > WIDEST:
                    changes["onload"] = _ON_LOAD.format(width=found.size.width, release="", on_swap="")
        return changes

    def _with_own_srcset(self, tag: Tag, name: str, sources: dict[str, Found]) -> Changes:
        """The author's `sizes` already settles the natural size, so one item's widths can take the copies' place."""
        finder = self._finder
        written = uses.candidates(tag.get(name) or "")
        candidates = [(found, width) for url, width in written if (found := finder.find(url))]
        if not candidates:
            return {}
        largest = max((found for found, _ in candidates), key=lambda found: found.size.width)
        if not all(width == f"{found.size.width}w" and _has_shape_of(largest, found) for found, width in candidates):
            return self._one_by_one(tag, name, sources)
        if not (replacement := finder.take(largest, tag.get("alt"), needs_webp=self._habits.forbids_inline_code)):
            return {}
        changes: Changes = {name: _srcset(largest, replacement)}
        preload = {"href": largest.url_of(replacement.widest), "imagesrcset": changes[name]}
        self.preloads |= {found.parts: preload | {"imagesizes": tag.get("sizes")} for found, _ in candidates}
        same = (source for source, found in sources.items() if _has_shape_of(largest, found))
        changes |= dict.fromkeys(same, largest.url_of(replacement.webp))
        return changes | _fallback(tag, largest, replacement)

    def _one_by_one(self, tag: Tag, name: str, sources: dict[str, Found]) -> Changes:
        """Candidates with densities, several shapes or untrue widths each get an item, at the same natural size."""
        fallback: Changes = {}

        def candidate(url: str, descriptor: str = "") -> str:
            nonlocal fallback
            found, stated = self._finder.find(url), re.fullmatch(r"(\d{1,6})w", descriptor)
            if found and found.size.width > WIDEST and not stated:
                self._finder.leave(found, Reason.FULL_SIZE)
            elif found and (new := self._finder.take(found, tag.get("alt"), self._habits.forbids_inline_code)):
                url, fallback = found.url_of(new.widest), fallback or _fallback(tag, found, new)
                if stated:
                    descriptor = f"{round(int(stated[1]) * new.widest.width / found.size.width)}w"
            return f"{url} {descriptor}".strip()

        changes: Changes = {source: candidate(found.url) for source, found in sources.items()}
        written = uses.candidates(tag.get(name) or "")
        listed = [candidate(*each) for each in written]
        if listed != [" ".join(each).strip() for each in written]:
            changes[name] = ", ".join(listed)
        return {key: value for key, value in changes.items() if value != tag.get(key)} | fallback

    def _is_set_by_script(self, tag: Tag) -> bool:
        return tag.get("id") in self._habits.swapped_ids or any(name in tag.attributes for name in _LAZY_SRC)

    def _can_hold_code(self, tag: Tag) -> bool:
        is_in_noscript = any(each.name == "noscript" for each in first_screen.ancestors(tag))
        return not (is_in_noscript or self._habits.forbids_inline_code or "onload" in tag.attributes)

    def _may_be_large(self, tag: Tag) -> bool:
        found = self._finder.find(tag.get("src"))
        return found.size.width > _ICON_WIDTH if found else "srcset" in tag.attributes

    def _is_main(self, tag: Tag) -> bool:
        return tag in self._first[:1]

    def _may_be_lazy(self, tag: Tag, found: Found) -> bool:
        if self._is_main(tag) or found.parts in self._preloaded:
            return False
        if "loading" in tag.attributes:
            return tag.get("loading") == "lazy"
        is_urgent = tag in self._first or tag.get("fetchpriority") == "high" or first_screen.is_in_carousel(tag)
        return not (is_urgent or self._habits.waits_for_images)

    def _is_styled(self, tag: Tag, selectors: Selectors, word: str) -> bool:
        """By a rule that may apply, by its own style, or by a utility class of a sheet on another host."""
        return may_style(selectors, tag) or word in f"{tag.get('class')} {tag.get('style')}"


def shape_edits(page: Page, finder: uses.Finder) -> Iterator[Edit]:
    """After a replacement, the place that an adopted image holds keeps its width and takes the new picture's shape."""
    for tag in page.tags:
        style = tag.attributes.get("style") if tag.name == "img" else None
        held = style and _HELD_PLACE.search(page.text, *style.value_span)
        if held and (use := finder.use(tag.get("src"))) and (files := use.item.present.rendered.of("main")):
            width, height, widest = int(held[1]), int(held[2]), files[-1]
            if width and abs(height * widest.width / width - widest.height) > 1:
                new_height = round(width * widest.height / widest.width)
                yield Edit(Span(*held.span()), re.sub(r"(?<=px )\d+|(?<=/)\d+", str(new_height), held[0]))


def is_image_preload(tag: Tag) -> bool:
    return tag.name == "link" and "preload" in tag.words("rel") and tag.get("as") == "image"


def _srcset(found: Found, replacement: Replacement, least: int = 0) -> str:
    return ", ".join(f"{found.url_of(file)} {file.width}w" for file in replacement.widths if file.width >= least)


def _fallback(tag: Tag, found: Found, replacement: Replacement) -> Changes:
    """For a browser that cannot show AVIF. The author's own handler runs only if the WebP fails too."""
    if replacement.webp in replacement.widths or "data-media-fallback" in tag.attributes:
        return {}
    return {"data-media-fallback": found.url_of(replacement.webp), "onerror": _ON_ERROR + (tag.get("onerror") or "")}


def _has_shape_of(large: Found, small: Found) -> bool:
    return abs(small.size.width * large.size.height / large.size.width - small.size.height) <= 1
