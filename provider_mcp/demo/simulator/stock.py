"""What the simulated stock providers share. A photo's or video's shape and scene follow from its id."""

import io
from functools import lru_cache

from provider_mcp.demo.simulator import footage, scenery
from provider_mcp.demo.simulator.messages import number

SHAPES = {"landscape": (0, 1, 2, 3, 4, 5, 6), "portrait": (7, 8), "square": (9,)}  # By an id's last digit.


def matches(query: str, orientation: str, ranks: range) -> list[int]:
    """The ids that a search finds at these ranks."""
    digits = SHAPES.get(orientation, range(10))
    first = 100_000 + number(query.lower()) % 200_000 * scenery.SCENES
    return [] if "nothing" in query else [(first + rank) * 10 + digits[rank % len(digits)] for rank in ranks]


def size_of(media_id: int, long: int, short: int) -> tuple[int, int]:
    digit = media_id % 10
    return (long, short) if digit < 7 else (short, long) if digit < 9 else (short, short)


def scene_of(media_id: int) -> int:
    return media_id // 10 % scenery.SCENES


@lru_cache(256)
def picture(scene: int, size: tuple[int, int], moment: int, kind: str) -> bytes:
    output = io.BytesIO()
    scenery.paint(scene, size, drift=moment / 60).save(output, kind, quality=88)
    return output.getvalue()


@lru_cache(32)
def clip(scene: int, width: int, height: int) -> bytes:
    """Three seconds, whatever the API said. Every other one is fragmented, and every third has sound."""
    return footage.mp4(footage.panning(scene, width, height, 75), fragmented=scene % 2 == 1, sound=scene % 3 == 0)
