"""Which renditions a photo or video gets. Pure arithmetic, shared by the server and its workers."""

import math
from typing import Literal, NamedTuple

Role = Literal["hero", "content", "card", "social"]
Focus = tuple[float, float]

WIDTHS: dict[Role, tuple[int, ...]] = {
    "hero": (480, 828, 1280, 1920, 2560),
    "content": (480, 828, 1280, 1920),
    "card": (480, 828, 1280),
    "social": (1200,),
}
ASPECTS: dict[Role, float] = {"card": 4 / 3, "social": 1200 / 630}
VIDEO_WIDTH = 1280
VIDEO_BYTES = 12 * 1024 * 1024
MAX_PIXELS = 50_000_000


class Size(NamedTuple):
    width: int
    height: int


class Clip(NamedTuple):
    size: Size
    trimmed_to_seconds: float | None


def crop(source: Size, role: Role, focus: Focus = (0.5, 0.5)) -> tuple[int, int, int, int]:
    """The largest box of the role's shape, centred on `focus` as far as the edges allow."""
    width, height = source
    if aspect := ASPECTS.get(role):
        width, height = min(width, max(1, round(height * aspect))), min(height, max(1, round(width / aspect)))
    left = min(max(round(focus[0] * source.width - width / 2), 0), source.width - width)
    top = min(max(round(focus[1] * source.height - height / 2), 0), source.height - height)
    return left, top, left + width, top + height


def sizes(source: Size, role: Role) -> list[Size]:
    """Narrowest first. A small photo ends at its own width, except that `social` has one fixed size."""
    left, top, right, bottom = crop(source, role)
    aspect = ASPECTS.get(role) or (right - left) / (bottom - top)
    widths = WIDTHS[role] if role == "social" else sorted({min(width, right - left) for width in WIDTHS[role]})
    return [Size(width, max(1, round(width / aspect))) for width in widths]


def width_to_fetch(source: Size, role: Role) -> int:
    """How wide the uncropped photo must be for the largest rendition."""
    widest = WIDTHS[role][-1]
    if aspect := ASPECTS.get(role):
        return max(widest, math.ceil((widest / aspect + 1) * source.width / source.height))
    return widest
