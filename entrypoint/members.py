"""Who may open the plugin page. Only a digest of each member's token is stored."""

import hashlib
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from provider_mcp.core.errors import Refusal

# Kept in the file as SQLite's user_version. A release that changes the table must migrate older files.
FORMAT = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS members (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    token_sha256 TEXT NOT NULL UNIQUE,
    active INTEGER NOT NULL,
    issued_on TEXT NOT NULL
)
"""
# A login name or an email address. HTTP Basic cannot carry a colon in a name.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+'-]{0,253}")


@dataclass(frozen=True)
class Member:
    name: str
    active: bool
    issued_on: str


def _digest(token: str) -> str:
    # Tokens are 256 random bits, so a fast hash without salt is enough.
    return hashlib.sha256(token.encode()).hexdigest()


class Members:
    """Every call reads the file afresh, so a change by another process holds at once."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "members.sqlite3"

    def add(self, name: str) -> str:
        """Admit a new or a disabled member, and return their new token."""
        if not NAME.fullmatch(name):
            raise Refusal(
                f"{name!r} cannot be a member's name. Use a login name or an email address: "
                "ASCII letters, digits and . _ @ + ' -, starting with a letter or a digit."
            )
        token = "nlt_" + secrets.token_urlsafe(32)
        with self._open() as db:
            written = db.execute(
                "INSERT INTO members VALUES (:name, :digest, 1, :today) ON CONFLICT (name) DO UPDATE "
                "SET token_sha256 = :digest, active = 1, issued_on = :today WHERE NOT active",
                {"name": name, "digest": _digest(token), "today": datetime.now(UTC).date().isoformat()},
            ).rowcount
        if not written:
            raise Refusal(f"{name} is already a member. For a new token, disable them and add them again.")
        return token

    def disable(self, name: str) -> None:
        if not self.named(name):
            raise Refusal(f"No member is named {name!r}. See: workspace-entrypoint members list")
        with self._open() as db:
            db.execute("UPDATE members SET active = 0 WHERE name = ?", [name])

    def all(self) -> list[Member]:
        return self._select("ORDER BY name")

    def named(self, name: str) -> Member | None:
        return next(iter(self._select("WHERE name = ?", name)), None) if NAME.fullmatch(name) else None

    def holding(self, token: str) -> Member | None:
        return next(iter(self._select("WHERE token_sha256 = ?", _digest(token))), None)

    def _select(self, clause: str, *values: str) -> list[Member]:
        if not self.path.exists():
            return []
        with self._open() as db:
            rows = db.execute(f"SELECT name, active, issued_on FROM members {clause}", values).fetchall()
        return [Member(name, bool(active), issued_on) for name, active, issued_on in rows]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=10, isolation_level=None)) as db:
                (found,) = db.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise Refusal(f"{self.path} was written by a later release (format {found}). Run that one.")
                if found == 0:
                    db.executescript(f"{SCHEMA}; PRAGMA user_version = {FORMAT}")
                yield db
        except (OSError, sqlite3.Error) as error:
            raise Refusal(
                f"The member list {self.path} cannot be used: {error}. Check its owner, or restore it from a backup."
            ) from None
