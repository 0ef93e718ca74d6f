"""File access that never follows a symlink: every step is one name, opened from its parent's descriptor."""

import errno
import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self

from provider_mcp.core.errors import Refusal
from provider_mcp.store.paths import Parts, show

LOCK_WAIT_SECONDS = 10.0
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # Or a FIFO would hang the open.


class Folder:
    """An open folder. `parts` is its place in the project, for messages."""

    def __init__(self, fd: int, parts: Parts = ()) -> None:
        self.fd = fd
        self.parts = parts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)

    def child(self, name: str) -> Folder:
        """Raises FileNotFoundError if it is absent, and Refusal if it is anything but a real folder."""
        parts = (*self.parts, name)

        def is_that_entry(opened: os.stat_result) -> bool:  # gVisor follows a symlink here despite the flag.
            return bool((entry := self.stat(name)) and os.path.samestat(entry, opened))

        if (fd := self._open(name, _FOLDER, is_that_entry)) is None:
            raise Refusal(f"{show(parts)} is a symlink or a file. Symlinks are never followed: make it a real folder.")
        return Folder(fd, parts)

    def descend(self, names: Parts, create: bool = False) -> Folder:
        folder = Folder(os.dup(self.fd), self.parts)
        for name in names:
            with folder as parent:
                folder = parent._made(name) if create else parent.child(name)
        return folder

    def _made(self, name: str) -> Folder:
        with suppress(FileExistsError):
            os.mkdir(_single(name), dir_fd=self.fd)
            with self.child(name) as made:
                made._open_to_readers()
        self.sync()  # Also when it was there: whoever made it may have been killed before this line.
        return self.child(name)

    def _open_to_readers(self) -> None:
        """A strict umask would keep a web server from the assets inside."""
        mode = stat.S_IMODE(os.fstat(self.fd).st_mode)
        if mode & 0o755 != 0o755:
            set_mode(self.fd, mode | 0o755)

    def sync(self) -> None:
        try:
            os.fsync(self.fd)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some shared mounts cannot sync a folder.
                raise

    def nearest(self, names: Parts) -> Folder:
        """The deepest folder that exists on the way down `names`."""
        for length in range(len(names), 0, -1):
            with suppress(FileNotFoundError):
                return self.descend(names[:length])
        return self.descend(())

    def stat(self, *names: str) -> os.stat_result | None:
        """None if the entry, or a folder on the way to it, is absent."""
        with suppress(FileNotFoundError):
            if len(names) == 1:
                return os.stat(_single(names[0]), dir_fd=self.fd, follow_symlinks=False)
            with self.descend(names[:-1]) as parent:
                return parent.stat(names[-1])
        return None

    def entries(self, most: int | None = None) -> list[os.DirEntry[str]]:
        with os.scandir(self.fd) as entries:
            return sorted(islice(entries, most), key=lambda entry: entry.name)

    def read(self, *names: str) -> BinaryIO:
        """Opens a regular file. Raises FileNotFoundError if it is absent, and Refusal if it is another kind."""
        if len(names) > 1:
            with self.descend(names[:-1]) as parent:
                return parent.read(names[-1])
        if (fd := self._open(names[0], _FILE, lambda opened: stat.S_ISREG(opened.st_mode))) is None:
            raise Refusal(f"{show((*self.parts, *names))} is a symlink or a folder, not a file. Use another name.")
        return open(fd, "rb")

    def _open(self, name: str, flags: int, is_right_kind: Callable[[os.stat_result], bool]) -> int | None:
        """A descriptor, or None if the entry is of another kind."""
        try:
            fd = os.open(_single(name), flags, dir_fd=self.fd)
        except OSError as error:
            if error.errno in (errno.ENOTDIR, errno.ELOOP, errno.ENXIO):
                return None
            raise
        is_right = False
        try:
            is_right = is_right_kind(os.fstat(fd))
        finally:
            if not is_right:
                os.close(fd)
        return fd if is_right else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out other threads and processes that lock this folder. The lock dies with its holder."""
        with Folder(os.open(".", _FOLDER, dir_fd=self.fd)) as holder:
            give_up = time.monotonic() + LOCK_WAIT_SECONDS
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(holder.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > give_up:
                    raise Refusal("Another process is holding this project's lock. Try again in a minute.")
                time.sleep(0.004)
            yield


def set_mode(fd: int, mode: int) -> None:
    with suppress(PermissionError):  # Some shared mounts fix the modes themselves.
        os.fchmod(fd, mode)


def _single(name: str) -> str:
    # O_NOFOLLOW refuses "link" but opens "link/".
    if "/" in name or name in ("", ".", ".."):
        raise ValueError("not a single name")
    return name


def open_root(root: Path) -> Folder:
    """The projects root, which is the operator's to choose and so may be reached through a symlink."""
    try:
        return Folder(os.open(root, os.O_RDONLY | os.O_DIRECTORY))
    except OSError as error:
        raise Refusal(
            f"The projects root {root} cannot be opened: {error.strerror}. Tell the operator to create it "
            "or to set NEURAL_LABS_PROJECTS_ROOT."
        ) from None
