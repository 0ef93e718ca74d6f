"""Opens any photo as upright sRGB with no metadata, within the pixel limit."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from PIL import ExifTags, Image, UnidentifiedImageError

from provider_mcp.core.errors import Refusal
from provider_mcp.media import srgb
from provider_mcp.media.plan import MAX_PIXELS, Size

Image.MAX_IMAGE_PIXELS = None  # The limit is checked here, before any decoding.
_MOST_BOXES = 1000
_UPRIGHT = {  # By EXIF's orientation. From 5 on, width and height change places.
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Picture:
    """A photo whose header has been read. `size` is its size once upright."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        with _corruption_refused():
            self._image = _open(file)
            width, height = self._image.size
            if width * height > MAX_PIXELS:
                raise Refusal(
                    f"The picture is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} million pixels. "
                    "Use a smaller one."
                )
            self._orientation = _orientation(self._image)
        self.size = Size(height, width) if self._orientation >= 5 else Size(width, height)
        self.is_lossless = self._image.format in ("PNG", "GIF", "WEBP")  # As far as its format tells.

    def decode(self, scale: float = 1) -> Image.Image:
        """RGB or RGBA pixels, at `scale` or larger. At 0 they are the fewest for which the whole file is read."""
        image = self._image
        width, height = int(image.width * scale) + 1, int(image.height * scale) + 1
        with _corruption_refused():
            if scale or image.format != "HEIF":  # Its draft is a thumbnail.
                image.draft(None, (width, height))
            image.load()
            pixels = srgb.plain(image)
            # Each later step makes a copy, so they get no more pixels than are wanted.
            if (factor := min(image.width // width, image.height // height, 16)) > 1:
                pixels = pixels.reduce(factor)
            pixels = srgb.converted(pixels, image.info.get("icc_profile"), srgb.code_points(image, self._file))
        if self._orientation in _UPRIGHT:
            pixels = pixels.transpose(_UPRIGHT[self._orientation])
        if pixels is image:  # The file's reader still needs that image's `info`.
            pixels = image.copy()
        pixels.info = {}
        return pixels


def measure(file: BinaryIO) -> Size:
    """The size of a photo that decodes to its end."""
    picture = Picture(file)
    picture.decode(scale=0)
    return picture.size


def flattened(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _open(file: BinaryIO) -> Image.Image:
    file.seek(0)
    # Pillow's AVIF reader takes up any HEIF file that does not name its codec first, and then fails on it.
    with suppress(UnidentifiedImageError, RuntimeError):
        return Image.open(file, formats=("JPEG", "PNG", "WEBP", "AVIF", "GIF"))
    from pillow_heif import HeifImageFile  # Few photos need it, and it is slow to load.

    if not _has_all_its_data(file):
        raise EOFError  # libheif would leave the missing tiles blank.
    file.seek(0)
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def _has_all_its_data(heif: BinaryIO) -> bool:
    """Whether it has `mdat` boxes, and they are whole. Phones append other things, which do not matter."""
    length, position, found = heif.seek(0, os.SEEK_END), 0, False
    for _ in range(_MOST_BOXES):
        heif.seek(min(position, length))
        size, kind, long_size = struct.unpack(">I4sQ", heif.read(16).ljust(16, b"\0"))
        position += long_size if size == 1 else size
        if kind == b"mdat":
            found = position <= length
        if not size:
            break
    return found


def _orientation(image: Image.Image) -> int:
    """Browsers show a picture whose EXIF is broken as it is stored."""
    with suppress(SyntaxError, struct.error):
        # Not PNG's own method, which decodes the picture to look behind it. Browsers do not look there.
        if (orientation := Image.Image.getexif(image).get(ExifTags.Base.Orientation)) in _UPRIGHT:
            return int(orientation)
    return 1


@contextmanager
def _corruption_refused() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal("The picture is cut off or corrupt. Get it again, or use another.") from None
