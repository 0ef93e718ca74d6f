"""Outbound HTTP: deadline, size cap, retries, back-off after a 429, and redaction."""

import asyncio
import json
import math
import random
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import httpx

from provider_mcp import __version__
from provider_mcp.core.errors import Refusal, TooLarge
from provider_mcp.core.logs import log
from provider_mcp.core.redaction import Redactor
from provider_mcp.core.text import megabytes
from provider_mcp.state.cache import Cache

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


class Redirected(Exception):
    def __init__(self, status: int, location: str) -> None:
        self.status, self.location = status, location


async def _stop_at_redirect(response: httpx.Response) -> None:
    """Before httpx reads the address: it does so even when not following, and fails on a malformed one."""
    if response.has_redirect_location:
        raise Redirected(response.status_code, response.headers["location"])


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
        limits = httpx.Limits(max_keepalive_connections=2, keepalive_expiry=60)  # Pexels has two media hosts.
        try:
            client = httpx.AsyncClient(headers=_HEADERS, verify=self._tls, limits=limits, timeout=SILENCE_SECONDS)
        except (OSError, ValueError, ImportError, httpx.InvalidURL):
            raise Refusal(
                "No provider can be called. Tell the operator to check that SSL_CERT_FILE names a "
                "certificate file and that the proxy settings (HTTPS_PROXY) are http:// URLs."
            ) from None
        client.event_hooks = {"response": [_stop_at_redirect]}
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
        # A client for each request under way: a shared one would scan its whole pool at every step of each.
        self._idle: list[httpx.AsyncClient] = []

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
                raw = await self._body(response)
            if not isinstance(data := _decode(self._network.redactor.body(raw)), dict):
                raise self._intercepted(response.status_code, "something other than JSON")
            return interpret(response.status_code, data)

        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                return await self.retrying(attempt)
        except TimeoutError:
            raise Refusal(
                f"{self.name} timed out: no whole answer in {REQUEST_SECONDS:g} seconds. Try again in a minute."
            ) from None
        except Redirected as redirect:
            raise self._intercepted(redirect.status, "a redirect") from None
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
        """One request. A redirect raises `Redirected`: httpx would follow it with the key."""
        method = "GET" if body is None else "POST"
        client = self._idle.pop() if self._idle else self._network.new_client()
        try:
            async with client.stream(method, url, headers=headers, json=body) as response:
                if response.status_code == 429:
                    raise await self._rate_limit(response)
                if response.status_code >= 500 or response.status_code == 408:
                    raise Transient(f"is failing with HTTP {response.status_code}")
                yield response
        finally:
            self._idle.append(client)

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

    def _intercepted(self, status: int, what: str) -> Refusal:
        return Refusal(
            f"{self.name} answered HTTP {status} with {what}: a firewall or proxy may be blocking "
            "this server. Try again in a minute; if it persists, tell the operator."
        )

    async def _body(self, response: httpx.Response) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(response, MAX_REPLY_BYTES)])

    async def _rate_limit(self, response: httpx.Response) -> RateLimited:
        # The status is enough for a pause, whatever becomes of the body.
        with suppress(Refusal, Transient, httpx.HTTPError, OSError):
            async with asyncio.timeout(SILENCE_SECONDS):
                said = await self._body(response)
            if b"per day" in said or b"PerDay" in said:
                return used_up_for_today()
        asked = response.headers.get("retry-after", "")
        seconds = int(asked[:9]) if asked.isdecimal() else PAUSE_SECONDS
        return RateLimited(min(max(seconds, 1), LONGEST_PAUSE_SECONDS))

    def _refuse_while_paused(self) -> None:
        # Kept in the cache so that a restart or a `call` in a fresh process respects it too.
        if pause := self._network.cache.get(self._pause_key, LONGEST_PAUSE_SECONDS):
            until, what = pause.decode().split(" ", 1)
            if (left := math.ceil(float(until) - time.time())) > 0:
                raise self._told_to_wait(what, left)

    def _told_to_wait(self, what: str, seconds: int) -> Refusal:
        return Refusal(f"{self.name} {what}. Wait at least {seconds} seconds before the next call to it.")


def _decode(raw: bytes) -> Any:
    # Half an emoji, a stray byte or a NaN in one item must not cost the page.
    with suppress(ValueError, RecursionError):
        return json.loads(raw.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
    return None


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
