"""The pipeline's work on pixels. Runs in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.media import mp4, photo, video
from provider_mcp.media.cut import Cut, Rendered
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.look import look_of
from provider_mcp.media.plan import Size
from provider_mcp.store.content import sniff

_STILL_SIDE = 400


def files(
    original: BinaryIO, outputs: Sequence[BinaryIO], is_video: bool, cut: Cut, text: str, xmp: bytes, is_stock: bool
) -> tuple[Rendered, dict[str, str | None]]:
    """What was written; and by ending the look of each crop, with that of a stock original under ""."""
    rendered = video.cut(original, outputs, cut, text, xmp) if is_video else photo.cut(original, outputs, cut, xmp)
    narrowest = {
        file.slot: (file, output) for file, output in reversed(list(zip(rendered.files, outputs, strict=False)))
    }
    looks = {"": look_of(original)} if is_stock else {}
    for slot, (file, output) in narrowest.items():
        if slot in ("main", "phone", "poster"):
            output.flush()
            looks[file.ending] = look_of(output)
    return rendered, looks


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
