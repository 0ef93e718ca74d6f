"""Download tokens: short signed names for one piece of stock."""

import hmac
import re
import time
from typing import NamedTuple

from itsdangerous import BadSignature, TimestampSigner
from itsdangerous.signer import SigningAlgorithm

from provider_mcp.core.errors import Refusal
from provider_mcp.sources.registry import SOURCES
from provider_mcp.store.records import Medium, stock_key

LIFETIME_SECONDS = 3600
SEARCH_TAG_LENGTH = 4
_LETTERS = {(each.marks.provider, kind): letter for each in SOURCES for kind, letter in each.token_letters.items()}
_MEANINGS = {letter: meaning for meaning, letter in _LETTERS.items()}

# An agent copies each token, so the signature is cut to 12 characters. It can only be guessed at by calling
# this server, and 72 bits are far beyond that. A multiple of three bytes has just one spelling in base64.
_SIGNATURE_BYTES = 9
_SHAPE = re.compile(
    rf"[{''.join(_MEANINGS)}][\w-]{{{SEARCH_TAG_LENGTH}}}[0-9a-f]{{1,13}}\.[\w-]{{6}}\.[\w-]{{12}}", re.ASCII
)


class Selection(NamedTuple):
    provider: str
    kind: Medium
    media_id: int
    search_tag: str  # Finds the cached search that offered it, and so its query.

    @property
    def stock_key(self) -> str:
        return stock_key(self.provider, self.kind, self.media_id)


class _Truncated(SigningAlgorithm):
    def get_signature(self, key: bytes, value: bytes) -> bytes:
        return hmac.digest(key, value, "sha256")[:_SIGNATURE_BYTES]


class Selections:
    def __init__(self, key: bytes) -> None:
        # The key is random and has no other use, so nothing is derived from it.
        self._signer = TimestampSigner(key, key_derivation="none", algorithm=_Truncated())

    def sign(self, selection: Selection) -> str:
        letter = _LETTERS[selection.provider, selection.kind]
        return self._signer.sign(f"{letter}{selection.search_tag}{selection.media_id:x}").decode()

    def verify(self, token: str) -> Selection:
        try:
            if not _SHAPE.fullmatch(token):
                raise BadSignature("malformed")
            signed, when = self._signer.unsign(token, return_timestamp=True)
        except BadSignature:
            raise Refusal(
                "This download token is invalid. Copy a downloadToken exactly as a search returned it, or search again."
            ) from None
        # One from the near future was signed before the clock was set back.
        if abs(int(time.time()) - when.timestamp()) > LIFETIME_SECONDS:
            raise Refusal("This download token has expired: tokens last one hour. Repeat the search for a fresh one.")
        payload = signed.decode()
        tag, media_id = payload[1 : 1 + SEARCH_TAG_LENGTH], payload[1 + SEARCH_TAG_LENGTH :]
        return Selection(*_MEANINGS[payload[0]], int(media_id, 16), tag)
