"""Steps that every job on a selection shares."""

from collections.abc import Sequence
from typing import BinaryIO

from provider_mcp.core.concurrency import Progress, in_thread, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.sources.pexels import Photo, Video
from provider_mcp.sources.pexels_media import Source
from provider_mcp.store import content
from provider_mcp.store.records import PEXELS_LICENSE, Named, Origin, Record
from provider_mcp.tools.services import Services


def byte_cap(services: Services, media: Photo | Video) -> int:
    settings = services.settings
    return settings.max_photo_bytes if isinstance(media, Photo) else settings.max_video_bytes


def origin_of(media: Photo | Video, query: str, source: Source) -> Origin:
    return Origin(
        provider="pexels",
        kind=media.kind,
        media_id=media.id,
        query=query,
        page_url=media.url,
        source_url=source.url,
        creator=Named(name=media.creator.name, url=media.creator.url),
        attribution_text=media.attribution,
        license=PEXELS_LICENSE,
    )


def is_of(record: Record, media: Photo | Video) -> bool:
    return (record.provider, record.kind, record.media_id) == ("pexels", media.kind, media.id)


async def fetch(
    services: Services,
    media: Photo | Video,
    sources: Sequence[Source],
    into: BinaryIO,
    progress: Progress = no_progress,
) -> tuple[Source, str]:
    """The source that was fetched, and the media type that its bytes really have."""
    source = await services.pexels_media.fetch(sources, into, byte_cap(services, media), progress)
    if not into.tell():
        raise Refusal("Pexels sent an empty file. Try again, or pick another.")
    found = await in_thread(content.sniff, into)
    if found not in (("video/mp4",) if isinstance(media, Video) else ("image/jpeg", "image/png", "image/webp")):
        raise Refusal(f"Pexels sent {found}, which is the wrong type for a {media.kind}. Try again, or pick another.")
    return source, found
