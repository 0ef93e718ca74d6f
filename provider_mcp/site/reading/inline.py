"""Pictures that a text file holds as `data:` URLs. Bundlers put small ones there, and drawing programs whole photos."""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress

_SHORTEST = 1000  # Characters. A shorter one is a spacer or a blurred stand-in.
_LINE_BREAK = rb"&#1[03];"  # As Inkscape writes it.
_SPACE = rb"\s(?![\d.]+[wx]\b)"  # Not the one before a width in a srcset.
_PICTURE = re.compile(rb"data:image/\w++;base64,((?:[A-Za-z0-9+/]++|%b|%b)++)" % (_SPACE, _LINE_BREAK))


def inline_pictures(text: bytes) -> Iterator[bytes]:
    for encoded in dict.fromkeys(_PICTURE.findall(text)):
        if len(encoded) >= _SHORTEST:
            with suppress(binascii.Error):
                yield base64.b64decode(re.sub(_LINE_BREAK, b"", encoded) + b"==")
