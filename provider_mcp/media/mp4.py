"""Checks that an MP4 or MOV is whole, and reads its size, from the box structure alone. Nothing is decoded."""

import os
import struct
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.media.plan import Size

MAX_BOXES = 100_000
_VITAL = (b"moov", b"trak", b"tkhd", b"moof", b"mdat", b"mfra")
CORRUPT = "The video is cut off or corrupt. Get a whole copy of it and try again, or use another."
NO_PICTURE = "The file holds no video, at most sound. Use a clip with a picture."


def measure(file: BinaryIO) -> Size:
    """Fragmented files state a duration of 0, so the duration proves nothing and is not read."""
    fd = file.fileno()
    try:
        top = list(islice(_boxes(fd, 0, os.fstat(fd).st_size), MAX_BOXES))
        payloads = [kind for kind, start, end in top if kind in (b"moof", b"mdat") and end > start]
        if len(top) < MAX_BOXES and payloads[-1:] == [b"mdat"]:
            for movie in [(start, end) for kind, start, end in top if kind == b"moov"][:1]:
                for track in _children(fd, movie, b"trak"):
                    for _, end in _children(fd, track, b"tkhd"):
                        # The header ends with a 3x3 matrix, then the size in 16.16 fixed point.
                        scale_x, width, height = struct.unpack(">i32xH2xH2x", os.pread(fd, 44, end - 44))
                        if width and height:
                            return Size(width, height) if scale_x else Size(height, width)
                raise Refusal(NO_PICTURE)
    except struct.error, ValueError:
        pass
    raise Refusal(CORRUPT)


def _children(fd: int, parent: tuple[int, int], wanted: bytes) -> Iterator[tuple[int, int]]:
    return ((start, end) for kind, start, end in islice(_boxes(fd, *parent), 100) if kind == wanted)


def _boxes(fd: int, position: int, limit: int) -> Iterator[tuple[bytes, int, int]]:
    while position < limit:
        head = os.pread(fd, 16, position).ljust(16, b"\0")
        size, kind = struct.unpack_from(">I4s", head)
        header = 8
        if size == 1:
            (size,), header = struct.unpack_from(">Q", head, 8), 16
        end = position + size if size else limit
        if not position + header <= end <= limit:
            if kind in _VITAL:
                raise ValueError("a box runs past its parent")
            return  # Some cameras leave padding or notes of their own at the end.
        yield kind, position + header, end
        position = end
