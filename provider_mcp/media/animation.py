"""Pictures that move: GIF, and animated WebP, PNG and AVIF."""

import struct
from contextlib import suppress
from typing import BinaryIO

from PIL import Image

FORMATS = "GIF", "WEBP", "PNG", "AVIF"
FROZEN = "Its animation is left out."
DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error  # As Pillow reports it.
Image.MAX_IMAGE_PIXELS = None  # Whoever decodes checks the project's own limit first.


def moves(file: BinaryIO) -> bool:
    """Whether it is a picture with several frames. What cannot be read is left for the photo decoder to refuse."""
    file.seek(0)
    with suppress(*DAMAGE):
        return bool(getattr(Image.open(file, formats=FORMATS), "is_animated", False))
    return False
