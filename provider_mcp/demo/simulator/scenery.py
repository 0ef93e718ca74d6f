"""Paints lake landscapes, so that the simulator needs no one's photographs."""

import math
import random
from itertools import pairwise

from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageOps

# The light, then the colours of the sky's top, the horizon, the sun and the nearest land.
_MOODS = (
    ("at sunset", "#3b3566", "#ffb27a", "#fff1c9", "#1c1530"),
    ("on a clear morning", "#4f9bd1", "#e9f4ee", "#fffdf0", "#123a3c"),
    ("in autumn light", "#d9825b", "#fde7b0", "#fffbe6", "#42201c"),
    ("under the moon", "#0b1437", "#4a6fa5", "#eef3ff", "#060b1e"),
    ("in green summer haze", "#6fb3a8", "#f6f2cf", "#ffffff", "#173626"),
    ("at dawn", "#7a86c2", "#ffd3cb", "#fff7ee", "#2a2547"),
)
SCENES = 2 * len(_MOODS)
_SHORE = 0.7
_RIDGES = 5


def caption(scene: int) -> str:
    return f"A cabin by a mountain lake {_MOODS[scene % len(_MOODS)][0]}"


def _mix(first: str, second: str, share: float) -> str:
    pairs = zip(ImageColor.getrgb(first), ImageColor.getrgb(second), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in pairs)


def _gradient(size: tuple[int, int], top: str, bottom: str) -> Image.Image:
    column = ImageOps.colorize(Image.linear_gradient("L").resize((1, size[1])), top, bottom)
    return column.resize(size, Image.Resampling.NEAREST)


def _ridge(chance: random.Random, roughness: float) -> list[float]:
    heights = [chance.uniform(-1, 1) for _ in range(6)]
    for depth in range(1, 7):
        between = [(a + b) / 2 + chance.uniform(-1, 1) * roughness**depth for a, b in pairwise(heights)]
        heights = [height for pair in zip(heights, between, strict=False) for height in pair] + heights[-1:]
    return heights


def paint(scene: int, size: tuple[int, int], drift: float = 0) -> Image.Image:
    """The same scene at any size. `drift` moves the sun."""
    _, top, horizon, sun, land = _MOODS[scene % len(_MOODS)]
    chance = random.Random(scene + 11)
    fine = 2 if max(size) <= 1500 else 1  # Drawn large and reduced, since polygons have no antialiasing.
    width, height = max(size[0], 16) * fine, max(size[1], 16) * fine
    shore, unit = round(height * _SHORE), min(width, height)
    above = _gradient((width, shore), top, horizon)

    x, y = width * (chance.uniform(0.55, 0.8) - drift), height * chance.uniform(0.2, 0.28)
    halo = unit // 2
    glow = Image.radial_gradient("L").point(lambda d: round(170 * max(0, 1 - d / 180) ** 3)).resize((2 * halo,) * 2)
    above.paste(sun, (round(x - halo), round(y - halo)), glow)
    draw = ImageDraw.Draw(above)
    draw.circle((x, y), unit * 0.045, fill=sun)

    for layer in range(_RIDGES):
        near = layer / (_RIDGES - 1)
        heights = _ridge(chance, 0.5 - 0.1 * near)
        level, reach = height * (0.4 + 0.245 * near), unit * (0.1 - 0.075 * near)
        line = [(width * n / (len(heights) - 1), level - reach * h) for n, h in enumerate(heights)]
        outline = Image.new("L", above.size)
        ImageDraw.Draw(outline).polygon([*line, (width, shore), (0, shore)], fill=255)
        colour = _mix(_mix(horizon, top, 0.55), land, 0.12 + 0.62 * near)
        crest = max(0, round(min(point[1] for point in line)))
        misty = _gradient((width, shore - crest), colour, _mix(colour, horizon, 0.6 - 0.5 * near))
        above.paste(misty, (0, crest), outline.crop((0, crest, width, shore)))
    _shoreline(draw, chance, width, shore, unit, land)

    picture = Image.new("RGB", (width, height))
    picture.paste(above)
    water = (width, height - shore)
    mirrored = ImageOps.flip(above).resize((width // 3, water[1])).filter(ImageFilter.BoxBlur((unit / 900, unit / 500)))
    picture.paste(Image.blend(mirrored.resize(water), _gradient(water, horizon, _mix(top, land, 0.5)), 0.3), (0, shore))
    ripples = ImageDraw.Draw(picture, "RGBA")
    for _ in range(70):
        depth = chance.random()
        left, row = chance.uniform(0, width), shore + water[1] * depth
        ripples.line((left, row, left + unit * (0.03 + 0.12 * depth), row), f"{sun}22", max(1, unit // 500))
    return picture.resize(size, Image.Resampling.BOX)


def _shoreline(draw: ImageDraw.ImageDraw, chance: random.Random, width: int, shore: int, unit: int, land: str) -> None:
    cabin = width * chance.uniform(0.56, 0.68)
    for _ in range(190):
        x = chance.uniform(0, width)
        tall = unit * chance.uniform(0.03, 0.075) * (1 + 1.5 * math.cos(x / width * math.pi) ** 6)
        for tier in range(4):
            base, half = shore - tall * 0.2 * tier, tall * (0.2 - 0.04 * tier)
            draw.polygon([(x - half, base), (x + half, base), (x, base - tall * 0.4)], fill=land)
    draw.rectangle((0, shore - unit * 0.006, width, shore), fill=land)
    floor = shore - unit * 0.006
    for half, tall, colour in (0.06, 0.115, _mix(land, "#000000", 0.35)), (0.042, 0.085, "#ffcb6b"):
        draw.polygon([(cabin - unit * half, floor), (cabin + unit * half, floor), (cabin, floor - unit * tall)], colour)
    for bar in (
        (cabin, floor, cabin, floor - unit * 0.09),
        (cabin - unit * 0.03, floor - unit * 0.034, cabin + unit * 0.03, floor - unit * 0.034),
    ):
        draw.line(bar, land, max(1, unit // 260))
