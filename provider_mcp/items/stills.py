"""The sizes and small pictures of the owner's files. Runs in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.media import mp4, video
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Size
from provider_mcp.store.content import sniff

_STILL_SIDE = 400


def sizes(media: Sequence[BinaryIO]) -> list[Size | None]:
    """From the header of each. None for one that cannot be read."""
    return list(map(_size, media))


def still(file: BinaryIO, output: BinaryIO) -> None:
    """A small picture of it, for a sheet."""
    if _is_video(file):
        image = video.first_picture(file)
    else:
        picture = Picture(file)
        image = picture.decode(scale=min(1, _STILL_SIDE / max(picture.size)))
    image.thumbnail((_STILL_SIDE, _STILL_SIDE))
    flattened(image).save(output, "JPEG", quality=90)


def _size(file: BinaryIO) -> Size | None:
    with suppress(Refusal):
        return mp4.measure(file) if _is_video(file) else Picture(file).size
    return None


def _is_video(file: BinaryIO) -> bool:
    return sniff(file).startswith("video")
