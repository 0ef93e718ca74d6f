"""Puts staged files into a project: the record first and durably, then the asset, whole, over nothing."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import SCHEMA_VERSION, Origin, Record, Stored, records_of
from provider_mcp.store.staging import Staged, clear_leftovers
from provider_mcp.store.transaction import sync_folder, taken, transaction

Same = Callable[[Record], bool]  # Recognises the record of an earlier run of this very request.


def new_record(origin: Origin, parts: Parts, digests: content.Digests, **facts: Any) -> Record:
    return Record(
        **dict(origin.origin),
        schema_version=SCHEMA_VERSION,
        relative_path="/".join(parts),
        bytes=digests.size,
        blake3=digests.blake3,
        sha256=digests.sha256,
        media_type=content.KNOWN_TYPES[content.extension(parts[-1])],
        downloaded_at=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        **facts,
    )


def _installed(project: Folder, parts: Parts, same: Same) -> Stored | None:
    """The record if this request's file is at `parts`; None if the name is free; else a refusal."""
    try:
        with project.read(*parts) as file:
            digests = content.digests(file)
    except FileNotFoundError:
        return None
    if stored := _recorded(project, "/".join(parts), digests, same):
        sync_folder(project, parts[:-1])
        return stored
    raise taken(parts)


def _recorded(project: Folder, path: str, digests: content.Digests, same: Same) -> Stored | None:
    """An earlier run's record of these bytes at `path`. An unusable one might be it, and so is a refusal."""
    sound, damaged = records_of(project, digests)
    for stored in sound:
        if stored.record.relative_path == path and same(stored.record):
            sync_folder(project, stored.parts[:-1])
            return stored
    if damaged:
        raise damaged[0].refusal()
    return None


def earlier_install(project: Folder, parts: Parts, same: Same) -> Stored | None:
    """The record of this request's file if that is in place. Waits until no install is half done."""
    with project.locked():
        clear_leftovers(project)
        return _installed(project, parts, same)


def install(project: Folder, parts: Parts, staged: Staged, record: Record, same: Same) -> Stored:
    """Installs the file unless it is there already. A failure leaves neither it nor its record."""
    staged.sync()
    with transaction(project) as steps:
        if earlier := _installed(project, parts, same):
            return earlier
        steps.refuse_taken([parts])
        stored = steps.record(record)
        steps.link({parts: staged})
        return stored


def add_records(project: Folder, records: Sequence[Record]) -> list[Stored]:
    """Records files that are already in place, unless they have a record of that origin. A failure adds none."""
    with transaction(project) as steps:
        clear_leftovers(project)

        def add(record: Record) -> Stored:
            path, key = record.relative_path, record.origin_key
            return _recorded(project, path, record.digests, lambda each: each.origin_key == key) or steps.record(record)

        return [add(record) for record in records]
