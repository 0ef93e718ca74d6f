"""The style and the handlers that an adopted image carries, and their upkeep in later updates.

A `srcset` of widths changes an image's natural size, and outranks a `src` that a script sets later. No markup prevents
either. So a style holds the old size until the file is there, and a handler then takes over. Where the handler cannot
run, the style stays in force.
"""

import re
from collections.abc import Iterator

from provider_mcp.media.plan import Size
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.pages.uses import SCHEME, Finder, candidates
from provider_mcp.pages.writing import set_attributes

Changes = dict[str, str | None]  # By attribute. None removes one.

_FALLBACK = "data-media-fallback"
_HELD_SIZE = re.compile(r"contain:size;contain-intrinsic-size:(\d+)px (\d+)px;aspect-ratio:auto \1/\2")
_ENDING = re.compile(r"(?:-\d+)?\.\w+(?:[?#].*)?$")

# The handlers have no quotes or braces, which an attribute would hold as character references.
_ON_LOAD = (
    r"let shape,css,end=/-(\d+)\.(avif|webp)$/,file=end.exec(currentSrc),"
    # `pin` makes one file the only candidate. With `sizes`, that gives the old natural width.
    "pin=url=>srcset=url+` `+end.exec(url)[1]+`w`,"
    # `check` lets a picture show that a script has put in `src`.
    "check=()=>!srcset||src.replace(end,``)==currentSrc.replace(end,``)||(srcset={on_swap}``);"
    # A host may have renamed the files. Their widths are then unknown, so the style stays in force.
    "if(!file)return;"
    # `check` is a listener too, since a script that sets `src` often takes `onload` for itself.
    "if(sizes!=`{width}px`)pin(currentSrc),sizes=`{width}px`,{on_first_load}addEventListener(`load`,check);check()"
)
_END_CONTAINMENT = "style.contain=``,"
# A file's height is rounded, which adds up down a page. So the old shape stays in force, unless the author's CSS gives
# another, or the image has padding or a border, which the shape could include.
_KEEP_SHAPE = (
    "shape=style.aspectRatio.slice(5),style.aspectRatio=``,css=getComputedStyle(this),"
    "style.aspectRatio=/^0px0pxauto/.test(css.padding+css.borderWidth+css.aspectRatio)?shape:``,"
    # Padding may come later, from a sheet that loads after the picture or from a script.
    "new ResizeObserver(()=>requestAnimationFrame(()=>css.padding+css.borderWidth!=`0px0px`&&(style.aspectRatio=``)))"
    ".observe(this),"
)
# An image that outgrows its file, as in a lightbox or a widened window, gets the widest one, which is in `src`.
# A browser itself may choose a file that is up to a third too narrow.
_FOLLOW_GROWTH = (
    "new ResizeObserver(()=>clientWidth*devicePixelRatio>1.4*file[1]&&currentSrc!=src&&end.test(src)&&pin(src))"
    ".observe(this),"
)
_ON_ERROR = "if(currentSrc.endsWith(`.avif`))return srcset=``,src=dataset.mediaFallback;"


def keeping_size(tag: Tag, size: Size) -> Changes:
    """For an image that gets a `srcset`. Containment is not exact in flex layout, so the handler ends it."""
    width, height = size
    style = f"contain:size;contain-intrinsic-size:{width}px {height}px;aspect-ratio:auto {width}/{height}"
    on_first_load = _END_CONTAINMENT + _KEEP_SHAPE + _FOLLOW_GROWTH
    handler = _ON_LOAD.format(width=width, on_first_load=on_first_load, on_swap="style.aspectRatio=")
    own = tag.get("style")
    return {"style": f"{style};{own}" if own else style, "onload": handler}


def keeping_width(width: int, has_srcset: bool) -> Changes:
    """The handler alone, which leaves the image's shape to the author's CSS."""
    return {"onload": _ON_LOAD.format(width=width, on_first_load=_FOLLOW_GROWTH if has_srcset else "", on_swap="")}


def falling_back(tag: Tag, webp_url: str) -> Changes:
    """For a browser that cannot show AVIF. The author's own handler runs only if the WebP fails too."""
    if _FALLBACK in tag.attributes:
        return {}
    return {_FALLBACK: webp_url, "onerror": _ON_ERROR + (tag.get("onerror") or "")}


def holds_size(tag: Tag) -> bool:
    """Whether its `style` starts with what `keeping_size` writes."""
    return bool(_HELD_SIZE.match(tag.get("style") or ""))


def without_stale_code(page: Page) -> Page:
    """An adopted image loses what it was given for its old picture, once the author has put another in `src`."""
    if _FALLBACK not in page.text and "ResizeObserver" not in page.text:
        return page
    stale = (tag for tag in page.tags if tag.name == "img" and tag.is_readable and _has_new_src(tag))
    return page.edited(edit for tag in stale for edit in set_attributes(page, tag, _removals(tag)))


def shape_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    """After a replacement, the size that an adopted image holds keeps its width and takes the new picture's shape."""
    for tag in page.tags:
        style = tag.attributes.get("style") if tag.name == "img" else None
        held = style and _HELD_SIZE.search(page.text, *style.value_span)
        if held and (use := finder.use(tag.get("src"))):
            rendered = use.item.present.rendered
            width, height, widest = int(held[1]), int(held[2]), (rendered.of("main") or rendered.files)[-1]
            if width and abs(height * widest.width / width - widest.height) > 1:
                new_height = round(width * widest.height / widest.width)
                yield Edit(Span(*held.span()), re.sub(r"(?<=px )\d+|(?<=/)\d+", str(new_height), held[0]))


def _has_our_srcset(tag: Tag) -> bool:
    return _FOLLOW_GROWTH in (tag.get("onload") or "")


def _has_new_src(tag: Tag) -> bool:
    src, srcset = (tag.get("src") or "").strip(), candidates(tag.get("srcset") or "")
    if src.startswith(SCHEME):
        return True
    if _has_our_srcset(tag) and srcset:
        adopted: str | None = srcset[0][0]
    elif any(name.endswith("srcset") for name in tag.attributes):
        return False  # Beside an author's own `srcset`, `src` may always have been another picture.
    else:
        adopted = tag.get(_FALLBACK)
    return bool(src and adopted and _ENDING.sub("", src) != _ENDING.sub("", adopted))


def _removals(tag: Tag) -> Changes:
    changes: Changes = {}
    if (on_error := tag.get("onerror") or "").startswith(_ON_ERROR):
        changes |= {_FALLBACK: None, "onerror": on_error.removeprefix(_ON_ERROR) or None}
    if _has_our_srcset(tag):
        changes |= {"srcset": None, "sizes": None, "onload": None}
    if holds_size(tag):
        changes["style"] = _HELD_SIZE.sub("", tag.get("style") or "").removeprefix(";") or None
    return changes
