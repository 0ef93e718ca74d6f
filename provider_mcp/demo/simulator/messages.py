"""Requests and responses, apart from any transport."""

import json
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY
from provider_mcp.sources.pexels import PEXELS_KEY
from provider_mcp.sources.pixabay import PIXABAY_KEY

# Each has characters that URL encoding changes, so that a test can look for both spellings.
KEYS = {
    GOOGLE_KEY: "simulated-google+key/7f3a",
    KLIPY_KEY: "simulated-klipy+key=91c4",
    PEXELS_KEY: "simulated-pexels+key/5be8",
    PIXABAY_KEY: "simulated-pixabay+key/c06d",
}


@dataclass
class Request:
    method: str
    host: str
    target: str
    headers: dict[str, str]  # With lower-case names.
    body: bytes = b""

    @cached_property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2]))


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def as_json(data: Any, status: int = 200) -> Response:
    return Response(status, json.dumps(data).encode(), {"Content-Type": "application/json"})


def as_html(title: str, status: int) -> Response:
    return Response(status, f"<!doctype html><title>{title}</title>".encode(), {"Content-Type": "text/html"})


def number(*seeds: object) -> int:
    """A repeatable pseudo-random number."""
    return zlib.crc32(repr(seeds).encode())
