"""Lists what is in `site/`, and refuses a site that is too large to check before any of it is read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.site.references import PARSERS, READERS
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import show

MAX_FILES = 20_000
MAX_DEPTH = 32
MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_PARSED_BYTES = 200 * 2**20
MAX_SITE_BYTES = 5 * 2**30
SKIPPED_FOLDERS = (".git", "node_modules")
_SHRINK = "Move out what is not published."


class Entry(NamedTuple):
    folder: Folder  # Open until the next entry is asked for.
    path: str  # From the project's folder.
    found: os.DirEntry[str]

    @property
    def is_file(self) -> bool:
        return self.found.is_file(follow_symlinks=False) and not self.found.name.startswith("._")

    @property
    def is_folder(self) -> bool:
        return self.found.is_dir(follow_symlinks=False) and self.found.name not in SKIPPED_FOLDERS

    @property
    def size(self) -> int:
        return self.found.stat(follow_symlinks=False).st_size


def walk(folder: Folder) -> Iterator[Entry]:
    if len(folder.parts) > MAX_DEPTH:
        raise Refusal(f"{show(folder.parts)} is over the limit of {MAX_DEPTH} folders deep. Flatten it.")
    for found in folder.entries(MAX_FILES + 1):
        entry = Entry(folder, "/".join((*folder.parts, found.name)), found)
        yield entry
        if entry.is_folder:
            try:
                with folder.child(found.name) as child:
                    yield from walk(child)
            except FileNotFoundError:  # Removed since the listing.
                continue
            except PermissionError:
                raise unreadable(entry) from None


def unreadable(entry: Entry) -> Refusal:
    return Refusal(f"{show((entry.path,))} cannot be read. Make it readable with chmod.")


def check_limits(site: Folder) -> None:
    total = parsed = 0
    for count, entry in enumerate(walk(site), start=1):
        if count > MAX_FILES:
            raise Refusal(f"site/ is over the limit of {MAX_FILES:,} files and folders. {_SHRINK}")
        size, extension = 0, content.extension(entry.path)
        with suppress(FileNotFoundError, PermissionError):  # Reading it will tell.
            size = entry.size if entry.is_file else 0
        if size > MAX_DOCUMENT_BYTES and extension in READERS:
            raise Refusal(
                f"{show((entry.path,))} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for a page, "
                "style sheet or script. Split it."
            )
        total += size
        parsed += size if extension in PARSERS else 0
        if total > MAX_SITE_BYTES:
            raise Refusal(f"site/ is over the limit of {MAX_SITE_BYTES >> 30} GiB at {show((entry.path,))}. {_SHRINK}")
        if parsed > MAX_PARSED_BYTES:
            raise Refusal(f"site/ is over the limit of {MAX_PARSED_BYTES >> 20} MiB of HTML, SVG and CSS. {_SHRINK}")
