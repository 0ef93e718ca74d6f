"""The media in the published folder, and where each came from: by its digest or else its look, never by its path."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from provider_mcp.site import formats
from provider_mcp.site.origins import Origins
from provider_mcp.site.owners_credits import OwnersCredits
from provider_mcp.site.reading.inline import inline_pictures
from provider_mcp.site.walk import Published
from provider_mcp.store import content
from provider_mcp.store.project import Project
from provider_mcp.store.records import Damaged, Record, Stored, all_records, not_overruled
from provider_mcp.workers.mailbox import memory_file

_MAY_INLINE = {*formats.PARSED, *formats.CODE, *formats.PROSE}


@dataclass
class Media:
    path: str
    holds: str  # Its real media type.
    records: list[Record] = field(default_factory=list)  # Of these bytes.
    resembles: list[Record] = field(default_factory=list)  # If it has no record: those of what it looks like.
    replaced: list[Stored] = field(default_factory=list)  # If it has no record: those of other bytes at this path.

    @property
    def is_binary(self) -> bool:
        """Whether it is a picture or clip at all, other than an SVG."""
        return self.holds.startswith(("image/", "video/")) and self.holds != formats.SVG

    @property
    def is_rendition(self) -> bool:
        return any(record.item for record in self.records)


class Inventory:
    """Reads, and never writes."""

    def __init__(self, project: Project, site: Published) -> None:
        self.records: list[Record] = []
        self.damaged: list[Damaged] = []
        self.unchecked: set[str] = set()  # Files whose examination failed.
        self.media: dict[str, Media] = {}
        self.held: dict[str, tuple[Record, list[str]]] = {}  # By origin that is owed a credit: a record, and its files.
        self._site = site
        self._by_digest: dict[str, list[Stored]] = defaultdict(list)
        self._by_path: dict[str, list[Stored]] = defaultdict(list)
        self._recorded_sizes: set[int] = set()
        self._sizes_of_format_1: set[int] = set()  # Those records have only a SHA-256.
        for entry in all_records(project):
            if isinstance(entry, Damaged):
                self.damaged.append(entry)
                continue
            record = entry.record
            self.records.append(record)
            self._by_digest[record.blake3 or record.sha256].append(entry)
            self._by_path["/".join(record.place(project.layout))].append(entry)
            self._recorded_sizes.add(record.bytes)
            if not record.blake3:
                self._sizes_of_format_1.add(record.bytes)
        self._owners = OwnersCredits(project, self.records)
        self._origins = Origins(project, self.records)
        self._owes = any(map(owes_credit, self.records))

        for path, extension in site.extensions.items():
            if extension in _MAY_INLINE and self._owes:
                self._hold(path, self._owners.owed_by_copy(self._inlined(path)))
            with suppress(FileNotFoundError), site.open(path) as file:
                if extension in formats.MEDIA or site.sizes[path] in self._recorded_sizes or _is_media(file, extension):
                    self._take(path, file)

    @contextmanager
    def examining(self, path: str) -> Iterator[None]:
        """A decoder can fail in any way, and one file must not end the work on the others."""
        try:
            yield
        except Exception:
            logging.getLogger("provider_mcp").exception("A picture or clip could not be examined")
            self.unchecked.add(path)

    def _take(self, path: str, file: BinaryIO) -> None:
        at_path = self._by_path.get(self._site.in_project(path), [])
        records = self._recorded(path, file) if at_path or self._site.sizes[path] in self._recorded_sizes else []
        media = Media(path, records[0].media_type if records else content.sniff(file), records)
        if not media.is_binary and self._site.extensions[path] not in formats.MEDIA:
            self._hold(path, records)  # An SVG logo may owe a credit.
            return
        if not records:
            media.replaced = at_path
            with self.examining(path):
                media.resembles = self._origins.by_look(file) if media.is_binary and (self._owes or at_path) else []
        self.media[path] = media
        self._hold(path, records or self._owners.owed_by_copy(media.resembles))

    def _recorded(self, path: str, file: BinaryIO) -> list[Record]:
        size = self._site.sizes[path]
        # SHA-256 is several times slower, so it is taken only where a record in the old layout could match.
        digests = content.digests(file)[1:] if size in self._sizes_of_format_1 else [content.fast_digest(file)]
        matches = [stored for digest in digests for stored in self._by_digest.get(digest, ())]
        wrong = (stored for stored in matches if stored.record.bytes != size)
        self.damaged += (Damaged(stored.parts, "its size is not that of its file") for stored in wrong)
        return not_overruled([stored.record for stored in matches])

    def _inlined(self, path: str) -> Iterator[Record]:
        for picture in inline_pictures(self._site.source(path)):
            with self.examining(path), memory_file() as file:
                file.write(picture)
                file.flush()
                if _is_media(file, extension=""):
                    yield from self._origins.by_look(file)

    def _hold(self, path: str, records: list[Record]) -> None:
        for key, record in {credit_key(each): each for each in records}.items():
            if owes_credit(record):
                self.held.setdefault(key, (record, []))[1].append(path)


def _is_media(file: BinaryIO, extension: str) -> bool:
    """Whether it holds a picture or clip, even under a name such as photo.jpg.bak or photo.jpg?w=800."""
    if b"\0" not in os.pread(file.fileno(), 512, 0):  # Text is spared the slower test.
        return False
    holds = content.sniff(file)
    return holds.startswith(formats.MEDIA_TYPE_PREFIXES) and not (extension in formats.SOUNDS and "video/" in holds)


def owes_credit(record: Record) -> bool:
    return record.is_stock or bool(record.attribution_text.strip())


def credit_key(record: Record) -> str:
    return record.origin_key if record.is_stock else f"{record.provider} {record.attribution_text}"
