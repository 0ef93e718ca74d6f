"""Pictures that a text file holds as `data:` URLs. Bundlers put small ones there, and drawing programs whole photos."""

import base64
import re
import string
from collections.abc import Iterator

_SHORTEST = 1000  # Characters. A shorter one is a spacer or a blurred stand-in.
# How XML, JSON and URLs may write the characters of base64.
_ESCAPES = {
    **dict.fromkeys((b"&#10;", b"&#13;", b"&#xA;", b"&#xD;", b"&#xa;", b"&#xd;", rb"\n", rb"\r", b"%0A"), b"\n"),
    **dict.fromkeys((b"&#43;", b"&#x2B;", rb"\u002B", b"%2B"), b"+"),
    **dict.fromkeys((b"&#x2F;", rb"\/", rb"\u002F", b"%2F"), b"/"),
}
_ESCAPE = b"|".join(map(re.escape, _ESCAPES))
_TYPE = rb"""(?i:(?:image|application\\?/octet-stream)[^,"'<>\s]{0,200};base64)"""
_DATA_URL = re.compile(rb"data:%b,((?:[A-Za-z0-9+/\s]++|%b)++)" % (_TYPE, _ESCAPE))


def inline_pictures(text: bytes) -> Iterator[bytes]:
    """Also those inside an inline SVG. A URL that states no type may turn out to hold something else."""
    for encoded in dict.fromkeys(each for each in _DATA_URL.findall(text) if len(each) >= _SHORTEST):
        picture = _decoded(encoded)
        yield picture
        yield from inline_pictures(picture)


def _decoded(encoded: bytes) -> bytes:
    first_line, *_ = encoded.split(maxsplit=1) or [b""]
    if len(first_line) >= _SHORTEST:  # It is not wrapped, so what follows a space is other text.
        encoded = first_line
    for escape, character in _ESCAPES.items():
        encoded = encoded.replace(escape, character)
    encoded = encoded.translate(None, string.whitespace.encode())
    if len(encoded) % 4 == 1:  # A lone last character is no part of it.
        encoded = encoded[:-1]
    return base64.b64decode(encoded + b"==")
