"""What a worker finds out about one of the owner's files."""

from dataclasses import dataclass

from provider_mcp.media.plan import Size


@dataclass(frozen=True)
class Facts:
    digest: str
    size: Size
    still: bytes  # A small JPEG, for a sheet.
    is_vector: bool = False
    is_blurry: bool = False
    miniature: bytes | None = None  # A square JPEG to know a resized copy by. None for what moves.


@dataclass(frozen=True)
class Unusable:
    reason: str  # Why it cannot be a source.
