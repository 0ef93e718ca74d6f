"""Which renditions a photo or video gets. Pure arithmetic, shared by the server and its workers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from provider_mcp.media.cut import Cut, Role, Slot

WIDTHS: dict[Role, tuple[int, ...]] = {
    "hero": (480, 828, 1280, 1920, 2560),
    "content": (480, 828, 1280, 1920),
    "card": (480, 828, 1280),
    "portrait": (480, 828),
    "social": (1200,),
}
_ASPECTS: dict[Role, float] = {"card": 4 / 3, "portrait": 1, "social": 1200 / 630}
_FALLBACK_WIDTHS: dict[Role, int] = {"hero": 1280, "content": 1280, "card": 828, "portrait": 480}
_WIDE_HERO = 3 / 2  # The shape that wide screens get of an upright photo.
_NEXT_WIDTH = 1.1  # A width is left out if the widest file is less than this many times as wide.
VIDEO_WIDTH = 1280
VIDEO_BYTES = 12 * 1024 * 1024
MAX_PIXELS = 52_000_000  # Of a video's frame.
_PHONE_WIDTHS = (828, 1280)
_FULL_WIDTH, _FULL_HEIGHT = 2560, 1440
_FILE_PIXELS, _FILE_HEIGHT = 16_000_000, 16383  # For the memory of encoders and phones; and all that WebP holds.
MOST_FILES = len(WIDTHS["hero"]) + len(_PHONE_WIDTHS) + 1


class Size(NamedTuple):
    width: int
    height: int


class Span(NamedTuple):
    """In fractions of a picture, along one axis."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def relative(self, other: Span) -> Span:
        """`other` in fractions of this span. It undoes `part`."""
        return Span((other.start - self.start) / self.length, (other.end - self.start) / self.length)

    def part(self, inner: Span) -> Span:
        """`inner` is in fractions of this span."""
        return Span(self.start + inner.start * self.length, self.start + inner.end * self.length)


Box = tuple[Span, Span]  # Across and down.
Edges = tuple[float, float, float, float]  # Left, top, right and bottom.


def box_of(edges: Edges | None) -> Box:
    """None stands for the whole picture."""
    left, top, right, bottom = edges or (0, 0, 1, 1)
    return Span(left, right), Span(top, bottom)


def overlap(box: Box, other: Box) -> float:
    """The share of `box` that lies in `other`."""
    return math.prod(
        max(0, min(own.end, span.end) - max(own.start, span.start)) / own.length
        for own, span in zip(box, other, strict=True)
    )


class Crop(NamedTuple):
    """One shape cut from a photo."""

    window: Size  # In the photo's pixels.
    sizes: list[Size]  # Of its files, narrowest first.


def width_to_fetch(source: Size) -> int:
    """How wide an original must be to serve any cut: a panorama must be high enough for a card and a phone."""
    return min(max(_FULL_WIDTH, math.ceil(_FULL_HEIGHT * source.width / source.height)), 3 * _FULL_WIDTH)


def crops(source: Size, cut: Cut) -> dict[Slot, Crop]:
    """The largest windows of the shapes asked for. A small photo ends at its own width, but `social` has one size."""
    aspect = aspect_of(source, cut)
    window = largest_window(source, aspect)
    widest = WIDTHS["social"][0] if cut.role == "social" else window.width
    planned: dict[Slot, Crop] = {"main": Crop(window, _ladder(WIDTHS[cut.role], widest, aspect))}
    has_phone_crop = _is_upright_hero(source, cut) or (cut.role == "hero" and aspect > 1 and cut.format != "webp")
    phone = cut.phone_aspect or ((3, 4) if has_phone_crop else "none")
    if phone != "none":
        narrow = largest_window(source, shape := phone[0] / phone[1])
        planned["phone"] = Crop(narrow, _ladder(_PHONE_WIDTHS, _widest_for_phones(source, narrow), shape))
    if cut.role != "social" and cut.format != "webp":
        sizes = planned["main"].sizes
        wide_enough = [size for size in sizes if size.width >= _FALLBACK_WIDTHS[cut.role]]
        planned["fallback"] = Crop(window, wide_enough[:1] or sizes[-1:])
    return planned


def padded(source: Size, cut: Cut) -> Size:
    """The least size of the shape asked for that holds all of a picture."""
    (width, height), aspect = source, aspect_of(source, cut)
    return Size(max(width, round(height * aspect)), max(height, round(width / aspect)))


def aspect_of(source: Size, cut: Cut) -> float:
    """Of the main crop."""
    if cut.aspect:
        return cut.aspect[0] / cut.aspect[1]
    return _WIDE_HERO if _is_upright_hero(source, cut) else _ASPECTS.get(cut.role, source.width / source.height)


def _is_upright_hero(source: Size, cut: Cut) -> bool:
    """A wide screen would hide most of such a photo, so it gets a wide crop, and a phone gets the upright one."""
    return cut.role == "hero" and source.width <= source.height and not cut.aspect and cut.phone_aspect != "none"


def fitted(size: tuple[float, float], box: tuple[float, float], *, enlarge: bool = True) -> Size:
    """The largest size of that shape inside `box`."""
    scale = min(box[0] / size[0], box[1] / size[1], math.inf if enlarge else 1)
    return Size(*(max(1, round(side * scale)) for side in size))


def largest_window(source: Size, aspect: float) -> Size:
    width, height = source
    return Size(min(width, max(1, round(height * aspect))), min(height, max(1, round(width / aspect))))


def _widest_for_phones(source: Size, window: Size) -> int:
    """Large photos of one shape must get the same names, so none counts as larger than one that is fetched."""
    if source.width < _FULL_WIDTH:
        return window.width
    width = window.width * min(1, width_to_fetch(source) / source.width)
    return int(width + 8) // 40 * 40 or window.width  # In steps, since 3:2 is seldom exactly that.


def _ladder(steps: Sequence[int], widest: int, aspect: float) -> list[Size]:
    widest = max(1, int(min(widest, steps[-1], math.sqrt(_FILE_PIXELS * aspect), _FILE_HEIGHT * aspect)))
    widths = [*(step for step in steps if step * _NEXT_WIDTH <= widest), widest]
    return [Size(width, min(max(1, round(width / aspect)), _FILE_HEIGHT)) for width in widths]
