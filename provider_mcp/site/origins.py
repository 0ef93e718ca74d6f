"""Knows a file that has no record by its look. For workers only; the decoders load when they are first needed."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from provider_mcp.core.errors import Refusal
from provider_mcp.store import content, paths
from provider_mcp.store.folder import Folder, open_project
from provider_mcp.store.records import Record, Stored, all_records

if TYPE_CHECKING:
    from provider_mcp.media.gallery import Gallery


def stock_in(root: Path, slug: str, file: BinaryIO) -> list[Record]:
    """`Origins.by_look`, as a job for one file."""
    with open_project(root, slug) as project:
        records = [entry.record for entry in all_records(project) if isinstance(entry, Stored)]
        return Origins(project, records).by_look(file)


class Origins:
    """`project` must stay open while this is in use."""

    def __init__(self, project: Folder, records: Iterable[Record]) -> None:
        self._project = project
        self._records = list(records)
        self._has_stock = any(record.is_stock for record in self._records)

    def by_look(self, file: BinaryIO) -> list[Record]:
        """A record for each piece of stock that this is a resized, converted, cropped or mirrored copy of."""
        return [record for record in self.resembled(file) if record.is_stock] if self._has_stock else []

    def resembled(self, file: BinaryIO) -> list[Record]:
        """As `by_look`, with the owner's pictures too."""
        from provider_mcp.media.look import thumbnail

        if not (picture := thumbnail(file)) or not self._known:
            return []
        gallery, records = self._known
        closest = {record.stock: record for number in reversed(gallery.find(picture)) for record in records[number]}
        return [closest[stock] for stock in sorted(closest)]

    @cached_property
    def _known(self) -> "tuple[Gallery, list[list[Record]]] | None":
        """Every look, and the records that have it."""
        from provider_mcp.media.gallery import Gallery
        from provider_mcp.media.look import unpacked

        sharing: dict[str, list[Record]] = {}
        for record in self._records:
            if look := record.look or self._look_of_old(record):
                sharing.setdefault(look, []).append(record)
        known = [(picture, records) for look, records in sharing.items() if (picture := unpacked(look))]
        if not known:
            return None
        gallery = Gallery((picture, frozenset(record.stock for record in records)) for picture, records in known)
        return gallery, [records for _, records in known]

    def _look_of_old(self, record: Record) -> str | None:
        """Formats 1 and 2 keep no look, so it is taken from the file, if that is still as recorded."""
        from provider_mcp.media.look import look_of

        if record.schema_version < 3:
            with (
                suppress(FileNotFoundError, PermissionError, Refusal),
                self._project.read(*paths.split(record.relative_path, (), "relativePath")) as file,
            ):
                if content.digests(file).sha256 == record.sha256:
                    return look_of(file)
        return None
