"""Finds provider keys in a site's files, without being given the keys."""

import base64
import binascii
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from provider_mcp.core.redaction import Redactor

OVERLAP = 4096  # More than any match with its context, for files that are read in blocks.
_START_BYTES = 4
_GOOGLE_KEY = re.compile(rb"AIza[\w-]{35}(?![\w-])")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]*")
# Browser keys are public by design. The server's own key is a leak even there.
_BROWSER_URL = re.compile(rb"maps/(embed/v1|api/js|api/staticmap|api/streetview)[^\s\"'<>]*$")
_BROWSER_CONFIG = re.compile(rb"authDomain|messagingSenderId|googleMapsApiKey|importLibrary|gmpx-api-loader")
_KLIPY_URL = re.compile(rb"api\.klipy\.com/(api/v1/|v2/\w+\?[^\s\"']{0,200}key=)[A-Za-z0-9_-]{16}")
_ASSIGNED = re.compile(rb"_API_KEY[\"']?\s{0,9}[=:]\s{0,9}[\"']?(\d{1,12}-)?[A-Za-z0-9]{24}")
_INLINE = re.compile(rb";base64,([A-Za-z0-9+/]++)")
_TEXT_TYPE = re.compile(rb"data:(text/|[\w/.+-]*(json|xml|script))[\w/.+;=-]*$")
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY-----(?:\s|\\[nr])++(?:Proc-Type|[A-Za-z0-9+/]{60})")
_NPM_TOKEN = re.compile(rb":_authToken=[\w-]{20}")


def holds_a_secret(data: bytes) -> bool:
    """A private key counts only with its body, since libraries hold its first line too."""
    return bool(_PRIVATE_KEY.search(data) or _NPM_TOKEN.search(data))


class Fingerprint(NamedTuple):
    """Enough to know one spelling of a key on sight, and too little to use it."""

    start: bytes
    length: int
    sha256: bytes

    def is_in(self, data: bytes) -> bool:
        at = -1
        while (at := data.find(self.start, at + 1)) >= 0:
            if hashlib.sha256(data[at : at + self.length]).digest() == self.sha256:
                return True
        return False


class KeyFinder:
    """Made in the server and sent to a worker. `variables` are the names under which keys are set."""

    def __init__(self, keys: Iterable[str], variables: Iterable[str]) -> None:
        spellings = (spelling.encode() for spelling in Redactor(keys).spellings)
        self._own = [Fingerprint(each[:_START_BYTES], len(each), hashlib.sha256(each).digest()) for each in spellings]
        self._prefixes = tuple(name.removesuffix("_API_KEY").encode() for name in variables)

    def found_in(self, data: bytes) -> bool:
        return (
            any(key.is_in(data) for key in self._own)
            or bool(_KLIPY_URL.search(data))
            or any(data.endswith(self._prefixes, 0, found.start()) for found in _ASSIGNED.finditer(data))
            or any(_is_secret(data, *found.span()) for found in _GOOGLE_KEY.finditer(data))
            or any(map(self.found_in, _inline_texts(data)))
        )


def _is_secret(data: bytes, start: int, end: int) -> bool:
    before, after = data[max(0, start - 500) : start], data[end : end + 300]
    is_inside_base64 = sum(len(run[0]) for side in (before[::-1], after) if (run := _BASE64.match(side))) >= 20
    return not (is_inside_base64 or _BROWSER_URL.search(before) or _BROWSER_CONFIG.search(before + after))


def _inline_texts(data: bytes) -> Iterator[bytes]:
    """The text in base64 `data:` URLs, such as source maps."""
    for found in _INLINE.finditer(data):
        if _TEXT_TYPE.search(data[max(0, found.start() - 100) : found.start()]):
            with suppress(binascii.Error):
                yield base64.b64decode(found[1] + b"==")
