"""Which one of an item's files a single URL gets."""

from provider_mcp.media.cut import Rendition
from provider_mcp.pages.catalog import KnownItem
from provider_mcp.pages.uses import FileUse
from provider_mcp.store import content

BACKGROUND_WIDTH = 1920


def still(item: KnownItem) -> Rendition:
    """The largest picture that any browser opens."""
    rendered = item.present.rendered
    files = rendered.of("fallback") or rendered.of("main") or rendered.of("poster") or rendered.files
    return max(files, key=lambda file: file.width)


def linked(item: KnownItem) -> Rendition:
    return next(iter(item.present.rendered.of("video")), None) or still(item)


def background(item: KnownItem) -> Rendition | None:
    """An AVIF that is sharper or smaller than `still`, for browsers that take it."""
    files = [file for file in item.present.rendered.of("main") if file.ending.endswith(".avif")]
    return min(files, key=lambda file: abs(file.width - BACKGROUND_WIDTH), default=None)


def successor(use: FileUse) -> Rendition:
    """The file itself while the item has it, or else the present one that is most like it."""
    old, present = use.item.had(use.ending)[0], use.item.present
    if old in present.files:
        return old
    files = present.rendered.of(old.slot)
    alike = [file for file in files if content.extension(file.ending) == content.extension(old.ending)]
    if not alike and use.ending.endswith(".avif"):
        alike = files or present.rendered.of("main")
    anything = linked(use.item) if use.ending.endswith(".mp4") else still(use.item)
    return min(alike, key=lambda file: (abs(file.width - old.width), -file.width), default=anything)


def new_url(use: FileUse) -> str | None:
    """None if the URL is right as it is."""
    ending = successor(use).ending
    return use.stem + ending + use.query if use.is_misplaced or ending != use.ending else None
