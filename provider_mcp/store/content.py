"""What a file holds: its digests and its media type."""

import hashlib
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from blake3 import blake3

from provider_mcp.core.errors import Refusal

MEDIA_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".mp4": "video/mp4",
    ".webm": "video/webm",
}
KNOWN_TYPES = MEDIA_TYPES | {".heic": "image/heic", ".mov": "video/quicktime"}  # Also those of originals.
DOWNLOADABLE = {"photo": (".jpg", ".jpeg", ".png", ".webp"), "video": (".mp4",)}
_BLOCK = 256 * 1024
_HEAD = 2048


class Digests(NamedTuple):
    size: int
    blake3: str
    sha256: str


def extension(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def blocks(file: BinaryIO) -> Iterator[bytes]:
    offset = 0
    while block := os.pread(file.fileno(), _BLOCK, offset):
        offset += len(block)
        yield block


def digests(file: BinaryIO) -> Digests:
    size, fast, sha = 0, blake3(), hashlib.sha256()
    for block in blocks(file):
        size += len(block)
        fast.update(block)
        sha.update(block)
    return Digests(size, fast.hexdigest(), sha.hexdigest())


def fast_digest(file: BinaryIO) -> str:
    digest = blake3()
    for block in blocks(file):
        digest.update(block)
    return digest.hexdigest()


def sniff(file: BinaryIO) -> str:
    try:
        import magic
    except ImportError:
        raise Refusal("libmagic is missing. Tell the operator to run: apt-get install libmagic1") from None
    head = os.pread(file.fileno(), _HEAD, 0)
    found = magic.from_buffer(head, mime=True)
    if head[4:8] == b"ftyp" and found not in KNOWN_TYPES.values():  # libmagic knows the family by its brands.
        return "image/heic" if found.startswith("image/hei") else "video/mp4" if "image" not in found else found
    return found
