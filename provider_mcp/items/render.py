"""The pipeline's work on pixels. Runs in a worker."""

from collections.abc import Sequence
from typing import BinaryIO

from provider_mcp.media import photo, video
from provider_mcp.media.cut import Cut, Rendered
from provider_mcp.media.look import look_of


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
