"""Keeps up with OpenClaw's config in the background, so that no request waits for its command line."""

import asyncio
import logging
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from entrypoint.openclaw import OpenClaw
from entrypoint.policy import Policy
from provider_mcp.core.errors import Refusal

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
# A read can also fail for a passing reason, such as a full disk.
RETRY_SECONDS = 60
INCLUDE = re.compile(r"""\$include["']?\s*:\s*(\[[^\]]*\]|"[^"]*"|'[^']*')""")


def _texts(config: Path) -> dict[str, str]:
    """Of the config and the files that it includes, as far as they can be read."""
    texts: dict[str, str] = {}
    files = [config]
    for file in files:
        with suppress(OSError, ValueError):
            if (real := os.path.realpath(file)) not in texts:
                texts[real] = file.read_text(errors="replace")
                names = re.findall(r"""["']([^"']+)["']""", " ".join(INCLUDE.findall(texts[real])))
                files.extend(file.parent / name for name in names)
    return texts


class ConfigWatch:
    def __init__(self, openclaw: OpenClaw) -> None:
        # The last valid one, since a running gateway ignores an invalid edit too.
        self.policy: Policy | None = None
        self.unreadable = False
        self._openclaw = openclaw
        self._seen: dict[str, str] | None = None
        self._retry_at = 0.0

    async def refresh(self) -> None:
        """Ask OpenClaw, if its config has changed."""
        texts = _texts(await self._openclaw.config_file())
        if texts == self._seen and not (self.unreadable and time.monotonic() > self._retry_at):
            return
        self._seen = texts
        try:
            self.policy = Policy(*await self._openclaw.sections("mcp", "tools", "agents"))
            self.unreadable = False
        except (OSError, Refusal) as error:
            log.warning("%s", error)
            self.unreadable, self._retry_at = True, time.monotonic() + RETRY_SECONDS

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self.refresh()
