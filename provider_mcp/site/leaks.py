"""Finds provider keys in a site's files."""

import re
from collections.abc import Iterable

from provider_mcp.core.redaction import Redactor

OVERLAP = 1024  # More than any match with its context, for files that are read in blocks.
_GOOGLE_KEY = re.compile(rb"AIza[\w-]{35}")
# Browser keys are public by design. The server's own key is a leak even there.
_BROWSER_USE = re.compile(rb"maps/(embed/v1|api/js|api/staticmap)[^\s\"'<>]*$")
_TELLTALES = (
    re.compile(rb"api\.klipy\.com/(api/v1/|v2/\w+\?[^\s\"']{0,200}key=)[A-Za-z0-9_-]{16}"),
    re.compile(rb"_API_KEY(?:(?<=PEXELS_API_KEY)|(?<=KLIPY_API_KEY))[\"']?\s{0,9}[=:]\s{0,9}[\"']?[A-Za-z0-9]{24}"),
)


class KeyFinder:
    def __init__(self, keys: Iterable[str]) -> None:
        self._own = [spelling.encode() for spelling in Redactor(keys).spellings]

    def found_in(self, data: bytes) -> bool:
        if any(key in data for key in self._own) or any(sign.search(data) for sign in _TELLTALES):
            return True
        for match in _GOOGLE_KEY.finditer(data):
            before = data[max(0, match.start() - 500) : match.start()]
            firebase = b"authDomain" in before + data[match.end() : match.end() + 300]
            if not firebase and not _BROWSER_USE.search(before):
                return True
        return False
