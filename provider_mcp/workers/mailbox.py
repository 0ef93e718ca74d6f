"""A job and its answer travel in a memory file. Open files in a job cross as descriptors, so media is never copied."""

import io
import pickle
import tempfile
from collections.abc import Sequence
from typing import Any, BinaryIO

from provider_mcp.core import machine

MAX_FILES = 250  # One message passes at most 253 descriptors on Linux, and 254 on macOS.


def memory_file() -> BinaryIO:
    """A file with no name, gone once closed. Where the system has no files in memory, it is a temporary file."""
    if (fd := machine.open_in_memory()) is None:
        return tempfile.TemporaryFile(buffering=0)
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
