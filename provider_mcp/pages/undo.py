"""Keeps the pages as they were before the last update, and puts them back. docs/pages.md gives the stored form.

An update stores them as `unfinished.zip` before it replaces any page, and renames that to `last.zip` at its end.
A repeat after a kill adds to the unfinished archive, so one undo takes back both runs.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from blake3 import blake3

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.pages.changes import Change, Left, replace
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project, open_project
from provider_mcp.store.staging import Staged, clear_leftovers
from provider_mcp.store.transaction import sync_folder, transaction

FOLDER: Parts = (".neural-labs", "undo")
_UNFINISHED, _LAST, _INDEX = "unfinished.zip", "last.zip", "index.json"
_MAX_BYTES = 2**29  # Above the limit for a site's pages, so that only a damaged archive reaches it.


class _Entry(Model):
    path: str  # Percent-encoded, since a name need not be UTF-8.
    written: list[str]


class _Index(Model):
    schema_version: Literal[1]
    pages: list[_Entry]


class _Kept(NamedTuple):
    before: bytes
    digests: list[str]  # Of what the update may have put in its place.


Archive = dict[Parts, _Kept]


def save(path: Path, changes: Sequence[Change]) -> tuple[list[Parts], list[Left]]:
    """Makes the changes so that they can be undone. Returns the pages that were replaced, and those that were not."""
    with open_project(path) as project:
        clear_leftovers(project)
        if not changes and not _has_unfinished(project):
            sync_folder(project, FOLDER)
            return [], []
        with project.descend(FOLDER, create=True) as folder, folder.locked():
            archive = _in_force(project, _read(folder, _UNFINISHED))
            for change in changes:
                kept = archive.get(change.parts, _Kept(change.before, []))
                archive[change.parts] = _Kept(kept.before, [*kept.digests, _digest(change.after)])
            if changes:
                _write(project, folder, archive)
            outcome = replace(project, changes)
            _finish(project, folder, archive)
            return outcome


def undo(path: Path, dry_run: bool) -> tuple[list[Parts], list[Left]]:
    """Returns the pages that were put back, and those that were not. The archive stays, so a repeat is safe."""
    with open_project(path) as project:
        archive: Archive = {}
        with suppress(FileNotFoundError), project.descend(FOLDER) as folder, folder.locked():
            archive = _read(folder, _UNFINISHED)
            if not dry_run:
                clear_leftovers(project)
                _finish(project, folder, archive)
            if not _in_force(project, archive):
                archive = _read(folder, _LAST)
        if not archive:
            raise Refusal("No update has changed a page of this project, so there is nothing to undo.")
        changes, left = [], []
        for parts, kept in archive.items():
            seen, now = _now(project, parts)
            if seen and _digest(now) in kept.digests:
                changes.append(Change(parts, seen, now, kept.before))
            elif not seen or now != kept.before:
                left.append(Left(path=show(parts), reason="It was edited or removed since, so it was not put back."))
        if dry_run:
            return [change.parts for change in changes], left
        done, refused = replace(project, changes)
        _settle_pages(project, archive)
        return done, left + refused


def _has_unfinished(project: Project) -> bool:
    with suppress(FileNotFoundError), project.descend(FOLDER) as folder:
        return bool(folder.stat(_UNFINISHED))
    return False


def _finish(project: Project, folder: Folder, archive: Archive) -> None:
    """An update that changed no page must not displace the last one that did."""
    if not folder.stat(_UNFINISHED):
        return
    if _in_force(project, archive):
        _settle_pages(project, archive)
        os.rename(_UNFINISHED, _LAST, src_dir_fd=folder.fd, dst_dir_fd=folder.fd)
    else:
        os.unlink(_UNFINISHED, dir_fd=folder.fd)
    folder.sync()


def _settle_pages(project: Project, archive: Archive) -> None:
    for path in dict.fromkeys(parts[:-1] for parts in archive):
        with suppress(Refusal):
            sync_folder(project, path)


def _in_force(project: Project, archive: Archive) -> Archive:
    """The entries whose pages are as the update wrote them."""
    return {parts: kept for parts, kept in archive.items() if _digest(_now(project, parts)[1]) in kept.digests}


def _now(project: Project, parts: Parts) -> tuple[os.stat_result | None, bytes]:
    with suppress(FileNotFoundError, Refusal, ValueError), project.read(*parts) as file:
        return os.fstat(file.fileno()), file.read(_MAX_BYTES)
    return None, b""


def _digest(source: bytes) -> str:
    return blake3(source).hexdigest()


def _read(folder: Folder, name: str) -> Archive:
    try:
        with folder.read(name) as file, zipfile.ZipFile(file) as stored:
            if sum(each.file_size for each in stored.infolist()) > _MAX_BYTES:
                raise ValueError("too large")
            index = _Index.model_validate_json(stored.read(_INDEX))
            return {
                tuple(os.fsdecode(unquote_to_bytes(entry.path)).split("/")): _Kept(
                    stored.read(str(number)), entry.written
                )
                for number, entry in enumerate(index.pages)
            }
    except FileNotFoundError:
        return {}
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        if isinstance(error.__context__, OSError):  # zipfile reports a failing disk as a bad archive.
            raise error.__context__ from None
        raise Refusal(
            f"{show((*FOLDER, name))} is damaged, or a later release wrote it. Delete it to go on without its undo."
        ) from None


def _write(project: Project, folder: Folder, archive: Archive) -> None:
    entries = [
        _Entry(path=quote(os.fsencode("/".join(parts))), written=kept.digests) for parts, kept in archive.items()
    ]
    members = {_INDEX: _Index(schema_version=1, pages=entries).model_dump_json().encode()}
    members |= {str(number): kept.before for number, kept in enumerate(archive.values())}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as stored:
        for name, content in members.items():
            stored.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    with Staged(project, FOLDER) as staged:
        staged.file.write(packed.getvalue())
        staged.sync(0o600)  # A PHP page may hold a password.
        with transaction(project) as steps:
            steps.write_once((*FOLDER, ".gitignore"), "*")
            if seen := folder.stat(_UNFINISHED):
                steps.supersede({(*FOLDER, _UNFINISHED): (seen, staged)})
            else:
                steps.link({(*FOLDER, _UNFINISHED): staged})
