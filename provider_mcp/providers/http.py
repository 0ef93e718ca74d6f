"""Outbound HTTP: deadline, size cap, retries, back-off after a 429, counting, and redaction."""

import asyncio
import json
import math
import random
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

import httpx

from provider_mcp import __version__
from provider_mcp.core.errors import Refusal, TooLarge
from provider_mcp.core.logs import log
from provider_mcp.core.redaction import Redactor
from provider_mcp.core.text import megabytes
from provider_mcp.providers.prices import Sku
from provider_mcp.state.cache import Cache
from provider_mcp.state.standing import Outcome, Quota, Standing, timestamp
from provider_mcp.state.usage import Usage

REQUEST_SECONDS = 18.0  # One API request with its retries.
CONNECT_SECONDS = 5.0
SILENCE_SECONDS = 10.0  # A free attempt is given up after this long without a byte. A billed one is not.
ATTEMPTS = 3
BACKOFF_SECONDS = 0.25
PAUSE_SECONDS = 60
LONGEST_PAUSE_SECONDS = 900
MAX_REPLY_BYTES = 2 * 1024 * 1024
CONNECTIONS = 16  # For each provider; further requests queue.

# Pexels and KLIPY block Python's default agents. Compression is refused because httpx
# inflates a chunk whole, before any cap could act.
_HEADERS = {"User-Agent": f"NeuralLabsTools/{__version__}", "Accept-Encoding": "identity"}
_NEVER_SENT = httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError
_MAYBE_BILLED = "It may have been billed, so it was not sent again. Try again in a minute."


class KeyRejected(Refusal):
    """The key, or the account behind it, needs the operator."""


class Failing(Refusal):
    """The provider is down, has blocked this server, or sends nonsense. Any other refusal counts as its answer."""


class Unsendable(Refusal):
    """No request can leave this process."""


class Transient(Exception):
    """A failure that another attempt may not meet. Its text completes "The provider ..."."""


class Lost(Transient):
    """The reply went missing, and the provider may have done the work."""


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

    def __init__(self, cache: Cache, redactor: Redactor, usage: Usage) -> None:
        self.cache = cache
        self.usage = usage
        self.redactor = redactor
        self._clients: list[httpx.AsyncClient] = []

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def new_client(self) -> httpx.AsyncClient:
        limits = httpx.Limits(max_keepalive_connections=1, keepalive_expiry=60)
        try:
            client = httpx.AsyncClient(headers=_HEADERS, verify=self._tls, limits=limits)
        except OSError, ValueError, ImportError, httpx.InvalidURL:
            raise Unsendable(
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
    """One host of a provider, with connections of its own so that it holds up no other."""

    def __init__(self, name: str, network: Network, key: str = "") -> None:
        self.name = name
        self.standing = Standing(network.cache, name, key)
        self._network = network
        self._slots = asyncio.Semaphore(CONNECTIONS)
        # A client for each request under way: a shared one would scan its whole pool at every step of each.
        self._idle: list[httpx.AsyncClient] = []

    @property
    def warning(self) -> str | None:
        """For a result, when little of the quota is left."""
        if not ((quota := self.standing.quota) and quota.is_low):
            return None
        until = f" until {timestamp(quota.resets_at)}" if quota.resets_at else ""
        return f"{self.name} calls left{until}: {quota.remaining} of {quota.limit}. Search sparingly."

    async def json[T](
        self,
        url: str,
        interpret: Callable[[int, dict[str, Any]], T],
        *,
        headers: Mapping[str, str] | None = None,
        body: Mapping[str, Any] | None = None,
        billed_as: Sku | None = None,
        plain_errors: bool = False,
        telling: Container[int] = (),
    ) -> T:
        """GETs `url`, or POSTs `body` to it, and gives `interpret` the status and the JSON object.

        With `plain_errors`, a 4xx in plain text is given as {"error": text}. So is any body with a `telling` status.
        """
        usage = self._network.usage

        async def attempt() -> T:
            if not billed_as:
                usage.count(self.name)
            async with (
                usage.billed(self.name, billed_as.name, (*_NEVER_SENT, Unsendable)) if billed_as else nullcontext(),
                self.open(url, headers, body, None if billed_as else SILENCE_SECONDS) as response,
            ):
                text = self._network.redactor.body(await self._body(response)).decode("utf-8-sig", "replace")
            if quota := _quota(response.headers):
                self.standing.record_quota(quota)
            if not isinstance(data := _decode(text), dict):
                plain = plain_errors and response.is_client_error and not text.lstrip().startswith("<")
                if not (plain or response.status_code in telling):
                    raise self._intercepted(response.status_code, "something other than JSON")
                data = {"error": text}
            self.standing.record("answered")
            return interpret(response.status_code, data)

        try:
            return await self._in_time(attempt, billed=bool(billed_as))
        except (KeyRejected, Failing) as error:
            outcome: Outcome = "failing" if isinstance(error, Failing) else "keyRejected"
            self.standing.record(outcome, self._network.redactor.text(str(error)))
            raise

    async def _in_time[T](self, attempt: Callable[[], Awaitable[T]], billed: bool) -> T:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                return await self.retrying(attempt, billed)
        except TimeoutError:
            advice = _MAYBE_BILLED if billed else "Try again in a minute."
            raise Failing(f"{self.name} timed out: no whole answer in {REQUEST_SECONDS:g} seconds. {advice}") from None
        except Redirected as redirect:
            raise self._intercepted(redirect.status, "a redirect") from None
        except TooLarge as error:
            raise Failing(f"{error} Try again; if it persists, tell the operator.") from None

    async def retrying[T](self, attempt: Callable[[], Awaitable[T]], billed: bool = False) -> T:
        """A billed request is sent again only if it never left, or if the provider itself says that it failed."""
        number = 0
        while True:
            number += 1
            try:
                async with self._slots:
                    if pause := self.standing.pause:
                        raise self._told_to_wait(pause.why, math.ceil(pause.until - time.time()))
                    return await attempt()
            except RateLimited as limit:
                self.standing.record_pause(limit.seconds, str(limit))
                raise self._told_to_wait(str(limit), limit.seconds) from None
            except (Transient, httpx.HTTPError, ssl.SSLError) as error:
                cause = _describe(error)
                undone = isinstance(error, (Transient, *_NEVER_SENT)) and not isinstance(error, Lost)
            log.debug("%s %s (attempt %d)", self.name, cause, number)
            if billed and not undone:
                raise Failing(f"{self.name} {cause}. {_MAYBE_BILLED}")
            if number == ATTEMPTS:
                raise Failing(
                    f"{self.name} {cause} ({ATTEMPTS} attempts). Try again in a minute; if it persists, "
                    "tell the operator."
                )
            await asyncio.sleep(BACKOFF_SECONDS * 2 ** (number - 1) * random.uniform(0.75, 1.25))

    @asynccontextmanager
    async def open(
        self,
        url: str,
        headers: Mapping[str, str] | None,
        body: Mapping[str, Any] | None = None,
        silence: float | None = SILENCE_SECONDS,
    ) -> AsyncIterator[httpx.Response]:
        """One request. A redirect raises `Redirected`: httpx would follow it with the key."""
        method = "GET" if body is None else "POST"
        timeout = httpx.Timeout(silence, connect=CONNECT_SECONDS)
        client = self._idle.pop() if self._idle else self._network.new_client()
        try:
            async with client.stream(method, url, headers=headers, json=body, timeout=timeout) as response:
                if response.headers.get("cf-mitigated") == "challenge":  # It may come as a 429, but it lasts.
                    raise Failing(
                        f"{self.name} has blocked this server: its firewall, Cloudflare, asks for a check that only a "
                        "browser can pass, so waiting will not help. Use another provider, and tell the operator to "
                        "try another network address or to ask the provider to admit this one."
                    )
                if (status := response.status_code) == 429:
                    raise await self._rate_limit(response)
                if status >= 500 or status == 408:
                    # The others come from a gateway, behind which the work may have been done.
                    raise (Transient if status in (408, 500, 503) else Lost)(f"is failing with HTTP {status}")
                yield response
        finally:
            self._idle.append(client)

    async def chunks(self, response: httpx.Response, cap: int) -> AsyncIterator[bytes]:
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise Failing(f"{self.name} sent a compressed reply, which was not asked for. Tell the operator.")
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
            raise Lost("cut its reply off")

    def unexpected(self, what: str) -> Refusal:
        return Failing(f"{self.name} answered with {what}. Try again; if it persists, tell the operator.")

    def _intercepted(self, status: int, what: str) -> Refusal:
        return Failing(
            f"{self.name} answered HTTP {status} with {what}: a firewall or proxy may be blocking "
            "this server. Try again in a minute; if it persists, tell the operator."
        )

    async def _body(self, response: httpx.Response) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(response, MAX_REPLY_BYTES)])

    async def _rate_limit(self, response: httpx.Response) -> RateLimited:
        # The status is enough for a pause, whatever becomes of the body.
        with suppress(Refusal, Transient, httpx.HTTPError, OSError):
            async with asyncio.timeout(CONNECT_SECONDS):
                said = await self._body(response)
            if b"per day" in said or b"PerDay" in said:
                return used_up_for_today()
        reset = response.headers.get("x-ratelimit-reset", "")
        # A reset in seconds ends this limit. One that is a time ends the month's, which may be another.
        asked = response.headers.get("retry-after", reset if len(reset) < 10 else "")
        seconds = int(asked[:9]) if asked.isdecimal() else PAUSE_SECONDS
        return RateLimited(min(max(seconds, 1), LONGEST_PAUSE_SECONDS))

    def _told_to_wait(self, what: str, seconds: int) -> Refusal:
        return Refusal(f"{self.name} {what}. Wait at least {seconds} seconds before the next call to it.")


def _decode(text: str) -> Any:
    # Half an emoji or a NaN in one item must not cost the page.
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=lambda _: None)
    return None


def _quota(headers: httpx.Headers) -> Quota | None:
    limit, remaining, reset = (
        int(text) if (text := headers.get(f"x-ratelimit-{name}", "")).isdecimal() and len(text) <= 10 else None
        for name in ("limit", "remaining", "reset")
    )
    if not limit or remaining is None:
        return None
    now = time.time()
    # Pexels gives the time of the reset, and Pixabay the seconds until then.
    return Quota(limit, remaining, now, reset if reset is None or reset > 10**9 else now + reset)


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
