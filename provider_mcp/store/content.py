"""What a file holds: its digests and its media type."""

import hashlib
import os
import re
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
SVG = "image/svg+xml"
# Also those of originals, logos and icons.
KNOWN_TYPES = MEDIA_TYPES | {
    **dict.fromkeys((".jfif", ".jpe"), "image/jpeg"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "image/heic"),
    **dict.fromkeys((".m4v", ".3gp"), "video/mp4"),
    ".mov": "video/quicktime",
    ".svg": SVG,
    ".ico": "image/vnd.microsoft.icon",
}
# What an item can be made from, by the type that `sniff` gives, with the ending that its original is kept under.
SOURCE_ENDINGS = {
    KNOWN_TYPES[ending]: ending
    for ending in (".jpg", ".png", ".webp", ".avif", ".heic", ".gif", ".svg", ".mp4", ".mov")
}
SOURCE_BYTES = {"photo": 100 * 2**20, "video": 2**30}  # At most.
DOWNLOADABLE = {"photo": (".jpg", ".jpeg", ".png", ".webp"), "video": (".mp4",)}
_EXPORT_IT = {
    "application/pdf": "A PDF or Illustrator file. Export it as SVG or PNG.",
    "application/postscript": "An EPS or Illustrator file. Export it as SVG or PNG.",
    "application/zip": "An archive. Unpack it.",
}
_BLOCK = 256 * 1024
_HEAD, _XML_HEAD = 2048, 64 * 1024
_SVG_START = re.compile(rb"(?:<!--.*?-->|<\?|<!(?!--)|[^<]++)*+<(?:\w+:)?svg[\s>/]", re.DOTALL)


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


def copy(file: BinaryIO, into: BinaryIO) -> None:
    into.writelines(blocks(file))
    into.flush()


def sniff(file: BinaryIO) -> str:
    try:
        import magic
    except ImportError:
        raise Refusal(
            "libmagic is missing. Tell the operator to run: apt-get install libmagic1 (on a Mac: brew install libmagic)"
        ) from None
    head = os.pread(file.fileno(), _HEAD, 0)
    found = magic.from_buffer(head, mime=True)
    if head[4:8] == b"ftyp" and found not in KNOWN_TYPES.values():  # libmagic knows the family by its brands.
        return "image/heic" if found.startswith("image/hei") else "video/mp4" if "image" not in found else found
    return SVG if found.startswith("text/") and _starts_as_svg(file) else found


def _starts_as_svg(file: BinaryIO) -> bool:
    """libmagic misses an SVG behind a long comment or doctype, and one in UTF-16, which CorelDRAW writes."""
    return bool(_SVG_START.match(os.pread(file.fileno(), _XML_HEAD, 0).replace(b"\0", b"")))


def source_type(file: BinaryIO) -> str:
    """The media type of a file that can be an item's source, or a refusal that says why it cannot."""
    if not (size := os.fstat(file.fileno()).st_size):
        raise Refusal("It is empty.")
    media_type = sniff(file)
    family = media_type.partition("/")[0]
    if media_type not in SOURCE_ENDINGS:
        advice = {"image": " Export it as JPEG or PNG.", "video": " Export it as MP4."}.get(family, "")
        raise Refusal(_EXPORT_IT.get(media_type, f"It holds {media_type}.{advice}"))
    if size > (most := SOURCE_BYTES["video" if family == "video" else "photo"]):
        raise Refusal(f"It is over the limit of {most >> 20:,} MiB. Export a smaller one.")
    return media_type
