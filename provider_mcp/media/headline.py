"""Where a headline reads best on a hero, in which colour, and over how strong a scrim."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from provider_mcp.media.cut import TextAdvice
from provider_mcp.media.plan import Span
from provider_mcp.media.subject import detail, shrunk

Colour = Literal["white", "black"]
Pixels = NDArray[np.uint8]
_AREAS: tuple[Literal["left", "center", "right"], ...] = "left", "center", "right"
_CONTRAST = 4.6  # WCAG's 4.5, and a little for what encoding and scaling change.
_SPECKS = 0.0002  # The share of an area's pixels that may be lighter or darker than what is allowed for.
_PIXELS = 700_000
_SCREEN = 1.44  # A hero that covers a desktop's window loses what is wider than this.
_LEVELS = np.linspace(0, 1, 256)


def advice(hero: Image.Image, phone: Image.Image, faces: Sequence[Span], position: float) -> TextAdvice:
    """`faces` and `position` are fractions of the hero's width. On a phone, text may be anywhere on `phone`."""
    hero = shrunk(hero, _PIXELS)
    seen = min(1, _SCREEN * hero.height / hero.width)
    busy = np.asarray(detail(hero))

    def third(n: int) -> Span:
        """Of the picture, and of a screen that it covers. Text keeps a margin."""
        start, end = (n + 0.04) / 3, (n + 0.96) / 3
        left = position * (1 - seen)
        return Span(min(start, left + seen * (n + 0.1) / 3), max(end, left + seen * (n + 0.9) / 3))

    def unrest(n: int) -> tuple[float, int, bool]:
        covered = sum(max(0, min(face.end, third(n).end) - max(face.start, third(n).start)) for face in faces)
        return covered, round(4 * _columns(busy, Span(n / 3, (n + 1) / 3)).mean()), n != 1

    calmest = min(range(3), key=unrest)
    behind = _columns(np.asarray(hero), third(calmest))
    white, black = _scrim(behind, "white"), _scrim(behind, "black")
    # With both highlights and shadows, either needs about a half. Then the picture keeps its mood.
    is_white = white < black if abs(white - black) > 0.15 else behind.mean() < 140
    colour: Colour = "white" if is_white else "black"
    scrim = white if is_white else black
    on_phone = _scrim(np.asarray(shrunk(phone, _PIXELS)), colour)
    return TextAdvice(_AREAS[calmest], colour, scrim, on_phone if on_phone > scrim else None)


def _columns(pixels: Pixels, span: Span) -> Pixels:
    return pixels[:, int(span.start * pixels.shape[1]) : math.ceil(span.end * pixels.shape[1])]


def _scrim(pixels: Pixels, text: Colour) -> float:
    """Browsers mix an overlay with sRGB's numbers, not with light."""
    pixels = pixels.reshape(-1, 3)
    under = 0 if text == "white" else 1

    def contrast(some: Pixels, opacity: float) -> NDArray[np.float64]:
        mixed = _LEVELS * (1 - opacity) + under * opacity
        light = np.where(mixed <= 0.04045, mixed / 12.92, ((mixed + 0.055) / 1.055) ** 2.4)
        behind = 0.2126 * light[some[:, 0]] + 0.7152 * light[some[:, 1]] + 0.0722 * light[some[:, 2]] + 0.05
        return np.asarray(1.05 / behind if text == "white" else behind / 0.05)

    specks, few = int(len(pixels) * _SPECKS), len(pixels) // 100
    worst = pixels[np.argpartition(contrast(pixels, 0.4), few)[: few + 1]]
    return next(step / 100 for step in range(101) if (contrast(worst, step / 100) < _CONTRAST).sum() <= specks)
