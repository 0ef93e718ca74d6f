"""A disposable, size-bounded cache that processes share. No failure of it reaches a caller."""

import sqlite3
import time
import zlib
from contextlib import suppress
from pathlib import Path

from provider_mcp.core.logs import log

MAX_BYTES = 32 * 1024 * 1024
# A damaged file can also have SQLite quote bytes that are not text, or ask for absurd amounts of memory.
SQLITE_FAILURES = sqlite3.Error, UnicodeDecodeError, MemoryError
PINNED = "!"  # Starts the keys of the few small entries that never make room for others.
_ROW_OVERHEAD = 256
_CLOCK_SLACK = 300  # Seconds by which the clock may be set back without losing new entries.

# `position` is the running total of bytes written, so the oldest entries leave by one range delete.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA journal_size_limit = 4194304;
CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, stored REAL NOT NULL, value BLOB NOT NULL
);
"""


class Cache:
    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "cache.sqlite3"
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str, max_age: float) -> bytes | None:
        now = time.time()
        query = "SELECT key, value FROM entries WHERE key = ? AND stored BETWEEN ? AND ?"
        rows = self._run(query, key, now - max_age, now + _CLOCK_SLACK)
        return rows[0] if rows else None

    def starting_with(self, prefix: str) -> list[bytes]:
        """The values under `prefix`, whatever their age, newest first."""
        query = "SELECT key, value FROM entries WHERE key >= ?1 AND key < ?1 || '~' ORDER BY stored DESC"
        return self._run(query, prefix)

    def put(self, key: str, value: bytes) -> None:
        insert = "REPLACE INTO entries VALUES ((SELECT coalesce(max(position), 0) FROM entries) + ?, ?, ?, ?)"
        self._run(insert, len(value) + _ROW_OVERHEAD, key, time.time(), _checksum(key, value) + value)
        evict = "DELETE FROM entries WHERE position <= (SELECT max(position) FROM entries) - ? AND instr(key, ?) != 1"
        self._run(evict, MAX_BYTES, PINNED)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, statement: str, *values: object) -> list[bytes]:
        try:
            self._connection = self._connection or self._open(self._path)
            return [_checked(*row) for row in self._connection.execute(statement, values)]
        except SQLITE_FAILURES as error:
            self._recover(error)
            return []

    def _recover(self, error: Exception) -> None:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return
        self.close()
        try:
            for suffix in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{self._path}{suffix}").unlink()
            self._connection = self._open(self._path)
            log.warning("The cache was started afresh: %s", error)
        except (OSError, *SQLITE_FAILURES):
            self._connection = self._open(":memory:")
            log.warning("The cache is kept in memory, since %s cannot be used: %s", self._path, error)

    @staticmethod
    def _open(path: Path | str) -> sqlite3.Connection:
        # This runs on the event loop, so a busy database is a miss and not a wait.
        connection = sqlite3.connect(path, timeout=0.05, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(_SCHEMA)
        except SQLITE_FAILURES:
            connection.close()
            raise
        return connection


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)


def _checked(key: object, stored: object) -> bytes:
    """SQLite does not notice a changed byte in a value, which could credit the wrong name for good."""
    if isinstance(key, str) and isinstance(stored, bytes) and stored[:4] == _checksum(key, value := stored[4:]):
        return value
    raise sqlite3.DataError("an entry is damaged")
