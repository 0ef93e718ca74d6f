"""Counts of the requests to providers, with none of their content. A billed one is counted before it is sent."""

import asyncio
import sqlite3
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.state.cache import SQLITE_FAILURES

# 0.1.0 wrote `google_calls` alone, and no version. That table still holds the cap, so both releases can share it.
FORMAT = 2
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS google_calls (day TEXT PRIMARY KEY, calls INTEGER NOT NULL)",
    """CREATE TABLE IF NOT EXISTS requests (
        day TEXT, provider TEXT, tool TEXT, sku TEXT, calls INTEGER NOT NULL, PRIMARY KEY (day, provider, tool, sku)
    ) WITHOUT ROWID""",
    f"PRAGMA user_version = {FORMAT}",
)
# Days with a count, not days of the calendar: a clock that jumps ahead must not wipe the rest.
DAYS_KEPT = {"requests": 1100, "google_calls": 10_000}
LOCK_SECONDS = 5.0
GATHER_SECONDS = 0.1  # Free requests within this time share one write.


@dataclass
class CallUsage:
    """What one tool call has used."""

    tool: str
    billed: int = 0
    left_of_cap: int | None = None  # Set when that is under a tenth.


# Requests are counted under it, also those of the tasks that the call starts.
current_call: ContextVar[CallUsage] = ContextVar("current_call")


class CountKey(NamedTuple):
    day: str
    provider: str
    tool: str
    sku: str  # What Google bills it as; "" if it is free.


class Usage:
    def __init__(self, state_dir: Path, google_cap: int) -> None:
        self.google_cap = google_cap
        self._path = state_dir / "usage.sqlite3"
        self._thread = ThreadPoolExecutor(1)  # Its own, so that counting and file work never queue for each other.
        self._unwritten: Counter[CountKey] = Counter()
        self._unwritten_lock = threading.Lock()
        self._trimmed_on = ""
        self._last_seen: dict[str, int] = {}

    def count(self, provider: str) -> None:
        """Counts a free request, in the background. One that cannot be counted is made all the same."""
        with self._unwritten_lock:
            if not self._unwritten:
                asyncio.get_running_loop().call_later(GATHER_SECONDS, self._thread.submit, self._write_free)
            self._unwritten[CountKey(today(), provider, _this_call().tool, "")] += 1

    @asynccontextmanager
    async def billed(self, provider: str, sku: str, unsent: tuple[type[Exception], ...]) -> AsyncIterator[None]:
        """Counts the request made inside, durably, or refuses it. An error in `unsent` takes the count back."""
        call, loop = _this_call(), asyncio.get_running_loop()
        entry = CountKey(today(), provider, call.tool, sku)
        left = self.google_cap - await loop.run_in_executor(self._thread, self._write_billed, entry, 1)
        call.left_of_cap = left if left * 10 < self.google_cap else None
        call.billed += 1
        try:
            yield
        except unsent:
            call.billed -= 1
            await loop.run_in_executor(self._thread, self._write_billed, entry, -1)
            raise

    def google_calls_left(self) -> int | None:
        """Of today's cap. It waits for no other process, and gives the last figure seen if the file is busy."""
        day = today()
        with suppress(Refusal, OSError):
            self._last_seen = {day: self.counts(day, wait=0.02)[1].get(day, 0)}
        return max(self.google_cap - self._last_seen[day], 0) if day in self._last_seen else None

    def counts(self, period: str, wait: float = LOCK_SECONDS) -> tuple[dict[CountKey, int], dict[str, int]]:
        """The requests of a month or a day, and all its billed Google calls by day, itemised or not."""
        if not self._path.exists():
            return {}, {}
        with self._transaction("DEFERRED", wait) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}

            def rows(table: str) -> list[Any]:
                query = f"SELECT * FROM {table} WHERE day GLOB ? AND calls > 0"
                return database.execute(query, [f"{period}*"]).fetchall() if table in tables else []

            return {CountKey(*entry): calls for *entry, calls in rows("requests")}, dict(rows("google_calls"))

    def check(self) -> None:
        """Refuses unless a call could be counted now."""
        with self._writing() as database:
            database.execute(_SCHEMA[-1])

    def close(self) -> None:
        """Waits for what is still to be written."""
        self._thread.submit(self._write_free).result()

    def _write_free(self) -> None:
        with self._unwritten_lock:
            counts, self._unwritten = self._unwritten, Counter()
        if counts:
            with suppress(Refusal), self._writing() as database:
                for entry, calls in counts.items():
                    _add(database, "requests", entry, calls)

    def _write_billed(self, entry: CountKey, calls: int) -> int:
        with self._writing() as database:
            spent = _add(database, "google_calls", (entry.day,), calls)
            if calls > 0 and spent > self.google_cap:
                raise Refusal(
                    f"The workspace has used its daily cap of {self.google_cap} billed Google calls. Wait until "
                    "00:00 UTC, or ask the operator to raise NEURAL_LABS_GOOGLE_DAILY_CALLS."
                )
            _add(database, "requests", entry, calls)
        return spent

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE", LOCK_SECONDS) as database:
            if _format(database) < FORMAT:
                for statement in _SCHEMA:
                    database.execute(statement)
            yield database
            if self._trimmed_on != today():
                self._trimmed_on = today()
                for table, days in DAYS_KEPT.items():
                    oldest = f"SELECT DISTINCT day FROM {table} ORDER BY day DESC LIMIT 1 OFFSET {days - 1}"
                    database.execute(f"DELETE FROM {table} WHERE day < ({oldest})")

    @contextmanager
    def _transaction(self, kind: str, wait: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=wait, isolation_level=None)) as database, database:
                database.execute("PRAGMA journal_mode = TRUNCATE")
                database.execute(f"BEGIN {kind}")
                if _format(database) > FORMAT:
                    raise Refusal(
                        f"{self._path} was written by a later release, so no billed call is made. "
                        "Tell the operator to upgrade Neural Labs Tools."
                    )
                yield database
        except SQLITE_FAILURES as error:
            raise Refusal(
                f"Calls cannot be counted in {self._path} ({error}), so no billed one is made. Tell the operator "
                "to make that folder writable, with free space, or, if the file is damaged, to delete it."
            ) from None


def _add(database: sqlite3.Connection, table: str, key: tuple[str, ...], calls: int) -> int:
    insert = f"INSERT INTO {table} VALUES ({'?, ' * len(key)}?) ON CONFLICT DO UPDATE SET calls = calls + ?"
    return int(database.execute(f"{insert} RETURNING calls", (*key, calls, calls)).fetchall()[0][0])


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _this_call() -> CallUsage:
    return current_call.get(None) or CallUsage("other")


def today() -> str:
    return datetime.now(UTC).date().isoformat()
