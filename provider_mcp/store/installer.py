"""Puts staged files into a project: the record first and durably, then the asset, whole, over nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.store import content
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import SCHEMA_VERSION, Damaged, Origin, Record, Stored, read_record, records_of
from provider_mcp.store.staging import Staged, clear_leftovers

Same = Callable[[Record], bool]
Undo = list[Callable[[], None]]


class NewAsset(NamedTuple):
    parts: Parts
    staged: Staged
    record: Record
    same: Same  # Recognises the record of an earlier run of this very request.


def new_record(origin: Origin, parts: Parts, digests: content.Digests, **facts: Any) -> Record:
    return Record(
        **{name: getattr(origin, name) for name in Origin.model_fields},
        schema_version=SCHEMA_VERSION,
        relative_path="/".join(parts),
        bytes=digests.size,
        blake3=digests.blake3,
        sha256=digests.sha256,
        media_type=content.MEDIA_TYPES[content.extension(parts[-1])],
        downloaded_at=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        **facts,
    )


def installed(project: Folder, parts: Parts, same: Same) -> Stored | None:
    """The record if this request's file is at `parts`; None if the name is free; else a refusal."""
    try:
        with project.read(*parts) as file:
            digests = content.digests(file)
    except FileNotFoundError:
        return None
    if stored := _recorded(project, "/".join(parts), digests, same):
        _settle(project, parts)
        return stored
    raise _taken(parts)


def _recorded(project: Folder, path: str, digests: content.Digests, same: Same) -> Stored | None:
    """An earlier run's record of these bytes at `path`. An unusable one might be it, and so is a refusal."""
    sound, damaged = records_of(project, digests)
    for stored in sound:
        if stored.record.relative_path == path and same(stored.record):
            _settle(project, stored.parts)
            return stored
    if damaged:
        raise damaged[0].refusal()
    return None


def _settle(project: Folder, parts: Parts) -> None:
    """Makes an earlier run's link durable: it may have been killed just before it did."""
    with project.descend(parts[:-1]) as folder:
        folder.sync()


def survey(project: Folder, wanted: Sequence[tuple[Parts, Same]]) -> list[Stored | None]:
    """`installed` for each, at a moment when no install is half done. Clears staging leftovers."""
    with project.locked():
        clear_leftovers(project)
        return [installed(project, parts, same) for parts, same in wanted]


def install(project: Folder, assets: Sequence[NewAsset]) -> list[Stored]:
    """Installs those of `assets` that are not yet there, or, on any failure, none of them."""
    for asset in assets:
        asset.staged.sync()
    with _transaction(project) as (held, undo):
        earlier = [(asset, installed(project, asset.parts, asset.same)) for asset in assets]
        stored = [found or _publish_record(project, asset.record, held, undo) for asset, found in earlier]
        _publish_assets(project, [asset for asset, found in earlier if not found], held, undo)
        return stored


def add_records(project: Folder, digests: content.Digests, wanted: Sequence[tuple[Record, Same]]) -> list[Stored]:
    """Gives a file that is already in place those of `wanted` that it lacks, or, on any failure, none of them."""
    with _transaction(project) as (held, undo):
        clear_leftovers(project)
        return [
            _recorded(project, record.relative_path, digests, same) or _publish_record(project, record, held, undo)
            for record, same in wanted
        ]


@contextmanager
def _transaction(project: Folder) -> Iterator[tuple[ExitStack, Undo]]:
    undo: Undo = []
    with project.locked(), ExitStack() as held:
        try:
            yield held, undo
        except BaseException:
            # Backwards, stopping at a step that fails, so that no asset outlives its record.
            with suppress(OSError):
                for step in reversed(undo):
                    step()
            raise


def _publish_record(project: Folder, record: Record, held: ExitStack, undo: Undo) -> Stored:
    path, name = record.parts[:-1], record.parts[-1]
    folder = held.enter_context(project.descend(path, create=True))
    if folder.stat(name):  # An earlier try got this far.
        stored = read_record(folder, name)
        if isinstance(stored, Damaged):
            raise stored.refusal()
    else:
        undo.append(partial(_remove_if_empty, project, path))
        staged = held.enter_context(Staged(project, path))
        staged.file.write(record.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")
        staged.sync()
        undo.append(partial(staged.unlink, folder, name))
        staged.link(folder, name)
        stored = Stored(record.parts, record)
    folder.sync()
    return stored


def _publish_assets(project: Folder, assets: Sequence[NewAsset], held: ExitStack, undo: Undo) -> None:
    paths = dict.fromkeys(asset.parts[:-1] for asset in assets)
    folders = {path: held.enter_context(project.descend(path, create=True)) for path in paths}
    for asset in assets:
        folder, name = folders[asset.parts[:-1]], asset.parts[-1]
        undo.append(partial(asset.staged.unlink, folder, name))
        try:
            asset.staged.link(folder, name)
        except FileExistsError:
            raise _taken(asset.parts) from None
    for folder in folders.values():
        folder.sync()


def _remove_if_empty(project: Folder, parts: Parts) -> None:
    with suppress(OSError, Refusal), project.descend(parts[:-1]) as parent:
        os.rmdir(parts[-1], dir_fd=parent.fd)


def _taken(parts: Parts) -> Refusal:
    return Refusal(f"{show(parts)} already exists and is another file. Nothing is overwritten: choose another name.")
