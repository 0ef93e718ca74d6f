"""Numbered contact sheets, kept for a day beside the projects."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items.remote import sheet
from provider_mcp.items.runtime import Runtime
from provider_mcp.media.cut import Tile
from provider_mcp.store.folder import Folder, open_root
from provider_mcp.store.staging import Staged, clear_leftovers

FOLDER = ".previews"
KEPT_SHEETS, KEPT_SECONDS = 50, 24 * 3600
_MOST_BYTES = 300_000


class Sheet(NamedTuple):
    path: Path
    jpeg: bytes
    missing: list[int]  # The numbers that show no picture.


async def make_sheet(runtime: Runtime, tiles: Sequence[Tile], subject: str = "") -> Sheet:
    """If no picture is missing, `kept_sheet` finds the sheet again by its `subject`."""
    root = _parent(runtime)
    with open_root(root) as projects:
        jpeg, missing = await runtime.workers.quick.run(sheet.compose, tiles)
        name = _name(subject.encode() if subject and not missing else jpeg)
        await in_thread(_save, projects, name, jpeg)
    return Sheet(root / FOLDER / name, jpeg, missing)


def kept_sheet(runtime: Runtime, subject: str) -> Sheet | None:
    root, name = _parent(runtime), _name(subject.encode())
    with suppress(OSError, Refusal), open_root(root) as projects, projects.read(FOLDER, name) as file:
        if os.fstat(file.fileno()).st_size <= _MOST_BYTES and (jpeg := file.read()).endswith(b"\xff\xd9"):
            os.utime(file.fileno())  # Or it might be the next to be pruned.
            return Sheet(root / FOLDER / name, jpeg, [])
    return None


def _parent(runtime: Runtime) -> Path:
    """A server for one project writes nothing beside it, so its sheets go to the state folder."""
    return runtime.settings.state_dir if runtime.settings.project else runtime.settings.projects_root


def _name(content: bytes) -> str:
    return f"{blake3(content).hexdigest(6)}.jpg"


def _save(projects: Folder, name: str, jpeg: bytes) -> None:
    with projects.descend((FOLDER,), create=True) as folder, folder.locked():
        clear_leftovers(folder)
        sheets = [entry for entry in folder.entries() if re.fullmatch(r"[0-9a-f]{12}\.jpg", entry.name)]
        ages = sorted((time.time() - entry.stat(follow_symlinks=False).st_mtime, entry.name) for entry in sheets)
        for rank, (age, old) in enumerate(ages, start=1):
            if old == name or rank >= KEPT_SHEETS or age > KEPT_SECONDS:
                with suppress(OSError):
                    os.unlink(old, dir_fd=folder.fd)
        with Staged(folder, ()) as staged:
            staged.file.write(jpeg)
            staged.sync()
            staged.link(folder, name)
