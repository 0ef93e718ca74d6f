"""The long-lived services that work on items needs."""

from dataclasses import dataclass

from provider_mcp.core.settings import Settings
from provider_mcp.sources.library import Library
from provider_mcp.workers.pool import Workers


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    workers: Workers
    stock: Library
