"""Opens any photo as upright sRGB, within the pixel limit."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, product
from typing import BinaryIO

from PIL import ExifTags, Image, ImageChops, ImageCms, ImageOps, UnidentifiedImageError

from provider_mcp.core.errors import Refusal
from provider_mcp.media.plan import MAX_PIXELS, Size

Image.MAX_IMAGE_PIXELS = None  # The limit is checked here, before any decoding.
_SIDEWAYS = (5, 6, 7, 8)


class Picture:
    """A photo whose header has been read. `size` is its size once upright."""

    def __init__(self, file: BinaryIO) -> None:
        with _corruption_refused():
            self._image = _open(file)
            width, height = self._image.size
            if width * height > MAX_PIXELS:
                raise Refusal(
                    f"The picture is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} million pixels. "
                    "Use a smaller one."
                )
            sideways = self._image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        self.size = Size(height, width) if sideways else Size(width, height)

    def decode(self, scale: float = 1) -> Image.Image:
        """RGB or RGBA pixels, at `scale` or larger: a JPEG can be decoded at a half, a quarter or an eighth."""
        image = self._image
        with _corruption_refused():
            image.draft(None, (int(image.width * scale) + 1, int(image.height * scale) + 1))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            pixels = _to_srgb(image)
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
    with suppress(UnidentifiedImageError):
        return Image.open(file, formats=("JPEG", "PNG", "WEBP", "AVIF", "GIF"))
    from pillow_heif import HeifImageFile  # Few photos need it, and it is slow to load.

    file.seek(0)
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion clips to white.
        image = image.point(lambda value: value / 257).convert("L")
    base = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    if image.mode != base:
        image = image.convert(base)
    if profile:
        # Browsers ignore a profile that is broken or does not fit the pixels, and so does this.
        with suppress(OSError, ImageCms.PyCMSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), base, "RGB")
            if base != "RGB" or _changes_colours(transform):
                image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha and alpha.getextrema()[0] != 255:
        image.putalpha(alpha)
    return image


def _changes_colours(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are sRGB under some name, and converting from one costs more than decoding."""
    levels = 0, 32, 96, 160, 224, 255
    probe = Image.frombytes("RGB", (len(levels) ** 3, 1), bytes(chain(*product(levels, repeat=3))))
    return max(ImageChops.difference(probe, transform.apply(probe)).tobytes()) > 2


@contextmanager
def _corruption_refused() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal("The picture is cut off or corrupt. Get it again, or use another.") from None
