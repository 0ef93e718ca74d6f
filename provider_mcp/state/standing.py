"""How a provider last treated a key. It is in the cache, so that a restart or a fresh `call` knows too."""

import hashlib
import json
import math
import time
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from provider_mcp.state.cache import PINNED, Cache

Outcome = Literal["answered", "keyRejected", "rateLimited", "failing"]


class Quota(NamedTuple):
    limit: int
    remaining: int
    at: float
    resets_at: float | None

    @property
    def holds(self) -> bool:
        """False once the period that it describes is over."""
        return self.resets_at is None or time.time() < self.resets_at

    @property
    def is_low(self) -> bool:
        return self.holds and self.remaining * 10 < self.limit

    def summary(self) -> dict[str, str | int]:
        reset = {"resetsAt": timestamp(self.resets_at)} if self.resets_at else {}
        return {"callsLeft": self.remaining, "callsLimit": self.limit, **reset}


class Answer(NamedTuple):
    outcome: Outcome
    at: float
    error: str = ""


class Pause(NamedTuple):
    until: float
    why: str  # Completes "The provider ...".


class Standing:
    def __init__(self, cache: Cache, provider: str, key: str) -> None:
        self._cache, self._provider = cache, provider
        # Another key is another account, which starts with a clean slate.
        self._prefix = f"{PINNED}{provider} {hashlib.sha256(key.encode()).hexdigest()[:8]}"

    @property
    def quota(self) -> Quota | None:
        """As last reported."""
        return Quota(*values) if (values := self._get("quota")) else None

    @property
    def pause(self) -> Pause | None:
        """None unless one is in force."""
        values = self._get("pause")
        return Pause(*values) if values and values[0] > time.time() else None

    def record(self, outcome: Outcome, error: str = "") -> None:
        """`error` is what the agent was told."""
        self._put("outcome", Answer(outcome, time.time(), error))

    def record_quota(self, quota: Quota) -> None:
        self._put("quota", quota)

    def record_pause(self, seconds: int, why: str) -> None:
        self._put("pause", Pause(time.time() + seconds, why))
        self.record("rateLimited")

    def summary(self) -> dict[str, str | int]:
        """What is known of `outcome`, `at`, `error`, `until`, `callsLeft`, `callsLimit` and `resetsAt`."""
        known: dict[str, str | int] = {}
        if values := self._get("outcome"):
            last = Answer(*values)
            known |= {"outcome": last.outcome, "at": timestamp(last.at), "error": last.error}
        if pause := self.pause:  # Even if a request that was already under way has been answered since.
            known |= {"outcome": "rateLimited", "until": timestamp(math.ceil(pause.until))}
            known["error"] = f"{self._provider} {pause.why}."
        if (quota := self.quota) and quota.holds:
            known |= quota.summary()
        return {name: value for name, value in known.items() if value != ""}

    def _get(self, what: str) -> Any:
        return json.loads(self._cache.get(f"{self._prefix} {what}", math.inf) or "null")

    def _put(self, what: str, values: tuple[object, ...]) -> None:
        self._cache.put(f"{self._prefix} {what}", json.dumps(values).encode())


def timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
