"""Keeps provider keys out of everything that leaves the process."""

import re
from collections.abc import Iterable
from urllib.parse import quote

MASK = "[redacted]"
# Anything shorter is a placeholder, and masking it would mangle ordinary words.
SHORTEST_KEY = 8


class Redactor:
    def __init__(self, keys: Iterable[str]) -> None:
        spellings = set()
        for key in keys:
            if len(key) >= SHORTEST_KEY:
                encoded = quote(key, safe="")
                lower_hex = re.sub("%..", lambda escape: escape[0].lower(), encoded)
                spellings |= {key, encoded, lower_hex, quote(key), key.replace("/", r"\/")}
        self.spellings = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, MASK)
        return text

    def body(self, body: bytes) -> bytes:
        for spelling in self.spellings:
            body = body.replace(spelling.encode(), MASK.encode())
        return body
