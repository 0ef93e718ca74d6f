"""The steps by which a project changes, under its lock. Each is durable before the next begins."""

import os
import secrets
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from provider_mcp.core.errors import Refusal
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.records import Damaged, Record, Stored, read_record
from provider_mcp.store.staging import LEFTOVER_PREFIX, Staged


class Transaction:
    """Additions are taken back on a failure. Once a file is replaced or removed, the only way is forward."""

    def __init__(self, project: Folder, held: ExitStack) -> None:
        self._project, self._held = project, held
        self._undo: list[Callable[[], None]] = []

    def record(self, record: Record) -> Stored:
        with suppress(FileNotFoundError), self._project.descend(record.parts[:-1]) as folder:
            if folder.stat(record.parts[-1]):  # An earlier try got this far.
                stored = read_record(folder, record.parts[-1])
                if isinstance(stored, Damaged):
                    raise stored.refusal()
                sync_folder(self._project, record.parts[:-1])
                return stored
        self.write(record.parts, record.model_dump_json(indent=2, exclude_none=True))
        return Stored(record.parts, record)

    def write(self, parts: Parts, text: str) -> None:
        """Keeps nothing open, since one transaction may write hundreds of records."""
        self._undo.append(partial(self._remove_if_empty, parts[:-1]))
        with Staged(self._project, parts[:-1]) as staged:
            staged.file.write(f"{text}\n".encode())
            staged.sync()
            with self._project.descend(parts[:-1], create=True) as folder:
                self._name(staged, folder, parts)
                folder.sync()

    def write_once(self, parts: Parts, text: str) -> None:
        """Writes the file unless it exists."""
        if self._project.stat(*parts):
            sync_folder(self._project, parts[:-1])
        else:
            self.write(parts, text)

    def refuse_taken(self, paths: Iterable[Parts]) -> None:
        """Also refuses a name that differs from another only in letter case, since a Mac takes the two for one."""
        listings: dict[Parts, list[str]] = {}
        for parts in paths:
            for depth, name in enumerate(parts):
                if (above := parts[:depth]) not in listings:
                    with self._project.nearest(above) as folder:
                        listings[above] = os.listdir(folder.fd) if folder.parts == above else []
                if name not in listings[above] and (twins := [each for each in listings[above] if _alike(each, name)]):
                    raise Refusal(
                        f"{show((*above, twins[0]))} exists, and {show((name,))} differs from it only in letter case "
                        "or the form of its accents. Use that spelling, or another name."
                    )
            if parts[-1] in listings[parts[:-1]]:
                raise taken(parts)

    def link(self, files: Mapping[Parts, Staged]) -> None:
        """Gives synced files their names, over nothing."""
        folders = self._folders(files)
        for parts, staged in files.items():
            self._name(staged, folders[parts[:-1]], parts)
        for folder in folders.values():
            folder.sync()

    def supersede(self, files: Mapping[Parts, tuple[os.stat_result, Staged | None]]) -> None:
        """Puts a synced file, or nothing, in place of each file that is still as the caller saw it."""
        folders = self._folders(files)
        for parts, (seen, staged) in files.items():
            folder = folders[parts[:-1]]
            with self._spare_name(staged) as spare:
                if _fingerprint(folder.stat(parts[-1])) != _fingerprint(seen):
                    raise changed(parts)
                self._undo.clear()
                if spare:
                    os.rename(spare, parts[-1], src_dir_fd=self._project.fd, dst_dir_fd=folder.fd)
                else:
                    os.unlink(parts[-1], dir_fd=folder.fd)
        for folder in folders.values():
            folder.sync()

    def delete(self, paths: Iterable[Parts]) -> None:
        """Deletes these tools' own files for good, in this order, and each folder that is left empty."""
        self._undo.clear()
        for parts in paths:
            with self._project.descend(parts[:-1]) as folder:
                os.unlink(parts[-1], dir_fd=folder.fd)
                folder.sync()
            self._remove_if_empty(parts[:-1])

    def take_back(self) -> None:
        # Backwards, stopping at a step that fails, so that no asset outlives its record.
        with suppress(OSError, Refusal):
            for step in reversed(self._undo):
                step()

    def _name(self, staged: Staged, folder: Folder, parts: Parts) -> None:
        self._undo.append(partial(self._unlink, parts, os.fstat(staged.file.fileno())))
        try:
            staged.link(folder, parts[-1])
        except FileExistsError:
            raise taken(parts) from None

    def _unlink(self, parts: Parts, ours: os.stat_result) -> None:
        """Takes the name away again, durably, if it is that file's."""
        with self._project.descend(parts[:-1]) as folder:
            if (entry := folder.stat(parts[-1])) and os.path.samestat(entry, ours):
                os.unlink(parts[-1], dir_fd=folder.fd)
                folder.sync()

    @contextmanager
    def _spare_name(self, staged: Staged | None) -> Iterator[str | None]:
        """A rename needs a name to start from. If a kill leaves that name behind, the next change clears it."""
        if not staged:
            yield None
            return
        staged.link(self._project, spare := LEFTOVER_PREFIX + secrets.token_hex(8))
        try:
            yield spare
        except BaseException:
            with suppress(OSError):
                os.unlink(spare, dir_fd=self._project.fd)
            raise

    def _folders(self, files: Mapping[Parts, object]) -> dict[Parts, Folder]:
        paths = dict.fromkeys(parts[:-1] for parts in files)
        return {path: self._held.enter_context(self._project.descend(path, create=True)) for path in paths}

    def _remove_if_empty(self, parts: Parts) -> None:
        with suppress(OSError, Refusal), self._project.descend(parts[:-1]) as parent:
            os.rmdir(parts[-1], dir_fd=parent.fd)


@contextmanager
def transaction(project: Folder) -> Iterator[Transaction]:
    with project.locked(), ExitStack() as held:
        steps = Transaction(project, held)
        try:
            yield steps
        except BaseException:
            steps.take_back()
            raise


def sync_folder(project: Folder, path: Parts) -> None:
    """Makes what an earlier run did in this folder durable: it may have been killed just before it did."""
    with suppress(FileNotFoundError), project.descend(path) as folder:
        folder.sync()


def taken(parts: Parts) -> Refusal:
    return Refusal(f"{show(parts)} already exists and is another file. Nothing is overwritten: choose another name.")


def changed(parts: Parts) -> Refusal:
    return Refusal(
        f"{show(parts)} has changed since these tools made it, so it is neither replaced nor removed. "
        "Move it away or delete it, then repeat the call."
    )


def _alike(one: str, other: str) -> bool:
    return unicodedata.normalize("NFC", one).casefold() == unicodedata.normalize("NFC", other).casefold()


def _fingerprint(entry: os.stat_result | None) -> tuple[int, ...] | None:
    return entry and (entry.st_ino, entry.st_size, entry.st_mtime_ns, entry.st_ctime_ns)
