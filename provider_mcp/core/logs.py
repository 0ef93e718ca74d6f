"""Logging to standard error, with keys masked at every level."""

import logging

from provider_mcp.core.redaction import Redactor
from provider_mcp.core.settings import Settings

log = logging.getLogger("provider_mcp")


class _RedactingFormatter(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.text(super().format(record))


def configure(settings: Settings, default: str = "info") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(Redactor(settings.keys.values())))
    # Libraries stay at WARNING: below it httpx logs whole URLs, and the MCP SDK whole results,
    # which would put Google's content on disk.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    log.setLevel((settings.log_level or default).upper())
