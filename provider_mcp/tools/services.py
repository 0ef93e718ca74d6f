"""The long-lived parts that tools work with."""

import asyncio
from collections.abc import Hashable
from typing import Any

from provider_mcp.core.redaction import Redactor
from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY, Settings
from provider_mcp.items.runtime import Runtime
from provider_mcp.providers.geocoding import Geocoding
from provider_mcp.providers.http import Network
from provider_mcp.providers.klipy import Klipy
from provider_mcp.providers.places import Places
from provider_mcp.sources.library import Library
from provider_mcp.state.cache import Cache
from provider_mcp.state.signing_key import load_signing_key
from provider_mcp.state.usage import Usage
from provider_mcp.tools.watch import Watch
from provider_mcp.workers.pool import Workers


class Services:
    def __init__(self, settings: Settings, one_call: bool = False) -> None:
        self.settings = settings
        self.one_call = one_call  # True when the process ends with its call, so that no work can outlive it.
        self.redactor = Redactor(settings.keys.values())
        signing_key = load_signing_key(settings.state_dir)
        self.usage = Usage(settings.state_dir, settings.google_daily_calls)
        self.workers = Workers()
        self.network = Network(Cache(settings.state_dir), self.redactor, self.usage)
        self.library = Library(settings, self.network, signing_key)
        self.search_sheets = asyncio.Semaphore(8)  # Each sheet under way holds a descriptor for every picture.
        self.runtime = Runtime(settings, self.workers, self.library)
        self.watches: dict[Hashable, Watch[Any]] = {}  # Of work whose result no call has had yet, by its arguments.
        # A provider with no key is never called, since its tools are not available.
        self.places = Places(settings.keys.get(GOOGLE_KEY, ""), self.network)
        self.geocoding = Geocoding(settings.keys.get(GOOGLE_KEY, ""), self.network)
        self.klipy = Klipy(settings.keys.get(KLIPY_KEY, ""), self.network)

    async def close(self) -> None:
        await self.runtime.jobs.close()
        self.workers.close()
        await self.network.close()
        self.network.cache.close()
        self.usage.close()
