"""Outbound HTTP: deadline, size cap, retries, back-off after a 429, and redaction."""

import asyncio
import math
import random
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import httpx
import pydantic_core

from provider_mcp import __version__
from provider_mcp.errors import Refusal, TooLarge
from provider_mcp.logs import log
from provider_mcp.redaction import Redactor
from provider_mcp.state.cache import Cache
from provider_mcp.text import megabytes

T = TypeVar("T")

REQUEST_SECONDS = 12.0  # One API request with its retries.
SILENCE_SECONDS = 5.0  # Without a byte, before an attempt is given up.
ATTEMPTS = 3
BACKOFF_SECONDS = 0.25
PAUSE_SECONDS = 60
LONGEST_PAUSE_SECONDS = 900
MAX_REPLY_BYTES = 2 * 1024 * 1024
CONNECTIONS = 16  # For each provider; further requests queue.

# Pexels and KLIPY block Python's default agents. Compression is refused because httpx
# inflates a chunk whole, before any cap could act.
_HEADERS = {"User-Agent": f"NeuralLabsTools/{__version__}", "Accept-Encoding": "identity"}


class Transient(Exception):
    """A failure that another attempt may not meet. Its text completes "The provider ..."."""


class RateLimited(Exception):
    def __init__(self, seconds: int = PAUSE_SECONDS, what: str = "is rate limiting this workspace") -> None:
        super().__init__(what)
        self.seconds = seconds


class Network:
    """What all providers share."""

    def __init__(self, cache: Cache, redactor: Redactor) -> None:
        self.cache = cache
        self.redactor = redactor
        self._clients: list[httpx.AsyncClient] = []

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def new_client(self) -> httpx.AsyncClient:
        limits = httpx.Limits(max_keepalive_connections=CONNECTIONS, keepalive_expiry=60)
        try:
            client = httpx.AsyncClient(headers=_HEADERS, verify=self._tls, limits=limits, timeout=SILENCE_SECONDS)
        except (OSError, ValueError, ImportError, httpx.InvalidURL):
            raise Refusal(
                "No provider can be called. Tell the operator to check that SSL_CERT_FILE names a "
                "certificate file and that the proxy settings (HTTPS_PROXY) are http:// URLs."
            ) from None
        self._clients.append(client)
        return client

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()


class Upstream:
    """One provider, with connections of its own so that it holds up no other."""

    def __init__(self, name: str, network: Network) -> None:
        self.name = name
        self._network = network
        self._slots = asyncio.Semaphore(CONNECTIONS)
        self._pause_key = f"!pause {name}"

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        return self._network.new_client()

    async def json(
        self,
        url: str,
        interpret: Callable[[int, dict[str, Any]], T],
        *,
        headers: Mapping[str, str] | None = None,
        body: Mapping[str, Any] | None = None,
        before_each: Callable[[], Awaitable[None]] | None = None,
    ) -> T:
        """GETs `url`, or POSTs `body` to it, and gives `interpret` the status and the JSON object."""

        async def attempt() -> T:
            if before_each:
                await before_each()
            async with self.open(url, headers, body) as response:
                raw = b"".join([chunk async for chunk in self.chunks(response, MAX_REPLY_BYTES)])
            status, data = response.status_code, None
            with suppress(ValueError):
                data = pydantic_core.from_json(self._network.redactor.body(raw), allow_inf_nan=False)
            if status == 429:
                daily = b"per day" in raw or b"PerDay" in raw
                raise used_up_for_today() if daily else rate_limit(response)
            check_transient(status)
            if not isinstance(data, dict) or 300 <= status < 400:
                what = "a redirect" if 300 <= status < 400 else "something other than JSON"
                raise Refusal(
                    f"{self.name} answered HTTP {status} with {what}: a firewall or proxy may be blocking "
                    "this server. Try again in a minute; if it persists, tell the operator."
                )
            return interpret(status, data)

        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                return await self.retrying(attempt)
        except TimeoutError:
            raise Refusal(
                f"{self.name} timed out: no whole answer in {REQUEST_SECONDS:g} seconds. Try again in a minute."
            ) from None
        except TooLarge as error:
            raise Refusal(f"{error} Try again; if it persists, tell the operator.") from None

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        number = 0
        while True:
            number += 1
            try:
                async with self._slots:
                    self._refuse_while_paused()
                    return await attempt()
            except RateLimited as limit:
                self._network.cache.put(self._pause_key, f"{time.time() + limit.seconds} {limit}".encode())
                raise self._told_to_wait(str(limit), limit.seconds) from None
            except (Transient, httpx.HTTPError, ssl.SSLError) as error:
                cause = _describe(error)
            log.debug("%s %s (attempt %d)", self.name, cause, number)
            if number == ATTEMPTS:
                raise Refusal(
                    f"{self.name} {cause} ({ATTEMPTS} attempts). Try again in a minute; if it persists, "
                    "tell the operator."
                )
            await asyncio.sleep(BACKOFF_SECONDS * 2 ** (number - 1) * random.uniform(0.75, 1.25))

    @asynccontextmanager
    async def open(
        self, url: str, headers: Mapping[str, str] | None, body: Mapping[str, Any] | None = None
    ) -> AsyncIterator[httpx.Response]:
        """One request. Redirects are never followed here: httpx would send the key along."""
        method = "GET" if body is None else "POST"
        async with self._client.stream(method, url, headers=headers, json=body) as response:
            yield response

    async def chunks(self, response: httpx.Response, cap: int) -> AsyncIterator[bytes]:
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(f"{self.name} sent a compressed reply, which was not asked for. Tell the operator.")
        declared = response.headers.get("content-length", "")
        expected, received = int(declared) if declared.isdecimal() else 0, 0
        if expected <= cap:
            async for chunk in response.aiter_raw():
                received += len(chunk)
                if received > cap:
                    break
                yield chunk
        if max(expected, received) > cap:
            raise TooLarge(f"{self.name} sent a reply that is too large: over the limit of {megabytes(cap)}.")
        if received < expected:
            raise Transient("cut its reply off")

    def unexpected(self, what: str) -> Refusal:
        return Refusal(f"{self.name} answered with {what}. Try again; if it persists, tell the operator.")

    def _refuse_while_paused(self) -> None:
        # Kept in the cache so that a restart or a `call` in a fresh process respects it too.
        pause = self._network.cache.get(self._pause_key, LONGEST_PAUSE_SECONDS)
        if pause:
            with suppress(ValueError, TypeError, OverflowError):
                until, what = pause.split(b" ", 1)
                if (left := math.ceil(float(until) - time.time())) > 0:
                    raise self._told_to_wait(what.decode(), left)

    def _told_to_wait(self, what: str, seconds: int) -> Refusal:
        return Refusal(f"{self.name} {what}. Wait at least {seconds} seconds before the next call to it.")


def check_transient(status: int) -> None:
    if status >= 500 or status == 408:
        raise Transient(f"is failing with HTTP {status}")


def rate_limit(response: httpx.Response) -> RateLimited:
    asked = response.headers.get("retry-after", "")
    seconds = int(asked[:9]) if asked.isdecimal() else PAUSE_SECONDS
    return RateLimited(min(max(seconds, 1), LONGEST_PAUSE_SECONDS))


def used_up_for_today() -> RateLimited:
    what = "says that the key's daily quota is used up: go on tomorrow, or tell the operator to raise it"
    return RateLimited(LONGEST_PAUSE_SECONDS, what)


def _describe(error: Exception) -> str:
    """Words of our own: the text of an httpx error can hold the URL, and so the key."""
    if isinstance(error, Transient):
        return str(error)
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    if isinstance(error, httpx.ProxyError):
        return "could not be reached: the proxy in HTTPS_PROXY refused"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "could not be reached: its certificate is not trusted (see SSL_CERT_FILE)"
    if isinstance(error, httpx.ConnectError):
        return "could not be reached"
    return "cut its reply off: the connection was reset or closed"
