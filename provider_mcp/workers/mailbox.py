"""A job and its answer travel in a memory file. Open files in a job cross as descriptors, so media is never copied."""

import ctypes
import io
import os
import pickle
from collections.abc import Sequence
from typing import Any, BinaryIO

MAX_FILES = 250  # Linux passes 253 descriptors in one message.
_LIBC = ctypes.CDLL(None, use_errno=True)  # Pythons built for old systems, as conda's are, lack os.memfd_create.
_CLOSE_ON_EXEC = 1


def memory_file() -> BinaryIO:
    if (fd := _LIBC.memfd_create(b"provider-mcp", _CLOSE_ON_EXEC)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return open(fd, "r+b", buffering=0)


def post(mailbox: BinaryIO, message: Any) -> list[int]:
    """Returns the descriptors that must go with it."""
    fds: list[int] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, io.IOBase):
                return None
            fds.append(value.fileno())
            return len(fds) - 1

    mailbox.seek(0)
    Writer(mailbox).dump(message)
    mailbox.flush()
    return fds


def collect(mailbox: BinaryIO, files: Sequence[BinaryIO] = ()) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> BinaryIO:
            return files[index]

    mailbox.seek(0)
    return Reader(mailbox).load()
