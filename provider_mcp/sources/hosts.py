"""Fetches files from a source's media hosts. No key is ever sent to them."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import BinaryIO

import httpx

from provider_mcp.core.concurrency import Progress, no_progress
from provider_mcp.core.errors import Refusal, TooLarge
from provider_mcp.core.settings import MIB
from provider_mcp.core.text import clean, megabytes
from provider_mcp.providers.http import CONNECTIONS, Failing, Network, Redirected, Upstream
from provider_mcp.sources.source import File, Source

MAX_REDIRECTS = 3
DOWNLOAD_SECONDS = 45.0  # One file, with its retries. The wait for a turn is for the caller to bound.
VIDEO_TRANSFERS = 4  # The most at once. On a fast link uvloop buffers up to 8 MB for each.


class MediaHosts:
    def __init__(self, source: Source, network: Network) -> None:
        self._hosts, self._title = source.media_hosts, source.marks.title
        self._whose = self._title + ("'" if self._title.endswith("s") else "'s")
        # One for each host, so that a pause at one does not stop the others.
        self._upstreams = {host: Upstream(f"{self._whose} media host", network, key=host) for host in self._hosts}
        self._turns = asyncio.Semaphore(CONNECTIONS)
        self._video_turns = asyncio.Semaphore(VIDEO_TRANSFERS)

    async def fetch(self, files: Sequence[File], into: BinaryIO, cap: int, progress: Progress = no_progress) -> File:
        """Writes the first of `files` that fits within `cap`, and says which that was."""
        video_turn = self._video_turns if files[0].media_type == "video/mp4" else nullcontext()
        try:
            async with video_turn, self._turns, asyncio.timeout(DOWNLOAD_SECONDS):
                for file in files:
                    with suppress(TooLarge):
                        await self._upstream(file.url).retrying(partial(self._follow, file, into, cap, progress))
                        return file
        except TimeoutError:
            raise Refusal(
                f"{self._whose} media host timed out: no whole file in {DOWNLOAD_SECONDS:g} seconds. "
                "Try again with fewer or smaller files at once."
            ) from None
        raise Refusal(
            f"{self._whose} file is too large: over the limit of {megabytes(cap)}. "
            "Ask for a narrower one or pick another."
        )

    def is_paused(self, url: str) -> bool:
        return self._upstream(url).standing.pause is not None

    def _upstream(self, url: str) -> Upstream:
        return self._upstreams[httpx.URL(url).host]

    async def _follow(self, file: File, into: BinaryIO, cap: int, progress: Progress) -> None:
        url = file.url
        for _ in range(MAX_REDIRECTS + 1):
            try:
                # An image host may pick the format by Accept, whatever the extension.
                async with self._upstream(url).open(url, {"Accept": file.media_type}) as response:
                    return await self._save(response, into, cap, progress)
            except Redirected as redirect:
                url = self._allowed(url, redirect.location)
        raise Refusal(f"{self._whose} media host redirected more than {MAX_REDIRECTS} times. Pick other media.")

    async def _save(self, response: httpx.Response, into: BinaryIO, cap: int, progress: Progress) -> None:
        if response.status_code in (401, 403):
            raise Failing(
                f"{self._whose} media host has blocked this server (HTTP {response.status_code}), so other files "
                "will fail too. Tell the operator to run: provider-mcp doctor --live"
            )
        if response.status_code != 200:
            raise Refusal(
                f"{self._whose} media host answered HTTP {response.status_code}: the file may have been removed. "
                "Search again and pick another."
            )
        into.seek(0)
        into.truncate()
        total = int(response.headers.get("content-length", 0)) or None
        written = reported = 0
        async for chunk in self._upstreams[response.url.host].chunks(response, cap):
            written += into.write(chunk)
            if written - reported >= MIB or written == total:
                reported = written
                await progress(written, total, "Downloading")
        into.flush()

    def _allowed(self, base: str, location: str) -> str:
        where = "a malformed address"
        with suppress(httpx.InvalidURL, ValueError):
            url = httpx.URL(base).join(location)
            if url.scheme == "https" and url.host in self._hosts and not (url.port or url.userinfo):
                return str(url)
            where = clean(f"{url.scheme}://{url.netloc.decode()}", 80)
        raise Refusal(
            f"The download was redirected to {where}, which is not a {self._title} media host. Pick other media."
        )
