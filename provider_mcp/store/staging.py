"""Files being written, which have no name in the site until they are whole."""

import fcntl
import os
import secrets
from contextlib import ExitStack, suppress
from typing import BinaryIO, Self

from provider_mcp.core.errors import Refusal
from provider_mcp.core.machine import link_nameless, open_nameless
from provider_mcp.store.folder import Folder, set_mode
from provider_mcp.store.paths import Parts

LEFTOVER_PREFIX = ".neural-labs-staging-"


class Staged:
    """A file on the filesystem of `destination`, gone on closing unless it was linked.

    It is nameless where the system allows it. Elsewhere it has a name in the project's own folder
    and holds a lock for life, which is how `clear_leftovers` tells it from one whose writer was killed.
    """

    def __init__(self, project: Folder, destination: Parts) -> None:
        with ExitStack() as cleanup:
            self._project, self._name = project, None
            if (fd := _nameless(project, destination, cleanup)) is None:
                fd, self._name = _named(project, cleanup)
            self.file: BinaryIO = open(fd, "r+b", closefd=False)  # noqa: SIM115
            cleanup.callback(self._discard_buffer)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def sync(self, mode: int = 0o644) -> None:
        self.file.flush()
        set_mode(self.file.fileno(), mode)
        os.fsync(self.file.fileno())

    def link(self, folder: Folder, name: str) -> None:
        """Gives the file its name. Never replaces: raises FileExistsError."""
        if self._name:
            os.link(self._name, name, src_dir_fd=self._project.fd, dst_dir_fd=folder.fd, follow_symlinks=False)
        else:
            link_nameless(self.file.fileno(), folder.fd, name)

    def _discard_buffer(self) -> None:
        with suppress(OSError):
            self.file.close()


def _nameless(project: Folder, destination: Parts, cleanup: ExitStack) -> int | None:
    with project.nearest(destination) as folder:
        if (fd := open_nameless(folder.fd)) is not None:
            cleanup.callback(os.close, fd)
    return fd


def _named(project: Folder, cleanup: ExitStack) -> tuple[int, str]:
    while True:
        name = LEFTOVER_PREFIX + secrets.token_hex(8)
        fd = os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600, dir_fd=project.fd)
        cleanup.callback(os.close, fd)
        cleanup.callback(_remove, project, name)
        fcntl.flock(fd, fcntl.LOCK_EX)
        if project.stat(name):  # Else it was cleared in the moment before the lock.
            return fd, name


def _remove(project: Folder, name: str) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=project.fd)


def clear_leftovers(project: Folder) -> None:
    for name in os.listdir(project.fd):
        if name.startswith(LEFTOVER_PREFIX):
            with suppress(OSError, Refusal), project.read(name) as leftover:
                fcntl.flock(leftover, fcntl.LOCK_SH | fcntl.LOCK_NB)
                _remove(project, name)
