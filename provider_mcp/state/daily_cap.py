"""The count of billed Google calls. A call that cannot be counted is not made."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from provider_mcp.core.errors import Refusal
from provider_mcp.state.cache import SQLITE_FAILURES

_SCHEMA = """
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS google_calls (day TEXT PRIMARY KEY, calls INTEGER NOT NULL);
"""
_SPEND = """
INSERT INTO google_calls SELECT ?1, 1 WHERE ?2 > 0
ON CONFLICT DO UPDATE SET calls = calls + 1 WHERE calls < ?2 RETURNING calls
"""


class DailyCap:
    def __init__(self, state_dir: Path, limit: int) -> None:
        self._path = state_dir / "usage.sqlite3"
        self._limit = limit
        self._lock = threading.RLock()
        self._thread = ThreadPoolExecutor(1)  # Its own, so that counting and file work never queue for each other.
        self._connection: sqlite3.Connection | None = None

    async def spend(self) -> None:
        """Counts one call, durably, before it is sent."""
        if not await asyncio.get_running_loop().run_in_executor(self._thread, self._run, _SPEND, self._limit):
            raise Refusal(
                f"The workspace has used its daily cap of {self._limit} billed Google calls. Wait until "
                "00:00 UTC, or ask the operator to raise NEURAL_LABS_GOOGLE_DAILY_CALLS."
            )

    def spent_today(self) -> int:
        return sum(self._run("SELECT CAST(total(calls) AS INTEGER) FROM google_calls WHERE day = ?"))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _run(self, statement: str, *values: int) -> list[int]:
        today = datetime.now(UTC).date().isoformat()
        with self._lock:
            try:
                if not self._connection:
                    self._connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
                    self._connection.executescript(_SCHEMA)
                return [row[0] for row in self._connection.execute(statement, (today, *values))]
            except SQLITE_FAILURES as error:
                self.close()
                raise Refusal(
                    f"Google calls cannot be counted in {self._path} ({error}), so none is made. Tell the "
                    "operator to make that folder writable or, if the file is damaged, to delete it."
                ) from None
