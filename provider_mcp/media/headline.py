"""Where a headline reads best on a hero, in which colour, and over which overlay."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from provider_mcp.media.cut import Area, Focus, TextAdvice
from provider_mcp.media.decode import pixel_edges
from provider_mcp.media.plan import Box, Span, overlap
from provider_mcp.media.subject import Subject, detail, shrunk

Colour = Literal["white", "black"]
Pixels = NDArray[np.uint8]
_ALL, _FIRST, _SECOND, _LAST = Span(0, 1), Span(0.02, 0.3), Span(0.36, 0.64), Span(0.7, 0.98)  # Text keeps a margin.
_AREAS: dict[Area, Box] = {  # Of two that are as good, the earlier is advised.
    "center": (_SECOND, _ALL),
    "left": (_FIRST, _ALL),
    "right": (_LAST, _ALL),
    "bottom": (_ALL, _LAST),
    "top": (_ALL, _FIRST),
}
_BANDS: tuple[Area, ...] = "bottom", "top"
_DIRECTIONS: dict[Area, str] = {"left": "90deg,", "right": "270deg,", "bottom": "0deg,", "top": ""}
_CONTRAST = 4.6  # WCAG's 4.5, and a little for what encoding and scaling change.
_SPECKS = 0.0002  # The share of an area's pixels that may be lighter or darker than what is allowed for.
_PIXELS = 700_000
# The narrowest and the widest box that a hero is expected to cover, as width over height.
_DESKTOP, _PHONE = (1.44, 2.2), (0.46, 1.0)
_LEVELS = np.linspace(0, 1, 256)


class Scene(NamedTuple):
    """One crop of a hero: a photo, or some frames of a clip."""

    images: Sequence[Image.Image]
    faces: Sequence[Box]


def advice(wide: Scene, phone: Scene, position: Focus) -> TextAdvice:
    desktop_view, phone_view = _View(wide, position, _DESKTOP), _View(phone, position, _PHONE)
    area, phone_area = desktop_view.best(list(_AREAS)), phone_view.best(_BANDS)
    behind = desktop_view.behind(area)
    white, black = _scrim(behind, "white"), _scrim(behind, "black")
    # With both highlights and shadows, either needs about a half. Then the picture keeps its mood.
    is_white = white < black if abs(white - black) > 0.15 else behind.mean() < 140
    colour: Colour = "white" if is_white else "black"
    scrim, anywhere = white if is_white else black, _scrim(phone_view.pixels, colour)
    return TextAdvice(
        area,
        colour,
        scrim,
        phone_scrim=anywhere if anywhere > scrim else None,
        overlay=_overlay(area, colour, scrim),
        phone_area=phone_area,
        phone_overlay=_overlay(phone_area, colour, _scrim(phone_view.behind(phone_area), colour)),
    )


def clip_advice(frames: Sequence[Image.Image], position: Focus) -> TextAdvice:
    """Holds for each of `frames`, which have one size."""
    scene = Scene(frames, [face.box for face in Subject(*frames, closely=False).faces])
    return advice(scene, scene, position)


class _View:
    """A scene on one kind of screen, which it covers."""

    def __init__(self, scene: Scene, position: Focus, shapes: tuple[float, float]) -> None:
        images = [shrunk(image, _PIXELS) for image in scene.images]
        self.pixels = np.stack([np.asarray(image) for image in images])
        self._detail = np.stack([np.asarray(detail(image)) for image in images])
        self._faces = scene.faces
        aspect = images[0].width / images[0].height
        shares = min(1, shapes[0] / aspect), min(1, aspect / shapes[1])
        self._least_seen = [
            Span(at * (1 - share), at * (1 - share) + share) for at, share in zip(position, shares, strict=True)
        ]

    def best(self, areas: Sequence[Area]) -> Area:
        """The one that covers the least of any face, and of those the calmest. A side is preferred to a band."""

        def unrest(area: Area) -> tuple[float, bool, int]:
            covered = sum(overlap(face, self._reach(area)) for face in self._faces)
            return round(covered, 1), area in _BANDS, round(4 * _inside(self._detail, _AREAS[area]).mean())

        return min(areas, key=unrest)

    def behind(self, area: Area) -> Pixels:
        return _inside(self.pixels, self._reach(area))

    def _reach(self, area: Area) -> Box:
        """All of the picture that can lie under that area of the screen, however much the screen cuts off."""
        across, down = (
            Span(min(span.start, seen.part(span).start), max(span.end, seen.part(span).end))
            for span, seen in zip(_AREAS[area], self._least_seen, strict=True)
        )
        return across, down


def _inside(frames: Pixels, box: Box) -> Pixels:
    left, top, right, bottom = pixel_edges(box, (frames.shape[2], frames.shape[1]))
    return frames[:, top:bottom, left:right]


def _overlay(area: Area, text: Colour, scrim: float) -> str:
    """A CSS background that has the scrim's strength on the area, and fades out beyond it."""
    if not scrim:
        return "none"
    ground = "#000" if text == "white" else "#fff"
    full, clear = f"{ground}{math.ceil(scrim * 15):x}", f"{ground}0"
    if area == "center":  # A band from top to bottom would show as a stripe.
        return f"radial-gradient({full} 43%,{clear} 85%)"
    return f"linear-gradient({_DIRECTIONS[area]}{full} 33%,{clear} 65%)"


def _scrim(frames: Pixels, text: Colour) -> float:
    """The least opacity that gives the contrast in each frame."""
    return max(_scrim_of(frame.reshape(-1, 3), text) for frame in frames)


def _scrim_of(pixels: Pixels, text: Colour) -> float:
    """Browsers mix an overlay with sRGB's numbers, not with light."""
    under = 0 if text == "white" else 1

    def contrast(some: Pixels, opacity: float) -> NDArray[np.float64]:
        mixed = _LEVELS * (1 - opacity) + under * opacity
        light = np.where(mixed <= 0.04045, mixed / 12.92, ((mixed + 0.055) / 1.055) ** 2.4)
        behind = 0.2126 * light[some[:, 0]] + 0.7152 * light[some[:, 1]] + 0.0722 * light[some[:, 2]] + 0.05
        return np.asarray(1.05 / behind if text == "white" else behind / 0.05)

    specks, few = int(len(pixels) * _SPECKS), len(pixels) // 100
    worst = pixels[np.argpartition(contrast(pixels, 0.4), few)[: few + 1]]
    return next(step / 100 for step in range(101) if (contrast(worst, step / 100) < _CONTRAST).sum() <= specks)
