"""Pexels' media hosts: which file to ask for, and fetching it. No key is ever sent to them."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import BinaryIO, NamedTuple

import httpx

from provider_mcp.core.concurrency import Progress, no_progress
from provider_mcp.core.errors import Refusal, TooLarge
from provider_mcp.core.settings import MIB
from provider_mcp.core.text import clean, megabytes
from provider_mcp.providers.http import Network, Redirected, Upstream
from provider_mcp.sources.pexels import Photo, Video, VideoFile

HOSTS = ("images.pexels.com", "videos.pexels.com")
MAX_REDIRECTS = 3
DOWNLOAD_SECONDS = 45.0  # One file, with its wait for a connection and its retries.
VIDEO_TRANSFERS = 4  # At once. On a fast link uvloop buffers up to 8 MB for each.
_FORMATS = {"image/jpeg": "jpg", "image/png": "png", "image/webp": "webp"}


class Source(NamedTuple):
    url: str
    media_type: str


def scaled(url: str, width: int, media_type: str = "image/jpeg") -> Source:
    """The picture at `url`, `width` wide. The named sizes would make a portrait far narrower."""
    return Source(f"{url.partition('?')[0]}?auto=compress&cs=tinysrgb&w={width}&fm={_FORMATS[media_type]}", media_type)


def photo_source(photo: Photo, width: int, media_type: str) -> Source:
    return scaled(photo.src.original, min(width, photo.width), media_type)


def files_within(video: Video, cap: int) -> list[VideoFile]:
    """The files not known to pass `cap`, widest first."""
    files = [file for file in video.video_files if (file.size or 0) <= cap]
    if not files:
        raise Refusal(f"Every file of this video is over the limit of {megabytes(cap)}. Pick a shorter one.")
    return sorted(files, key=lambda file: (-file.width, file.size or 0))


def video_sources(video: Video, width: int, cap: int) -> list[Source]:
    files = files_within(video, cap)
    if files[-1].width > width:
        raise Refusal(f"This video has no file as narrow as that. Set max_width to {files[-1].width} or more.")
    sources = []
    for file in files:
        if file.width <= width:
            sources.append(Source(file.link, "video/mp4"))
            if file.size:  # Known to fit, so nothing narrower is needed.
                break
    return sources


class PexelsMedia:
    def __init__(self, network: Network) -> None:
        self._upstream = Upstream("Pexels' media host", network)
        self._video_turns = asyncio.Semaphore(VIDEO_TRANSFERS)

    async def fetch(
        self, sources: Sequence[Source], into: BinaryIO, cap: int, progress: Progress = no_progress
    ) -> Source:
        """Writes the first of `sources` that fits within `cap`, and says which that was."""
        turn = self._video_turns if sources[0].media_type == "video/mp4" else nullcontext()
        try:
            async with asyncio.timeout(DOWNLOAD_SECONDS), turn:
                for source in sources:
                    with suppress(TooLarge):
                        await self._upstream.retrying(partial(self._follow, source, into, cap, progress))
                        return source
        except TimeoutError:
            raise Refusal(
                f"Pexels' media host timed out: no whole file in {DOWNLOAD_SECONDS:g} seconds. "
                "Try again with fewer or smaller files at once."
            ) from None
        raise Refusal(
            f"Pexels' file is too large: over the limit of {megabytes(cap)}. Ask for a narrower one or pick another."
        )

    async def _follow(self, source: Source, into: BinaryIO, cap: int, progress: Progress) -> None:
        url = source.url
        for _ in range(MAX_REDIRECTS + 1):
            try:
                # The image host picks the format by Accept, whatever the extension.
                async with self._upstream.open(url, {"Accept": source.media_type}) as response:
                    return await self._save(response, into, cap, progress)
            except Redirected as redirect:
                url = _allowed(url, redirect.location)
        raise Refusal(f"Pexels' media host redirected more than {MAX_REDIRECTS} times. Pick other media.")

    async def _save(self, response: httpx.Response, into: BinaryIO, cap: int, progress: Progress) -> None:
        if response.status_code != 200:
            raise Refusal(
                f"Pexels' media host answered HTTP {response.status_code}: the file may have been removed. "
                "Search again and pick another."
            )
        into.seek(0)
        into.truncate()
        total = int(response.headers.get("content-length", 0)) or None
        written = reported = 0
        async for chunk in self._upstream.chunks(response, cap):
            written += into.write(chunk)
            if written - reported >= MIB or written == total:
                reported = written
                await progress(written, total, "Downloading")
        into.flush()


def _allowed(base: str, location: str) -> str:
    where = "a malformed address"
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(base).join(location)
        if url.scheme == "https" and url.host in HOSTS and not (url.port or url.userinfo):
            return str(url)
        where = clean(f"{url.scheme}://{url.netloc.decode()}", 80)
    raise Refusal(f"The download was redirected to {where}, which is not a Pexels media host. Pick other media.")
