"""Logging to standard error, with keys masked at every level."""

import logging
import os

from provider_mcp.core.errors import Refusal
from provider_mcp.core.redaction import Redactor

log = logging.getLogger("provider_mcp")


class _RedactingFormatter(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.text(super().format(record))


def configure(redactor: Redactor, default: str = "INFO") -> None:
    level = os.environ.get("NEURAL_LABS_LOG_LEVEL", "").strip().upper() or default
    if level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise Refusal("NEURAL_LABS_LOG_LEVEL must be debug, info, warning or error.")
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(redactor))
    # Libraries stay at WARNING: below it httpx logs whole URLs, and the MCP SDK whole results,
    # which would put Google's content on disk.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    log.setLevel(level)
